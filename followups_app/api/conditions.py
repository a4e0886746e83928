from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from followups_app import controls, values
from followups_app.actions import conditions
from followups_app.models import Condition
from followups_app.queries import named, words
from maiterm.core.actors import Actor
from maiterm.core.api.base import ApiView, Id, Input, PageQuery, Serializer, Text, page_of
from maiterm.core.api.controls import OfferingModel
from maiterm.core.controls import Offer, offer
from maiterm.core.queries.projects import project_for
from maiterm.stack.queries import host_to_run_on


class ConditionSerializer(OfferingModel):
    id = serializers.IntegerField()
    project = serializers.IntegerField(source="project_id")
    host = serializers.IntegerField(source="host_id")
    host_name = serializers.CharField(source="host.name")
    name = serializers.CharField()
    script = serializers.CharField()
    about = serializers.CharField()
    pattern = serializers.CharField()
    takes = serializers.SerializerMethodField(help_text="What agents are told of its value.")
    pass_env = serializers.ListField(child=serializers.CharField())
    every_seconds = serializers.IntegerField()
    timeout_seconds = serializers.IntegerField()

    def get_takes(self, condition: Condition) -> str:
        return values.takes(condition)

    def offer(self, actor: Actor, row: Condition) -> Offer:
        return offer([controls.REMOVE_CONDITION], actor, row, row.pk)


class ConditionEdit(Input):
    name = Text(required=False)
    script = Text(required=False)
    about = Text(required=False, help_text="Tells agents what its value is.")
    pattern = Text(required=False, help_text="The whole value must match it. Empty for an id, a branch or a path.")
    pass_env = serializers.ListField(child=Text(), required=False, help_text="Names of variables, never values.")
    every_seconds = serializers.IntegerField(required=False)
    timeout_seconds = serializers.IntegerField(required=False)


class NewCondition(ConditionEdit):
    name = Text()
    script = Text()
    host = Id(required=False, help_text="One of yours. Needed only if you have several.")


class TrialInput(Input):
    value = Text(required=False)
    folder = Text(required=False, help_text="By default, that of the project's newest tab on the host.")


class TrialSerializer(Serializer):
    result = serializers.CharField(help_text="passed, not_yet, broken or void.")
    exit_code = serializers.IntegerField(allow_null=True)
    detail = serializers.CharField()
    output = serializers.CharField()
    seconds = serializers.FloatField()
    summary = serializers.CharField()


class _View(ApiView):
    def render(self, found: object, *, many: bool = False) -> Any:
        return ConditionSerializer(found, many=many, context={"user": self.user}).data

    def condition(self, condition_id: int) -> Condition:
        return named.with_id(named.conditions_for(self.user), condition_id)


class Conditions(_View):
    @extend_schema(parameters=[PageQuery], responses=page_of(ConditionSerializer))
    def get(self, request: Request, id: int) -> Response:
        """A project's conditions, on every host."""
        found = named.conditions_for(self.user).filter(project=project_for(self.user, id))
        return self.page(found, lambda page: self.render(page, many=True))

    @extend_schema(request=NewCondition, responses={201: ConditionSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Add a condition on a host of yours. The project's agents there can then wait on it with no card."""
        project, body = project_for(self.user, id), self.body(NewCondition)
        host = host_to_run_on(self.user, project.pk, body.pop("host", None))
        added = conditions.add_condition(actor=self.actor, project=project, host=host, **body)
        return Response(self.render(added), 201)


class OneCondition(_View):
    @extend_schema(responses=ConditionSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One condition."""
        return Response(self.render(self.condition(id)))

    @extend_schema(request=ConditionEdit, responses=ConditionSerializer)
    def patch(self, request: Request, id: int) -> Response:
        """Change it, also for the follow-ups that already wait on it."""
        edited = conditions.edit_condition(actor=self.actor, condition=self.condition(id), **self.body(ConditionEdit))
        return Response(self.render(edited))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Remove it. Each follow-up that waits on it comes due, and says so."""
        conditions.remove_condition(actor=self.actor, condition=self.condition(id))
        return Response(status=204)


class TryCondition(_View):
    repeatable = True  # it waits on the host, and stores nothing

    @extend_schema(request=TrialInput, responses=TrialSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Run it once on its host, and wait for the result. It wakes nobody."""
        trial = conditions.try_condition(actor=self.actor, condition=self.condition(id), **self.body(TrialInput))
        return Response(TrialSerializer({**trial, "summary": words.trial_summary(trial)}).data)
