"""What a sender is given, and how it says that it failed."""

from dataclasses import dataclass

TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Notice:
    """`kind` and `id` name its item in Decisions. A later notice with the same `tag` replaces it."""

    title: str
    body: str
    tag: str
    kind: str = ""
    id: int | None = None


TEST = Notice("A test from maiterm", "This is how you will hear that an agent needs you.", "test")


class NotSent(Exception):
    """Its message is shown to the user, so it never holds the destination's address."""

    def __init__(self, reason: str, *, retry_after: int = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Gone(Exception):
    """The destination will never work again."""
