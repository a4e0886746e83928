"""Starting a new agent as an earlier one was started. The server names the launch, and never a command or a folder."""

from django.utils import timezone

from maiterm.common import wire, worktree_names
from maiterm.common.text import shorten
from maiterm.core.actions.launches import request_launch
from maiterm.core.actions.tabs import create_tab
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Host, Launch, Recipe, Tab
from maiterm.core.tab_controls import START_AGENT, START_IN_WORKTREE


def note_recipe(*, host: Host, project_id: int, fields: wire.RecipeFields) -> None:
    values = {**fields, "label": shorten(fields["label"], 120), "used_at": timezone.now()}
    with changing(project_id, Actor.host(host)):
        known = Recipe.objects.filter(host=host, project_id=project_id)
        known.filter(label=values["label"], folder=fields["folder"]).exclude(key=fields["key"]).delete()
        known.update_or_create(host=host, project_id=project_id, key=fields["key"], defaults=values)
        known.filter(pk__in=known.order_by("-used_at").values("pk")[Recipe.KEPT :]).delete()


def start_agent(*, actor: Actor, recipe: Recipe, name: str = "", worktree: str = "") -> Tab:
    """`worktree` is a name from `worktree_names`. The recipe need not be a stored one."""
    with changing(recipe.project_id, actor):
        (START_IN_WORKTREE if worktree else START_AGENT).check(actor, recipe)
        tab = create_tab(
            actor=actor,
            project=recipe.project,
            host=recipe.host,
            name=name,
            runtime=recipe.runtime,
            folder=worktree_names.path_of(recipe.checkout, worktree) if worktree else recipe.folder,
        )
        request_launch(actor=actor, tab=tab, reason=Launch.Reason.START, recipe=recipe.key, worktree=worktree or None)
    return tab
