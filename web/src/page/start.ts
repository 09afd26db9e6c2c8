// Everything that the script tag does to a page.

import { decoded, randomBytes, uint32At } from "../bytes";
import { Device } from "../device/device";
import { download, load } from "../device/network";
import { guarded, report } from "../errors";
import { facade } from "../facade";
import type * as Feed from "../feed/feed";
import { once } from "../lists";
import type * as Panel from "../panel/panel";
import type { Id, Page, PageOptions, Words } from "../public";
import { whenSeen } from "../ui/seen";
import { phrase, translate } from "../words";
import type { Site } from "./site";
import { Visitor } from "./visitor";

declare const FEED_BUNDLE: string;
declare const PANEL_BUNDLE: string;

const MEAN_WAIT_MS = 60_000;

export function startPage(options: PageOptions, home: string): Page {
  const waiting = window.reticent;
  if (customElements.get("reticent-feed")) return waiting as Page;
  const site = once(() => siteOf(options, home));
  const page: Page = {
    ...facade(() => site().device),
    visit: guarded(async (item?: Id) => {
      const { device, visitor, ready } = site();
      await ready;
      await Promise.all([visitor.visit(item), device.mirror.update().catch(report)]);
    }),
    openPanel: guarded(() => site().openPanel()),
    translate: guarded((words: Words) => {
      translate(words);
      site().device.tell();
    }),
    push: (...calls) => calls.map((call) => guarded(call)(page)).length,
  };
  window.reticent = page;
  guarded(site)();
  if (options.words) guarded(async () => page.translate(JSON.parse(decoded(await download(options.words!)))))();
  if (Array.isArray(waiting)) page.push(...waiting);
  return page;
}

function siteOf(options: PageOptions, home: string): Site {
  const device = new Device(options, home);
  const visitor = new Visitor(device);
  const parsed = new Promise((resolve) =>
    document.readyState === "loading" ? document.addEventListener("DOMContentLoaded", resolve) : resolve(0),
  );
  device.mirror.ready();
  const mountPanel = async (host?: HTMLElement) => (await load<typeof Panel>(PANEL_BUNDLE, home)).mount(site, host);
  const site: Site = {
    device,
    visitor,
    ready: parsed.then(() => visitor.visit(options.item)).catch(report),
    pictures: options.pictures,
    openPanel: () => mountPanel(),
    phrase,
  };

  define("reticent-feed", async (host) => (await load<typeof Feed>(FEED_BUNDLE, home)).mount(site, host));
  define("reticent-panel", (host) => whenSeen(host, () => mountPanel(host)));
  if (options.remember) device.remember(true).catch(report);
  if (device.server) shareNowAndThen(device);
  return site;
}

/** An element whose code is loaded only by a page that has one. */
function define(name: string, mount: (host: HTMLElement) => unknown): void {
  class Placeholder extends HTMLElement {
    readonly #mount = once(guarded(() => mount(this)));
    connectedCallback() {
      this.#mount();
      this.dispatchEvent(new Event("connected"));
    }
  }
  customElements.define(name, Placeholder);
}

/** The waits are exponential, so when a contribution goes says nothing of when the page or any read began. */
function shareNowAndThen(device: Device): void {
  const share = guarded(async () => (await device.status()).share && (await device.sharer()).sendWhenReady());
  const chance = (uint32At(randomBytes(4), 0) + 1) / 2 ** 32;
  setTimeout(() => share().then(() => shareNowAndThen(device)), -MEAN_WAIT_MS * Math.log(chance));
}
