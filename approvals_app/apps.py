from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals_app"
    verbose_name = "Approvals"

    def ready(self) -> None:
        from approvals_app import host_requests  # noqa: F401  (it registers the host's requests)
        from approvals_app.actions import driving, hand_offs, notifications, scripts
        from approvals_app.actions.reviews import on_review_asked
        from approvals_app.kinds import register
        from approvals_app.queries import decisions
        from approvals_app.queries.reviews import REVIEW
        from approvals_app.tools import BRIEFING, DRIVE_TAB
        from maiterm.core.signals import preferences_changed
        from maiterm.delivery import kinds
        from maiterm.delivery.signals import alert_raised, snag_raised
        from maiterm.mcp import briefing, tools
        from tasks_app import signals as tasks

        for kind in (decisions.QUESTION, decisions.SCRIPT, decisions.HAND_OFF, decisions.ALERT, decisions.SNAG):
            register(kind)
        register(REVIEW)
        tasks.review_asked.connect(on_review_asked)
        tools.register(DRIVE_TAB)
        briefing.register(BRIEFING)
        kinds.register(driving.DRIVE)
        preferences_changed.connect(scripts.on_preferences_changed)
        alert_raised.connect(notifications.on_alert_raised)
        snag_raised.connect(notifications.on_snag_raised)
        tasks.question_asked.connect(notifications.on_question_asked)
        tasks.tasks_taken_up.connect(hand_offs.on_tasks_settled)
        tasks.tasks_ended.connect(hand_offs.on_tasks_settled)
        tasks.tasks_reassigned.connect(hand_offs.on_tasks_settled)
        tasks.HAND_OFF_CARDS.append(hand_offs.raise_card)
