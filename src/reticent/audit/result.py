"""An audit's findings together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from reticent.audit.deployment import Deployment
from reticent.audit.findings import Finding
from reticent.audit.report import Section, render
from reticent.data.output import write_csv
from reticent.files import FilePath, check_output, replacing
from reticent.privacy.accounting import Guarantee

NOT_PRIVATE = "This holds no one's record, but its figures are exact and not private. Keep it within your organisation."


@dataclass(frozen=True)
class RecommenderAudit:
    model: str
    guarantee: Guarantee | None
    readers: int
    """How many of the log's its builds were drawn from."""
    findings: Mapping[str, Finding]

    @property
    def title(self) -> str:
        return f"{self.model}, " + (
            f"claiming ε = {self.guarantee.epsilon:g}" if self.guarantee else "with no guarantee"
        )

    def to_dict(self) -> dict[str, Any]:
        claim = {name: getattr(self.guarantee, name, None) for name in ("epsilon", "delta")}
        found = {name: finding.to_dict() for name, finding in self.findings.items()}
        return {"model": self.model, **claim, "readers": self.readers, **found}


@dataclass(frozen=True, repr=False)
class Audit:
    size: Mapping[str, int]
    findings: Mapping[str, Finding]
    """Of the data, by their keys in `to_dict`."""
    attributes: Sequence[tuple[str | None, Finding]]
    recommenders: Sequence[RecommenderAudit]
    deployment: Deployment | None
    inputs: Sequence[object]
    blurred: Callable[[], pl.DataFrame]
    """Makes a copy of the log under BlurMe."""

    def __repr__(self) -> str:
        risks = [finding.risk for section in self.sections() for _, finding in section.findings]
        return f"Audit({', '.join(f'{risks.count(risk)} {risk}' for risk in dict.fromkeys(risks))})"

    def sections(self) -> Iterator[Section]:
        named = [(finding.check.title, finding) for finding in self.findings.values()]
        named += [(finding.check.title + (f": {name}" if name else ""), finding) for name, finding in self.attributes]
        yield Section("The data", ", ".join(f"{count:,} {what}" for what, count in self.size.items()) + ".", named)
        for each in self.recommenders:
            named = [(finding.check.title, finding) for finding in each.findings.values()]
            yield Section(f"Recommender {each.title}", f"Rebuilt from parts of {each.readers:,} readers.", named)

    def to_dict(self) -> dict[str, Any]:
        return {
            "warning": NOT_PRIVATE,
            "size": dict(self.size),
            **{name: finding.to_dict() for name, finding in self.findings.items()},
            "attribute_inference": [{"attribute": name, **finding.to_dict()} for name, finding in self.attributes],
            "recommenders": [each.to_dict() for each in self.recommenders],
            "deployment": self.deployment.to_dict() if self.deployment else {"ran": False, "reason": "No --state."},
        }

    def save_report(self, path: FilePath) -> None:
        """One HTML page, with no script and nothing to fetch."""
        check_output(path, self.inputs)
        with replacing(path) as out:
            out.write(render(NOT_PRIVATE, list(self.sections()), self.deployment).encode())

    def save_blurred(self, path: FilePath) -> None:
        """It is still personal data: BlurMe does nothing against re-identification."""
        check_output(path, self.inputs)
        with replacing(path, private=True) as out:
            write_csv([self.blurred()], out)
