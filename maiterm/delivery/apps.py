from django.apps import AppConfig


class DeliveryConfig(AppConfig):
    name = "maiterm.delivery"

    def ready(self) -> None:
        from maiterm.core import signals
        from maiterm.delivery import host_messages, host_tabs  # noqa: F401  (they register the host's requests)
        from maiterm.delivery.actions import outbox, replies
        from maiterm.mcp.tools import POSTSCRIPTS

        signals.tab_closed.connect(outbox.on_tab_closed)
        POSTSCRIPTS.append(replies.take_waiting)
