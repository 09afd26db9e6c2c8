"""An evaluation as one HTML page."""

from reticent.evaluation.chart import chart
from reticent.evaluation.glossary import METRICS
from reticent.evaluation.page import Html, element, page, table, with_interval
from reticent.evaluation.results import NOT_PRIVATE, Evaluation, Result


def render(evaluation: Evaluation) -> str:
    results, shown = evaluation.results, evaluation.metrics
    leading = [
        name for name in shown if name in (("mae", "entropy") if evaluation.has_obfuscation else (shown[0], "rmse"))
    ]
    topics = dict.fromkeys(METRICS[name].topic for name in shown)
    return page(
        "What privacy costs on this log",
        NOT_PRIVATE,
        element("p", f"{evaluation.method} Bars and small figures are 95% intervals."),
        *(_figure(results, name) for name in leading),
        element("h2", "All figures"),
        *(_table(results, [name for name in shown if METRICS[name].topic == topic]) for topic in topics),
        element("h2", "The other metrics"),
        element("div", *(_figure(results, name) for name in shown if name not in leading), kind="others"),
    )


def _figure(results: list[Result], name: str) -> Html:
    label, meaning, _, _ = METRICS[name]
    caption = element("figcaption", element("b", f"{label}."), f" {meaning}")
    return element("figure", caption, Html(chart([result for result in results if name in result.metrics], name)))


def _table(results: list[Result], shown: list[str]) -> Html:
    rows = (_row(result, shown) for result in results if shown[0] in result.metrics)
    return table(["Model", "ε", *(METRICS[name].label for name in shown)], rows, row_headings=2)


def _row(result: Result, shown: list[str]) -> list[str]:
    cells = (with_interval(*result.metrics[name]) if name in result.metrics else "–" for name in shown)
    return [result.model, result.epsilon_label, *cells]
