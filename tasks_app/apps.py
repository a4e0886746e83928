from django.apps import AppConfig
from django.db.models.signals import post_migrate


class TasksConfig(AppConfig):
    name = "tasks_app"
    verbose_name = "Tasks"

    def ready(self) -> None:
        from maiterm.core import signals
        from maiterm.core.queries.tabs import KEEP_OPEN, TAB_FIELDS
        from maiterm.delivery import kinds
        from maiterm.delivery.controls import RESEND_CHECKS
        from maiterm.mcp import briefing, tools
        from tasks_app import briefs, host_requests, messages, text_index  # noqa: F401  (one registers requests)
        from tasks_app.actions import human, lifecycle, mirror
        from tasks_app.queries import panel, rows
        from tasks_app.tools import definitions

        post_migrate.connect(text_index.make, sender=self)
        tools.register(*definitions.TOOLS)
        briefing.register(definitions.BRIEFING)
        for kind in (messages.ANSWER, messages.DO_IT, messages.DELETED, messages.NO_ANSWER):
            kinds.register(kind)
        signals.tab_closed.connect(lifecycle.on_tab_closed)
        signals.tab_archived.connect(lifecycle.on_tab_archived)
        signals.tab_restored.connect(lifecycle.on_tab_restored)
        signals.tab_deleting.connect(lifecycle.on_tab_deleting)
        signals.todos_reported.connect(mirror.on_todos_reported)
        RESEND_CHECKS.append(human.on_message_resending)
        KEEP_OPEN.append(rows.awaits_an_answer)
        TAB_FIELDS.update(task=panel.current_tasks, questions=panel.open_question_counts)
