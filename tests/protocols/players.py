"""Parties for the transport's tests, in a module that another process can import."""

import os

from reticent.errors import DataError


async def talker(link, body):
    link.send("server", "part", body)
    return (await link.receive("total", "server")).body


async def adder(link):
    parts = {}
    while message := await link.listen("part"):
        parts[message.sender] = message.body[0]
    for name in [*parts, "somebody absent"]:
        link.send(name, "total", str(sum(parts.values())).encode())
    link.send("watcher", "news", b"late")
    return os.getpid()


async def impatient(link):
    return (await link.listen("news", patience=1)).body, await link.listen("news", patience=1)


async def echo(link):
    await link.receive("never")


async def faulty(link):
    raise DataError("broken")
