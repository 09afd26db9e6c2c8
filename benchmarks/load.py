"""Upload contributions over real HTTP, as fast as the server takes them."""

import asyncio
import secrets
import time
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

import uvloop

from reticent.wire.contribution import UPLOAD_PATH, Message


def bodies(histories: Iterable[Iterable[str]]) -> list[bytes]:
    return [Message(secrets.token_hex(16), 1, dict.fromkeys(items, 4)).encode() for items in histories]


def upload(url: str, epoch: int, messages: list[bytes], connections: int = 256, *, reconnect: bool = False) -> float:
    """Acknowledgements a second. Anything but an acknowledgement stops the benchmark."""
    server = urlsplit(url)
    head = f"POST {UPLOAD_PATH.format(epoch=epoch)} HTTP/1.1\r\nHost: {server.netloc}\r\nContent-Length: ".encode()

    async def connection(waiting: Iterator[bytes]) -> None:
        writer = None
        for body in waiting:
            if writer is None:
                reader, writer = await asyncio.open_connection(server.hostname, server.port)
            writer.write(b"%s%d\r\n\r\n%s" % (head, len(body), body))
            if not (reply := await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 204"):
                raise SystemExit(reply.decode())
            if reconnect:
                writer = writer.close()
        if writer:
            writer.close()

    async def everyone() -> None:
        waiting = iter(messages)
        await asyncio.gather(*(connection(waiting) for _ in range(connections)))

    start = time.perf_counter()
    uvloop.run(everyone())
    return len(messages) / (time.perf_counter() - start)
