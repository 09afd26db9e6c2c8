"""An evaluation as one HTML page, with no script and nothing to fetch."""

from html import escape
from importlib.resources import files
from string import Template

from reticent.evaluation.chart import colours, curve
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
        f"<figure><figcaption><b>{label}.</b> {meaning}</figcaption>{curve(results, metric, label)}</figure>"
        for metric, (label, meaning) in shown.items()
    ]
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    return page.substitute(
        warning=escape(NOT_PRIVATE),
        method=escape(evaluation.method),
        legend=" ".join(f'<i style="color:{colour}">●</i> {escape(name)}' for name, colour in colours(results).items()),
        main_figure=figures[0],
        other_figures="\n".join(figures[1:]),
        headings="".join(f"<th>{label}</th>" for label, _ in shown.values()),
        rows="\n".join(map(_row, results)),
    )


def _row(result: Result) -> str:
    estimates = result.metrics.values()
    cells = "".join(f"<td>{value:.3f}<small>{low:.3f}–{high:.3f}</small></td>" for value, low, high in estimates)
    return f"<tr><th>{escape(result.model)}</th><th>{result.epsilon_label}</th>{cells}</tr>"
