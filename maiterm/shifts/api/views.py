from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.api.base import ApiView, Id, Input, PageQuery, Text, page_of
from maiterm.shifts.actions import opening, steering
from maiterm.shifts.api.render import ReportSerializer, ShiftSerializer, render_report, render_shift
from maiterm.shifts.queries.shifts import assignment_for, shift_for, shifts_for

VERBS = {
    "pause": steering.pause_shift,
    "resume": steering.resume_shift,
    "stop": steering.stop_shift,
    "dismiss": steering.dismiss_report,
}
FAILURE_VERBS = {"try-again": steering.try_again, "dismiss": steering.dismiss_failure}


class Inclusion(Input):
    task = Id()
    version = Id(required=False, help_text="Of the task as you read it.")


class Repetition(Input):
    workstream = Text(required=False, help_text="By default, the whole project.")


class Shifts(ApiView):
    @extend_schema(operation_id="shifts_list", parameters=[PageQuery], responses=page_of(ShiftSerializer))
    def get(self, request: Request) -> Response:
        """The shifts of your projects, newest first. One is started with `maiterm shifts start`."""
        shifts = shifts_for(self.user)
        return self.page(shifts, lambda page: [render_shift(self.user, shift) for shift in page], ordering="-id")


class OneShift(ApiView):
    @extend_schema(responses=ShiftSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One shift."""
        return Response(render_shift(self.user, shift_for(self.user, id)))


class ShiftReport(ApiView):
    @extend_schema(responses=ReportSerializer)
    def get(self, request: Request, id: int) -> Response:
        """What it has done so far, what waits for you, and what it has not started."""
        return Response(render_report(self.user, shift_for(self.user, id)))


class ShiftVerb(ApiView):
    verb = ""

    @extend_schema(request=None, responses=ShiftSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Pause, resume or stop a shift, or dismiss its card from Decisions."""
        return Response(render_shift(self.user, VERBS[self.verb](actor=self.actor, shift=shift_for(self.user, id))))


class Include(ApiView):
    @extend_schema(request=Inclusion, responses={204: None})
    def post(self, request: Request, id: int) -> Response:
        """Let the shift take a task that someone else filed or rewrote after it began."""
        steering.include_task(actor=self.actor, shift=shift_for(self.user, id), **self.body(Inclusion))
        return Response(status=204)


class Repeat(ApiView):
    @extend_schema(request=Repetition, responses={201: ShiftSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Start a shift with this one's agents, commands and settings."""
        shift, workstream = shift_for(self.user, id), self.body(Repetition).get("workstream", "")
        return Response(
            render_shift(self.user, opening.repeat_shift(actor=self.actor, shift=shift, workstream=workstream)), 201
        )


class FailureVerb(ApiView):
    verb = ""

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, id: int) -> Response:
        """Give a task that a shift could not finish to a new agent, or dismiss its card."""
        FAILURE_VERBS[self.verb](actor=self.actor, assignment=assignment_for(self.user, id))
        return Response(status=204)
