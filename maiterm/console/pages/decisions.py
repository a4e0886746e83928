from django.http import HttpRequest, HttpResponse

from approvals_app.queries.answered import answered_for
from maiterm.console.pages.base import render_page
from maiterm.core.admin.base import user_of


def decisions(request: HttpRequest) -> HttpResponse:
    """The queue itself is the navigation's, which every page reads for its count."""
    return render_page(request, "decisions", title="Decisions", answered=answered_for(user_of(request)))
