"""The browser client in Chromium: what it weighs, and how long it takes to read a model and to rank."""

import gzip
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from common import LOGS, print_heading, print_row
from playwright.sync_api import sync_playwright

import reticent
from pages import StaticSite
from reticent.browser.client import bundles
from reticent.data.sample import generate_sample
from reticent.models import file

ROOT = Path(__file__).parents[1]
PAGES, HISTORIES = 7, 300

# The parts that the bundle is made of, so that they can be timed apart from the network and from storage.
PARTS = """
export { parse } from "./src/model/file";
export { Model } from "./src/model/model";
export { Reader } from "./src/device/reader";
export { recommend } from "./src/device/listing";
export { newProfile } from "./src/device/state";
"""
TIMED = """async (histories) => {
    const timed = async (step) => {
        const start = performance.now();
        return [await step(), performance.now() - start];
    };
    const each = async (step) => {
        const times = [];
        for (const history of histories) times.push((await timed(() => step(history)))[1]);
        return times;
    };
    const { parse, Model, Reader, recommend, newProfile } = await import("/parts.js");
    const bytes = await (await fetch("/model")).bytes();
    const [model, parsing] = await timed(async () => new Model(await parse(bytes)));
    const ranks = await each((history) => {
        const events = history.map((item) => ({ item, kind: "visit", at: Date.now() / 1000 - 60, seconds: 30 }));
        return recommend(new Reader({ profile: { ...newProfile(), events } }, true, { model }), 10, {});
    });

    const manual = await import("/manual.js");
    const plain = await manual.parseModel(bytes.buffer);
    histories.length = 30;
    const plainRanks = await each((history) => manual.recommend(plain, history, 10));

    const device = (await import("/reticent/reticent.module.js")).open({ model: "/model" });
    await device.remember(true);
    for (const item of histories[0]) await device.record(item);
    return { parsing, first: ranks[0], ranks, plainRanks, calls: await each(() => device.recommend(10)) };
}"""


def sizes() -> None:
    print_heading("Bundle", "Gzipped, bytes")
    for name, body in sorted(bundles().items()):
        if name.endswith(".js"):
            print_row(re.sub(r"-\w+\.js", "", name), f"{len(gzip.compress(body)):,}")


def sites() -> dict[str, tuple[pl.DataFrame, object]]:
    globo = pl.read_parquet(LOGS["globo"])
    globo = globo.select(user=globo.columns[0], item=globo.columns[1])
    return {
        "Globo": (globo, globo["item"].unique().to_list()),
        "Generated, with titles": generate_sample(100_000, items=5000),
    }


def main() -> None:
    sizes()
    command = [ROOT / "web/node_modules/.bin/esbuild", "--bundle", "--minify", "--format=esm"]
    parts = subprocess.run(command, input=PARTS, cwd=ROOT / "web", capture_output=True, text=True, check=True).stdout
    manual = re.search(r"```js\n(.*?)```", (ROOT / "docs/model-file.md").read_text(), re.DOTALL)[1]
    columns = "Cold parse", "First ranking", "Ranking", "99th percentile", "With storage", "The manual's script"
    print_heading("Model", "Items", "File, kB", *(f"{name}, ms" for name in columns))
    with StaticSite() as site, sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        # Only an isolated page has a clock finer than 0.1 ms.
        site.headers |= {"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp"}
        site.files |= {"/parts.js": parts, "/manual.js": manual + "export { parseModel, recommend };"}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (log, catalog) in sites().items():
            model = reticent.build(log, catalog=catalog, ledger=Path(folder, name), quiet=True)
            site.files["/model"] = file.encode(model.contents)
            readers = log.group_by("user").agg(pl.col("item").cast(pl.String)).sort("user")
            histories = readers["item"].sample(HISTORIES, seed=0).to_list()
            runs = []
            for _ in range(PAGES):
                with browser.new_context() as context:
                    (page := context.new_page()).goto(site.page("/", "", ""))
                    page.wait_for_timeout(500)
                    runs.append(page.evaluate(TIMED, histories))
            pooled = {key: [time for run in runs for time in run[key]] for key in ("ranks", "plainRanks", "calls")}
            times = [
                *(statistics.median(run[key] for run in runs) for key in ("parsing", "first")),
                statistics.median(pooled["ranks"]),
                statistics.quantiles(pooled["ranks"], n=100)[-1],
                *(statistics.median(pooled[key]) for key in ("calls", "plainRanks")),
            ]
            size = f"{len(site.files['/model']) / 1000:,.0f}"
            print_row(name, f"{len(model.items):,}", size, *(f"{time:.2f}" for time in times))


if __name__ == "__main__":
    main()
