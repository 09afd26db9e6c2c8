// One reader's state at one moment. Every change to the history goes through here. Mirrors device/profile.py.

import { bare } from "../model/address";
import type { Model } from "../model/model";
import type { Interest } from "../public";
import type { Manifest } from "./envelope";
import { interests } from "./interest";
import type { Published } from "./mirror";
import { expire } from "./outbox";
import { DAY, type Event, KEEP_DAYS, type Profile, type State } from "./state";

export const hasOptOutSignal = (): boolean =>
  !!(navigator as { globalPrivacyControl?: boolean }).globalPrivacyControl || navigator.doNotTrack === "1";

/** An opt-out signal overrides a yes, unless the reader gave it in the panel with the signal already on. A yes is for one server. */
export const agrees = ({ consent }: State, server?: string): boolean =>
  !!consent && consent.server === server && (consent.despiteSignal || !hasOptOutSignal());

export class Reader {
  readonly now = Date.now() / 1000;
  readonly profile: Profile;
  readonly model?: Model;
  readonly manifest?: Manifest;
  readonly publicId: (item: string) => string;

  constructor(
    readonly state: State,
    readonly isStored: boolean,
    published?: Published,
  ) {
    this.profile = state.profile;
    this.model = published?.model;
    this.manifest = published?.manifest;
    this.publicId = this.model?.publicId ?? bare;
  }

  /** Those that say something of the reader's taste, under the site's own ids. */
  events(): Event[] {
    return this.#named().filter(({ kind }) => kind !== "known");
  }

  /** What the reader knows already, and since when. */
  known(): Map<string, number> {
    return new Map(this.#named().flatMap(({ item, kind, at }) => (kind === "known" ? [[item, at]] : [])));
  }

  interests(): Map<string, Interest> {
    return interests(this.events(), this.now);
  }

  record(event: Event): void {
    if (!this.profile.paused && event.at >= this.#since) this.add(event);
  }

  /** Whether anything had expired. */
  expire(): boolean {
    const { profile } = this;
    if (!(profile.events[0]?.at < this.#since)) return false;
    profile.events = profile.events.filter(({ at }) => at >= this.#since);
    const remaining = this.interests();
    const gone = profile.spent.filter((item) => !remaining.has(this.publicId(item)));
    expire(profile, gone);
    return true;
  }

  get #since(): number {
    return this.now - (this.profile.choices.keep_days ?? KEEP_DAYS) * DAY;
  }

  #named(): Event[] {
    return this.profile.events.map((event) => ({ ...event, item: this.publicId(event.item) }));
  }

  add(event: Event): void {
    const { events } = this.profile;
    events.splice(events.findLastIndex(({ at }) => at <= event.at) + 1, 0, event);
  }
}
