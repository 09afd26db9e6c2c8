"""The operator's page. It has no script, and fetches nothing."""

from collections.abc import Iterable
from datetime import UTC, datetime
from html import escape
from importlib.resources import files
from string import Template

from starlette.responses import HTMLResponse

from reticent.server.replies import NEVER_CACHED
from reticent.server.status import EpochStatus, Status

_POLICY = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}

_STATES = {
    "open": "collecting",
    "sealed": "being summed",
    "folded": "about to be published",
    "published": "published",
    "quiet": "too quiet to count",
    "undone": "rolled back before it was published",
    "lost": "dropped",
}


def dashboard(status: Status) -> HTMLResponse:
    return HTMLResponse(_page(status), headers=NEVER_CACHED | _POLICY)


def _page(status: Status) -> str:
    model, open_epoch = status.model, status.epochs[0]
    notices = [f"{task} is failing. {fault}" for task, fault in status.faults.items()] + status.notices
    most = max(status.min_readers, *(epoch.contributions for epoch in status.epochs), 1)
    releases = (
        (each.number, each.epoch or "the start", _time(each.made), "in use" if each.is_current else "")
        for each in status.releases
    )
    return Template(files(__package__).joinpath("dashboard.html").read_text("utf-8")).substitute(
        notices="".join(f'<p class="warning">{escape(notice)}</p>' for notice in notices),
        jumps=_jumps(status),
        contributions=f"{open_epoch.contributions:,}",
        split=f"; {status.waiting:,} to verify, {status.rejected:,} rejected" * (status.channel == "split"),
        epoch=open_epoch.number,
        min_readers=f"{status.min_readers:,}",
        epsilon=f"{open_epoch.epsilon:g}",
        delta=f"{open_epoch.delta:g}",
        age=_age(status.model_age_seconds) if model["epochs"] else "None yet",
        version=status.version,
        folded=model["epochs"],
        coverage=f"{model['learned_items'] / max(model['items'], 1):.1%}",
        learned=f"{model['learned_items']:,}",
        items=f"{model['items']:,}",
        epochs="\n".join(_epoch_row(epoch, most) for epoch in status.epochs),
        releases="\n".join(f"<tr>{_cells(release)}</tr>" for release in releases),
        key=status.key,
    )


def _jumps(status: Status) -> str:
    if not status.jumps:
        return ""
    rows = "".join(f"<tr>{_cells((jump.item, jump.place, jump.place_before or 'new'))}</tr>" for jump in status.jumps)
    return (
        "<h2>Unusual jumps</h2><p>These are recommended several times as much as in the last release. If nothing "
        "explains it, fake accounts may: consider a rollback.</p>"
        '<section tabindex="0" aria-label="Unusual jumps"><table>'
        f"<thead><tr><th>Item</th><th>Place</th><th>Before</th></tr></thead><tbody>{rows}</tbody></table></section>"
    )


def _epoch_row(epoch: EpochStatus, most: int) -> str:
    cells = epoch.number, _time(epoch.opened), _STATES[epoch.state], f"{epoch.epsilon:g}", f"{epoch.contributions:,}"
    bar = f'<td><span class="bar" style="width: {epoch.contributions / most:.1%}"></span></td>'
    return f"<tr>{_cells(cells)}{bar}</tr>"


def _cells(values: Iterable[object]) -> str:
    return "".join(f"<td>{escape(str(value))}</td>" for value in values)


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"


def _age(seconds: float) -> str:
    units = ((86_400, "days"), (3600, "hours"), (60, "min"))
    return next((f"{seconds // size:.0f} {name}" for size, name in units if seconds >= 2 * size), f"{seconds:.0f} s")
