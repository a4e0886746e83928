from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from approvals_app.actions import hand_offs, scripts, stalls
from approvals_app.api import serializers as shapes
from approvals_app.api.paging import page
from approvals_app.models import ScriptApproval
from approvals_app.queries.answered import answered_for
from approvals_app.queries.answerers import answerable
from approvals_app.queries.decisions import decisions_for
from approvals_app.queries.hand_offs import hand_off_for
from approvals_app.queries.scripts import approval_for, approvals_for, cards_for
from approvals_app.queries.stalls import stall_for
from maiterm.core.api.base import ApiView, PageQuery, page_of
from tasks_app.api.render import render_told
from tasks_app.api.serializers import ToldSerializer

ANSWERS = {"allow": scripts.allow_script, "decline": scripts.decline_script}


class Decisions(ApiView):
    for_answerers = ("GET",)

    @extend_schema(parameters=[shapes.DecisionQuery], responses=page_of(shapes.DecisionSerializer))
    def get(self, request: Request) -> Response:
        """All that waits for you, oldest first: questions, watch scripts, hand-offs and messages in trouble."""
        query = self.query(shapes.DecisionQuery)
        found = decisions_for(self.user, query.get("tab"))
        found = answerable(found) if self.answerer else found
        found = [each for each in found if each.project == query.get("project", each.project)]
        return page(self, found, shapes.DecisionSerializer, lambda each: [each.at.timestamp(), each.kind, each.id])


class Answered(ApiView):
    for_answerers = ("GET",)

    @extend_schema(parameters=[shapes.OnTabQuery], responses=page_of(shapes.AnsweredSerializer))
    def get(self, request: Request) -> Response:
        """The last hour's answers, newest first, and whether each agent has received its own."""
        found = answered_for(self.user, self.query(shapes.OnTabQuery).get("tab"))
        return page(self, found, shapes.AnsweredSerializer, lambda each: [-each.answered_at.timestamp(), -each.id])


class WaitingScripts(ApiView):
    @extend_schema(
        operation_id="script_approvals_list",
        parameters=[shapes.OnTabQuery],
        responses=page_of(shapes.ScriptCardSerializer),
    )
    def get(self, request: Request) -> Response:
        """The card of each watch script that waits for approval, oldest first."""
        cards = cards_for(self.user, self.query(shapes.OnTabQuery).get("tab"))
        return page(self, cards, shapes.ScriptCardSerializer, lambda card: [card.at.timestamp(), card.id])


class ApprovedScripts(ApiView):
    @extend_schema(parameters=[PageQuery], responses=page_of(shapes.ScriptApprovalSerializer))
    def get(self, request: Request) -> Response:
        """The scripts that are allowed to run, newest first."""
        allowed, context = approvals_for(self.user).filter(state=ScriptApproval.State.ALLOWED), {"user": self.user}
        return self.page(
            allowed, lambda rows: shapes.ScriptApprovalSerializer(rows, many=True, context=context).data, ordering="-id"
        )


class AnswerScript(ApiView):
    answer = ""

    @extend_schema(request=shapes.ScriptAnswer, responses=shapes.ScriptApprovalSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Allow a watch script, or decline it. The first answer stands."""
        approval = approval_for(self.user, id)
        approval = ANSWERS[self.answer](actor=self.actor, approval=approval, **self.body(shapes.ScriptAnswer))
        return Response(shapes.ScriptApprovalSerializer(approval, context={"user": self.user}).data)


class RevokeScript(ApiView):
    @extend_schema(request=None, responses=shapes.ScriptApprovalSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Take back an approval. A follow-up that still waits on the script stops running it, and asks again."""
        approval = scripts.revoke_script(actor=self.actor, approval=approval_for(self.user, id))
        return Response(shapes.ScriptApprovalSerializer(approval, context={"user": self.user}).data)


class StartHandOff(ApiView):
    @extend_schema(request=None, responses=ToldSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Do it: tell the tab that was handed the task to start on it."""
        told = hand_offs.start_hand_off(actor=self.actor, hand_off=hand_off_for(self.user, id))
        return Response(render_told(self.user, told))


class DismissHandOff(ApiView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, id: int) -> Response:
        """Close the card. The task stays assigned, and its agent is not told."""
        hand_offs.dismiss_hand_off(actor=self.actor, hand_off=hand_off_for(self.user, id))
        return Response(status=204)


class DismissStall(ApiView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, id: int) -> Response:
        """Put the card away until the agent has moved. A recovery that is planned goes ahead."""
        stalls.dismiss_stall(actor=self.actor, stall=stall_for(self.user, id))
        return Response(status=204)
