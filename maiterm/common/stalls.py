"""Why a tab that has work stands still, in words that the host, the server and the commands share."""

from enum import StrEnum


class Cause(StrEnum):
    DIALOG = "dialog"
    ERROR = "error"
    USAGE_LIMIT = "usage_limit"
    EXITED = "exited"
    IDLE = "idle"
    SILENT = "silent"
    HOST_AWAY = "host_away"


# A turn may go without a sign of life for this many times as long as an agent may sit idle.
SILENT_FACTOR = 3
# How long a usage limit is taken to last when its end cannot be read.
UNKNOWN_LIMIT_SECONDS = 3600
