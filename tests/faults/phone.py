"""The operator away from every terminal, who deals with what Decisions shows."""

import time
from collections import deque

# A card may have gone, or changed, since it was read.
_OVERTAKEN = ["not_found", "already_answered", "host_away", "host_silent", "not_in_box", "not_open", "not_failed"]
_OVERTAKEN += ["cannot_resend"]  # a shift finishes its own cut-off prompt, and may be first


class Phone:
    def __init__(self, client, random, *, attended, driven, own):
        """`attended` tabs have a human, and `driven` ones a driver. Any but the run's `own` is the shift's."""
        self.client, self.random = client, random
        self.attended, self.driven, self.own = ({tab.id for tab in tabs} for tabs in (attended, driven, own))
        self._allows, self._dealt_with = deque(maxlen=1), set()

    def run(self, over):
        while not over.wait(self.random.uniform(0.5, 1.5)):
            for card in (cards := self.client.rows("decisions/")):
                self._see(card)
            given_up = {card["tab"] for card in cards if card["kind"] == "stall" and not card["stall"]["recovering"]}
            to_restart = self.driven | (self.own & given_up)
            for tab in self.client.rows("tabs/"):
                if tab["agent"] == "exited" and tab["id"] in to_restart and self.random.random() < 0.2:
                    self.client.post(f"tabs/{tab['id']}/restart/")

    def _see(self, card):
        if card["kind"] == "stall":
            sighting = {"tab": card["tab"], "at": time.time(), **card["stall"]}
            self.client.record.stalls.append(sighting)
            if card["tab"] not in self.own and not sighting["recovering"] and self._is_new(card, sighting["since"]):
                self._press(card, "say", text=f"Go on with task #{sighting['task']}")
        elif card["kind"] == "permission" and self._is_new(card):
            self._answer(card)
        elif card["kind"] == "alert" and card["tab"] not in self.attended:
            self._press(card, "submit")
        elif card["kind"] == "shift_task":
            self._press(card, "try_again")

    def _answer(self, card):
        """The last card's Allow comes again first, as from a phone that was slow."""
        for earlier in self._allows:
            self._press(earlier, "allow")
        if self.random.random() < 0.5:
            self.client.record.allowed.append(card["permission"]["input"]["command"])
            self._allows.append(card)
            self._press(card, "allow")
        else:
            self._press(card, "deny", text="Not now.")

    def _is_new(self, card, *more):
        known, before = self._dealt_with, len(self._dealt_with)
        known.add((card["kind"], card["id"], *more))
        return len(known) > before

    def _press(self, card, name, **typed):
        for action in card["actions"]:
            if action["name"] == name:
                self.client.request(action["method"], action["path"], action["body"] | typed, may_refuse=_OVERTAKEN)
