"""The command line. Results go to standard output; notes and progress go to standard error."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import Any, NoReturn

from reticent import __version__
from reticent.cli import build, demo, evaluate, inspect, ledger, recommend
from reticent.errors import OptionError, ReticentError
from reticent.progress import printable

_COMMANDS = (demo, build, recommend, inspect, evaluate, ledger)
_USER_ERROR, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments"):  # the stray words could be part of a history
            flags = [word.partition("=")[0] for word in message.split() if word.startswith("--")]
            message = f"There is no option {flags[0]}" if flags else "There are more arguments than the command takes"
        raise OptionError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="reticent", description="Personal recommendations with no history kept.")
    parser.add_argument("--version", action="version", version=f"reticent {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in _COMMANDS:
        subparser = commands.add_parser(
            command.__name__.rpartition(".")[2], help=command.__doc__, description=command.__doc__
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    parser.set_defaults(run=lambda _: parser.print_help())
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        options = parser.parse_args(arguments)
        options.run(options)
        sys.stdout.flush()
    except ReticentError as error:
        print(f"reticent: {printable(str(error))}", file=sys.stderr)
        return _USER_ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # as with `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return 0
