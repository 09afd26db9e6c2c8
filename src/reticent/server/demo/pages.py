"""The made-up site's pages. They are the same for every reader; all that is personal happens in the browser."""

import io
from collections.abc import Callable, Iterable
from html import escape
from importlib.resources import files
from string import Template

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from reticent.browser.pictures import SIZE, pack, thumbnail
from reticent.data.sample_topics import TOPICS
from reticent.server.dashboard import dashboard
from reticent.server.demo.articles import Article
from reticent.server.state import State
from reticent.server.status import status

_POLICY = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; require-trusted-types-for 'script'"
}
_CACHED = {"Cache-Control": "max-age=600"}
_LARGE = 2400  # halved when it is sent, which smooths its edges


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


class Pages:
    def __init__(self, articles: list[Article], state: State) -> None:
        self._articles, self._state = {article.id: article for article in articles}, state

    def routes(self) -> list[Route]:
        def fixed(name: str, kind: str) -> Callable[[Request], Response]:
            return lambda _: Response(_asset(name), 200, _CACHED, kind)

        pictures = pack(([each.id], thumbnail(each.picture(2 * SIZE[0]))) for each in self._articles.values())
        return [
            Route("/", self._front),
            Route("/sections/{topic}", self._section),
            Route("/stories/{id}", self._story),
            Route("/stories/{id}/picture", self._picture),
            Route("/site.pictures", lambda _: Response(pictures, 200, _CACHED, "application/octet-stream")),
            Route("/site.css", fixed("site.css", "text/css")),
            Route("/guide.js", fixed("guide.js", "text/javascript")),
            Route("/icon.svg", fixed("icon.svg", "image/svg+xml")),
            Route("/dashboard", lambda _: dashboard(status(self._state, {}))),
        ]

    def _front(self, _: Request) -> Response:
        lead, *others = ({each.topic: each for each in self._articles.values()}).values()
        top = (
            f'<div class="top"><article class="lead">{_figure(lead)}{_teaser(lead, "h2")}</article>'
            f"{_headlines(others[:4], 'h2')}</div>"
        )
        more = f'<section><h2 class="rule">More stories</h2>{_grid(others[4:10], "h3")}</section>'
        return _page("Today", f'<h1 class="unseen">Today</h1>{top}<reticent-feed n="4"></reticent-feed>{more}')

    def _section(self, request: Request) -> Response:
        topic = request.path_params["topic"].title()
        if topic not in TOPICS:
            raise HTTPException(404)
        stories = [each for each in self._articles.values() if each.topic == topic]
        return _page(topic, f'<h1 class="rule">{topic}</h1>{_grid(stories, "h2")}<reticent-feed n="4"></reticent-feed>')

    def _story(self, request: Request) -> Response:
        article = self._named(request)
        standfirst, *paragraphs = map(escape, article.paragraphs())
        story = (
            f'<article class="story"><p class="kicker">{article.topic} · {article.theme}</p>'
            f'<h1>{escape(article.title)}</h1><p class="standfirst">{standfirst}</p>{_figure(article)}'
            f"{''.join(f'<p>{paragraph}</p>' for paragraph in paragraphs)}</article>"
        )
        feed = '<aside aria-label="Recommendations"><reticent-feed n="4"></reticent-feed></aside>'
        canonical = f'<link rel="canonical" href="{article.address}">'
        return _page(article.title, f'<div class="spread">{story}{feed}</div>', canonical)

    def _picture(self, request: Request) -> Response:
        self._named(request).picture(_LARGE).reduce(2).save(out := io.BytesIO(), "PNG", compress_level=2)
        return Response(out.getvalue(), 200, _CACHED, "image/png")

    def _named(self, request: Request) -> Article:
        if (article := self._articles.get(request.path_params["id"])) is None:
            raise HTTPException(404)
        return article


def _page(title: str, main: str, head: str = "") -> Response:
    sections = "".join(f'<a href="/sections/{topic.lower()}">{topic}</a>' for topic in TOPICS)
    page = Template(_asset("page.html")).substitute(title=escape(title), head=head, sections=sections, main=main)
    return HTMLResponse(page, headers=_POLICY)


def _figure(article: Article) -> str:
    return f'<img src="{article.address}/picture" alt="" width="{_LARGE // 2}" height="{_LARGE // 4}">'


def _teaser(article: Article, level: str) -> str:
    heading = f'<{level}><a href="{article.address}">{escape(article.title)}</a></{level}>'
    return f'<p class="kicker">{article.topic}</p>{heading}<p class="standfirst">{escape(article.paragraphs()[0])}</p>'


def _headlines(articles: Iterable[Article], level: str) -> str:
    return f'<div class="headlines">{"".join(f"<article>{_teaser(each, level)}</article>" for each in articles)}</div>'


def _grid(articles: Iterable[Article], level: str) -> str:
    cards = "".join(f"<article>{_figure(each)}{_teaser(each, level)}</article>" for each in articles)
    return f'<div class="grid">{cards}</div>'
