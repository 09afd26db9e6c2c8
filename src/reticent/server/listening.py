"""Answer HTTP on a port, and log nothing about who asks."""

import socket

import uvicorn
from starlette.types import ASGIApp

from reticent.errors import OptionError


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise OptionError(f"Cannot listen on {host}:{port}: {cause}. See --host and --port.") from error


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def http_server(app: ASGIApp, proxies: list[str]) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,  # it would hold addresses
        server_header=False,
        forwarded_allow_ips=proxies,
        timeout_graceful_shutdown=10,
    )
    return uvicorn.Server(config)
