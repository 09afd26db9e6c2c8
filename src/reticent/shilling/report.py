"""A detection as one HTML page."""

from collections.abc import Iterator

from reticent.evaluation.page import Html, element, page, table
from reticent.shilling.results import Detection, Group

_WARNING = "This page names accounts, and is not private. A flag is a reason to look, and no proof."
_MOST_TARGETS, _MOST_ACCOUNTS = 25, 500


def render(detection: Detection) -> str:
    sections = (part for number, group in enumerate(detection.groups, 1) for part in _section(number, group))
    summary = element("p", " ".join([*detection.summary, f"Method: {detection.method}."]))
    return page("Accounts that may be fake", _WARNING, summary, *sections)


def _section(number: int, group: Group) -> Iterator[Html]:
    yield element("h2", f"Group {number}: {len(group.users):,} account{'s' * (len(group.users) > 1)}")
    yield element("p", element("b", "Why. "), group.reason)
    if group.log10_p is not None and group.log10_p <= -2:
        power = element("sup", f"−{int(-group.log10_p)}")
        yield element("p", "By the search's model of genuine accounts, the chance of this is under 10", power, ".")
    if group.targets:
        headings = ["Target", "Aim", "Raters in the group", "Other raters", "The group's rating", "Others' rating"]
        rows = (
            [
                each.item,
                each.direction,
                *map(_figure, (each.raters, each.other_raters, each.rating, each.others_rating)),
            ]
            for each in group.targets[:_MOST_TARGETS]
        )
        yield table(headings, rows)
        yield _more(len(group.targets) - _MOST_TARGETS)
    else:
        yield element("p", "No item stands out as their target.")
    traits = ([trait.name, _figure(trait.group), _figure(trait.others)] for trait in group.traits)
    yield element("h3", "How they differ")
    yield table(["Median", "In the group", "Not flagged"], traits)
    accounts = element("p", ", ".join(group.users[:_MOST_ACCOUNTS]))
    yield element("details", element("summary", "Accounts"), accounts, _more(len(group.users) - _MOST_ACCOUNTS))


def _more(count: int) -> Html:
    return element("p", f"And {count:,} more, which --json lists.") if count > 0 else Html()


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:g}"
