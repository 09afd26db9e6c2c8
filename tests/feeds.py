"""Feeds written for a test, and a loopback server for them."""

import hashlib
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

HOME = "https://news.example"


def entry(path=None, title="A story", time=None, more="", **elements):
    elements = {"title": title, "link": path and HOME + path, "pubDate": time and formatdate(time)} | elements
    return f"<item>{''.join(f'<{tag}>{escape(text)}</{tag}>' for tag, text in elements.items() if text)}{more}</item>"


def rss(*entries, title="The Example"):
    spaces = {
        "media": "http://search.yahoo.com/mrss/",
        "dcterms": "http://purl.org/dc/terms/",
        "g": "http://base.google.com/ns/1.0",
    }
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in spaces.items())
    return (
        f'<?xml version="1.0"?>\n<rss version="2.0" {declared}><channel><title>{title}</title><link>{HOME}</link>\n'
        f"{''.join(entries)}</channel></rss>"
    )


class FeedServer(ThreadingHTTPServer):
    """`pages` maps a path to its text, or to a function that answers by itself."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.requests, self.statuses = {}, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Hanging up on a feed is what a client is meant to do."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        page = self.server.pages.get(self.path.partition("?")[0])
        if callable(page):
            return page(self)
        if page is None:
            return self.answer(404)
        tag = f'"{hashlib.sha256(page.encode()).hexdigest()}"'
        return self.answer(304) if self.headers["If-None-Match"] == tag else self.answer(200, page.encode(), ETag=tag)

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.server.statuses.append(status)
        self.wfile.write(body)

    def log_message(self, *_):
        pass
