// Records the page that is open, and for how long it is in view.

import { itemId } from "../checks";
import type { Device } from "../device/device";
import { LONGEST_VISIT } from "../device/interest";
import type { Event } from "../device/state";
import { guarded } from "../errors";
import type { Id } from "../public";

const isVisible = () => document.visibilityState === "visible";
const content = (selector: string) => document.querySelector<HTMLMetaElement>(`meta[${selector}]`)?.content;

export class Visitor {
  /** The page's item, whether or not it counts as a read. */
  item = "";
  #visit?: Event;
  #isRecorded = false;
  #since?: number;
  #timer?: number;

  constructor(readonly device: Device) {
    document.addEventListener("visibilitychange", this.#tick);
  }

  async visit(given?: Id): Promise<void> {
    await this.#tick();
    const named = given ?? content("name='reticent:item'");
    const canonical = document.querySelector<HTMLLinkElement>("link[rel~=canonical i]")?.href;
    const address = canonical || location.href.split("#")[0];
    const item = named === "" ? "" : itemId(named ?? address);
    this.item = item;
    this.#visit = this.#since = undefined;
    await this.device.mirror.ready();
    if (item !== this.item) return;
    if (item && (named !== undefined || this.#isAnItem(address))) {
      const size = (document.querySelector("article") ?? document.querySelector("main"))?.textContent?.length;
      this.#visit = { item, kind: "visit", at: 0, seconds: 0, ...(size && { size }) };
      this.#isRecorded = false;
    }
    await this.#tick();
    this.device.tell();
  }

  /** A search or an account page is no reading, and is better not kept. An article may be newer than the model. */
  #isAnItem(address: string): boolean {
    const model = this.device.mirror.published?.model;
    if (/^(article|product|book|video|music)/i.test(content("property='og:type'") ?? "")) return true;
    if (!model) return false;
    return model.numberOf(address) >= 0 || (!model.file.from_catalog && new URL(address).pathname !== "/");
  }

  /** A page that closes has no time to save, so the time is saved as it grows, to within a tenth. */
  readonly #tick = guarded(async () => {
    const visit = this.#visit;
    clearTimeout(this.#timer);
    if (!visit || (this.#since === undefined && !isVisible())) return;
    const now = performance.now() / 1000;
    const seconds = Math.min(visit.seconds! + now - (this.#since ?? now), LONGEST_VISIT);
    visit.seconds = seconds;
    this.#since = isVisible() ? now : undefined;
    if (isVisible() && seconds < LONGEST_VISIT) this.#timer = setTimeout(this.#tick, Math.max(1000, 100 * seconds));
    const isFirst = !this.#isRecorded;
    this.#isRecorded = true;
    const saving = this.device.change((reader) => {
      visit.at ||= reader.now;
      // One that the reader has deleted since stays deleted.
      const held = reader.profile.events.findLast(({ item, at }) => item === visit.item && at === visit.at);
      if (isFirst) reader.record({ ...visit });
      else if (held && !reader.profile.paused) held.seconds = Math.round(seconds * 10) / 10;
    }, !isFirst);
    await saving.catch((error) => {
      this.#visit = undefined;
      throw error;
    });
  });
}
