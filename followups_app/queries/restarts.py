"""Whether an exited agent is restarted for a follow-up, and how that went."""

from followups_app.models import FollowUp
from followups_app.queries.follow_ups import paused
from maiterm.common.protocol import AgentState
from maiterm.core.models import Launch


def agent_is_gone(follow_up: FollowUp) -> bool:
    """True only where that, and nothing before it, is what keeps the follow-up from its tab."""
    tab = follow_up.tab
    return tab.has_terminal and tab.agent == AgentState.EXITED and not paused(follow_up)


def why_no_restart(follow_up: FollowUp) -> str:
    if follow_up.tab.exempt and not follow_up.restart_consented:
        return "a tab that is exempt from Overlord is not restarted"
    if follow_up.restart and follow_up.restart.state == Launch.State.FAILED:
        return "its one restart failed"
    if follow_up.restart and follow_up.restart.state == Launch.State.DONE:
        return "it was already restarted once for this follow-up"
    if not (follow_up.restart_consented or follow_up.tab.preferences.restart_agent):
        return "restarting it for a follow-up is switched off"
    return ""


def restart_words(follow_up: FollowUp) -> str:
    """Follows "the agent has exited, and"."""
    if reason := why_no_restart(follow_up):
        return reason
    launch = follow_up.restart
    if launch and launch.state == Launch.State.PENDING and launch.detail:
        return f"its restart is held ({launch.detail.rstrip('.')})"
    return "it is being restarted"


def restart_outcome(follow_up: FollowUp) -> str:
    launch = follow_up.restart
    if launch and launch.state == Launch.State.FAILED:
        return f"The agent could not be restarted. {launch.detail}".rstrip()
    if launch and launch.state == Launch.State.DONE:
        return f"The agent was restarted for it. {launch.detail}".rstrip()
    return ""
