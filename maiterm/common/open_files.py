import resource
from contextlib import suppress

_ENOUGH = 10240  # also the most that macOS gives


def raise_limit() -> None:
    """macOS starts programs with room for 256 open files, and each tab takes several in the host and in tmux."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _ENOUGH if hard == resource.RLIM_INFINITY else min(_ENOUGH, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
