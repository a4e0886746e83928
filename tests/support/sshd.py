"""A throw-away sshd on loopback, whose one account stands for another machine."""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

import psutil

from tests.support.servers import MissingProgram, Server


class Sshd(Server):
    """`ssh -F sshd.config box` logs in as this user, with `environment` in place of the account's own."""

    def __init__(self, environment):
        super().__init__()
        self.environment = environment

    @property
    def config(self):
        return self.folder / "ssh_config"

    def prepare(self):
        self.program = shutil.which("sshd", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
        if self.program is None:
            raise MissingProgram("These tests need sshd. Install the openssh-server package.")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # as root it will not start without this
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key], check=True)
        (self.folder / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {(self.folder / 'host.pub').read_text()}")
        variables = " ".join(f'"{name}={value}"' for name, value in self.environment.items())
        (self.folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {self.folder}/host\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {self.folder}/user.pub\nPasswordAuthentication no\nPermitUserRC no\n"
            f"UsePAM {'yes' if os.geteuid() == 0 else 'no'}\nSetEnv {variables}\n"
        )
        self.config.write_text(
            f"Host box\nHostName 127.0.0.1\nPort {self.port}\nUser {getpass.getuser()}\nIdentitiesOnly yes\n"
            f"IdentityFile {self.folder}/user\nUserKnownHostsFile {self.folder}/known_hosts\n"
        )

    def command(self):
        return [self.program, "-D", "-e", "-f", self.folder / "sshd_config"]

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def cut_connections(self):
        for process in psutil.Process(self.process.pid).children(recursive=True):
            if process.name().startswith("sshd"):
                process.kill()
