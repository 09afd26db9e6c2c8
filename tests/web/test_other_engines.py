"""The whole story, with two servers, a relay and tokens, in Firefox and in Safari's engine. The page drives itself."""

import json
import os
import signal
import subprocess
from pathlib import Path
from shutil import which

import pytest
from PIL import Image

from harness import IDS, SPORT, lacking, wait_for
from pages import STRICT
from reticent.browser.pictures import pack, thumbnail

_STORY = """
const reported = [];
for (const name of ["error", "unhandledrejection", "securitypolicyviolation", "reticent-error"]) {
  addEventListener(name, (event) => reported.push(`${name} ${event.detail?.message ?? event.message ?? event.reason}`));
}
// The first key fails, as some do by chance in WebKitGTK.
crypto.subtle.generateKey = async () => {
  delete crypto.subtle.generateKey;
  throw new DOMException("", "OperationError");
};
const until = async (find, what) => {
  for (let tries = 0; tries < 600; tries++) {
    const found = await find();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  throw Error(`never: ${what}`);
};
const inside = (host, selector) =>
  until(() => document.querySelector(host)?.shadowRoot?.querySelector(selector), `${location} ${selector}`);
const inPanel = (selector) => inside(".reticent-dialog", selector);
const tell = (result) => fetch("/", { method: "POST", body: JSON.stringify({ ...result, reported }) });

async function play() {
  const link = await inside("reticent-feed", "a");
  await reticent.remember(true);
  const reads = (await reticent.ratings()).size;
  if (reads < 3) return reported.length ? tell({}) : link.click();
  const canvas = await inside("reticent-feed", "canvas[width='320']");
  (await inside("reticent-feed", "[part~=privacy]")).click();
  await inPanel("dialog[open]");
  (await inPanel("#share")).click();
  const shown = (await inPanel("pre")).textContent;
  (await inPanel(".main:enabled")).click();
  await inPanel("[role=status] span");
  const red = canvas.getContext("2d").getImageData(9, 9, 1, 1).data[0];
  const border = getComputedStyle(link.parentNode).borderTopWidth;
  await tell({ shown, red, border, budget: await reticent.budget() });
}
addEventListener("DOMContentLoaded", () => play().catch((error) => tell({ failed: `${error}` })));
"""
# Firefox is sent to the test's own site for everything that it would fetch by itself, and finds nothing there.
_FIREFOX = {"network.proxy.type": 1, "network.proxy.http": "127.0.0.1", "network.proxy.ssl": "127.0.0.1"}


def _firefox(folder, port):
    settings = _FIREFOX | {"network.proxy.http_port": port, "network.proxy.ssl_port": port}
    (folder / "user.js").write_text("".join(f"user_pref({json.dumps([*pair])[1:-1]});\n" for pair in settings.items()))
    return [which("firefox-esr") or which("firefox"), "--headless", "--profile", folder]


def _webkit(folder, port):
    return [which("xvfb-run"), "--auto-servernum", next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)]


@pytest.mark.parametrize("engine", [_firefox, _webkit], ids=["Firefox", "WebKit"])
def test_a_reader_reads_is_recommended_to_and_shares(engine, static, start_relayed, second, tmp_path):
    site = start_relayed(**second.options)
    (home := tmp_path / "home").mkdir()
    if not all(command := engine(home, int(static.url.rpartition(":")[2]))):
        lacking("that browser is not installed")
    static.headers["Content-Security-Policy"] = STRICT.format(f"'self' {site.url} {site.settings.relay}")
    static.files |= {"/story.js": _STORY, "/p": pack([(IDS, thumbnail(Image.new("RGB", (9, 9), "red")))])}
    options = f'data-key="{site.manifest.signers[-1].key}" data-pictures="/p" data-worker="off"'
    for item in IDS:
        tag = f'<script src="{site.url}/web/reticent.js" data-item="{item}" {options} defer></script>'
        static.page(
            f"/{item}", '<script src="/story.js"></script>' + tag, '<reticent-feed link="/{item}"></reticent-feed>'
        )
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [*command, f"{static.url}/{SPORT[0]}"], env=environment, start_new_session=True, **quiet
    ) as process:
        try:
            result = json.loads(wait_for(lambda: [body for body in static.posted if b"reported" in body], 90)[0])
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert (result["reported"], result.get("failed")) == ([], None)
    site.wait(0)
    assert (site.status["epochs"][0]["contributions"], site.status["rejected"]) == (1, 0)
    assert len(set(json.loads(result["shown"])["likes"]) & set(SPORT)) == 3
    assert (result["red"], result["border"], result["budget"]["epsilon"]) == (
        pytest.approx(255, abs=5),
        "1px",
        pytest.approx(1),
    )
