"""Backlog.md and Task Master: pinned, with an empty environment, a fresh home folder and no network."""

import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from benchmarks import data
from benchmarks.boards import DETAIL
from benchmarks.clients import Stdio

CACHE = Path.home() / ".cache" / "maiterm-peers"
_BACKLOG_TASK = """---
id: TASK-{row.number}
title: {row.title}
status: {status}
assignee: []
created_date: '2026-01-05 09:00'
labels: []
dependencies: [{waits_on}]
ordinal: {row.number}000
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
{row.description}
<!-- SECTION:DESCRIPTION:END -->
"""


def _installed(folder, package, version, *flags):
    """Its node_modules folder."""
    manifest = CACHE / folder / "node_modules" / package / "package.json"
    if not manifest.exists() or json.loads(manifest.read_text())["version"] != version:
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund", *flags]
        subprocess.run(["npm", "install", "--prefix", CACHE / folder, *quiet, f"{package}@{version}"], check=True)
    return manifest.parents[1]


class Peer:
    variables = {}

    def __init__(self, folder):
        self.folder = folder / "project"
        for each in (self.folder, folder / "home"):
            each.mkdir(parents=True)
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder / "home"), "DO_NOT_TRACK": "1", **self.variables}
        self._options = {"cwd": self.folder, "env": environment}
        self._offline = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--net"]

    def _run(self, *command):
        subprocess.run([*self._offline, *command], check=True, capture_output=True, input="", **self._options)


class Backlog(Peer):
    name = "Backlog.md 1.52.0"
    _STATUSES = {"todo": "To Do", "active": "In Progress", "done": "Done"}

    def __init__(self, size, folder):
        super().__init__(folder)
        processor = "arm64" if platform.machine() == "aarch64" else "x64"
        self._program = _installed("backlog", "backlog.md", "1.52.0") / f"backlog.md-linux-{processor}" / "backlog"
        self._run("git", "init")
        alone = ["--integration-mode", "none", "--check-branches", "false", "--include-remote", "false"]
        self._run(self._program, "init", "benchmark", "--defaults", *alone)
        self._tasks = self.folder / "backlog" / "tasks"
        for row in data.rows(size):
            waits_on = f"TASK-{row.waits_on}" if row.waits_on else ""
            text = _BACKLOG_TASK.format(row=row, status=self._STATUSES[row.lane], waits_on=waits_on)
            (self._tasks / f"task-{row.number} - {row.title.replace(' ', '-')}.md").write_text(text)

    def agent(self):
        return BacklogAgent([*self._offline, self._program, "mcp", "start"], **self._options)

    def stored(self, prefix):
        texts = (path.read_text() for path in self._tasks.glob(f"*{prefix}*"))
        return {title for text in texts for title in re.findall(r"^title: (.*)$", text, re.MULTILINE)}


class BacklogAgent(Stdio):
    def ready(self):
        return self.call("task_list", ready=True, limit=100)

    def create(self, title):
        return self.call("task_create", title=title, description=DETAIL)

    def update(self, number):
        return self.call("task_edit", id=f"TASK-{number}", status="In Progress")


class TaskMaster(Peer):
    name = "Task Master 0.43.1"
    variables = {"TASK_MASTER_TOOLS": "standard", "TASKMASTER_SKIP_AUTO_UPDATE": "1"}
    _STATUSES = {"todo": "pending", "active": "in-progress", "done": "done"}

    def __init__(self, size, folder):
        super().__init__(folder)
        modules = _installed("task-master", "task-master-ai", "0.43.1", "--omit=optional")
        self._server = modules / "task-master-ai" / "dist" / "mcp-server.js"
        self._tasks = self.folder / ".taskmaster" / "tasks" / "tasks.json"
        self._tasks.parent.mkdir(parents=True)
        self._tasks.write_text(json.dumps({"master": {"tasks": list(map(self._task, data.rows(size)))}}, indent=2))
        (self._tasks.parents[1] / "config.json").write_text(json.dumps({"global": {"anonymousTelemetry": False}}))

    def _task(self, row):
        return {
            "id": row.number,
            "title": row.title,
            "description": row.description,
            "details": "",
            "testStrategy": "",
            "status": self._STATUSES[row.lane],
            "dependencies": [row.waits_on] if row.waits_on else [],
            "priority": "medium",
            "subtasks": [],
        }

    def agent(self):
        return TaskMasterAgent([*self._offline, shutil.which("node"), self._server], **self._options)

    def stored(self, prefix):
        titles = (task["title"] for task in json.loads(self._tasks.read_text())["master"]["tasks"])
        return {title for title in titles if title.startswith(prefix)}


class TaskMasterAgent(Stdio):
    def __init__(self, command, **options):
        super().__init__(command, **options)
        self._root = str(options["cwd"])

    def ready(self):
        """It has no list of ready tasks, and no limit."""
        return self.call("get_tasks", projectRoot=self._root, status="pending")

    def next(self):
        return self.call("next_task", projectRoot=self._root)

    def create(self, title):
        return self.call("add_task", projectRoot=self._root, title=title, description=DETAIL)

    def update(self, number):
        return self.call("set_task_status", projectRoot=self._root, id=str(number), status="in-progress")
