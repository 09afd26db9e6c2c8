"""Pass encrypted requests on to a server, so that it never sees a reader's address."""

from argparse import ArgumentParser, Namespace

from reticent.cli import shared
from reticent.errors import needing


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--to", metavar="URL", required=True, help="the server, or the whole address of any oblivious HTTP gateway")
    add("--allow-http", action="store_true", help="even if it is on another machine, reach it without TLS")
    add("--host", metavar="ADDRESS", help="default: 127.0.0.1")
    add("--port", metavar="P", type=int, default=8080, help="default: %(default)s; 0 takes any free one")
    add(
        "--trusted-proxies",
        metavar="A,B",
        help="addresses or networks whose X-Forwarded-For counts (default: loopback)",
    )
    add(
        "--rate-limit",
        metavar="N",
        type=int,
        default=600,
        help="requests a minute from one address (default: %(default)s; 0 for no limit)",
    )


def run(options: Namespace) -> None:
    with needing("server", "relay"):
        from reticent.server.relay import gateway_at, relay
        from reticent.server.settings import Settings
    shared.start_logging()
    settings = Settings.of(shared.given(options, "host", "port", "trusted_proxies", "rate_limit"))
    relay(gateway_at(options.to, allow_http=options.allow_http), settings)
