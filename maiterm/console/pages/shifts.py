from django.http import Http404, HttpRequest, HttpResponse

from maiterm.common.errors import NotFound
from maiterm.console.pages.base import render_page
from maiterm.core.admin.base import user_of
from maiterm.shifts.api.render import render_report, render_shift
from maiterm.shifts.planning import Activity
from maiterm.shifts.queries.shifts import shift_for, shifts_for

_SHOWN = 50


def shifts(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    rows = [render_shift(user, each) for each in shifts_for(user).order_by("-pk")[:_SHOWN]]
    return render_page(request, "shifts", title="Shifts", shifts=rows)


def shift(request: HttpRequest, id: int) -> HttpResponse:
    user = user_of(request)
    try:
        found = shift_for(user, id)
    except NotFound as missing:
        raise Http404(missing.message) from None
    row, report = render_shift(user, found), render_report(user, found)
    return render_page(
        request, "shift", title=f"Shift on {found.name}", shift=row, report=report, legend=list(Activity)
    )
