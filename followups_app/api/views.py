from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from followups_app.actions import repeats, scheduling
from followups_app.api.serializers import (
    FollowUpQuery,
    FollowUpSerializer,
    NewFollowUp,
    ScriptRunSerializer,
    TriggerChoiceSerializer,
)
from followups_app.queries import form
from followups_app.queries.follow_ups import follow_up_for, in_states, listed
from followups_app.queries.rows import row_of, rows
from maiterm.core.api.base import ApiView, PageQuery, page_of
from maiterm.core.queries.tabs import tab_for


class TabFollowUps(ApiView):
    @extend_schema(parameters=[FollowUpQuery], responses=page_of(FollowUpSerializer))
    def get(self, request: Request, id: int) -> Response:
        """A tab's follow-ups. In each page, those that wait for approval come first, then the soonest due."""
        tab, state = tab_for(self.user, id), self.query(FollowUpQuery).get("state")
        found = in_states(state).filter(tab=tab) if state else listed(tab)
        return self.page(found, lambda page: FollowUpSerializer(rows(self.user, page), many=True).data, ordering="-id")

    @extend_schema(request=NewFollowUp, responses={201: FollowUpSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Schedule one yourself."""
        follow_up = scheduling.schedule_by_hand(actor=self.actor, tab=tab_for(self.user, id), **self.body(NewFollowUp))
        return Response(FollowUpSerializer(row_of(self.user, follow_up)).data, status=201)


class Triggers(ApiView):
    @extend_schema(responses=TriggerChoiceSerializer(many=True))
    def get(self, request: Request, id: int) -> Response:
        """What a follow-up of this tab can wait for, as a form. Empty if you cannot schedule on it."""
        return Response(TriggerChoiceSerializer(form.choices(self.user, tab_for(self.user, id)), many=True).data)


class OneFollowUp(ApiView):
    @extend_schema(responses=FollowUpSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One follow-up, in any state."""
        return Response(FollowUpSerializer(row_of(self.user, follow_up_for(self.user, id))).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Take it off the list. It can still be read, as cancelled."""
        scheduling.cancel_follow_up(actor=self.actor, follow_up=follow_up_for(self.user, id))
        return Response(status=204)


class SendNow(ApiView):
    @extend_schema(request=None, responses=FollowUpSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Make it due now, and restart an exited agent for it whatever the preference. A repeat gives its new run."""
        follow_up = scheduling.send_now(actor=self.actor, follow_up=follow_up_for(self.user, id))
        return Response(FollowUpSerializer(row_of(self.user, follow_up)).data)


REPEAT_VERBS = {"pause": repeats.pause_repeat, "resume": repeats.resume_repeat, "dismiss": repeats.dismiss_card}


class RepeatVerb(ApiView):
    verb = ""

    @extend_schema(request=None, responses=FollowUpSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Pause or resume a repeat, or dismiss the card of one that has paused itself."""
        repeat = REPEAT_VERBS[self.verb](actor=self.actor, follow_up=follow_up_for(self.user, id))
        return Response(FollowUpSerializer(row_of(self.user, repeat)).data)


class Runs(ApiView):
    @extend_schema(parameters=[PageQuery], responses=page_of(ScriptRunSerializer))
    def get(self, request: Request, id: int) -> Response:
        """The recent runs of its watch script, newest first."""
        runs = follow_up_for(self.user, id).runs.all()
        return self.page(runs, lambda page: ScriptRunSerializer(page, many=True).data, ordering="-id")
