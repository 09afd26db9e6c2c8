"""Who can see what, and what to set, as one HTML page."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from reticent.errors import OptionError
from reticent.evaluation.page import Html, element, page, table
from reticent.exposure.profiles import Floats, Profiles
from reticent.exposure.scoring import Inputs

if TYPE_CHECKING:
    from reticent.exposure.result import Exposure

_BINS = 10
_FIGURES = {
    "sensitivity": "how much the attribute weighs, at its widest audience",
    "dimension": "the group within which it is averaged",
    "discrimination": "how sharply showing it tells open people from guarded ones",
    "difficulty": "the attitude at which half of people show it",
    "thresholds": "the attitudes at which half of people reach each level",
    "likeness": "how strongly friends' values point to a person's own, from 0 to 1",
    "leakage": "the mean probability that friends give to the true value",
    "inferred": "people for whom friends yield a guess",
    "verifiable": "those of them whose own value is known",
    "correct": "those for whom the guess is right",
}


def render(exposure: Exposure, inputs: Inputs, person: str | None) -> str:
    profiles = inputs.profiles
    audiences = None if inputs.network is None else inputs.network.audiences(profiles.top)
    figures = [name for name in _FIGURES if name in exposure.attributes.columns]
    names = "This page names nobody" if person is None else "This page shows one person's settings and friends"
    return page(
        "How exposed these profiles are",
        f"{names}. Its figures are exact, and so not private. A low score is no guarantee of privacy.",
        *(element("p", sentence) for sentence in exposure.summary()),
        *([] if person is None else _one_person(exposure, profiles, audiences, person)),
        element("h2", "Who can see what"),
        element("p", "The share of profiles that chose each audience."),
        _who_sees(profiles, audiences),
        element("h2", "Suggested settings"),
        element(
            "p",
            "As each attribute's default, the widest audience that more than half of people already allow. "
            "The figures count profiles.",
        ),
        _settings(exposure.attributes),
        element("h2", "Scores"),
        _histogram(exposure.scores["score"].to_numpy()),
        element("h2", "The method's figures"),
        element("ul", *(element("li", element("b", name.capitalize()), f": {_FIGURES[name]}.") for name in figures)),
        table(
            ["Attribute", *map(str.capitalize, figures)],
            ([_figure(cell) for cell in row] for row in exposure.attributes.select("attribute", *figures).rows()),
        ),
    )


def _who_sees(profiles: Profiles, audiences: Floats | None) -> Html:
    headings = ["Attribute", *(name.capitalize() for name in profiles.level_names)]
    rows: list[list[object]] = [
        [attribute.name, *map(_share, counts / len(profiles.ids))]
        for attribute, counts in zip(profiles.attributes, profiles.counts, strict=True)
    ]
    if audiences is not None:
        headings.append("Mean audience")
        for row, levels in zip(rows, profiles.levels.T, strict=True):
            row.append(f"{audiences[np.arange(len(levels)), levels].mean():,.1f}")
    return table(headings, rows)


def _settings(attributes: pl.DataFrame) -> Html:
    headings = {"attribute": "Attribute", "suggested": "Suggested", "more_open": "Now more open"}
    if "best_to_hide_for" in attributes.columns:
        headings["best_to_hide_for"] = "Best to hide for"
    rows = attributes.select(list(headings)).sort(list(headings)[-1], descending=True, maintain_order=True).rows()
    return table(list(headings.values()), ([_figure(cell) for cell in row] for row in rows))


def _histogram(scores: Floats) -> Html:
    counts, edges = np.histogram(scores, _BINS, (0, scores.max() or 1))
    bins = zip(edges, edges[1:], counts, strict=False)
    rows = ([f"{low:.3g} to {high:.3g}", f"{count:,}", _share(count / len(scores))] for low, high, count in bins)
    return table(["Score", "Profiles", "Share"], rows)


def _one_person(exposure: Exposure, profiles: Profiles, audiences: Floats | None, person: str) -> list[Html]:
    if (place := profiles.ids.index_of(person.strip())) is None:
        raise OptionError("--person is the id of none of the profiles.")
    changes, scores = exposure.changes.filter(user=person.strip()), exposure.scores["score"]
    first = changes.row(0, named=True)
    advice = "No one change helps."
    if first["target"] is not None:
        advice = f"Best change: {first['change']} {', '.join(changes['target'])}, for {first['score_after']:.4g}."
    rows = []
    for (name, suggested), level in zip(
        exposure.attributes["attribute", "suggested"].rows(), profiles.levels[place], strict=True
    ):
        is_too_open = level > profiles.level_names.index(suggested)
        seen_by = [] if audiences is None else [f"{audiences[place, level]:,.0f}"]
        rows.append([name, profiles.level_names[level], *seen_by, suggested if is_too_open else "as it is"])
    below = (scores < first["score"]).sum() / len(scores)
    return [
        element("h2", "This profile"),
        element("p", f"It scores {first['score']:.4g}, above {below:.0%} of profiles. {advice}"),
        table(["Attribute", "Setting", *([] if audiences is None else ["People who can look"]), "Suggested"], rows),
    ]


def _share(share: float) -> Html:
    return Html(f'{share:.1%} <meter value="{share:.3f}" aria-hidden="true"></meter>')


def _figure(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(map(_figure, cell))
    if isinstance(cell, int | float):
        return f"{cell:,.3f}".rstrip("0").rstrip(".")
    return "no values" if cell is None else str(cell)
