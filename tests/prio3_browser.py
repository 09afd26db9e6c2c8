"""The browser's Prio3, bundled and run in a worker."""

import subprocess
from pathlib import Path

WEB = Path(__file__).parents[1] / "web"

_WORKER = """
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { Prio3 } from "./src/prio3";
import { Circuit } from "./src/prio3/circuit";
import { readVector, subtractFrom } from "./src/prio3/field";

class Histogram extends Circuit {
  algorithm = 4;
  weightPlaces() { return []; }
  encode(ones) { return ones; }
}

const jobs = {
  shard({ length, max_weight, chunk_length, shares, ctx, ones, nonce, rand }) {
    const inputs = [hexToBytes(ctx), ones, hexToBytes(nonce), rand && hexToBytes(rand)];
    const start = performance.now();
    const prio3 = new Prio3(length, max_weight ?? 1, chunk_length, shares);
    if (max_weight === undefined) prio3.circuit = new Histogram(length, 1, chunk_length);
    const { publicShare, inputShares } = prio3.shard(...inputs);
    const seconds = (performance.now() - start) / 1000;
    return { seconds, public_share: bytesToHex(publicShare), input_shares: inputShares.map(bytesToHex) };
  },
  chunk_lengths: ({ lengths }) => lengths.map((length) => new Circuit(length, 1).chunkLength),
  subtract({ a, b }) {
    const vector = hexToBytes(a);
    subtractFrom(vector, hexToBytes(b));
    return bytesToHex(vector);
  },
  read_vector({ stream, length }) {
    let at = 0;
    return bytesToHex(readVector((size) => hexToBytes(stream).slice(at, (at += size)), length));
  },
};

onmessage = ({ data: [job, input] }) => {
  try {
    postMessage(jobs[job](input));
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
"""

_RUN = """([script, ...message]) => new Promise((resolve, reject) => {
  const worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  worker.onmessage = ({ data }) => { worker.terminate(); resolve(data); };
  worker.onerror = ({ message }) => reject(new Error(message));
  worker.postMessage(message);
})"""


def in_worker(browser):
    """A function that runs one of the jobs above, each time in a new worker, which may not use eval or WebAssembly."""
    command = [WEB / "node_modules" / ".bin" / "esbuild", "--bundle", "--minify"]
    script = subprocess.run(command, input=_WORKER, cwd=WEB, check=True, stdout=subprocess.PIPE, text=True).stdout
    page = browser.new_page()
    page.set_content("""<meta http-equiv="Content-Security-Policy" content="default-src 'none'; worker-src blob:">""")
    return lambda job, **inputs: page.evaluate(_RUN, [script, job, inputs])
