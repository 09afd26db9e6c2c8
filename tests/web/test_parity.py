"""The browser and Python each play out the same generated lives, and must agree on all that they show and send."""

import json
import re
import secrets
from collections import Counter
from contextlib import suppress
from dataclasses import astuple
from itertools import pairwise

import pytest

import reticent
from reticent.device import courier
from reticent.device.remote import Reply
from reticent.wire.prio3 import unshard
from reticent.wire.publication import public_key, unpack
from reticent.wire.report import Reports
from web_cases import EPOCHS, KEY, SHARE_KEY, SPLIT, START, life, published

LIVES = 12

_PLAY = """async ([site, key, start, lives]) => {
    const { open } = await import("/reticent/reticent.module.js");
    const [realFetch, realRandom] = [fetch, crypto.getRandomValues.bind(crypto)];
    crypto.getRandomValues = (bytes) => (bytes.length === 32 ? bytes.fill(7) : realRandom(bytes));
    console.warn = () => {};
    const seen = [];
    for (const steps of lives) {
        let [now, epoch, next] = [start, 1, undefined];
        const log = [];
        Date.now = () => now * 1000;
        window.fetch = async (address, { body }) => {
            if (!body) return realFetch(`/${site}/${epoch}`, { cache: "force-cache" });
            const [sentTo, fate] = [+/epochs.(\\d+)/.exec(address)[1], next];
            log.push(["posted", sentTo, body.toHex?.() ?? body]);
            next = undefined;
            if (fate === "lost") throw TypeError();
            epoch += fate === "late";
            if (sentTo < epoch) return new Response('{"error":"late"}', { status: 409 });
            return new Response(null, { status: 204 });
        };
        await new Promise((done) => (indexedDB.deleteDatabase("reticent").onsuccess = done));
        const device = open({ server: "/", key, worker: "off" });
        await device.remember(true);
        await device.share(true);
        await device.sync();
        for (const [name, ...given] of steps) {
            if (name === "wait") now += given[0];
            else if (name === "close") epoch++;
            else if (name === "next") next = given[0];
            else if (name === "look") {
                const list = await device.recommend(...given);
                const ratings = [...(await device.ratings())];
                log.push(["list", list.map(({ item, reason, score }) => [item, reason.replace(/[“”]/g, ""), score])]);
                log.push(["ratings", ratings.map(([item, { source, rating }]) => [item, source, rating])]);
                const preview = await device.preview();
                log.push(["preview", preview?.body ?? null, preview?.localEpsilon ?? []]);
                log.push(["shared", (await device.shared())?.body ?? null]);
                log.push(["budget", Object.values(await device.budget())]);
            } else {
                if (name === "send") await device.sync().then(device.preview);
                const result = await device[name](...given);
                if (name === "erase") await device.share(false).then(() => device.share(true));
                if (/send|withdraw/.test(name)) log.push([name, result?.body ?? !!result]);
            }
        }
        seen.push(log);
    }
    return JSON.stringify(seen);
}"""


class _World:
    """The clock and the server, as the script above has them."""

    url = ""

    def __init__(self, site):
        self.site, self.now, self.epoch, self.next, self.log = site, START, 1, None, []

    def fetch(self, etag, uncached=False):
        return None if etag == str(self.epoch) else (str(self.epoch), published(self.site, self.epoch))

    def exchange(self, url, headers, body):
        epoch = int(url.split("/")[-2])
        self.log.append(["posted", epoch, body.hex() if url.endswith("reports") else body.decode()])
        fate, self.next = self.next, None
        if fate == "lost":
            raise reticent.ServerError("No answer.")
        self.epoch += fate == "late"
        return Reply(204, None, b"") if epoch == self.epoch else Reply(409, None, b'{"error":"late","message":""}')


def _in_python(site, steps, folder, monkeypatch):
    world = _World(site)
    monkeypatch.setattr(courier, "exchange", world.exchange)
    device = reticent.Device(folder, clock=lambda: world.now)
    device._remote = world
    device.consent(True)
    device.sync()

    def record(item, visit):
        links = {"links": 4, "links_followed": int(4 * visit["links"])} if "links" in visit else {}
        device.record(item, **visit | links)

    def look(n, request):
        preview, shared = device.preview(), device.shared()
        world.log += [
            ["list", [[each.item, each.reason, each.score] for each in device.recommend(n, **request)]],
            ["ratings", [[item, each.source, each.rating] for item, each in device.ratings().items()]],
            ["preview", preview and str(preview), list((preview and preview.local_epsilon) or ())],
            ["shared", shared and str(shared)],
            ["budget", list(astuple(device.budget))],
        ]

    def logged(name, call):
        result = False
        with suppress(reticent.ServerError, reticent.SharingError, reticent.BudgetError):
            result = call()
        world.log.append([name, str(result) if isinstance(result, dict) else bool(result)])

    calls = {
        "wait": lambda seconds: setattr(world, "now", world.now + seconds),
        "close": lambda: setattr(world, "epoch", world.epoch + 1),
        "next": lambda fate: setattr(world, "next", fate),
        "record": record,
        "look": look,
        "setVariety": lambda variety: device.steer(diversity=variety),
        "setPolicy": lambda changes: device.set_policy(**changes),
        "erase": lambda: (device.erase(), device.consent(True)),
        "send": lambda: (device.sync(), device.preview(), logged("send", device.share)),
        "sendWhenReady": lambda: logged("sendWhenReady", device.share_when_ready),
        "withdraw": lambda: logged("withdraw", device.withdraw),
    }
    for name, *given in steps:
        (calls.get(name) or getattr(device, name))(*given)
    return world.log


def _opened(site, epoch, body):
    """The nonce and the ones of a report, which both servers accept."""
    reports = Reports(unpack(published(site, epoch))[0].settings)
    report = reports.decode(bytes.fromhex(body))
    states, shares = zip(*(reports.begin(report, server, SHARE_KEY, bytes(32)) for server in (0, 1)), strict=True)
    verdict = reports.prio3.verifier_shares_to_message(reports.context, shares)
    return [
        report.nonce.hex(),
        unshard(reports.prio3.verify_next(state, verdict) for state in states).nonzero()[0].tolist(),
    ]


def _comparable(site, log):
    """Shares and ids are random. What must agree is what the shares add up to, and when an id is used again."""
    ids = {}
    log = [[*each[:2], _opened(site, *each[1:])] if each[0] == "posted" and site in SPLIT else each for each in log]
    return json.loads(re.sub(r"\b[0-9a-f]{32}\b", lambda id: str(ids.setdefault(id[0], len(ids))), json.dumps(log)))


def _settle_near_ties(mine, other):
    """Python ranks in single precision, so two scores that differ only in their last digit may fall either way."""
    for place, (first, second) in enumerate(pairwise(mine)):
        if 0 < first[2] - second[2] < 1e-6 * first[2] and other[place][0] == second[0]:
            other[place : place + 2] = other[place + 1], other[place]


def _approximately(value, tolerance):
    if isinstance(value, list):
        return [_approximately(each, tolerance) for each in value]
    return pytest.approx(value, rel=tolerance, abs=1e-12) if isinstance(value, float) else value


@pytest.mark.parametrize(
    "site",
    [
        "words",
        "links",
        "embeddings",
        "news",
        "follows",
        "ageless follows",
        "content",
        "catalogue alone",
        "no catalogue",
        *SPLIT,
    ],
)
def test_both_give_the_same_ratings_lists_and_contributions(site, static, tab, tmp_path, monkeypatch):
    real_bytes = secrets.token_bytes
    monkeypatch.setattr(secrets, "token_bytes", lambda size: bytes([7] * 32) if size == 32 else real_bytes(size))
    static.files |= {f"/site/{epoch}": published(site, epoch) for epoch in range(1, EPOCHS)}
    tab.page.goto(static.page("/", "", ""))
    lives = [life(site, seed) for seed in range(LIVES)]
    tab.page.evaluate(f"(given) => {{ window.played = ({_PLAY})(given); }}", ["site", public_key(KEY), START, lives])
    in_python = [_in_python(site, steps, tmp_path / str(seed), monkeypatch) for seed, steps in enumerate(lives)]
    in_browser = json.loads(tab.page.evaluate("played"))
    assert set(tab.errors) <= {"server", "terms", "budget", "closed"}

    counts = Counter()
    for seed, logs in enumerate(zip(in_python, in_browser, strict=True)):
        for mine, other in zip(*(_comparable(site, log) for log in logs), strict=True):
            if mine[0] == "list":
                _settle_near_ties(mine[1], other[1])
            assert other == _approximately(mine, 2e-3 if mine[0] == "list" else 1e-9), (seed, mine[0])
            counts[mine[0]] += bool(mine[1])
    assert min(counts["list"], counts["ratings"]) > 2 * LIVES
    assert min(counts["posted"], counts["preview"]) > LIVES / 2
