"""A publisher's static site on loopback, which notes every request, and a reader's browser to visit it with."""

import mimetypes
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from reticent.browser.client import bundles

STRICT = (
    "default-src 'none'; script-src {0}; connect-src 'self' {0}; img-src 'self'; base-uri 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)


class StaticSite:
    """`files` maps a path to its body. The client is under /reticent/, as `reticent web` would put it."""

    def __init__(self, host="127.0.0.1"):
        self.files = {f"/reticent/{name}": body for name, body in bundles().items()}
        self.requests, self.posted, self.headers = [], [], {}
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append((self.path, dict(self.headers)))
                path = urlsplit(self.path).path
                body = site.files.get(path, b"")
                self.send_response(200 if path in site.files else 404)
                for name, value in {
                    "Content-Type": mimetypes.guess_type(path)[0] or "text/html",
                    **site.headers,
                }.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode() if isinstance(body, str) else body)

            def do_POST(self):
                site.posted.append(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(204)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a page that is left hangs up
        self.url = f"http://{host}:{self._server.server_port}"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._thread.join()
        self._server.server_close()

    @property
    def paths(self):
        return [path for path, _ in self.requests if path != "/favicon.ico"]

    def page(self, path, tag, body="<reticent-feed></reticent-feed>", head=""):
        self.files[path] = (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Page</title>{head}{tag}'
            f"<main><h1>A page</h1>{body}</main>"
        )
        return self.url + path


class Tab:
    """A page that notes whatever would have reached the host's own error handlers, and what the client reported."""

    _WATCH = """
        window.reported = [];
        document.addEventListener("reticent-error", ({ detail }) => reported.push(detail));
        document.addEventListener("securitypolicyviolation", (event) => { throw Error(event.violatedDirective); });
    """
    # The longest wait that can be drawn, 22 minutes, so that no automatic sharing cuts into a test.
    _SHARE_LATE = """
        const draw = crypto.getRandomValues.bind(crypto);
        crypto.getRandomValues = (bytes) => (bytes.length === 4 && !window.sharesAnyTime ? bytes : draw(bytes));
    """

    def __init__(self, context):
        self.page, self.thrown = context.new_page(), []
        self.page.set_default_timeout(15_000)
        self.page.add_init_script(self._WATCH + self._SHARE_LATE)
        self.page.on("pageerror", lambda error: self.thrown.append(str(error)))

    def open(self, url):
        """Until the list is shown."""
        self.page.goto(url)
        self.page.locator("reticent-feed li").first.wait_for()
        return self

    def call(self, name, *arguments):
        return self.page.evaluate(
            """async ([name, given]) => JSON.parse(JSON.stringify([await reticent[name](...given)],
                (_, value) => (value instanceof Map ? Object.fromEntries(value) : value)))[0]""",
            [name, arguments],
        )

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()

    def open_panel(self):
        self.press("Your privacy")
        self.page.get_by_role("dialog").wait_for()
        return self.page.get_by_role("dialog")

    @property
    def titles(self):
        return self.page.locator("reticent-feed [part=title]").all_text_contents()

    @property
    def errors(self):
        return [error["code"] for error in self.page.evaluate("reported")]

    @property
    def stored(self):
        """All that the origin keeps, as text, and for the model just that it is there."""
        return self.page.evaluate(
            """async () => {
                const found = { ...localStorage, ...sessionStorage };
                if (document.cookie) found.cookie = document.cookie;
                for (const name of await caches.keys()) found[name] = "cache";
                const result = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)));
                for (const { name } of await indexedDB.databases()) {
                    const database = await result(indexedDB.open(name));
                    const records = database.transaction("records").objectStore("records");
                    const [keys, values] = await Promise.all([records.getAllKeys(), records.getAll()].map(result));
                    found.database = name;
                    keys.forEach((key, place) => (found[key] = key === "model" ? "kept" : JSON.stringify(
                        values[place], (_, value) => (value instanceof Map ? [...value] : value))));
                    database.close();
                }
                return found;
            }"""
        )
