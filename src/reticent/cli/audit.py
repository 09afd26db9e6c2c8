"""Show what a log, a table, a recommender or a deployment gives away. Spends no budget."""

import os
import pkgutil
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reticent.cli import shared
from reticent.cli.text import print_json, print_paragraphs, print_table
from reticent.errors import OptionError, needing
from reticent.files import check_outputs
from reticent.progress import Reporter

if TYPE_CHECKING:
    from reticent.audit import Audit


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", nargs="+", help="who read what, or a table with a row for each person")
    parser.add_argument("--state", metavar="DIR", help="a server's folder, which is only read")
    parser.add_argument("--database", metavar="URL", help="that server's database, if it is not in the folder")
    parser.add_argument("--report", metavar="OUT.html", help="write a page with each risk and what to do about it")
    parser.add_argument("--seed", metavar="S", type=int, help="chooses the victims, never the noise (default: 0)")
    shared.add_json_option(parser)
    shared.add_quiet_option(parser)
    group = parser.add_argument_group("people", "A column is a name, or a position from 1.")
    group.add_argument("--people", metavar="FILE", help="a row for each reader of the log: their id and attributes")
    columns: dict[str, Any] = {"metavar": "A,B", "type": lambda text: text.split(","), "action": "extend"}
    group.add_argument("--quasi", **columns, help="what an outsider could know, such as age and postcode")
    group.add_argument("--attribute", "--sensitive", **columns, help="what should not be inferred, such as gender")
    group.add_argument("--register", metavar="FILE", help="an outside list of people, with the same quasi-identifiers")
    group.add_argument("--blurme", metavar="OUT.csv", help="write the log with items added to blur the attribute")
    group = parser.add_argument_group("recommenders")
    group.add_argument(
        "--model", metavar="NAME", nargs="+", action="extend", help="or none (default: default, knn and user-knn)"
    )
    group.add_argument(
        "--recommender", metavar="MODULE:FUNCTION", action="append", help="from a log to recommend(history, n)"
    )
    group.add_argument("--neighbours", metavar="K", type=int, help="how many that recommender uses (default: 20)")
    privacy = group.add_mutually_exclusive_group()
    privacy.add_argument("--epsilon", metavar="E", type=float, help="of the private models (default: 1)")
    privacy.add_argument("--no-privacy", action="store_true", help="build them without noise")
    group.add_argument("--delta", metavar="D", type=float, help="the chance that ε does not hold (default: 1e-6)")
    group.add_argument("--readers", metavar="N", type=int, help="how many to rebuild from (default: up to 5,000)")
    shared.add_reading_options(parser)


def run(options: Namespace) -> None:
    with needing("toolkits", "audit"):
        from reticent.audit import audit

    inputs = [options.log, options.people, options.register, options.state]
    outputs = check_outputs({"--report": options.report, "--blurme": options.blurme}, inputs)
    names = ("people", "quasi", "attribute", "register", "epsilon", "delta", "readers", "neighbours", "seed", "quiet")
    choices = shared.given(options, *names)
    if options.no_privacy:
        choices["epsilon"] = None
    with redirect_stdout(sys.stderr):  # what a recommender prints is no part of the result
        if options.model or options.recommender:
            ours = [name for name in options.model or () if name.casefold() != "none"]
            choices["models"] = ours + [_imported(name) for name in options.recommender or ()]
        result = audit(options.log, deployment=_deployment(options), **choices, **shared.reading_keywords(options))

    if options.blurme is not None:
        result.save_blurred(options.blurme)
    if options.report is not None:
        result.save_report(options.report)
    if options.json:
        print_json(result.to_dict())
    else:
        _print(result)
    Reporter(options.quiet).notes(f"Wrote {path}." for path in outputs)


def _deployment(options: Namespace) -> dict[str, Any] | None:
    if options.state is None:
        if options.database is not None:
            raise OptionError("--database goes only with --state.")
        return None
    with needing("server", "audit --state"):
        from reticent.server.facts import read_facts
    return read_facts(options.state, options.database or os.environ.get("RETICENT_DATABASE"))


def _imported(name: str) -> Any:
    sys.path.append(str(Path.cwd()))
    try:
        function = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise OptionError(f"--recommender {name} cannot be imported: {error}.") from error
    except (Exception, SystemExit) as error:  # its message could quote a record
        raise OptionError(
            f"--recommender {name} cannot be imported as MODULE:FUNCTION: {type(error).__name__}."
        ) from error
    finally:
        sys.path.pop()
    if not callable(function):
        raise OptionError(f"--recommender {name} is no function. Write it as MODULE:FUNCTION.")
    return function


def _print(result: Audit) -> None:
    from reticent.audit.report import HEADINGS, HOW_TO_READ
    from reticent.audit.result import NOT_PRIVATE

    print_paragraphs([NOT_PRIVATE, HOW_TO_READ])
    remarks: dict[str, str] = {}
    for section in result.sections():
        print()
        print_paragraphs([f"{section.title}. {section.lead}"])
        print_table(HEADINGS, section.rows())
        for name, finding in section.findings:
            if remark := finding.advice or (finding.reason and f"Not run. {finding.reason}"):
                remarks.setdefault(remark, f"{name}: {remark}")
    paragraphs = list(remarks.values())
    if deployment := result.deployment:
        paragraphs += [f"{what}. Goes to: {to}. Kept: {kept}." for what, to, kept in deployment.flows]
        paragraphs += [deployment.spending, *deployment.advice]
    print()
    print_paragraphs(paragraphs)
