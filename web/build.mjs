// Builds the bundles that ship in the Python package. With --check it writes nothing, and fails if they are stale.

import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build, transform } from "esbuild";
import { minify } from "terser";

const SOURCE = join(import.meta.dirname, "src");
const SHIPPED = join(import.meta.dirname, "../src/reticent/browser/bundles");
const BROWSERS = ["chrome120", "firefox129", "safari17"];
// In ASCII, since a page in another encoding would misread anything else.
const SHRINKING = { ecma: 2020, module: true, compress: { passes: 3 }, format: { ascii_only: true } };

const source = (name) => readFile(join(SOURCE, name), "utf8");

const stylesAsText = {
  name: "styles as text",
  setup: (builder) =>
    builder.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(await readFile(path), { loader: "css", minify: true, target: BROWSERS });
      return { contents: code.trim(), loader: "text" };
    }),
};

async function bundle(entry, format, define = {}) {
  const options = { format, define, bundle: true, write: false, target: BROWSERS, metafile: true };
  const built = await build({ ...options, entryPoints: [join(SOURCE, entry)], plugins: [stylesAsText] });
  const { code } = await minify(built.outputFiles[0].text, SHRINKING);
  return `${code}\n${await licences(Object.values(built.metafile.outputs)[0].inputs)}`;
}

/** Of the libraries that went into a bundle. */
async function licences(inputs) {
  const used = Object.keys(inputs).filter((path) => inputs[path].bytesInOutput);
  const folders = new Set(used.flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notice = async (folder) =>
    `/*! ${folder.split("node_modules/").pop()}\n${await readFile(join(folder, "LICENSE"), "utf8")}*/\n`;
  return (await Promise.all([...folders].sort().map(notice))).join("");
}

const files = {};

/** Named by its contents, so that a cached script never meets a part of another version. */
async function part(name, entry, define) {
  const text = await bundle(entry, "esm", define);
  const file = `${name}-${createHash("sha256").update(text).digest("hex").slice(0, 8)}.js`;
  files[file] = text;
  return JSON.stringify(file);
}

const parts = {
  SHARING_BUNDLE: await part("sharing", "sharing/sharer.ts", { SECRECY_BUNDLE: await part("secrecy", "secrecy.ts") }),
  SIGNATURE_BUNDLE: await part("signature", "device/signature.ts"),
  EDITS_BUNDLE: await part("edits", "device/edits.ts"),
  FEED_BUNDLE: await part("feed", "feed/feed.ts"),
  PANEL_BUNDLE: await part("panel", "panel/panel.ts"),
};
files["reticent.js"] = await bundle("tag.ts", "iife", parts);
files["reticent.module.js"] = await bundle("module.ts", "esm", parts);
files["reticent.module.d.ts"] = `${await source("public.ts")}
export declare function start(options?: PageOptions): Page;
export declare function open(options?: Options): Device;
`;
const words = await Promise.all(["words.json", "feed/words.json", "panel/words.json"].map(source));
files["words.json"] = `${JSON.stringify(Object.assign(...words.map((text) => JSON.parse(text))), null, 2)}\n`;

if (process.argv.includes("--check")) {
  for (const name of new Set([...Object.keys(files), ...(await readdir(SHIPPED))])) {
    if (files[name] !== (await readFile(join(SHIPPED, name), "utf8").catch(() => null))) {
      console.error(`${name} does not match its source. Run: make web`);
      process.exitCode = 1;
    }
  }
} else {
  await rm(SHIPPED, { recursive: true, force: true });
  await mkdir(SHIPPED, { recursive: true });
  for (const [name, text] of Object.entries(files)) await writeFile(join(SHIPPED, name), text);
}
