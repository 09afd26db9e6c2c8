// One reader's state at one moment. Every change to the history goes through here. Mirrors device/profile.py.

import { bare } from "../model/address";
import type { Model } from "../model/model";
import type { Interest } from "../public";
import type { Manifest } from "./envelope";
import { interests, isLike } from "./interest";
import type { Published } from "./mirror";
import * as outbox from "./outbox";
import { DAY, type Event, KEEP_DAYS, type Profile, type State } from "./state";

const REPLACES = {
  favourite: ["favourite"],
  rating: ["rating", "dislike"],
  dislike: ["rating", "dislike", "favourite"],
};

export const hasOptOutSignal = (): boolean =>
  !!(navigator as { globalPrivacyControl?: boolean }).globalPrivacyControl || navigator.doNotTrack === "1";

/** An opt-out signal overrides a yes, unless the reader gave it in the panel with the signal already on. */
export const agrees = ({ consent }: State): boolean => !!consent && (consent.despiteSignal || !hasOptOutSignal());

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

  get mayShare(): boolean {
    return this.isStored && agrees(this.state);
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
    if (!this.profile.paused && event.at >= this.#since) this.#add(event);
  }

  judge(item: string, kind: keyof typeof REPLACES, isSet: boolean, stars?: number): void {
    const name = this.publicId(item);
    const isHeld = this.events().some((event) => event.item === name);
    this.#remove(name, REPLACES[kind]);
    if (isSet && (isHeld || !this.profile.paused)) this.#add({ item, kind, at: this.now, ...(stars && { stars }) });
    if (!isHeld) return;
    const interest = this.interests().get(name);
    if (!interest) outbox.forget(this.profile, this.#spentAs(name));
    else for (const spelling of this.#spentAs(name)) outbox.correct(this.profile, spelling, isLike(interest));
  }

  know(item: string, isKnown: boolean): void {
    this.#remove(this.publicId(item), ["known"]);
    if (isKnown) this.record({ item, kind: "known", at: this.now });
  }

  forget(item: string): void {
    const name = this.publicId(item);
    this.#remove(name);
    outbox.forget(this.profile, [item, name, ...this.#spentAs(name)]);
  }

  /** Whether anything had expired. */
  expire(): boolean {
    const { profile } = this;
    if (!(profile.events[0]?.at < this.#since)) return false;
    profile.events = profile.events.filter(({ at }) => at >= this.#since);
    const remaining = this.interests();
    const gone = profile.spent.filter((item) => !remaining.has(this.publicId(item)));
    outbox.expire(profile, gone);
    return true;
  }

  get #since(): number {
    return this.now - (this.profile.choices.keep_days ?? KEEP_DAYS) * DAY;
  }

  #named(): Event[] {
    return this.profile.events.map((event) => ({ ...event, item: this.publicId(event.item) }));
  }

  #add(event: Event): void {
    const { events } = this.profile;
    events.splice(events.findLastIndex(({ at }) => at <= event.at) + 1, 0, event);
  }

  #remove(name: string, kinds?: string[]): void {
    const goes = ({ item, kind }: Event) => this.publicId(item) === name && (!kinds || kinds.includes(kind));
    this.profile.events = this.profile.events.filter((event) => !goes(event));
  }

  #spentAs(name: string): string[] {
    return this.profile.spent.filter((item) => this.publicId(item) === name);
  }
}
