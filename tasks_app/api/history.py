from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.api.base import ApiView, PageQuery, Serializer, page_of
from tasks_app.queries.history import entries, history_of
from tasks_app.queries.rows import task_for


class HistoryEntrySerializer(Serializer):
    at = serializers.DateTimeField()
    by = serializers.CharField(help_text="Such as human:ada or agent:claude.")
    changed = serializers.DictField(child=serializers.ListField(), help_text="For each field, [old, new].")
    words = serializers.ListField(child=serializers.CharField(), help_text="The same, a line for each field.")


class TaskHistory(ApiView):
    @extend_schema(parameters=[PageQuery], responses=page_of(HistoryEntrySerializer))
    def get(self, request: Request, id: int) -> Response:
        """Who changed what on a task, newest first, as far back as the audit log goes."""
        return self.page(history_of(task_for(self.user, id)), entries, ordering="-id")
