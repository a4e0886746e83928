"""Has the release fill an installation with every kind of row. The code in the strings is run by the release."""

import json

# What only a browser, a phone or a real agent CLI would write, and what lives for a moment.
_THE_REST = """
from datetime import timedelta
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone
from approvals_app.models import Notification
from approvals_app.push.models import Destination, Dispatch
from maiterm.console.models import Watcher
from maiterm.core.models import Heartbeat, Receipt, Tab
from maiterm.embedded import tables
from maiterm.stack.models import Lookup
from tasks_app.actions.mirror import on_todos_reported

tab, operator = Tab.objects.exclude(runtime="").earliest("pk"), User.objects.get()
on_todos_reported(tab=tab, session_id=tab.session_id, items=[{"id": "1", "title": "Oil the press"}], whole=False)
member, group = User.objects.create_user("sam", is_staff=True), Group.objects.create(name="pickers")
operate = Permission.objects.get(codename="operate")
group.permissions.add(operate)
member.user_permissions.add(operate)
member.groups.add(group)
tab.project.members.add(member)
tab.project.groups.add(group)
LogEntry.objects.log_actions(operator.pk, [group], action_flag=1)
SessionStore().create()
Heartbeat.objects.get_or_create(defaults={"at": timezone.now()})
Receipt.objects.create(user=operator, key="k", request="r", status=201, reply={"id": 1})
Watcher.objects.create(tab=tab, until=timezone.now() + timedelta(minutes=1))
Lookup.objects.create(host=tab.host, kind="log", arguments={"service": 1}, answer="{}")
notification = Notification.objects.earliest("pk")
notification.shown_on.add(tab.host)
destination = Destination.objects.create(user=member, kind="apprise", name="chat", address="json://127.0.0.1:9")
Dispatch.objects.create(destination=destination, notification=notification, due_at=None, sent=True)
# As if the newest rows of every table had been deleted.
tables.raise_last_ids(tables.live(), {table: last + 5 for table, last in tables.last_ids(tables.live()).items()})
"""
_DUMP = """
import json
from django.apps import apps
from maiterm.embedded import tables
print(json.dumps({"last ids": {"of": tables.last_ids(tables.live())}} | {
    model._meta.label: {str(row[model._meta.pk.attname]): row for row in model._base_manager.values()}
    for model in apps.get_models(include_auto_created=True)
}, default=str))
"""


def fill(maiterm):
    """Returns the tab of a running demo agent, and the id of a follow-up that waits for it. The server is left down."""
    tab, other = maiterm.demo(name="picker"), maiterm.connect(name="packer")
    tasks = [
        {"title": "Weigh the crates", "detail": "In grams.\n\n“Café” scale", "priority": 1, "status": "active"},
        {"title": "Print the labels", "block_on": ["Weigh the crates"]},
        {"title": "Choose a carrier"},
        {"title": "Stack the pallets"},
        {"title": "Sweep the barn", "status": "done"},
    ]
    tab.mcp("createTasks", workstream="Harvest", tasks=tasks)
    question = {"kind": "decision", "text": "Road or rail?", "options": ["Road", "Rail"], "recommended": "Rail"}
    updates = [{"id": 1, "note": "Half are done"}, {"id": 3, "ask": question}, {"id": 4, "assign_to": "packer"}]
    tab.mcp("updateTasks", updates=updates)
    other.mcp("createTasks", tasks=[{"title": "Order boxes", "assign_to": "none"}])
    maiterm.cli("import", "-", stdin="- [ ] Mend the fence\n")
    maiterm.cli("services", "add", "scale", "--", "sleep", "1000")
    maiterm.patch("preferences/", restart_agent=True, task_tracking=True)
    for path in ("sign-in-links/", "pairing-links/"):
        maiterm.post(path)
    maiterm.get("push/key/")

    tab.mcp("createFollowUp", prompt="The lorry is here", script="test -e lorry", every_seconds=3600)
    (card,) = maiterm.rows("script-approvals/")
    maiterm.post(f"script-approvals/{card['id']}/allow/", digest=card["digest"])
    tab.wait_for(lambda: any(run["result"] for run in maiterm.rows("follow-ups/1/runs/")), "a run of the script")
    tab.mcp("createFollowUp", prompt="Rain is coming", script="test -e rain")
    tab.mcp("createFollowUp", prompt="Print them now", task_done=1)
    tab.mcp("createFollowUp", prompt="The scale is up", service_ready="scale")
    tab.wait_for_follow_up(tab.follow_up("Before the upgrade"))
    maiterm.cli("tabs", "reload", tab.id)
    tab.wait_until("idle")
    waiting = maiterm.post(f"tabs/{tab.id}/follow-ups/", prompt="After the upgrade", in_minutes=600)["id"]
    maiterm.stop()
    maiterm.django(_THE_REST)
    return tab, waiting


def dump(maiterm):
    """Every row, by its model and its id; and under `last ids`, the highest id that each table has given out."""
    return json.loads(maiterm.django(_DUMP))
