"""One metric of some results, as SVG: a curve for each model against ε or the rate of obfuscation, or where there are
too many models for that, a row for each."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape

from reticent.evaluation.glossary import METRICS
from reticent.evaluation.results import Result

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's, for colour-blind eyes
WIDTH = 480

_HEIGHT = 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 440, 14, 238
_INSET = 24
_GAP = 80  # between the last ε and "no privacy"
_LINE, _LETTER = 17, 6
_SPREAD = 12  # of one row's points, so that their bars do not hide each other
_LONGEST_LABEL = 34


def chart(results: Sequence[Result], metric: str) -> str:
    """A bar through each point shows its interval."""
    swept = [result for result in results if result.obfuscation]
    series = defaultdict(list)
    for result in swept or results:
        series[re.sub(",rate=[^,]*", "", result.model)].append(result)
    for name, own in series.items() if swept else ():
        own += [replace(row, rate=0) for row in results if row.model == re.sub("[:,]obfuscate=.*", "", name)]
    if len(series) > len(COLOURS) or all(len(own) == 1 for own in series.values()):
        marks, height = rows(results, metric)
    else:
        marks, height = _curves(series, metric, by_rate=bool(swept))
    return f'<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{escape(METRICS[metric].label)}">{marks}</svg>'


def rows(results: Sequence[Result], metric: str) -> tuple[str, int]:
    """The marks and their height. Models stand in the order given, and each ε has a colour."""
    models = list(dict.fromkeys(result.model for result in results))
    labels = {row.epsilon_label: row for row in sorted(results, key=lambda row: row.epsilon or math.inf)}
    colours = {
        label: COLOURS[place % len(COLOURS)] if row.epsilon else "#888"
        for place, (label, row) in enumerate(labels.items())
    }
    names = {model: model if len(model) <= _LONGEST_LABEL else f"…{model[1 - _LONGEST_LABEL :]}" for model in models}
    left, bottom, ticks = _LETTER * max(map(len, names.values())) + 16, _LINE * len(models) + 6, _ticks(results, metric)

    def x(value: float) -> float:
        return round(left + (WIDTH - _INSET - left) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    def marks() -> Iterator[str]:
        for tick in ticks:
            yield _grid(f"M{x(tick)} 0V{bottom}") + _text(x(tick), bottom + 14, f"{tick:g}")
        for place, model in enumerate(models, 1):
            y = _LINE * place - 6
            yield _grid(f"M{left} {y}H{WIDTH - _INSET}") + _text(left - 8, y + 4, names[model], "end")
            own = [result for result in results if result.model == model]
            for turn, row in enumerate(own):
                (value, low, high), at = row.metrics[metric], round(y + _SPREAD * ((turn + 0.5) / len(own) - 0.5), 1)
                yield _point(row, metric, (x(value), at), f"M{x(low)} {at}H{x(high)}", colours[row.epsilon_label])

    legend, height = _legend(
        {f"ε = {name}" if labels[name].epsilon else name: c for name, c in colours.items()}, bottom + 18
    )
    return "".join(marks()) + legend, height


def _curves(series: dict[str, list[Result]], metric: str, *, by_rate: bool) -> tuple[str, int]:
    """ε is on a logarithmic axis, with no privacy on its own."""
    results = [result for own in series.values() for result in own]
    ticks, xs = _ticks(results, metric), _positions([result.epsilon for result in results])
    colours = dict(zip(series, COLOURS, strict=False))

    def x(row: Result) -> float:
        return round(_LEFT + _INSET + (_RIGHT - _LEFT - _INSET) * (row.rate or 0), 1) if by_rate else xs[row.epsilon]

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    def marks() -> Iterator[str]:
        for tick in ticks:
            yield _grid(f"M{_LEFT} {y(tick)}H{_RIGHT + _INSET}") + _text(_LEFT - 8, y(tick) + 4, f"{tick:g}", "end")
        for at, name in {x(row): f"{row.rate:g}" if by_rate else row.epsilon_label for row in results}.items():
            yield _text(at, _BOTTOM + 18, name)
        yield _text(
            WIDTH / 2, _HEIGHT - 4, "The share of ratings replaced" if by_rate else "ε: further right is less private"
        )
        for name, own in series.items():
            joined = sorted((row for row in own if by_rate or row.epsilon), key=x)
            line = " ".join(f"{x(row)},{y(row.metrics[metric].value)}" for row in joined)
            yield f'<polyline points="{line}" fill="none" stroke="{colours[name]}" stroke-width="2"/>'
            for row in own:
                value, low, high = row.metrics[metric]
                yield _point(row, metric, (x(row), y(value)), f"M{x(row)} {y(low)}V{y(high)}", colours[name])

    legend, height = _legend(colours, _HEIGHT)
    return "".join(marks()) + legend, height


def _legend(colours: dict[str, str], top: int) -> tuple[str, int]:
    marks, x, y = [], 8, top + _LINE
    for name, colour in colours.items():
        if x > 8 and x + _LETTER * len(name) + 12 > WIDTH:
            x, y = 8, y + _LINE
        marks.append(
            f'<rect x="{x}" y="{y - 8}" width="8" height="8" rx="4" fill="{colour}"/>' + _text(x + 12, y, name, "start")
        )
        x += _LETTER * len(name) + 26
    return "".join(marks), y + 6


def _point(row: Result, metric: str, at: tuple[float, float], bar: str, colour: str) -> str:
    hint = escape("{}, {}: {:.3f} ({:.3f} to {:.3f})".format(row.model, row.epsilon_label, *row.metrics[metric]))
    dot = f'<circle cx="{at[0]}" cy="{at[1]}" r="3.5" fill="{colour}"><title>{hint}</title></circle>'
    return f'<path d="{bar}" stroke="{colour}" stroke-width="1.5"/>{dot}'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(text)}</text>'


def _grid(path: str) -> str:
    return f'<path class="grid" d="{path}"/>'


def _positions(epsilons: Sequence[float | None]) -> dict[float | None, float]:
    logs = {epsilon: math.log(epsilon) for epsilon in epsilons if epsilon}
    left, right = _LEFT + _INSET, _RIGHT - _GAP * (None in epsilons)
    low, high = min(logs.values(), default=0), max(logs.values(), default=0)
    positions: dict[float | None, float] = {None: _RIGHT} if None in epsilons else {}
    for epsilon, log in logs.items():
        positions[epsilon] = round(left + (right - left) * ((log - low) / (high - low) if high > low else 0.5), 1)
    return positions


def _ticks(results: Sequence[Result], metric: str) -> list[float]:
    """Round numbers that span the intervals, from zero unless they are errors, which are never near it."""
    estimates = [result.metrics[metric] for result in results]
    lowest = min(estimate.low for estimate in estimates) if METRICS[metric].topic == "ratings" else 0
    span = max(estimate.high for estimate in estimates) - lowest or 1
    unit = 10 ** math.floor(math.log10(span / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span <= 5 * unit * factor * 1.001)
    return [step * count for count in range(math.floor(lowest / step), math.ceil((lowest + span) / step) + 1)]
