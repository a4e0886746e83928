from django.apps import AppConfig


class StackConfig(AppConfig):
    name = "maiterm.stack"
    verbose_name = "Stack"

    def ready(self) -> None:
        from maiterm.mcp import briefing, tools
        from maiterm.stack import host_requests  # noqa: F401  (it registers the host's requests)
        from maiterm.stack.tools import BRIEFING, LIST_STACK

        tools.register(LIST_STACK)
        briefing.register(BRIEFING)
