"""The command that an agent's hooks run: `python -I -S hook.py [--interlock] [--reply]`, with JSON on standard input.

It runs at every step of every turn, so it imports little, and nothing of maiterm. Whatever goes wrong, it prints no
error and exits 0: an agent takes anything else for an instruction. The host imports the names below from here.
"""

# pathlib takes longer to import than all the rest takes to run.
# ruff: noqa: PTH103, PTH104, PTH116, PTH118, PTH119, PTH123, PTH208

import fcntl
import json
import os
import socket
import sys
import time

FILES_VARIABLE = "MAITERM_TAB_DIR"
LAUNCH_VARIABLE = "MAITERM_TAB_LAUNCH"

# Relative to the tab's folder, since a socket's path has a length limit.
HOST_SOCKET = "../../host.sock"
INTERLOCK_FILE = "interlock"
REPLIES_FILE = "replies.json"
SPOOL_FOLDER = "events"

# A host that is typing touches the lock file at each step. One that has stopped doing so is not waited for.
INTERLOCK_SILENCE_SECONDS = 5.0
INTERLOCK_SECONDS = 20.0
RECEIPT_SECONDS = 0.5
REPLY_SECONDS = 4.0
MOST_SPOOLED = 5000
LARGEST_VALUE = 2**18

# A hook of this name stays for as long as the host says that its card may yet be answered.
ASKING_HOOK = "PermissionRequest"
ASKING_SILENCE_SECONDS = 8.0


def main() -> None:
    text = sys.stdin.buffer.read()
    files = os.environ[FILES_VARIABLE]
    os.chdir(files)
    interlock, reply = "--interlock" in sys.argv, "--reply" in sys.argv
    at = pass_interlock() if interlock else time.monotonic()
    payload = json.loads(text)
    if len(text) > LARGEST_VALUE:  # a tool's whole output; a prompt is kept, as it may hold a receipt
        payload = {k: v for k, v in payload.items() if k == "prompt" or len(json.dumps(v)) < LARGEST_VALUE}
    launch = os.environ.get(LAUNCH_VARIABLE, "")
    call = {"launch": launch, "at": at, "interlock": interlock, "payload": payload, "log_size": log_size(payload)}
    request = {"request": "hook", "args": {"key": os.path.basename(files), "call": call, "reply": reply}}
    try:
        output = ask(request, REPLY_SECONDS if reply else RECEIPT_SECONDS)
    except (OSError, ValueError, KeyError):
        output = None
        spool(call)
    if reply:
        if output is None:
            with open(REPLIES_FILE, encoding="utf-8") as replies:
                output = json.load(replies).get(payload.get("hook_event_name"), "")
        show(output)
    elif payload.get("hook_event_name") == ASKING_HOOK:
        if verdict := await_verdict({"key": os.path.basename(files), "pid": os.getpid(), "at": at}, call):
            show(verdict)
        elif interlock:
            pass_interlock()  # its dialog may come only now


def show(output: str) -> None:
    sys.stdout.buffer.write(output.encode())
    sys.stdout.buffer.flush()


def await_verdict(name: dict[str, object], call: object) -> str:
    """Empty leaves the request to the agent's own dialog."""
    try:
        while (output := ask({"request": "permission", "args": name | {"call": call}}, ASKING_SILENCE_SECONDS)) is None:
            call = None
    except (OSError, ValueError, KeyError):
        return ""
    return output


def log_size(payload: dict[str, str]) -> int:
    """The agent waits for this hook, so what it then does with a prompt is logged from here on."""
    try:
        return os.stat(payload["transcript_path"]).st_size
    except (OSError, KeyError, TypeError, ValueError):
        return 0


def pass_interlock() -> float:
    """Wait until a message that is being typed has had its Enter, then mark the tab: a dialog may be next."""
    descriptor = os.open(INTERLOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600)  # open, so locked, until this process ends
    deadline = time.monotonic() + INTERLOCK_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            if time.time() - os.fstat(descriptor).st_mtime > INTERLOCK_SILENCE_SECONDS:
                break
            time.sleep(0.01)
    at = time.monotonic()
    os.pwrite(descriptor, repr(at).ljust(32).encode(), 0)
    return at


def ask(request: object, seconds: float) -> str | None:
    with socket.socket(socket.AF_UNIX) as host:
        host.settimeout(seconds)
        host.connect(HOST_SOCKET)
        host.sendall(json.dumps(request).encode() + b"\n")
        output: str | None = json.loads(host.makefile("rb").readline())["result"].get("output")
        return output


def spool(call: object) -> None:
    os.makedirs(SPOOL_FOLDER, mode=0o700, exist_ok=True)
    if len(os.listdir(SPOOL_FOLDER)) < MOST_SPOOLED:
        name = os.path.join(SPOOL_FOLDER, f"{time.time_ns()}-{os.getpid()}")
        with open(name, "w", encoding="utf-8") as file:
            json.dump(call, file)
        os.rename(name, f"{name}.json")


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(0)
