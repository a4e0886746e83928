from django.http import Http404, HttpRequest, HttpResponse

from approvals_app.queries.reviews import REVIEW
from maiterm.common.errors import NotFound
from maiterm.console.pages.base import render_page
from maiterm.core.admin.base import user_of
from tasks_app.api.render import render_task
from tasks_app.queries.rows import task_for


def diff(request: HttpRequest, id: int) -> HttpResponse:
    """The diff itself is fetched by the page, so that a live refresh does not ask the host again."""
    try:
        task = render_task(user_of(request), task_for(user_of(request), id))
    except NotFound as missing:
        raise Http404(missing.message) from None
    review = next((card for card in REVIEW.rows(user_of(request), task["tab"]) if card.task == id), None)
    return render_page(request, "review", title=f"Changes for #{id}", task=task, review=review)
