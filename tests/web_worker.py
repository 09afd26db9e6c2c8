"""Call the browser's code from a test, in a worker that may use neither eval nor WebAssembly."""

import base64
import json
import subprocess
from pathlib import Path

WEB = Path(__file__).parents[1] / "web"

_DISPATCH = """
const revive = (_, value) => (value?.base64 === undefined ? value : Uint8Array.fromBase64(value.base64));
const replace = (_, value) => (value instanceof Uint8Array ? { base64: value.toBase64() } : value);
onmessage = async ({ data }) => {
  const [name, ...inputs] = JSON.parse(data, revive);
  try {
    postMessage(JSON.stringify({ result: await functions[name](...inputs) }, replace));
  } catch (error) {
    postMessage(JSON.stringify({ error: String(error) }));
  }
};
"""
_CALL = """(message) => new Promise((resolve, reject) => {
  globalThis.worker ??= new Worker("/worker.js");
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = ({ message }) => reject(new Error(message));
  worker.postMessage(message);
})"""
_POLICY = {"Content-Security-Policy": "default-src 'none'; worker-src 'self'"}


class WorkerError(Exception):
    pass


def bundle(source, folder):
    """`source` imports from ./src, and defines an object `functions`."""
    command = [WEB / "node_modules/.bin/esbuild", "--bundle", "--minify", f"--outfile={folder / 'worker.js'}"]
    subprocess.run(command, input=source + _DISPATCH, cwd=WEB, check=True, text=True)
    return folder / "worker.js"


def start_worker(browser, script):
    """A function that calls one of `functions` by name. Bytes pass in both directions."""
    page = browser.new_page()
    # WebCrypto needs a secure origin. Its requests are answered here, and reach no network.
    page.route("**/", lambda route: route.fulfill(content_type="text/html", body="", headers=_POLICY))
    page.route("**/worker.js", lambda route: route.fulfill(path=script, headers=_POLICY))
    page.goto("https://worker.test/")

    def call(name, *inputs):
        message = json.dumps([name, *inputs], default=lambda data: {"base64": base64.b64encode(data).decode()})
        reply = json.loads(page.evaluate(_CALL, message), object_hook=_revived)
        if "error" in reply:
            raise WorkerError(reply["error"])
        return reply.get("result")

    return call


def _revived(entries):
    return base64.b64decode(entries["base64"]) if "base64" in entries else entries
