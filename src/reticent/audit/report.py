"""An audit as one HTML page, and the rows of its summary."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reticent.audit.deployment import Deployment
from reticent.audit.figures import Figure
from reticent.audit.findings import Finding
from reticent.evaluation.page import Html, element, page, table

HEADINGS = ("Check", "Risk", "Measure", "Found", "Baseline", "Within ε")
HOW_TO_READ = (
    "Brackets hold 95% intervals. A risk is high or some where the attack clearly beats its baseline, by 0.1 or by "
    "less. It is low only where a gain of 0.1 is ruled out for this attack; a better one may exist. Otherwise, or if "
    "the check did not run, it is unknown."
)


class Section(NamedTuple):
    title: str
    lead: str
    findings: Sequence[tuple[str, Finding]]

    def rows(self) -> list[list[str | None]]:
        return [[name, finding.risk, *_cells(finding)] for name, finding in self.findings]


def _cells(finding: Finding) -> list[str | None]:
    if (outcome := finding.outcome) is None:
        return ["not run", None, None, None]
    within = outcome.bound and ("yes" if outcome.bound.holds else "NO")
    return [finding.check.measure.replace("_", " "), str(outcome.figure), str(outcome.baseline), within]


def render(warning: str, sections: Sequence[Section], deployment: Deployment | None) -> str:
    body = [element("p", HOW_TO_READ)]
    for section in sections:
        rows = ([cell or "–" for cell in row] for row in section.rows())
        body += [element("h2", section.title), element("p", section.lead), table(HEADINGS, rows)]
        body += [part for name, finding in section.findings for part in _finding(name, finding)]
    return page("Privacy audit", warning, *body, element("h2", "The deployment"), *_deployment(deployment))


def _finding(name: str, finding: Finding) -> Iterator[Html]:
    yield element("h3", f"{name}: {finding.risk} risk")
    if (outcome := finding.outcome) is None:
        yield element("p", element("b", "Not run."), f" {finding.reason}")
        return
    check, bound = finding.check, outcome.bound
    yield element("p", element("b", outcome.figure), f". {check.meaning} {outcome.method}")
    yield element("p", element("b", f"Baseline {outcome.baseline}"), f". {check.baseline}")
    if bound:
        allowed = f"The claimed ε allows at most {bound.limit:.3f} for “{bound.figure.replace('_', ' ')}”"
        yield element("p", allowed, ", and that holds." if bound.holds else element("b", ", and that is broken."))
    if finding.advice:
        yield element("p", element("b", "What to do. "), *_with_code(finding.advice))
    if outcome.details:
        rows = ([name, each if isinstance(each, Figure) else f"{each:,}"] for name, each in outcome.details.items())
        yield element("figure", table(["In detail", ""], rows))


def _deployment(deployment: Deployment | None) -> Iterator[Html]:
    if deployment is None:
        yield element("p", element("b", "Not audited."), " Name a server's folder with --state.")
        return
    flows = (
        element("li", element("b", f"{what}."), f" Goes to: {to}. Kept: {kept}.") for what, to, kept in deployment.flows
    )
    yield from (element("h3", "What flows where, and for how long"), element("ul", *flows))
    yield from (element("h3", "Budget spent"), element("p", *_with_code(deployment.spending)))
    if deployment.advice:
        yield from (element("h3", "What to do"), element("ul", *(element("li", each) for each in deployment.advice)))


def _with_code(text: str) -> list[str]:
    return [element("code", part) if at % 2 else part for at, part in enumerate(text.split("`"))]
