"""Stand-ins for systemctl, loginctl and launchctl, on a PATH that holds no real one and no agent CLI."""

import shutil
import sys

# It logs each call, and starts the server from the unit or the property list as the real one would.
_STAND_IN = """
import pathlib, plistlib, shlex, subprocess, sys

program, words = pathlib.Path(sys.argv[0]), sys.argv[1:]
with program.with_name("calls").open("a") as calls:
    print(program.name, *words, file=calls)
if program.with_name(f"{program.name}.refuses").exists():
    sys.exit("Failed to connect to bus")
loaded = program.with_name("loaded")  # after a bootout, it holds how many more looks will find the job
if "bootout" in words and loaded.exists():
    loaded.write_text("xx")
if "print" in words:
    if not loaded.exists():
        sys.exit("Could not find service")
    if looks := loaded.read_text():
        loaded.write_text(looks[1:]) if looks[1:] else loaded.unlink()
if "restart" in words:
    unit = (pathlib.Path.home() / ".config/systemd/user" / words[-1]).read_text().replace("%%", "%")
    settings = [line.partition("=") for line in unit.splitlines()]
    [command] = [shlex.split(value) for name, _, value in settings if name == "ExecStart"]
    environment = dict(shlex.split(value)[0].split("=", 1) for name, _, value in settings if name == "Environment")
elif "bootstrap" in words:
    if loaded.exists():
        sys.exit("Bootstrap failed: 5: Input/output error")
    loaded.touch()
    job = plistlib.loads(pathlib.Path(words[-1]).read_bytes())
    command, environment = job["ProgramArguments"], job["EnvironmentVariables"]
else:
    sys.exit()
environment |= {"HOME": str(pathlib.Path.home()), "STARTED_BY": program.name}
quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
subprocess.Popen(command, env=environment, start_new_session=True, **quiet)
"""


class Programs:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name in ("tmux", "git", "sh", "env", "sleep", "infocmp"):
            if real := shutil.which(name):
                (folder / name).symlink_to(real)
        for name in ("systemctl", "loginctl", "launchctl"):
            self.add(name, f"#!{sys.executable}{_STAND_IN}")

    def add(self, name, text):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o755)

    def refuse(self, name):
        (self.folder / f"{name}.refuses").touch()

    def calls(self):
        return (self.folder / "calls").read_text()
