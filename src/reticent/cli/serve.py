"""Collect contributions from devices, and publish one signed model for all of them."""

from argparse import ArgumentParser, Namespace

from reticent import api
from reticent.cli import shared
from reticent.errors import needing


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--demo", action="store_true", help="show a made-up news site on top, with made-up readers; nothing is kept")
    add("--config", metavar="FILE", help="a TOML file of these options")
    add("--catalog", metavar="FILE", action="append", help="the public list of items, read again whenever it changes")
    add(
        "--sensitive",
        metavar="MAP|none",
        help="which categories or address prefixes are politics, sex, religion or health: a TOML file, or such as "
        "politics=Elections,health=/wellness/. Until this is given, nothing is shared",
    )
    add("--model", metavar="FILE", help="start from this model, made by build; or typical, to learn those profiles")
    shared.add_embeddings_option(parser)

    add = parser.add_argument_group("feeds").add_argument
    add("--feed", metavar="URL", action="append", help="RSS, Atom or JSON Feed to take items from; may be repeated")
    add("--feed-interval", metavar="TIME", help="how often to ask each (default: 5m)")
    add("--keep-items", metavar="TIME", help="after publication, for an item that states no expiry (default: 30d)")

    add = parser.add_argument_group("epochs").add_argument
    add("--epoch", metavar="TIME", help="the shortest epoch (default: 24h)")
    add("--min-readers", metavar="N", type=int, help="how many an epoch waits for (default: enough to beat the noise)")
    add("--half-life", metavar="TIME", help="of older epochs' weight (default: 30d)")
    add("--epsilon", metavar="E", type=float, help="for one contribution (default: 1, the most that devices accept)")
    add("--delta", metavar="D", type=float, help="the chance that ε does not hold (default: 1e-6)")

    add = parser.add_argument_group("keeping histories and addresses from this server").add_argument
    add(
        "--second-server", metavar="URL", help="someone else's `serve --role second`; each then sees only random shares"
    )
    add("--second-secret", metavar="FILE", help="the secret that the two servers share; the second makes one")
    add("--role", choices=("first", "second"), help="default: first")
    add("--channel", choices=("direct", "split"), help="default: split if there is a second server")
    add("--relay", metavar="URL", help="someone else's oblivious relay, through which devices are to upload")
    add(
        "--tokens",
        choices=("off", "work", "login"),
        help="what earns the right to contribute (default: work with either)",
    )
    add(
        "--work-bits", metavar="N", type=int, help="the price of a token; each doubles it (default: 20, about a second)"
    )
    add("--token-limit", metavar="N", type=int, help="tokens a minute for one address (default: 60; 0 for no limit)")

    add = parser.add_argument_group("where it runs").add_argument
    add("--state", metavar="DIR", help="for the keys and SQLite (default: reticent-state)")
    add("--database", metavar="URL", help="postgresql://..., which replicas can share; also $RETICENT_DATABASE")
    add("--keys", metavar="DIR", help="the keys, which replicas must share (default: in and beside the state folder)")
    add("--host", metavar="ADDRESS", help="default: 127.0.0.1")
    add("--port", metavar="P", type=int, help="default: 8000; 0 takes any free one")
    add(
        "--trusted-proxies",
        metavar="A,B",
        help="addresses or networks whose X-Forwarded-For counts (default: loopback)",
    )
    add("--rate-limit", metavar="N", type=int, help="uploads a minute from one address (default: 6000; 0 for no limit)")
    shared.add_catalog_options(parser)


def run(options: Namespace) -> None:
    with needing("server", "serve"):
        from reticent.server.run import serve
        from reticent.server.settings import Settings
    shared.start_logging()
    given = shared.given(options, *Settings.__dataclass_fields__)
    if options.demo:
        from reticent.server.demo.run import serve_demo

        serve_demo(given | shared.given(options, "config"), api.build)
    else:
        serve(Settings.of(given, options.config))
