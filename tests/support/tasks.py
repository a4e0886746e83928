"""Short ways to work a project's tasks in a test: as an agent over the tools, and as a human over REST."""

import re

from tests.support.clients import Agent


def ids_in(reply):
    return [int(found) for found in re.findall(r"^#(\d+) ", reply, re.MULTILINE)]


class Worker(Agent):
    def create(self, *titles, workstream=None, **fields):
        return ids_in(self.call("createTasks", workstream=workstream, tasks=[{"title": t, **fields} for t in titles]))

    def add(self, title="Task", **fields):
        return self.create(title, **fields)[0]

    def update(self, task, **fields):
        return self.call("updateTasks", updates=[{"id": task, **fields}])

    def cannot_update(self, task, **fields):
        return self.refused("updateTasks", updates=[{"id": task, **fields}])

    def ids(self, **filters):
        return ids_in(self.call("listTasks", **filters))

    def whole(self, task):
        return self.call("listTasks", ids=[task])

    def claim(self, **arguments):
        claimed = ids_in(self.call("updateTasks", claim_next=True, **arguments).partition("Claimed:\n")[2])
        return claimed[0] if claimed else None


class Board:
    def __init__(self, api, project):
        self.api = api
        self.project = project

    def __getitem__(self, task):
        return self.get(f"tasks/{task}/")

    def get(self, path, **query):
        return _succeeded(self.api.get(path, query or None))

    def post(self, path, **body):
        return _succeeded(self.api.post(path, body))

    def add(self, title="Task", **fields):
        return self.post(f"projects/{self.project.pk}/tasks/", title=title, **fields)["id"]

    def edit(self, task, **fields):
        return _succeeded(self.api.patch(f"tasks/{task}/", fields))

    def delete(self, task):
        assert self.api.delete(f"tasks/{task}/").status_code == 204

    def ids(self, **filters):
        return [task["id"] for task in self.get(f"projects/{self.project.pk}/tasks/", **filters)["results"]]

    def answer(self, task, **body):
        return self.post(f"questions/{self[task]['question']['id']}/answer/", **body)


def refusal(response):
    return response.status_code, response.json().get("code")


def _succeeded(response):
    assert response.status_code < 300, response.json()
    return response.json()
