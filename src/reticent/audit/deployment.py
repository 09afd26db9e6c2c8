"""A server's data flows, retention and spending, in words for an impact assessment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from reticent.device.ledger import WINDOW
from reticent.device.policy import Policy

_HOUR, _DAY = 3600, 86_400


class Flow(NamedTuple):
    what: str
    to: str
    kept: str


@dataclass(frozen=True)
class Deployment:
    facts: Mapping[str, Any]
    """From `reticent.server.facts.read_facts`."""

    @property
    def flows(self) -> list[Flow]:
        facts, stated = self.facts, self.facts["statement"]
        collected, second = "; ".join(stated["collects"]).capitalize(), stated["second_server"]
        until_close = f"Encrypted until the epoch closes, after {_span(stated['epoch']['shortest_seconds'])} to "
        until_close += f"{_span(stated['epoch']['longest_seconds'])}; then deleted, and the key destroyed"
        flows = [
            Flow("Visits, their times and durations", "The device alone", f"{Policy().keep_days:g} days by default")
        ]
        if stated["accepts_contributions"]:
            flows.append(Flow(f"{collected}, with consent", "This server", until_close))
            if second:
                flows.append(
                    Flow("The other share", f"The second server, {second['address']}", "Until the epoch closes")
                )
            relay = stated["relay"] and f"The relay, {stated['relay']}"
            flows.append(Flow("The address and time of each upload", relay or "This server", "Not kept by Reticent"))
            if stated["tokens"] != "off":
                flows.append(Flow("Who asked for a token", "This server", "Until the epoch closes, at most"))
        fading = f"They fade by half in {_span(stated['retention']['noisy_totals_half_life_seconds'])}"
        return [
            *flows,
            Flow("The address and time of each download", "This server", "Not kept by Reticent"),
            Flow("Noisy totals", "The database", f"{fading}; releases now held: {facts['releases']}"),
            Flow("The model and the catalogue", "Everyone", "For ever, by whoever fetched it"),
        ]

    @property
    def spending(self) -> str:
        budget, each = self.facts["budget"], self.facts["statement"]["guarantee"]
        return (
            f"One contribution now costs ε = {each['epsilon']:g}, at δ = {each['delta']:g}. Epochs closed: "
            f"{budget['epochs']:,}. A device that gave one to each has spent up to ε = {budget['epsilon']:.3g}, at δ = "
            f"{budget['delta']:.3g}; by default a device stops at ε = {Policy().cap:g} in {WINDOW.days} days. "
            f"Contributions now held: {self.facts['held']:,}. For builds from a log, see `reticent ledger`."
        )

    @property
    def advice(self) -> list[str]:
        stated = self.facts["statement"]
        if not stated["accepts_contributions"]:
            return ["The server takes no contributions until it is given --sensitive."]
        is_lax = stated["guarantee"]["epsilon"] > Policy().max_epsilon
        concerns = [
            (not stated["second_server"], "The operator can read open contributions. A --second-server prevents that."),
            (not stated["relay"], "The server sees the address of each upload. A --relay hides it."),
            (stated["tokens"] == "off", "Only the rate limit holds back fake contributions. Use --tokens."),
            (not stated["sensitive"], "No item is marked as sensitive, so none is withheld by topic. See --sensitive."),
            (self.facts["keys_inside"], "The epochs' keys are in the state folder, so a copy opens what is held."),
            (is_lax, f"Devices refuse an ε above {Policy().max_epsilon:g} by default. Lower --epsilon."),
        ]
        return [words for applies, words in concerns if applies]

    def to_dict(self) -> dict[str, Any]:
        return {"ran": True, "flows": [flow._asdict() for flow in self.flows], **self.facts, "advice": self.advice}


def _span(seconds: float) -> str:
    if seconds >= 2 * _DAY:
        return f"{seconds / _DAY:g} days"
    return f"{seconds / _HOUR:g} h" if seconds >= _HOUR else f"{seconds:g} s"
