"""The three kinds of caller, inside the test's own process and transaction."""

from rest_framework.test import APIClient

from maiterm.core.actions.tokens import issue_operator_token
from maiterm.core.actors import SYSTEM
from maiterm.core.models import Host
from maiterm.core.queries.tabs import current
from maiterm.delivery import link
from maiterm.mcp import briefing, tools
from tests.support import protocol


class Agent:
    def __init__(self, tab):
        self.tab = tab

    def reply(self, tool, /, **arguments):
        return tools.call_tool(current(self.tab), tool, arguments)

    def call(self, tool, /, **arguments):
        reply = self.reply(tool, **arguments)
        assert not reply.is_error, reply.text
        return reply.text

    def refused(self, tool, /, **arguments):
        reply = self.reply(tool, **arguments)
        assert reply.is_error, reply.text
        return reply.text

    def tool_names(self):
        return [tool.name for tool in tools.tools_for(current(self.tab))]

    def briefing(self):
        return briefing.briefing(current(self.tab))


class Api(APIClient):
    """An operator's REST client. A path with no leading slash is under /api/v1/."""

    def __init__(self, user):
        super().__init__()
        self.token, self.secret = issue_operator_token(actor=SYSTEM, user=user, name="tests")
        self.credentials(HTTP_AUTHORIZATION=f"Bearer {self.secret}")

    def generic(self, method, path, *args, **kwargs):
        return super().generic(method, path if path.startswith(("/", "http")) else f"/api/v1/{path}", *args, **kwargs)


class HostEnd:
    """Speaks for a host, with no terminal behind it."""

    def __init__(self, host):
        self.host = host

    def request(self, request, /, **arguments):
        return protocol.result(request, link.answer(Host.objects.get(pk=self.host.pk), request, arguments))

    def section(self, name):
        return protocol.rows(name, link.read_sections(Host.objects.get(pk=self.host.pk))[name])

    def deliver(self):
        """Type and confirm all that is on offer, and return the texts."""
        texts = []
        while offers := self.section("messages"):
            claim = self.request("message.claim", id=offers[0]["id"], attempt=offers[0]["attempt"])
            self.request("message.received", tab=offers[0]["tab"], references=[claim["reference"]])
            texts.append(claim["text"])
        return texts
