from django.apps import AppConfig


class ShiftsConfig(AppConfig):
    name = "maiterm.shifts"

    def ready(self) -> None:
        from approvals_app import kinds as decisions
        from followups_app.queries.follow_ups import RECOVERY_WITHHELD
        from maiterm.core.signals import tab_changed
        from maiterm.delivery import kinds
        from maiterm.delivery.signals import message_resending
        from maiterm.shifts import cards, host_requests, jobs, messages  # noqa: F401  (it registers the requests)
        from maiterm.shifts.actions import landing, moving
        from maiterm.shifts.queries import reviews, shifts
        from tasks_app import signals as tasks

        kinds.register(messages.SHIFT)
        decisions.register(cards.REPORT)
        decisions.register(cards.FAILURE)
        tab_changed.connect(jobs.on_tab_changed)
        message_resending.connect(moving.on_message_resending)
        RECOVERY_WITHHELD.append(shifts.paused_at_work_among)
        tasks.KEEP_IN_REVIEW.append(reviews.kept_in_review)
        tasks.REVIEW_WITHHELD.append(reviews.withheld)
        tasks.CHECK_RESULTS.append(reviews.check_results)
        tasks.ACCEPTERS.append(landing.accept)
