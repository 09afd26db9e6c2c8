"""Figures for Prometheus. Without the token, only those that the published file shows anyway."""

from collections.abc import Iterator, Mapping

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from reticent.server.state import Current
from reticent.server.status import Status


class Metrics:
    def __init__(self, current: Current, status: Status | None, uploads: Mapping[str, int]) -> None:
        self._current, self._status, self._uploads = current, status, dict(uploads)

    def text(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        manifest, figures = self._current.manifest, self._current.figures
        yield _gauge("model_version", "Version of the published file", manifest.version)
        yield _gauge("model_items", "Items in the model", figures["items"])
        yield _gauge("model_learned_items", "Items with enough readers to be learned", figures["learned_items"])
        yield _gauge("epoch", "Number of the open epoch", manifest.epoch.number)
        yield _gauge("epsilon", "Guarantee for one contribution", manifest.epoch.epsilon)
        if status := self._status:
            yield _gauge("model_age_seconds", "Time since the model last learned", status.model_age_seconds)
            yield _gauge("contributions", "Contributions in the open epoch", status.epochs[0].contributions)
            yield _gauge("reports_waiting", "Reports that the two servers have yet to verify", status.waiting)
            yield _gauge("faults", "Tasks of this replica that are failing", len(status.faults))
            uploads = CounterMetricFamily("reticent_uploads", "Uploads to this replica", labels=["outcome"])
            for outcome, count in ({"stored": 0} | self._uploads).items():
                uploads.add_metric([outcome], count)
            yield uploads


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"reticent_{name}", meaning, value)
