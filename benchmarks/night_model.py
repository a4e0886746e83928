"""The plan for the real CLIs' night, and a mock model that works each task through that CLI's own tools."""

import random
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

from maiterm.common import worktree_names
from tests.support.agents.mock_model import Failure, MockModel, used_up
from tests.support.agents.model_apis import Anthropic, Call, ChatCompletions, Google, Responses

CHECK = "python3 -m unittest -q"
NEWS = "NEWS.txt"
LIMIT_SECONDS = 60
_RUNTIMES = {Anthropic: "claude", Responses: "codex", Google: "gemini", ChatCompletions: "opencode"}
_TASK = re.compile(r"task #(\d+)", re.IGNORECASE)
# What meets a runtime's first plain task, its second and its third.
_TROUBLES = {1: "error", 2: "kill", 3: "limit"}


@dataclass
class Module:
    """A task. Its module imports those of its prerequisites, so its test fails without their work."""

    number: int
    imports: list["Module"]
    twist: str = ""  # news, wrong, hopeless or question
    task: int = 0
    runtime: str = ""
    trouble: str = ""
    step: int = 0
    requests: list[float] = field(default_factory=list)
    waiting_since: float = 0
    waiting_until: float = float("inf")

    @property
    def value(self):
        return self.number + sum(each.value for each in self.imports)

    @property
    def needs_a_human(self):
        return self.twist in ("hopeless", "question")

    def files(self, *, wrong=False):
        names, me = [f"m{each.number}" for each in self.imports], f"m{self.number}"
        total = " + ".join([str(self.number + wrong), *(f"{name}.VALUE" for name in names)])
        test = f"class Test(unittest.TestCase):\n    def test(self):\n        assert {me}.VALUE == {self.value}\n"
        return {
            f"{me}.py": "".join(f"import {name}\n" for name in names) + f"VALUE = {total}\n",
            f"test_{me}.py": f"import unittest\nimport {me}\n{test}",
        }


def plan(count):
    """The first three add a line at one place of one file."""
    chance, modules = random.Random(1), []
    twists = dict.fromkeys(range(3), "news") | {3: "wrong", 4: "question", 5: "hopeless"}
    for number in range(count):
        earlier = [each for each in modules if not each.needs_a_human] if number > 9 else []
        modules.append(Module(number, chance.sample(earlier, min(len(earlier), 2)), twists.get(number, "")))
    return modules


class NightModel(MockModel):
    def __init__(self, modules, checkout):
        super().__init__()
        self.modules, self.checkout = modules, checkout
        self.met, self.to_kill = Counter(), []
        self._taken, self._lock = Counter(), threading.Lock()

    def reply_to(self, api, body):
        prompts, after_tool = api.conversation(body)
        if not (named := _TASK.search("\n".join(prompts))):
            return super().reply_to(api, body)
        module = next(each for each in self.modules if each.task == int(named[1]))
        module.requests.append(time.time())
        if self.is_aside(api, body):
            return super().reply_to(api, body)
        with self._lock:
            if not module.runtime:
                module.runtime = _RUNTIMES[type(api)]
                self._taken[module.runtime] += not module.twist
                module.trouble = "" if module.twist else _TROUBLES.get(self._taken[module.runtime], "")
            module.step = module.step + 1 if after_tool else 0
        [folder] = (self.checkout / worktree_names.FOLDER).glob(f"*-module-{module.number}")
        steps = self._steps(module, folder, prompts[-1])
        if trouble := self._trouble(module, len(steps)):
            return trouble
        if module.step < len(steps):
            return steps[module.step]
        if module.twist == "question":
            module.waiting_since = module.waiting_since or time.time()
        return ["That is all."]

    def _trouble(self, module, steps):
        trouble = module.trouble
        if trouble == "limit" and module.runtime == "codex":  # the one whose API key can have a plan's limit
            module.waiting_since, module.waiting_until = time.time(), int(time.time()) + LIMIT_SECONDS
            reply = used_up(module.waiting_until)
        elif trouble == "error":
            reply = Failure(400, {"type": "api_error", "code": 400, "message": "mock failure"}, {})
        elif trouble == "kill" and module.step == steps - 1:  # its files are written, and not yet handed in
            self.to_kill.append(module.task)
            reply = self.hold()
        else:
            return None
        module.trouble = ""
        self.met[trouble] += 1
        return reply

    def _steps(self, module, folder, prompt):
        def update(**fields):
            return Call("updateTasks", {"updates": [{"id": module.task, **fields}]})

        if module.twist == "question":
            return [update(ask={"text": "In grams or in kilos?"})]
        bounced = "is Active again" in prompt
        if module.step == 0 and bounced:
            self.met["conflict" if "It conflicts" in prompt else "failing check"] += 1
        files = module.files(wrong=module.twist == "hopeless" or (module.twist == "wrong" and not bounced))
        if module.twist == "news":
            kept = [line for line in (folder / NEWS).read_text().splitlines() if line.startswith("Added")]
            news = {NEWS: "".join(f"{line}\n" for line in dict.fromkeys([*kept, f"Added m{module.number}"]))}
            files = news if bounced else files | news
        edits = [call for name, text in files.items() for call in _write(module.runtime, folder / name, text)]
        return [*edits, _shell(module.runtime, CHECK), update(status="review", note=f"Wrote m{module.number}.")]


def _write(runtime, path, text):
    """Claude Code and opencode overwrite only what they have read."""
    patch = "".join(f"+{line}\n" for line in text.splitlines())
    return {
        "claude": [Call("Read", {"file_path": str(path)}), Call("Write", {"file_path": str(path), "content": text})],
        "codex": [Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{patch}*** End Patch\n")],
        "gemini": [Call("write_file", {"file_path": str(path), "content": text})],
        "opencode": [Call("read", {"filePath": str(path)}), Call("write", {"filePath": str(path), "content": text})],
    }[runtime]


def _shell(runtime, command):
    return {
        "claude": Call("Bash", {"command": command}),
        "codex": Call("exec_command", {"cmd": command}),
        "gemini": Call("run_shell_command", {"command": command}),
        "opencode": Call("bash", {"command": command, "description": "Run the tests"}),
    }[runtime]
