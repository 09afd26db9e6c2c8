"""The usual way to take uploads, on the same web server: one durable insert for each, and no check or encryption."""

import socket
import sqlite3
import sys

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route


def main(path: str, listener: int) -> None:
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE uploads (body BLOB)")

    async def store(request: Request) -> Response:
        db.execute("INSERT INTO uploads VALUES (?)", [await request.body()])
        return Response(status_code=204)

    app = Starlette(routes=[Route("/{path:path}", store, methods=["POST"])])
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=listener)])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
