"""Driving follow-ups and watch scripts inside the test's own process."""

import re
from datetime import timedelta

from django.utils import timezone

from followups_app import jobs
from maiterm.core.actions.preferences import set_preferences
from maiterm.core.models import Host
from maiterm.delivery.jobs import sweep_outbox
from tests.support.clients import Api, HostEnd
from tests.support.tasks import Worker

SCRIPT = "test -e export.csv"


class Desk:
    """One tab with its agent, its operator and its host, under a frozen clock."""

    def __init__(self, tab, clock):
        self.tab, self.clock = tab, clock
        self.agent, self.api, self.host = Worker(tab), Api(tab.host.owner), HostEnd(tab.host)

    def schedule(self, prompt="Check the deploy", **trigger):
        reply = self.agent.call("createFollowUp", prompt=prompt, **(trigger or {"in_minutes": 20}))
        return int(re.match(r"#(\d+) ", reply)[1])

    def refusal(self, **trigger):
        return self.agent.refused("createFollowUp", prompt="Check the deploy", **trigger)

    def due(self, prompt="Check the deploy"):
        follow_up = self.schedule(prompt, in_minutes=1)
        self.wait(minutes=1)
        return follow_up

    def wait(self, **span):
        """Let time pass with every connected host still there, then run each sweep once."""
        self.clock.shift(timedelta(**span))
        Host.objects.exclude(connection="").update(seen_at=timezone.now())
        for job in (jobs.sweep_follow_ups, jobs.sweep_lapsed, sweep_outbox):
            job()

    def prefer(self, **switches):
        set_preferences(user=self.tab.host.owner, **switches)

    def get(self, path):
        response = self.api.get(path)
        assert response.status_code == 200, response.content
        return response.json()

    def post(self, path, **body):
        response = self.api.post(path, body)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    def do(self, verb):
        return self.post(f"tabs/{self.tab.pk}/{verb}/")

    def row(self, follow_up):
        return self.get(f"follow-ups/{follow_up}/")

    def rows(self):
        return self.get(f"tabs/{self.tab.pk}/follow-ups/")["results"]

    def badge(self):
        return self.get(f"tabs/{self.tab.pk}/")["badge"]

    def decisions(self):
        return self.get("decisions/")["results"]

    def cards(self):
        return self.get("script-approvals/")["results"]

    def answer(self, verb):
        [card] = self.cards()
        return self.post(f"script-approvals/{card['id']}/{verb}/", digest=card["digest"])

    def watch(self, script=SCRIPT, **options):
        """A script follow-up that has been allowed."""
        follow_up = self.schedule(script=script, **options)
        self.answer("allow")
        return follow_up

    def claim(self):
        [run] = self.host.section("runs")
        self.host.request("run.claim", id=run["id"])
        return run["id"]

    def run(self, result, **report):
        self.host.request("run.done", id=self.claim(), result=result, **report)

    def agent_exits(self):
        self.host.request("tab.exited", tab=self.tab.pk, quit=False)

    def restart(self, *, ok=True, detail="", agent="idle"):
        [launch] = self.host.section("launches")
        self.host.request("launch.claim", id=launch["id"])
        self.host.request("tab.report", tab=self.tab.pk, agent="starting")
        self.host.request("tab.report", tab=self.tab.pk, agent=agent if ok else "exited")
        self.host.request("launch.done", id=launch["id"], ok=ok, detail=detail)
