"""The real CLIs in a fault run. What reaches a CLI's model stands in for a demo agent's transcript."""

import json
import re
import threading
import time
from collections import Counter

from tests.support.agents.clis import CLIS
from tests.support.agents.mock_model import MockModel
from tests.support.agents.real_agent import RealAgent

_FRAMED = re.compile(r"⟦(?!END)[A-Z -]+⟧[^⟦]*⟦END mt-[0-9a-f]+⟧")


class TranscribingModel(MockModel):
    def __init__(self, transcript):
        super().__init__()
        self.transcript, self._heard, self._lock = transcript, Counter(), threading.Lock()

    def reply_to(self, api, body):
        """A message has come again when one conversation holds it once more than any did before."""
        with self._lock, self.transcript.path.open("a") as file:
            reply = super().reply_to(api, body)
            held = Counter(_FRAMED.findall(self.requests.pop().text if self.requests else ""))
            for text in (held - self._heard).elements():
                print(json.dumps({"kind": "prompt", "text": text, "at": time.time(), "mid_turn": False}), file=file)
            self._heard |= held
        return reply


def start_real_agents(machine, stack):
    """One of each. A restart takes its variables from the login shell, so that has them all."""
    models = {name: stack.enter_context(TranscribingModel(machine.new_transcript())) for name in CLIS}
    setups = [RealAgent.set_up(machine, name, model) for name, model in models.items()]
    variables = {name: value for setup in setups for name, value in setup.environment.items()}
    (machine.user_home / ".profile").write_text("".join(f"export {n}={value}\n" for n, value in variables.items()))
    tabs = [setup.start().tab for setup in setups]
    for tab, model in zip(tabs, models.values(), strict=True):
        tab.transcript = model.transcript
    return tabs
