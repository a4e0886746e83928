"""nginx on loopback, ending TLS with the configuration that the how-to gives."""

import base64
import hashlib
import os
import re
import shutil
import socket
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from tests.support.servers import MissingProgram, Server

HOW_TO = Path(__file__).parents[2] / "docs/how-to/use-your-phone.md"
NAME = "phone.localhost"

_KEY = ec.generate_private_key(ec.SECP256R1())
_PIN = hashlib.sha256(_KEY.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
# Makes Chromium trust this one certificate.
TRUST_FLAG = f"--ignore-certificate-errors-spki-list={base64.b64encode(_PIN).decode()}"


class Nginx(Server):
    def __init__(self, upstream_port, how_to=HOW_TO):
        super().__init__()
        self.upstream_port, self.how_to = upstream_port, how_to
        self.url = f"https://{NAME}:{self.port}"

    def prepare(self):
        self.program = shutil.which("nginx", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
        if self.program is None:
            raise MissingProgram("These tests need nginx. Install the nginx package.")
        (self.folder / "key.pem").write_bytes(_KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        (self.folder / "certificate.pem").write_bytes(_certificate().public_bytes(Encoding.PEM))
        site = re.search(r"```nginx\n(.*?)```", self.how_to.read_text(), re.DOTALL)[1]
        ours = {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "maiterm.example.com": NAME,
            "/etc/maiterm": str(self.folder),
            "127.0.0.1:8737": f"127.0.0.1:{self.upstream_port}",
        }
        for documented, here in ours.items():
            assert documented in site
            site = site.replace(documented, here)
        folders = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        process = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
        (self.folder / "nginx.conf").write_text(f"{process} http {{ access_log access.log; {folders}\n{site} }}")

    def command(self):
        return [self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def log(self):
        return (self.folder / "access.log").read_text()


def _certificate():
    name, now = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, NAME)]), datetime.now(UTC)
    validity = {"not_valid_before": now - timedelta(days=1), "not_valid_after": now + timedelta(days=1)}
    builder = x509.CertificateBuilder(name, name, _KEY.public_key(), x509.random_serial_number(), **validity)
    return builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(NAME)]), critical=False).sign(_KEY, SHA256())
