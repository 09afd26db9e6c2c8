"""`simulate`, as one call."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from reticent.data.interactions import Source, read_interactions, unprotected
from reticent.data.likes import RatingScale
from reticent.data.options import read_options
from reticent.progress import Reporter
from reticent.protocols.options import NAMES, Options, protocol_named
from reticent.protocols.report import NOT_PRIVATE, Report

__all__ = ["Report", "simulate"]


def simulate(protocol: str, ratings: Source, **keywords: Any) -> Report:
    """Run a protocol among the readers of a log. `keywords` are the fields of `Options`, and those for reading."""
    options = Options(**{name: keywords.pop(name) for name in NAMES if name in keywords})
    RatingScale.given(options.rating_scale)
    chosen = protocol_named(protocol, options)
    module = import_module(f"reticent.protocols.{chosen.module}")
    if chosen.builds:
        report = module.simulate(ratings, options, keywords)
    else:
        reporter = Reporter(options.quiet)
        with reporter.working("Reading"):
            log = unprotected(read_interactions(ratings, read_options(keywords)))
        reporter.notes(log.notes)
        with reporter.working("Running the protocol"):
            report = module.simulate(log, options)
    marked: Report = replace(report, notes=[*report.notes, NOT_PRIVATE])
    return marked
