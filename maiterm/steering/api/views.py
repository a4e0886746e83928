from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.actions.agents import mark_read
from maiterm.core.api import tabs
from maiterm.core.api.base import ApiView
from maiterm.core.queries.tabs import tab_for
from maiterm.delivery.api.serializers import MessageSerializer
from maiterm.delivery.queries import current, progress
from maiterm.steering import actions, queries
from maiterm.steering.api.serializers import (
    ConversationSerializer,
    KeyInput,
    SaidSerializer,
    SayInput,
    ScreenSerializer,
    UnsaidSerializer,
)


class Say(ApiView):
    @extend_schema(responses=UnsaidSerializer)
    def get(self, request: Request, id: int) -> Response:
        """The words that wait for the agent. Unlike the conversation, this needs no host."""
        waiting = queries.unsaid(tab_for(self.user, id))
        return Response(UnsaidSerializer({"waiting": waiting}, context={"user": self.user}).data)

    @extend_schema(request=SayInput, responses=SaidSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Have your words typed to the agent, which is restarted if it has exited."""
        message = current(actions.say(actor=self.actor, tab=tab_for(self.user, id), **self.body(SayInput)))
        return Response(
            SaidSerializer({"message": message, "told": progress(message)}, context={"user": self.user}).data
        )


class Interrupt(ApiView):
    repeatable = True

    @extend_schema(request=None, responses=SaidSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Stop the running turn."""
        click = request.headers.get("Idempotency-Key", "")
        told = actions.interrupt(actor=self.actor, tab=tab_for(self.user, id), click=click)
        return Response({"message": None, "told": told})


class Restart(ApiView):
    @extend_schema(request=None, responses=tabs.TabSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Start an exited agent again. One that runs is left alone."""
        return Response(tabs.render(self.user, [actions.restart(actor=self.actor, tab=tab_for(self.user, id))])[0])


class Conversation(ApiView):
    @extend_schema(responses=ConversationSerializer)
    def get(self, request: Request, id: int) -> Response:
        """The agent's recent prompts and replies, read through its host."""
        found = queries.conversation(self.actor, tab := tab_for(self.user, id))
        mark_read(actor=self.actor, tab=tab)
        return Response(
            found | {"waiting": MessageSerializer(found["waiting"], many=True, context={"user": self.user}).data}
        )


class Screen(ApiView):
    @extend_schema(responses=ScreenSerializer)
    def get(self, request: Request, id: int) -> Response:
        """The agent's screen as text, and the keys that it takes."""
        return Response(queries.screen(self.actor, tab_for(self.user, id)))


class Keys(ApiView):
    repeatable = True  # a key that has had an effect has changed the digest

    @extend_schema(request=KeyInput, responses=ScreenSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Press one key on the dialog that you saw. The reply is the screen afterwards."""
        tab = tab_for(self.user, id)
        shown = actions.press_key(actor=self.actor, tab=tab, **self.body(KeyInput))
        return Response(queries.with_keys(self.actor, tab, shown))
