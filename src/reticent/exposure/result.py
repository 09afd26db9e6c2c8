"""The scores and the advice, as tables."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reticent.data.output import write_csv
from reticent.exposure.methods import method_called
from reticent.exposure.scoring import Inputs, Scored
from reticent.files import FilePath, check_output, replacing

_DIGITS = 10  # so that 25 is not written as 24.999999999999996, nor found to be below a threshold of 25


class Exposure:
    """`scores` and `changes` name people. `attributes`, `to_dict` and the report do not."""

    def __init__(
        self,
        method: str,
        inputs: Inputs,
        scored: Scored,
        threshold: float | None,
        notes: tuple[str, ...],
        files: set[Path],
    ):
        self.method, self._method = method_called(method)
        self.meaning, self.threshold, self.notes = self._method.meaning, threshold, notes
        self._inputs, self._scored, self._files = inputs, scored, files
        self._names = pl.Series([attribute.name for attribute in inputs.profiles.attributes])
        self.scores = pl.DataFrame({"user": inputs.profiles.ids, "score": _rounded(scored.scores)})

    def __repr__(self) -> str:
        return f"Exposure({self.method}, {len(self.scores):,} profiles, {len(self._names):,} attributes)"

    @property
    def alerts(self) -> pl.Series | None:
        """For each profile, whether its score has reached the threshold, from the safe side."""
        if self.threshold is None:
            return None
        scores = self.scores["score"].alias("alert")
        return scores <= self.threshold if self._method.higher_is_better else scores >= self.threshold

    @cached_property
    def changes(self) -> pl.DataFrame:
        """For each profile, what to hide and the score after that. PrivAware has a row for each friend to hide."""
        changes = self._scored.changes
        people = self.scores.with_columns(**{name: np.asarray(of) for name, of in self._scored.by_person.items()})
        people = people if (alerts := self.alerts) is None else people.with_columns(alerts)
        steps = pl.DataFrame(
            {
                "place": changes.people,
                "target": (self.scores["user"] if changes.hides_friends else self._names).gather(changes.targets),
                "score_after": _rounded(changes.scores),
            }
        ).insert_column(1, pl.lit("hide friend" if changes.hides_friends else "hide attribute").alias("change"))
        people = people.with_columns(place=np.arange(len(people)))
        joined = people.join(steps, on="place", how="left", maintain_order="left_right").drop("place")
        return joined.with_columns(pl.col("change").fill_null("none"), pl.col("score_after").fill_null(pl.col("score")))

    @cached_property
    def attributes(self) -> pl.DataFrame:
        """For each attribute: how many people chose each level, the method's own figures, and a suggested setting.

        That is the widest audience which more than half of the people already allow.
        """
        profiles, changes = self._inputs.profiles, self._scored.changes
        suggested = (profiles.shares_below < 0.5).sum(axis=1)
        table = pl.DataFrame(
            {
                "attribute": self._names,
                "people": pl.Series(profiles.counts.tolist()),
                "suggested": [profiles.level_names[level] for level in suggested],
                "more_open": (profiles.counts * (np.arange(profiles.top + 1) > suggested[:, None])).sum(axis=1),
            }
        )
        if not changes.hides_friends:
            table = table.with_columns(best_to_hide_for=np.bincount(changes.targets, minlength=len(table)))
        figures = (pl.Series(name, np.asarray(of).tolist()) for name, of in self._scored.by_attribute.items())
        return table.with_columns(figures).fill_nan(None)

    def to_dict(self) -> dict[str, Any]:
        scores, changes, alerts = self.scores["score"].to_numpy(), self._scored.changes, self.alerts
        after = scores.copy()
        after[changes.people] = changes.scores
        return {
            "method": self.method,
            "profiles": len(scores),
            "levels": list(self._inputs.profiles.level_names),
            "mean": float(scores.mean()),
            **dict(zip(("lowest", "median", "highest"), np.quantile(scores, [0, 0.5, 1]).tolist(), strict=True)),
            "mean_after_changes": float(after.mean()),
            "threshold": self.threshold,
            "alerts": None if alerts is None else int(alerts.sum()),
            "attributes": self.attributes.to_dicts(),
        }

    def summary(self) -> list[str]:
        """In sentences."""
        facts, changes = self.to_dict(), self._scored.changes
        spread = "Profiles: {profiles:,}. Scores run from {lowest:.4g} to {highest:.4g}, with a median of {median:.4g}."
        alerts = "" if self.threshold is None else " At or past the threshold of {threshold:g}: {alerts:,}."
        advice = "Each person's best change, which hides {}, would take the mean from {mean:.4g} to "
        advice += "{mean_after_changes:.4g}, if each were the only one to change."
        advice = advice.format("friends" if changes.hides_friends else "one attribute", **facts)
        return [
            self.meaning,
            (spread + alerts).format(**facts),
            advice if len(changes.people) else "No one change helps.",
        ]

    def save(self, path: FilePath) -> None:
        self._save(self.scores, path)

    def save_changes(self, path: FilePath) -> None:
        self._save(self.changes, path)

    def save_report(self, path: FilePath, *, person: str | int | None = None) -> None:
        """One HTML page about everyone, or with `person` also about that one profile."""
        from reticent.exposure.report import render

        check_output(path, self._files)
        page = render(self, self._inputs, None if person is None else str(person))
        with replacing(path, private=person is not None) as out:
            out.write(page.encode())

    def _save(self, table: pl.DataFrame, path: FilePath) -> None:
        check_output(path, self._files)
        with replacing(path, private=True) as out:
            write_csv([table], out)


def _rounded(scores: np.ndarray) -> pl.Series:
    return pl.Series(scores).round_sig_figs(_DIGITS)
