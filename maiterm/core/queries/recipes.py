from django.contrib.auth.models import User
from django.db.models import QuerySet

from maiterm.common.errors import NotFound
from maiterm.core.access import visible_projects
from maiterm.core.models import Recipe


def recipes_for(user: User) -> QuerySet[Recipe]:
    """Those of their own hosts, the last used first."""
    own = Recipe.objects.filter(host__owner=user, project__in=visible_projects(user))
    return own.select_related("project", "host__owner").order_by("-used_at", "-pk")


def recipe_for(user: User, recipe_id: int) -> Recipe:
    if recipe := recipes_for(user).filter(pk=recipe_id).first():
        return recipe
    raise NotFound(f"There is no launch {recipe_id} to repeat.")
