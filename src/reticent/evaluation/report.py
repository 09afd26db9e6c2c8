"""An evaluation as one HTML page."""

from reticent.evaluation.chart import colours, curve
from reticent.evaluation.page import Html, element, html, page, table, with_interval
from reticent.evaluation.results import NOT_PRIVATE, Evaluation, Result

METRICS = {
    "recall": ("Recall", "Of the hidden likes that could fit in the list, the share that it holds."),
    "precision": ("Precision", "The share of the list that the reader went on to like."),
    "f1": ("F1", "The harmonic mean of recall and precision."),
    "ndcg": ("NDCG", "Like recall, with more credit for likes near the top."),
    "hit_rate": ("Hit rate", "The share of readers whose list holds at least one hidden like."),
    "mrr": ("MRR", "The mean of one over the next read's place in the list, which counts as 0 if it is not there."),
    "coverage": ("Coverage", "The share of items shown to at least one test reader."),
    "novelty": ("Novelty", "How rare the listed items are, in bits: one more means half as many readers."),
    "diversity": ("Diversity", "How little the listed items' readers overlap, from 0 to 1."),
}


def render(evaluation: Evaluation) -> str:
    results = evaluation.results
    shown = {metric: METRICS[metric] for metric in results[0].metrics}
    figures = [
        element(
            "figure",
            element("figcaption", element("b", f"{label}."), f" {meaning}"),
            Html(curve(results, metric, label)),
        )
        for metric, (label, meaning) in shown.items()
    ]
    legend = (Html(f' <i style="color:{colour}">●</i> {html(name)}') for name, colour in colours(results).items())
    return page(
        "What privacy costs on this log",
        NOT_PRIVATE,
        element("p", f"{evaluation.method} Bars and small figures are 95% intervals."),
        element("p", "Models:", *legend),
        figures[0],
        element("h2", "All figures"),
        table(["Model", "ε", *(label for label, _ in shown.values())], map(_row, results), row_headings=2),
        element("h2", "The other metrics against ε"),
        element("div", *figures[1:], kind="others"),
    )


def _row(result: Result) -> list[str]:
    return [result.model, result.epsilon_label, *(with_interval(*estimate) for estimate in result.metrics.values())]
