"""Every method's accuracy against its guarantee: the table and the chart of the manual."""

from pathlib import Path

import polars as pl
from accuracy import SEED, catalog_of, likes
from common import DATA, LOGS, jester, print_heading, print_row

import reticent
from reticent.evaluation.chart import WIDTH, rows
from reticent.evaluation.results import Result
from reticent.models.kinds import KINDS

PRIVATE = (
    "default",
    "default:ratings=0",
    "popularity",
    "means",
    "mcsherry",
    "private-als",
    "typical",
    "minhash",
    "plsi",
    "acr",
)
DISGUISED = {
    "polat-du": "noise on ratings",
    "polat-du-svd": "noise on every cell",
    "microaggregation": "groups of 10",
    "user-knn:obfuscate=uniform": "half of ratings replaced",
}
EXACT = (
    "default",
    "typical",
    "knn",
    "user-knn",
    "grouplens",
    "mf",
    "bayesian-mf",
    "factor-analysis",
    "varselect",
    "influence-limiter",
    "svd",
    "als",
    "ease",
    "rules",
)
CHART = Path(__file__).parents[1] / "docs" / "pictures" / "methods.svg"
COLUMNS = (("globo", "recall"), ("ml-1m", "recall"), ("ml-1m", "rmse"), ("jester", "rmse"))
STYLE = "text{font:11px system-ui,sans-serif;fill:#222}.grid{stroke:#8884}.title{font-size:13px;font-weight:600}"

Found = dict[tuple[str, float | None], Result]


def measure(log: pl.DataFrame, *, lists_too: bool = True) -> Found:
    def usable(models: tuple[str, ...]) -> list[str]:
        if "rating" not in log.columns:
            return [model for model in models if model in KINDS and not KINDS[model].needs_ratings]
        return [
            model
            for model in models
            if lists_too
            or model
            not in (
                "default:ratings=0",
                "influence-limiter",
                "popularity",
                "minhash",
                "plsi",
                "acr",
                "als",
                "ease",
                "rules",
            )
        ]

    options = {"catalog": catalog_of(log), "seed": SEED, "quiet": True}
    private = reticent.evaluate(log, models=usable(PRIVATE), epsilons=[1, 4], **options)
    exact = reticent.evaluate(log, models=usable((*DISGUISED, *EXACT)), epsilons=[None], **options)
    return {(result.model, result.epsilon): result for result in private.results + exact.results}


def print_table(found: dict[str, Found]) -> None:
    def cells(model: str, epsilons: list[float | None]) -> list[str]:
        results = ([found[log].get((model, epsilon)) for epsilon in epsilons] for log, _ in COLUMNS)
        return [
            " / ".join(f"{result.metrics[metric].value:.3f}" for result in own if result and metric in result.metrics)
            for own, (_, metric) in zip(results, COLUMNS, strict=True)
        ]

    print_heading("Model", "Guarantee", "Recall, globo", "Recall, ml-1m", "RMSE, ml-1m", "RMSE, Jester")
    for model in PRIVATE:
        print_row(f"`{model}`", "ε = 1 / 4", *cells(model, [1, 4]))
    for model, disguise in DISGUISED.items():
        hidden = found["ml-1m"][model, None].metrics
        kept = f"{hidden['entropy'].value:.1f} bits, among {hidden['anonymity_set'].value:,.0f}"
        print_row(f"`{model}`", f"None; {disguise} ({kept})", *cells(model, [None]))
    for model in EXACT:
        print_row(f"`{model}`", "None", *cells(model, [None]))


def draw(results: list[Result]) -> None:
    panels, bottom = [], 0
    for place, (metric, title) in enumerate(
        {"recall": "Recall@20: further right is better", "rmse": "RMSE: further left is better"}.items()
    ):
        marks, height = rows([result for result in results if metric in result.metrics], metric)
        panels.append(
            f'<g transform="translate({place * WIDTH} 30)"><text class="title" x="8" y="-12">{title}</text>{marks}</g>'
        )
        bottom = max(bottom, height + 34)
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * WIDTH} {bottom}"><style>{STYLE}</style>'
    CHART.write_text(f'{frame}<rect width="100%" height="100%" fill="#fff"/>{"".join(panels)}</svg>\n', "utf-8")


def print_social() -> None:
    films, friends = DATA / "filmtrust", DATA / "ego-facebook" / "1912.edges"
    options = {"epsilons": [None], "seed": SEED, "folds": 5, "quiet": True}
    print_heading("Model", "Log", "Recall", "RMSE")
    for result in reticent.evaluate(
        films / "ratings.txt", models=["trust", "user-knn"], graph=films / "trust.txt", **options
    ).results:
        print_row(f"`{result.model}`", "filmtrust", result.metrics["recall"].value, result.metrics["rmse"].value)
    models = [f"friends:epsilon={epsilon}" for epsilon in (0.1, 1, 1000)]
    for result in reticent.evaluate(friends, models=models, split="readers", **options).results:
        print_row(f"`{result.model}`", "ego-facebook 1912", result.metrics["recall"].value, "")


def main() -> None:
    films = pl.read_csv(LOGS["ml-1m"], new_columns=["user", "item", "rating"])
    found = {"globo": measure(likes("globo")), "ml-1m": measure(films), "jester": measure(jester(), lists_too=False)}
    print_table(found)
    draw(list(found["ml-1m"].values()))
    print_social()


if __name__ == "__main__":
    main()
