from django.http import HttpRequest, HttpResponse

from approvals_app.models import ScriptApproval
from approvals_app.queries.answered import answered_for
from approvals_app.queries.scripts import approval_offer, approvals_for
from maiterm.console.pages.base import number, render_page
from maiterm.core.admin.base import actor_of, user_of

_ALLOWED_SHOWN = 5
_CARDS = 50


def decisions(request: HttpRequest) -> HttpResponse:
    """The queue itself is the navigation's, which every page reads for its count."""
    user = user_of(request)
    newest = approvals_for(user).filter(state=ScriptApproval.State.ALLOWED).order_by("-answered_at")[:_ALLOWED_SHOWN]
    allowed = [(approval, approval_offer(actor_of(request), approval)) for approval in newest]
    shown = max(number(request, "cards"), _CARDS)
    return render_page(
        request,
        "decisions",
        title="Decisions",
        answered=answered_for(user),
        allowed=allowed,
        shown=shown,
        more={"cards": shown + _CARDS},
    )
