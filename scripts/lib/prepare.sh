# Sourced with $_maiterm_root set. When all is in place this starts no Python.

# _maiterm_prepare LOCK COMMAND: LOCK is base or dev; the command `run` needs tmux.
_maiterm_prepare() {
    if _maiterm_is_current "$1" && { [ "$2" != run ] || command -v tmux >/dev/null; }; then
        return 0
    fi
    (
        # From the clone, so that the caller's .python-version or uv.toml has no say.
        cd "$_maiterm_root" || exit
        for python in python3 python3.14 python3.13 python3.12 python3.11 python; do
            if "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null >/dev/null 2>&1; then
                exec "$python" -I scripts/lib/prepare.py "$1" >&2
            fi
        done
        echo "maiterm needs Python 3.11 or later, and found none on PATH. Install one, then try again." >&2
        exit 1
    )
}

# prepare.py writes this stamp last: where the clone was, and the lock that was installed.
_maiterm_is_current() {
    [ -x "$_maiterm_root/.venv/bin/python" ] &&
        { printf '%s\n' "$_maiterm_root"; cat "$_maiterm_root/requirements/$1.txt"; } |
        cmp -s - "$_maiterm_root/.venv/installed-$1"
}
