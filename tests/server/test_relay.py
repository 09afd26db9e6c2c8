import os
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from harness import Served, wait_for
from reticent.cli import main
from reticent.server import relay
from reticent.server.limits import RateLimit
from reticent.wire.ohttp import MAX_BYTES

OHTTP = {"Content-Type": "message/ohttp-req"}
READER = {"X-Forwarded-For": "203.0.113.7"}


class Gateway(ThreadingHTTPServer):
    """It keeps each request, and answers with `reply` while `is_open` is set."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.requests, self.is_open = f"http://127.0.0.1:{self.server_port}", [], threading.Event()
        self.reply = 200, {"Content-Type": "message/ohttp-res"}, b"sealed"
        self.is_open.set()

    def handle_error(self, *_):
        """The relay hangs up on a slow or a long answer."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, {name.lower(): value for name, value in self.headers.items()}, body))
        self.server.is_open.wait()
        self.answer(*self.server.reply)

    def do_GET(self):
        self.answer(200, {"Content-Type": "text/html"}, b"A page of another origin than the relay's.")

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway():
    with Gateway() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.is_open.set()
        server.shutdown()


@pytest.fixture
def start_relay(gateway):
    """In this process, so that a test can lower its limits."""
    with ExitStack() as running:

        def start(to=gateway.url, rate_limit=0):
            app = relay.Relay(relay.gateway_at(to, allow_http=False), RateLimit(rate_limit, clock=lambda: 15))
            url = running.enter_context(Served()).start(app).url
            return running.enter_context(httpx.Client(base_url=url, headers=OHTTP, timeout=30))

        yield start


def begin_upload(http, announced, sent):
    connection = socket.create_connection((http.base_url.host, http.base_url.port), timeout=30)
    head = f"POST / HTTP/1.1\r\nHost: a\r\nContent-Type: message/ohttp-req\r\nContent-Length: {announced}\r\n\r\n"
    connection.sendall(head.encode() + sent)
    return connection


def test_the_gateway_gets_the_body_and_nothing_about_the_client(start_relay, gateway):
    http, body = start_relay(), os.urandom(MAX_BYTES)
    gateway.reply = 200, {"Set-Cookie": "mark=1"}, b""
    telling = READER | {"Cookie": "a=b", "User-Agent": "rare", "Authorization": "x", "Origin": "https://a.example"}
    http.post("/any/path?who=me", content=body, headers=telling | {"Content-Type": "Message/OHTTP-req; who=me"})
    http.post("/", content=iter([body[:5], body[5:]]))
    headers = {
        "host": gateway.url.removeprefix("http://"),
        "content-type": "message/ohttp-req",
        "content-length": str(MAX_BYTES),
        "accept-encoding": "identity",
    }
    assert gateway.requests == [("/.well-known/ohttp-gateway", headers, body)] * 2


@pytest.mark.parametrize(("status", "length"), [(200, MAX_BYTES), (204, 0), (307, 5), (400, 5), (503, 5)])
def test_only_the_status_the_type_and_the_body_come_back(start_relay, gateway, status, length):
    extras = {"Location": f"{gateway.url}/elsewhere", "Set-Cookie": "mark=1", "ETag": "mark", "Alt-Svc": "clear"}
    gateway.reply = status, {"Content-Type": "a/b"} | extras, (body := os.urandom(length))
    reply = start_relay(f"{gateway.url}/gate/").post("/", content=b"x")
    assert (reply.status_code, reply.headers["content-type"], reply.content) == (status, "a/b", body)
    assert not any(name in reply.headers for name in (*extras, "Server"))
    assert [path for path, _, _ in gateway.requests] == ["/gate/"]


def test_anything_else_is_refused_and_not_passed_on(start_relay, gateway):
    http = start_relay()
    replies = [
        http.get("/"),
        http.put("/", content=b"x"),
        http.post("/", content=b"x", headers={"Content-Type": "application/json"}),
        http.post("/"),
    ]
    assert [reply.status_code for reply in replies] == [405, 405, 415, 400]
    assert all(reply.json()["message"] and reply.headers["access-control-allow-origin"] == "*" for reply in replies)
    with begin_upload(http, MAX_BYTES + 1, b"") as connection:
        assert connection.recv(12).endswith(b"413")
    assert gateway.requests == []


def test_a_page_of_any_origin_can_use_it(start_relay, gateway, browser):
    page, url = browser.new_page(), str(start_relay().base_url)
    page.goto(gateway.url)
    post = "async ([url, headers]) => (await fetch(url, { method: 'POST', headers, body: 'x' })).text()"
    assert page.evaluate(post, [url, OHTTP]) == "sealed"
    assert len(gateway.requests) == 1


def test_each_address_has_a_rate_limit(start_relay, gateway):
    http = start_relay(rate_limit=2)
    replies = [http.post("/", content=b"x", headers=READER) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert replies[-1].headers["retry-after"] == "45"
    assert http.post("/", content=b"x", headers={"X-Forwarded-For": "203.0.113.8"}).status_code == 200
    assert len(gateway.requests) == 3


@pytest.mark.parametrize(
    "reply",
    [
        (200, {}, bytes(MAX_BYTES + 1)),
        (200, {"Content-Encoding": "gzip"}, b"x"),
        (200, {"Content-Length": 9}, b"cut"),
        (999, {}, b""),
    ],
    ids=["too long", "compressed", "cut short", "no such status"],
)
def test_a_faulty_gateway_is_reported_until_it_recovers(start_relay, gateway, reply):
    http, usual, gateway.reply = start_relay(), gateway.reply, reply
    assert http.post("/", content=b"x").status_code == 502
    assert http.get("/health").json() == {"status": "degraded"}
    gateway.reply = usual
    assert http.post("/", content=b"x").content == b"sealed"
    assert http.get("/health").json() == {"status": "ok"}
    assert len(gateway.requests) == 2


def test_neither_side_can_keep_it_waiting(start_relay, gateway, monkeypatch):
    monkeypatch.setattr(relay, "GATEWAY_SECONDS", 0.2)
    monkeypatch.setattr(relay, "CLIENT_SECONDS", 0.5)
    http = start_relay()
    gateway.is_open.clear()
    assert http.post("/", content=b"x").status_code == 504
    with begin_upload(http, 10, b"half") as connection:
        assert connection.recv(12).endswith(b"408")


@pytest.mark.parametrize(("limit", "value"), [("relay.MAX_REQUESTS", 1), ("limits.MAX_HELD_BYTES", 1000)])
def test_a_full_relay_refuses_until_there_is_room(start_relay, monkeypatch, limit, value):
    monkeypatch.setattr(f"reticent.server.{limit}", value)
    http = start_relay()
    with begin_upload(http, 2000, bytes(900)):
        wait_for(lambda: http.post("/", content=bytes(101)).status_code == 503)
    wait_for(lambda: http.post("/", content=bytes(900)).status_code == 200)


@pytest.mark.parametrize(("limit", "value"), [("relay.MAX_REQUESTS", 2), ("limits.MAX_HELD_BYTES", 1000)])
def test_the_slowest_sender_gives_way_when_the_relay_is_full(start_relay, monkeypatch, limit, value):
    monkeypatch.setattr(f"reticent.server.{limit}", value)
    monkeypatch.setattr("reticent.server.limits.PATIENCE_SECONDS", 0)
    http = start_relay()
    with begin_upload(http, 600, bytes(500)) as older:
        assert http.post("/", content=b"x").status_code == 200
        with begin_upload(http, 500, bytes(400)) as newer:
            assert http.get("/health").status_code == 200
            assert http.post("/", content=bytes(300)).status_code == 200
            assert older.recv(12).endswith(b"503")
            newer.sendall(bytes(100))
            assert newer.recv(12).endswith(b"200")


def test_requests_take_turns_at_the_gateway(start_relay, gateway, monkeypatch):
    monkeypatch.setattr(relay, "MAX_FORWARDS", 2)
    http = start_relay()
    gateway.is_open.clear()
    with ThreadPoolExecutor(6) as pool:
        replies = [pool.submit(http.post, "/", content=b"x") for _ in range(6)]
        wait_for(lambda: len(gateway.requests) >= 2)
        with pytest.raises(TimeoutError):
            replies[0].result(timeout=0.3)
        held = len(gateway.requests)
        gateway.is_open.set()
    assert held == 2
    assert [reply.result().status_code for reply in replies] == [200] * 6


def test_the_command_relays_and_logs_no_address(gateway):
    command = [sys.executable, "-m", "reticent", "relay", "--to", gateway.url, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(ready[1] for line in process.stderr if (ready := re.search(r"Serving on (\S+)", line)))
            assert httpx.post(url, content=b"x", headers=OHTTP | READER).content == b"sealed"
            gateway.reply = 200, {"Content-Length": 9}, b"cut"
            assert [httpx.post(url, content=b"x", headers=OHTTP | READER).status_code for _ in range(2)] == [502, 502]
        finally:
            process.terminate()
        [line] = process.stderr
    assert line.endswith(" Reaching the gateway failed. The exchange broke off with a RemoteProtocolError.\n")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--to"),
        (["--to", "example.org"], "--to must be an address"),
        (["--to", "https://me:hunter2@example.org"], "no password"),
        (["--to", "https://example.org:port"], "--to must be an address"),
        (["--to", "http://example.org"], "--allow-http"),
        (["--to", "https://example.org", "--port", "70000"], "--port"),
        (["--to", "https://example.org", "--rate-limit", "-1"], "--rate-limit"),
        (["--to", "https://example.org", "--trusted-proxies", "nginx"], "--trusted-proxies"),
    ],
)
def test_a_mistake_in_the_options_is_named(capsys, options, cause):
    assert main(["relay", *options]) == 2
    error = capsys.readouterr().err
    assert cause in error
    assert "hunter2" not in error


def test_plain_http_to_another_machine_can_be_allowed():
    assert relay.gateway_at("http://example.org/", allow_http=True) == "http://example.org/.well-known/ohttp-gateway"
