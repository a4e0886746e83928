from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals_app"
    verbose_name = "Approvals"

    def ready(self) -> None:
        from approvals_app import host_requests  # noqa: F401  (it registers the host's requests)
        from approvals_app.actions import driving, hand_offs, notifications, scripts, stalls
        from approvals_app.actions.reviews import on_review_asked
        from approvals_app.kinds import register
        from approvals_app.queries import decisions
        from approvals_app.queries.reviews import REVIEW
        from approvals_app.queries.stall_cards import STALL, STALL_FIELDS
        from approvals_app.queries.stalls import covers
        from approvals_app.tools import BRIEFING, DRIVE_TAB
        from maiterm.core.queries.tabs import TAB_FIELDS
        from maiterm.core.signals import agent_exited, preferences_changed, tab_changed
        from maiterm.delivery import kinds
        from maiterm.delivery.signals import SHOWN_ELSEWHERE, alert_raised, snag_raised
        from maiterm.mcp import briefing, tools
        from tasks_app import signals as tasks

        for kind in (decisions.QUESTION, decisions.SCRIPT, decisions.HAND_OFF, decisions.ALERT, decisions.SNAG):
            register(kind)
        register(REVIEW)
        register(STALL)
        TAB_FIELDS.update(STALL_FIELDS)
        SHOWN_ELSEWHERE.append(covers)
        tab_changed.connect(stalls.on_tab_changed)
        agent_exited.connect(stalls.on_agent_exited)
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
