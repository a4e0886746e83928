"""A push service on loopback, with the browser's half too: it checks who signed a push, and decrypts it."""

import base64
import json
import os
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decoded(text):
    return base64.urlsafe_b64decode(text + "==")


def _point(data):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), data)


@dataclass(frozen=True)
class Post:
    path: str
    headers: Message
    body: bytes

    def claims(self, public_key):
        """RFC 8292. Raises unless the holder of `public_key` signed them."""
        parts = dict(
            part.strip().split("=", 1) for part in self.headers["Authorization"].removeprefix("vapid").split(",")
        )
        assert parts["k"] == public_key
        signed, _, signature = parts["t"].rpartition(".")
        r, s = int.from_bytes(decoded(signature)[:32]), int.from_bytes(decoded(signature)[32:])
        _point(decoded(public_key)).verify(utils.encode_dss_signature(r, s), signed.encode(), ec.ECDSA(SHA256()))
        return json.loads(decoded(signed.partition(".")[2]))


class PushService:
    """Records every POST, and answers with `status` and `headers`, once `answering` is set."""

    def __init__(self):
        self.posts, self.status, self.headers = [], 201, {}
        self.refusal = lambda post: ""  # a text is the body of a 403
        self.answering, self.reached = threading.Event(), threading.Event()
        self.answering.set()
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self._public = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)

    def __enter__(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                service.posts.append(
                    Post(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
                )
                service.reached.set()
                service.answering.wait()
                refusal = service.refusal(service.posts[-1]).encode()
                self.send_response(403 if refusal else service.status)
                for name, value in {"Content-Length": len(refusal), **service.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(refusal)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def subscription(self, name="phone"):
        keys = {"p256dh": encoded(self._public), "auth": encoded(self._auth)}
        return {"endpoint": f"http://{self.address}/push/{name}", "keys": keys}

    @property
    def apprise_url(self):
        return f"json://{self.address}/hook/s3cret"

    def notices(self):
        return [json.loads(self._decrypt(post.body)) for post in self.posts if post.path.startswith("/push/")]

    def webhooks(self):
        return [json.loads(post.body) for post in self.posts if post.path.startswith("/hook/")]

    def _decrypt(self, body):
        """RFC 8291, written out so that the sender's library is not checked against itself."""
        salt, sender, sealed = body[:16], body[21 : 21 + body[20]], body[21 + body[20] :]
        shared = self._key.exchange(ec.ECDH(), _point(sender))
        secret = HKDF(SHA256(), 32, self._auth, b"WebPush: info\0" + self._public + sender).derive(shared)
        key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(secret)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(secret)
        return AESGCM(key).decrypt(nonce, sealed, None).rstrip(b"\0").removesuffix(b"\2")
