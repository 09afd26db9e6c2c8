"""The cost of Canny's scheme and of shared factorisation, on ml-100k. `protocols.py` calls this too."""

import os
from time import perf_counter

import polars as pl
from common import DATA, print_heading, print_row

from reticent.protocols import simulate

RATINGS = DATA / "ml-100k" / "u.data"


def timed(protocol: str, **options: object):
    """The report, and the whole call's seconds on the clock and on the processors."""
    started, used = perf_counter(), sum(os.times()[:4])
    report = simulate(protocol, RATINGS, rating_scale=(1, 5), quiet=True, **options)
    return report, f"{perf_counter() - started:.0f}", f"{sum(os.times()[:4]) - used:.0f}"


def canny() -> None:
    """500 readers, the 30 most rated films as the catalogue, and four trustees who each check every proof."""
    films = pl.read_csv(RATINGS, separator="\t", has_header=False, infer_schema=False).to_series(1)
    catalog = films.value_counts(sort=True).to_series()[:30].to_list()
    runs = {
        "ε = 1": {},
        "ε = 8": {"epsilon": 8},
        "SVD of rank 3 in 3 rounds, ε = 8": {"epsilon": 8, "model": "svd"},
    }
    print_heading("Canny", "Cells", "Seconds", "Processor seconds", "kB from a reader", "MB to a trustee", "Recall@5")
    for title, options in runs.items():
        report, *seconds = timed("canny", readers=500, catalog=catalog, processes=True, **options)
        roles = {role.role: role for role in report.roles}
        traffic = round(roles["reader"].bytes_sent / 1e3), round(roles["trustee"].bytes_received / 1e6)
        print_row(title, f"{report.data['cells']:,}", *seconds, *traffic, report.accuracy["recall_at_5"])


def shared_mf() -> None:
    """All readers and films, with a fifth of the ratings hidden. The time includes the plaintext counterpart."""
    print_heading("Shared factorisation", "Seconds", "Processor seconds", "kB from a reader", "RMSE", "From plaintext")
    for title, processes in {"In one process": False, "In separate processes": True}.items():
        report, *seconds = timed("shared-mf", processes=processes)
        [sent] = (role.bytes_sent for role in report.roles if role.role == "reader")
        difference = report.accuracy["largest_difference_from_plaintext"]
        print_row(title, *seconds, round(sent / 1e3), report.accuracy["rmse"], f"{difference:g}")


def main() -> None:
    shared_mf()
    canny()


if __name__ == "__main__":
    main()
