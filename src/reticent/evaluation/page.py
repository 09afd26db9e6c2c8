"""What every report has in common: one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from string import Template


class Html(str):
    """Markup. Any other text that is given to this module stays text."""


def html(value: object) -> Html:
    return value if isinstance(value, Html) else Html(escape(str(value)))


def element(tag: str, *children: object, kind: str | None = None) -> Html:
    """`kind` is a class of the page's style sheet."""
    opening = tag if kind is None else f'{tag} class="{kind}"'
    return Html(f"<{opening}>{''.join(map(html, children))}</{tag}>")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, row_headings: int = 1) -> Html:
    """The first `row_headings` cells of a row say what it is about."""
    body = (
        element("tr", *(element("th" if place < row_headings else "td", cell) for place, cell in enumerate(row)))
        for row in rows
    )
    head = element("thead", element("tr", *(element("th", heading) for heading in headings)))
    return element("div", element("table", head, element("tbody", *body)), kind="scrolls")


def with_interval(value: float, low: float, high: float) -> Html:
    return Html(f"{value:.3f}<small>{low:.3f}–{high:.3f}</small>")


def page(title: str, warning: str, *body: object) -> str:
    frame = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return frame.substitute(title=html(title), warning=html(warning), body="\n".join(map(html, body)))
