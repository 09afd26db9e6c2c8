// Records the page that is open, and for how long it is in view.

import { itemId } from "../checks";
import type { Device } from "../device/device";
import { LONGEST_VISIT } from "../device/interest";
import type { Event } from "../device/state";
import { guarded } from "../errors";
import { bare } from "../model/address";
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
    this.#visit = this.#since = undefined;
    await this.device.mirror.ready();
    const model = this.device.mirror.published?.model;
    const named = given ?? content("name='reticent:item'");
    // Without its host, a page's own address is also found on a preview of the site.
    const address =
      document.querySelector<HTMLLinkElement>("link[rel~=canonical i]")?.href || location.pathname + location.search;
    const listed = [address, address.replace(/index\.html?\b/, "")].find((each) => model && model.numberOf(each) >= 0);
    this.item = named === "" ? "" : (model?.publicId ?? bare)(itemId(named ?? listed ?? address));
    // A search or an account page is no reading, and is better not kept. An article may be newer than the model.
    const isAnItem =
      named !== undefined ||
      listed ||
      /^(article|product|book|video|music)/i.test(content("property='og:type'") ?? "") ||
      (model && !model.file.from_catalog && location.pathname !== "/");
    if (this.item && isAnItem) {
      const size = (document.querySelector("article") ?? document.querySelector("main"))?.textContent?.length;
      this.#visit = { item: this.item, kind: "visit", at: 0, seconds: 0, ...(size && { size }) };
      this.#isRecorded = false;
    }
    await this.#tick();
    this.device.tell();
  }

  /** A page that closes has no time to save, so the time is saved as it grows, to within a tenth. */
  readonly #tick = guarded(async () => {
    const visit = this.#visit;
    clearTimeout(this.#timer);
    if (!visit || (this.#since === undefined && !isVisible())) return;
    const now = performance.now() / 1000;
    const more = now - (this.#since ?? now);
    const seconds = visit.seconds! + more;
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
      else if (held && !reader.profile.paused) held.seconds! += more;
    }, !isFirst);
    await saving.catch((error) => {
      this.#visit = undefined;
      throw error;
    });
  });
}
