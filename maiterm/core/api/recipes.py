import secrets

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.common import worktree_names
from maiterm.core.actions.recipes import start_agent
from maiterm.core.actors import Actor
from maiterm.core.api import tabs
from maiterm.core.api.base import ApiView, Input, PageQuery, page_of
from maiterm.core.api.controls import OfferingModel
from maiterm.core.controls import Offer, offer
from maiterm.core.models import Recipe
from maiterm.core.queries.recipes import recipe_for, recipes_for
from maiterm.core.tab_controls import RECIPE_CONTROLS


class RecipeSerializer(OfferingModel):
    id = serializers.IntegerField()
    project = serializers.IntegerField(source="project_id")
    project_name = serializers.CharField(source="project.name")
    host_name = serializers.CharField(source="host.name")
    runtime = serializers.CharField()
    summary = serializers.CharField(source="label", help_text="The runtime, and the names of its flags.")
    folder = serializers.CharField()

    def offer(self, actor: Actor, recipe: Recipe) -> Offer:
        return offer(RECIPE_CONTROLS, actor, recipe, recipe.pk)


class NewAgent(Input):
    worktree = serializers.BooleanField(required=False)


class Recipes(ApiView):
    @extend_schema(parameters=[PageQuery], responses=page_of(RecipeSerializer))
    def get(self, request: Request) -> Response:
        """The launches that you made on your hosts, and can have repeated."""
        context = {"user": self.user}
        return self.page(
            recipes_for(self.user),
            lambda page: RecipeSerializer(page, many=True, context=context).data,
            ordering="-used_at",
        )


class StartAgent(ApiView):
    @extend_schema(request=NewAgent, responses={201: tabs.TabSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Start an agent in a new tab, as that launch did."""
        recipe, apart = recipe_for(self.user, id), self.body(NewAgent).get("worktree")
        name = worktree_names.name_for(secrets.token_hex(3), recipe.runtime) if apart else ""
        return Response(tabs.render(self.user, [start_agent(actor=self.actor, recipe=recipe, worktree=name)])[0], 201)
