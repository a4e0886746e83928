from django.apps import AppConfig


class FollowUpsConfig(AppConfig):
    name = "followups_app"
    verbose_name = "Follow-ups"

    def ready(self) -> None:
        from approvals_app.kinds import register
        from approvals_app.queries.scripts import USES
        from approvals_app.queries.stall_cards import STALL_ACTIONS
        from approvals_app.signals import approval_changed, stall_changed
        from followups_app import controls, host_requests  # noqa: F401  (it registers the host's requests)
        from followups_app.actions import events, records, recovery, repeats, restarts, runs, scheduling
        from followups_app.frame import FOLLOW_UP
        from followups_app.queries import follow_ups, rows
        from followups_app.queries.recovery import stall_actions
        from followups_app.queries.repeats import GAVE_UP
        from followups_app.tools import BRIEFING, TOOLS
        from maiterm.core import signals as core
        from maiterm.core.queries.tabs import KEEP_OPEN, TAB_FIELDS
        from maiterm.delivery import kinds
        from maiterm.delivery.controls import RESEND_CHECKS
        from maiterm.delivery.signals import message_changed, message_resending
        from maiterm.mcp import briefing, tools
        from maiterm.stack import signals as stack
        from tasks_app import signals as tasks

        tools.register(*TOOLS)
        briefing.register(BRIEFING)
        kinds.register(FOLLOW_UP)
        register(GAVE_UP)
        KEEP_OPEN.append(follow_ups.has_pending)
        TAB_FIELDS.update(badge=rows.badges, waiting_scripts=rows.waiting_script_counts)
        RESEND_CHECKS.append(controls.check_room_again)
        STALL_ACTIONS.append(stall_actions)
        USES.append(follow_ups.script_uses)
        tasks.WILL_WAKE.append(follow_ups.tabs_with_pending)

        core.tab_closed.connect(scheduling.on_tab_closed)
        core.tab_changed.connect(recovery.on_tab_changed)
        core.tab_changed.connect(scheduling.on_tab_changed)
        core.preferences_changed.connect(scheduling.on_preferences_changed)
        core.launch_changed.connect(restarts.on_launch_changed)
        message_changed.connect(records.on_message_changed)
        message_changed.connect(restarts.on_message_changed)
        message_changed.connect(repeats.on_message_changed)
        message_resending.connect(scheduling.on_message_resending)
        stall_changed.connect(recovery.on_stall_changed)
        approval_changed.connect(runs.on_approval_changed)
        stack.service_ready.connect(events.on_service_ready)
        stack.service_stopped.connect(events.on_service_stopped)
        stack.service_removed.connect(events.on_service_removed)
        tasks.tasks_ended.connect(events.on_tasks_ended)
        tasks.tasks_deleting.connect(events.on_tasks_deleting)
        tasks.tasks_unblocked.connect(events.on_tasks_unblocked)
        tasks.tasks_stranded.connect(events.on_tasks_stranded)
