"""Who is acting. The server works this out from the credential; a caller never states it."""

from dataclasses import dataclass, replace

from django.contrib.auth.models import User

from maiterm.core.models import Host, Tab


@dataclass(frozen=True)
class Actor:
    kind: str  # human, agent, host or system
    name: str
    user: User | None = None  # set for a human alone
    tab: Tab | None = None  # set for an agent alone

    @classmethod
    def human(cls, user: User) -> "Actor":
        return cls("human", user.get_username(), user=user)

    @classmethod
    def agent(cls, tab: Tab) -> "Actor":
        return cls("agent", tab.name, tab=tab)

    @classmethod
    def host(cls, host: Host) -> "Actor":
        return cls("host", host.name)

    def vouched_for(self) -> "Actor":
        """The same name in the log, for an action that has made its own check of access."""
        return replace(self, user=None)

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


SYSTEM = Actor("system", "maiterm")
