"""WebSockets to the real ASGI application, inside the test's process. They need a `transaction=True` database."""

from contextlib import asynccontextmanager

from channels.testing import WebsocketCommunicator

from maiterm.asgi import application

PATIENCE = 20


def socket_to(path, *, token="", subprotocols=None, **headers):
    headers = {"host": "localhost:8737", **({"authorization": f"Bearer {token}"} if token else {}), **headers}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    return WebsocketCommunicator(application, path, encoded, subprotocols)


@asynccontextmanager
async def opened(path, **options):
    socket = socket_to(path, **options)
    assert (await socket.connect(PATIENCE))[0]
    try:
        yield socket
    finally:
        await socket.disconnect(timeout=PATIENCE)


async def admits(path, **options):
    socket = socket_to(path, **options)
    connected, _ = await socket.connect(PATIENCE)
    await socket.disconnect(timeout=PATIENCE)
    return connected
