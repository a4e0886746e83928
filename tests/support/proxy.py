"""A TCP proxy on loopback whose connections can be cut. With several servers behind it, it takes them in turn."""

import itertools
import socket
import threading
from contextlib import suppress

from tests.support.servers import unused_port


class Proxy:
    def __init__(self, ports):
        self.port = unused_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._ports = list(ports)
        self._turns = itertools.count()
        self._open, self._deaf = set(), set()
        self._listener = socket.create_server(("127.0.0.1", self.port))

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        _shut(self._listener)
        self._listener.close()
        self.cut()

    def cut(self):
        for client in list(self._open):
            _shut(client)

    def drop_replies(self):
        """The servers go on hearing the clients that are connected now, and those hear nothing more."""
        self._deaf |= self._open

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client):
        with client, suppress(ConnectionError), self._dial() as server:
            self._open.add(client)
            replies = threading.Thread(target=self._copy, args=[server, client], daemon=True)
            replies.start()
            self._copy(client, server)
            replies.join()
            self._open.discard(client)
            self._deaf.discard(client)

    def _dial(self):
        turn = next(self._turns) % len(self._ports)
        for port in self._ports[turn:] + self._ports[:turn]:
            with suppress(OSError):
                return socket.create_connection(("127.0.0.1", port))
        raise ConnectionRefusedError

    def _copy(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                if sink not in self._deaf:
                    sink.sendall(data)
        _shut(source)
        _shut(sink)


def _shut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
