"""One run: start the cast, bring on the faults, let everything settle, fetch afresh, and shut down."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from random import Random
from threading import Event

from tests.faults import family
from tests.faults.client import Client
from tests.faults.driver import Driver
from tests.faults.human import Human
from tests.faults.phone import Phone
from tests.faults.real import start_real_agents
from tests.faults.record import SHIFT, Record
from tests.faults.setups import SETUPS
from tests.faults.subscribers import Follower, Refetcher
from tests.faults.unattended import CHECK, NightShift, Staller
from tests.support.installation import is_running
from tests.support.repositories import repository

# Longer than a timer's minute, a lost host's patience and the wait for a receipt together.
STUCK_SECONDS = 180
EXIT_SECONDS = 60
DELIVERIES_IN_A_MINUTE = 40
STALLERS = 2
DELIVERIES_TO_A_TASK = 25  # so that the shift lasts about as long as the run


class Run:
    def __init__(self, root, options):
        self.options, self.record = options, Record()
        self.setup = SETUPS[options.setup](root, self._random("set-up"), self.record)
        self.enough = Event()  # no new work and no more faults
        self._over = Event()
        self._threads = []

    def play(self):
        family.adopt_orphans()
        try:
            with self.setup, ExitStack() as stack:
                self._cast(stack)
                self._perform()
                self._shut_down()
        finally:
            family.kill_all()
        return self.record

    def _cast(self, stack):
        machine = self.setup.machine
        self.client = Client(self.setup.proxy.port, machine.home.connection().operator_token, self.record)
        machine.patch("preferences/", stall_minutes=1)
        repository(machine.folder)
        if self.options.real:
            self.driven, self.stalling = start_real_agents(machine, stack), []
        else:
            self.driven = [machine.demo(name=f"agent-{number}") for number in range(self.options.agents)]
            self.stalling = [machine.demo(name=f"staller-{number}") for number in range(STALLERS)]
        self.tabs, project = self.driven + self.stalling, self.driven[0].project
        tasks = 0 if self.options.real else self.options.deliveries // DELIVERIES_TO_A_TASK
        self.night = NightShift(machine, self.client, project, tasks + 1) if tasks else None
        self.follower = Follower(self.client, project)
        self.followers = {"first follower": self.follower, "second follower": Follower(self.client, project)}
        self.subscribers = self.followers | {"refetcher": Refetcher(self.client, project)}
        if self.options.break_claims:
            self.setup.break_claims()

    def _perform(self):
        attended = [] if self.options.real else self.driven
        humans = [Human(tab, self.setup, self._random(f"human {tab.id}")) for tab in attended]
        phone = Phone(self.client, self._random("phone"), attended=attended, driven=self.driven, own=self.tabs)
        stallers = [Staller(tab, self.client, number) for number, tab in enumerate(self.stalling)]
        with ThreadPoolExecutor(2 * len(self.tabs) + len(self.subscribers) + 1) as pool:
            try:
                drivers = [pool.submit(each.run, self.enough) for each in [*map(self._driver, self.driven), *stallers]]
                self._threads += [*drivers, pool.submit(phone.run, self._over)]
                self._threads += [pool.submit(human.run, self.enough, self._over) for human in humans]
                self._threads += [pool.submit(each.run, self._over) for each in self.subscribers.values()]
                self._bring_faults()
                self.enough.set()
                for driver in drivers:
                    driver.result()
                self._finish_the_night()
                self._wait(self._is_quiet, "the messages to settle")
                self._wait(self._fetch, "the subscribers to catch up")
            finally:
                self.enough.set()
                self._over.set()

    def _driver(self, tab):
        def has_a_minute():
            return self.options.deliveries - self._delivered() >= DELIVERIES_IN_A_MINUTE

        return Driver(tab, self.client, self.follower, self._random(f"driver {tab.id}"), has_a_minute=has_a_minute)

    def _bring_faults(self):
        """They are spread evenly over the deliveries, in shuffled rounds that hold each kind once."""
        random, kinds, total = self._random("faults"), [], self.options.faults
        for number in range(1, total + 1):
            if not self._deliver(self.options.deliveries * number // (total + 1)):
                return
            kinds = kinds or random.sample(self.setup.FAULTS, len(self.setup.FAULTS))
            self.follower.claimed.clear()
            self.follower.claimed.wait(3)  # the moments between a claim and its receipt are the ones that matter
            time.sleep(random.choice([0, random.uniform(0, 0.5)]))
            kind, began = kinds.pop(), time.time()
            getattr(self.setup, kind)()
            self.record.faults.append({"kind": kind, "began": began, "ended": time.time()})
            print(f"{time.strftime('%X')} fault {number}: {kind}; {self._delivered()} delivered", flush=True)
        self._deliver(self.options.deliveries)

    def _deliver(self, count):
        reached = self._wait(lambda: self.enough.is_set() or self._delivered() >= count, f"{count} deliveries")
        return reached and not self.enough.is_set()

    def _delivered(self):
        return self.follower.messages("delivered")

    def _finish_the_night(self):
        if not (night := self.night):
            return
        while (landed := night.landed()) < len(night.tasks):
            if not self._wait(lambda landed=landed: time.sleep(1) or night.landed() > landed, "the shift's next merge"):
                break
        self.record.night, self.record.failing_tips = night.outcome(), night.shift.failing_tips(CHECK)

    def _is_quiet(self):
        """A turn that is still running can schedule more, so the agents must be at rest too."""
        if self.follower.messages("due", "sending"):
            return False
        before = len(self.follower.cursors)
        time.sleep(2)
        follow_ups = [row for tab in self.tabs for row in self.client.rows(f"tabs/{tab.id}/follow-ups/")]
        settled = all(row["state"] == "unconfirmed" for row in follow_ups)
        at_rest = all(row["agent"] in ("idle", "exited") for row in self.client.rows("tabs/"))
        return settled and at_rest and before == len(self.follower.cursors)

    def _fetch(self):
        """True if every subscriber agrees with what was fetched."""
        time.sleep(1)
        record = self.record
        record.tasks, record.messages = self.client.rows("tasks/"), self.client.rows("messages/")
        record.alerts = [row["id"] for row in self.client.rows("decisions/") if row["kind"] == "alert"]
        record.fresh = {name: each.fetch() for name, each in self.subscribers.items()}
        record.replicas = {name: each.replica.copy() for name, each in self.subscribers.items()}
        record.cursors = {name: each.cursors.copy() for name, each in self.followers.items()}
        record.transcripts = {tab.id: tab.transcript.entries() for tab in self.tabs}
        record.transcripts[SHIFT] = self.night.transcript.entries() if self.night else []
        return record.fresh == record.replicas

    def _shut_down(self):
        """As a user would, so that whatever remains was left behind by maiterm."""
        agents = [tab.agent_pid() for tab in self.tabs if tab.current_pane()]
        for row in self.client.rows("tabs/"):
            self.client.post(f"tabs/{row['id']}/close/")
        self._wait(lambda: not any(map(is_running, agents)), "the agents to be stopped")
        self._wait(lambda: not self.setup.machine.tmux("list-sessions", check=False), "the terminals to close")
        self.setup.shut_down()
        self.record.left_behind = family.survivors(EXIT_SECONDS)
        self.record.note_crashes(self.setup.machine.home.path)

    def _wait(self, condition, what):
        """Being stuck is a finding, and the run goes on to be judged."""
        deadline = time.monotonic() + STUCK_SECONDS
        while not condition():
            for thread in self._threads:
                if thread.done():
                    thread.result()
            if time.monotonic() > deadline:
                self.record.surprises.append(f"Waited {STUCK_SECONDS} s for {what}.")
                return False
            time.sleep(0.1)
        return True

    def _random(self, purpose):
        return Random(f"{self.options.seed} {purpose}")
