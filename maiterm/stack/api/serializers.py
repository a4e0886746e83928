from rest_framework import serializers

from maiterm.common.limits import LARGEST_ID
from maiterm.core.api.base import Id, Input, Serializer, Text
from maiterm.stack import queries
from maiterm.stack.models import Service


class ServiceSerializer(Serializer):
    """Needs `user` in its context."""

    id = serializers.IntegerField()
    project = serializers.IntegerField(source="project_id")
    host = serializers.IntegerField(source="host_id")
    name = serializers.CharField()
    command = serializers.CharField(help_text="Empty for a service that is only watched.")
    folder = serializers.CharField()
    port = serializers.IntegerField(allow_null=True)
    url = serializers.CharField()
    pattern = serializers.CharField()
    state = serializers.ChoiceField(Service.State.choices)
    since = serializers.DateTimeField()
    exit_code = serializers.IntegerField(allow_null=True, help_text="Negative for a signal.")
    status = serializers.SerializerMethodField(help_text="The state in words.")
    readiness = serializers.SerializerMethodField(help_text="The readiness check in words.")
    controls = serializers.SerializerMethodField()

    def get_status(self, service: Service) -> str:
        return queries.status_words(service)

    def get_readiness(self, service: Service) -> str:
        return queries.check_words(service)

    def get_controls(self, service: Service) -> list[str]:
        return queries.service_controls(self.context["user"], service)


class ServiceEdit(Input):
    name = Text(required=False)
    command = Text(required=False)
    folder = Text(required=False)
    port = serializers.IntegerField(required=False, allow_null=True)
    url = Text(required=False)
    pattern = Text(required=False)


class OnHost(Input):
    host = Id(required=False, help_text="Needed if several of your hosts could be meant.")


class NewService(ServiceEdit, OnHost):
    name = Text()


class ProcfileInput(OnHost):
    path = Text(required=False, help_text="The file or its folder. By default, the folder of the newest tab.")


class ImportedSerializer(Serializer):
    outcome = serializers.CharField(help_text="`added`, `updated` or `unchanged`.")
    service = ServiceSerializer()


class LogQuery(Serializer):
    after = serializers.IntegerField(
        required=False, min_value=0, max_value=LARGEST_ID, help_text="The `end` of the previous reply."
    )


class ServiceLogSerializer(Serializer):
    text = serializers.CharField()
    end = serializers.IntegerField()
    shortened = serializers.BooleanField(help_text="Output from before `text` was left out.")
