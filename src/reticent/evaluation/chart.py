"""One metric against ε, as inline SVG."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from reticent.evaluation.results import Result

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's, for colour-blind eyes

_WIDTH, _HEIGHT = 480, 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 440, 14, 238
_INSET = 24
_GAP = 80  # between the last ε and "no privacy"


def curve(results: Sequence[Result], metric: str, label: str) -> str:
    """ε on a logarithmic axis, then no privacy on its own. A bar through each point shows its interval."""
    xs = _positions([result.epsilon for result in results])
    ticks = _ticks(max(result.metrics[metric].high for result in results))

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / ticks[-1], 1)

    def marks() -> Iterator[str]:
        for tick in ticks:
            yield f'<path class="grid" d="M{_LEFT} {y(tick)}H{_RIGHT + _INSET}"/>'
            yield f'<text x="{_LEFT - 8}" y="{y(tick) + 4}" text-anchor="end">{tick:g}</text>'
        for x, name in {xs[result.epsilon]: result.epsilon_label for result in results}.items():
            yield f'<text x="{x}" y="{_BOTTOM + 18}" text-anchor="middle">{name}</text>'
        yield f'<text x="{_WIDTH / 2}" y="{_HEIGHT - 4}" text-anchor="middle">ε: further right is less private</text>'
        for model, colour in colours(results).items():
            own = sorted((result for result in results if result.model == model), key=lambda row: xs[row.epsilon])
            line = " ".join(f"{xs[row.epsilon]},{y(row.metrics[metric].value)}" for row in own if row.epsilon)
            yield f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
            for row in own:
                x, (value, low, high) = xs[row.epsilon], row.metrics[metric]
                yield f'<path d="M{x} {y(low)}V{y(high)}" stroke="{colour}" stroke-width="1.5"/>'
                hint = escape(f"{model}: {value:.3f} ({low:.3f} to {high:.3f})")
                yield f'<circle cx="{x}" cy="{y(value)}" r="3.5" fill="{colour}"><title>{hint}</title></circle>'

    described = f'role="img" aria-label="{escape(label)} against ε"'
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" {described}>{"".join(marks())}</svg>'


def colours(results: Sequence[Result]) -> dict[str, str]:
    models = dict.fromkeys(result.model for result in results)
    return {model: COLOURS[place % len(COLOURS)] for place, model in enumerate(models)}


def _positions(epsilons: Sequence[float | None]) -> dict[float | None, float]:
    logs = {epsilon: math.log(epsilon) for epsilon in epsilons if epsilon}
    left, right = _LEFT + _INSET, _RIGHT - _GAP * (None in epsilons)
    low, high = min(logs.values(), default=0), max(logs.values(), default=0)
    positions: dict[float | None, float] = {None: _RIGHT} if None in epsilons else {}
    for epsilon, log in logs.items():
        positions[epsilon] = round(left + (right - left) * ((log - low) / (high - low) if high > low else 0.5), 1)
    return positions


def _ticks(highest: float) -> list[float]:
    """Round numbers from zero to at least `highest`."""
    highest = highest or 1
    unit = 10 ** math.floor(math.log10(highest / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if highest <= 5 * unit * factor * 1.001)
    return [step * count for count in range(math.ceil(highest / step) + 1)]
