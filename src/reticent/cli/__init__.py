"""The command line. Results go to standard output; notes and progress go to standard error."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any, NoReturn

from reticent import __version__
from reticent.cli import (
    anonymize,
    attack,
    audit,
    build,
    demo,
    detect,
    evaluate,
    exposure,
    inspect,
    ledger,
    pictures,
    predict,
    recommend,
    relay,
    sample,
    serve,
    simulate,
    web,
)
from reticent.errors import OptionError, ReticentError
from reticent.progress import printable

_COMMANDS = (
    *(demo, sample, build, recommend, predict, inspect, evaluate, ledger),
    *(serve, relay, web, pictures),
    *(attack, detect, audit, anonymize, exposure, simulate),
)
_USER_ERROR, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def make_parser() -> ArgumentParser:
    parser = _Parser(prog="reticent", description="Personal recommendations with no history kept.")
    parser.add_argument("--version", action="version", version=f"reticent {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in _COMMANDS:
        subparser = commands.add_parser(
            command.__name__.rpartition(".")[2], help=command.__doc__, description=command.__doc__
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run, parser=subparser)
    parser.set_defaults(run=lambda _: parser.print_help(), parser=parser)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        options, stray = make_parser().parse_known_args(arguments)
        if stray:  # only an option is named, since other words could be part of a history
            flag = next((word.partition("=")[0] for word in stray if word.startswith("--")), None)
            options.parser.error(f"There is no option {flag}" if flag else "There are more arguments than it takes")
        options.run(options)
        sys.stdout.flush()
    except ReticentError as error:
        print(f"reticent: {printable(str(error))}", file=sys.stderr)
        return _USER_ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:  # files name their own faults, so this is standard output
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        if isinstance(error, BrokenPipeError):  # as with `| head`
            return _PIPE_CLOSED
        print(f"reticent: Cannot write the result: {error.strerror}.", file=sys.stderr)
        return _USER_ERROR
    return 0
