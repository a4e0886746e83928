from contextlib import ExitStack

from django.contrib.auth.models import User

from maiterm.core import signals, wakeups
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.models import Preferences
from maiterm.core.queries.tabs import project_ids_with_tabs


def set_preferences(*, user: User, **switches: float) -> Preferences:
    """Change a user's own preferences. There is no way to name another user, or to act as an agent."""
    actor = Actor.human(user)
    with changing(None, actor) as log, ExitStack() as locks:
        preferences = Preferences.objects.get_or_create(user_id=user.pk)[0]
        changed = {name: value for name, value in switches.items() if getattr(preferences, name) != value}
        if not changed:
            return preferences
        log.record("preferences", user.pk, "changed", **changed)
        # With these locked, nothing that read the old value can still commit after this does.
        for project_id in project_ids_with_tabs(host__owner=user):
            locks.enter_context(changing(project_id, SYSTEM)).record("preferences", user.pk, "changed", **changed)
        for name, value in changed.items():
            setattr(preferences, name, value)
        preferences.save(update_fields=list(changed))
        signals.preferences_changed.send(Preferences, preferences=preferences, changed=set(changed), actor=actor)
        for host_id in user.hosts.values_list("pk", flat=True):
            wakeups.wake_host(host_id)
    return preferences
