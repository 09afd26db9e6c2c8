// What the next contribution is, and the bookkeeping around it. Nothing here makes a request. Mirrors device/sharing.py.

import { isLike } from "../device/interest";
import { isSettled, takeOut } from "../device/outbox";
import type { Reader } from "../device/reader";
import { type Epoch, type Event, type Layer, newDraft, type Outgoing, SITTING } from "../device/state";
import { fail } from "../errors";
import type { Contribution, Interest, Options, Policy } from "../public";
import { onesOf } from "./cells";
import { type Channel, channelOf, requireProtection } from "./channel";
import { Ledger } from "./ledger";
import { fittingOrder } from "./message";
import { diceOf, LOWEST_LIKE } from "./obfuscation";
import { policyOf } from "./policy";
import { emptyLayer, Sieve, starsOf } from "./sieve";

const STILL_NEWS = 12 * 3600;
const LIFE_OF_NEWS = 48 * 3600;

const isSameEpoch = (one: Epoch, other?: Epoch) => one.number === other?.number && one.opened === other.opened;

/** One whose epoch has closed may have been counted, so it is dropped and its reads stay spent. */
export function openContribution({ profile, manifest }: Reader): Outgoing | undefined {
  const { outgoing } = profile;
  if (!outgoing || !manifest) return undefined;
  const isOpen = outgoing.status === "late" ? outgoing.ratings.size : isSameEpoch(outgoing.epoch, manifest.epoch);
  profile.outgoing = isOpen ? outgoing : undefined;
  return profile.outgoing;
}

/** A preview, as it binds what is then sent. */
export interface Shown {
  next: Contribution | null;
  reads: string[];
  interests: Map<string, Interest>;
  choices: string;
}

/** Within one transaction. It fails, before anything is changed, if the server's terms rule sharing out. */
export class Plan {
  readonly channel: Channel;
  readonly sieve: Sieve;
  readonly interests: Map<string, Interest>;
  readonly #policy: Policy;
  readonly #epoch: Epoch;
  readonly #ledger: Ledger;
  readonly #open?: Outgoing;
  readonly #isAskedForOrder: boolean;
  readonly #isNews: boolean;

  /** With `shown`, reads made since are left for later and no rating drifts with time. */
  constructor(
    readonly reader: Reader,
    pins: Options,
    readonly shown?: Shown,
  ) {
    const { model, manifest, profile } = reader;
    if (!model || !manifest) fail("terms", "There is no model from a server, and so nothing to share with.");
    this.#policy = policyOf(profile);
    this.#epoch = manifest.epoch;
    this.#ledger = new Ledger(reader.state, reader.now);
    this.channel = channelOf(manifest);
    requireProtection(profile, this.channel, pins);
    const { split } = this.channel;
    this.#isAskedForOrder = split ? split.cells.steps : !!model.file.follows;
    this.#isNews = !!model.file.follows || (model.file.half_life ?? Infinity) <= LIFE_OF_NEWS;
    this.sieve = new Sieve(profile, model, manifest);
    const { epsilon, delta } = this.#epoch;
    if (!(epsilon > 0 && epsilon <= this.#policy.max_epsilon && delta > 0 && delta <= this.#policy.max_delta)) {
      fail("terms", `The server offers ε = ${epsilon} and δ = ${delta}, which is weaker than this reader accepts.`);
    }
    const open = openContribution(reader);
    this.#open = split && !open?.ones ? undefined : open;
    this.interests = reader.interests();
    for (const [item, { source }] of shown ? this.interests : []) {
      const then = shown!.interests.get(item);
      const wasLeftOut = split && !shown!.reads.includes(item);
      if (!then || wasLeftOut) this.interests.delete(item);
      else if (source === "read" && then.source === "read") this.interests.set(item, then);
    }
  }

  /** Revisions are never sent just to add reads: a run of them would tell the server when each was made. */
  isWorthwhile(): boolean {
    // A split one that has arrived can no longer be put right.
    if (this.#open?.ones) return this.#open.status === "unconfirmed";
    if (this.#open) return !isSettled(this.#open);
    const likes = this.channel.split
      ? this.#newReads(true)
      : this.#unshared(true).filter(([, interest]) => isLike(interest));
    const enough = this.#isNews ? this.#policy.min_news_reads : this.#policy.min_reads;
    return likes.length >= enough && this.#ledger.isDue(this.#epoch);
  }

  /** What would be sent now. */
  compose(automatic = false): Outgoing | undefined {
    const earlier = this.#earlier();
    if (earlier?.ones) return this.isWorthwhile() ? earlier : undefined;
    if (this.channel.split && !this.#newReads(automatic).length) return undefined;
    const isRetry = earlier && !earlier.isEdited && earlier.status !== "stored";
    const planned = isRetry ? { ...earlier, epoch: this.#epoch } : this.#revised(earlier, automatic);
    if (planned && !this.#isPaidFor) this.#ledger.check(this.#epoch);
    return planned;
  }

  /** Charge, and use up the reads. This must be on disk before the request is made. */
  commit(planned: Outgoing): Outgoing {
    const { profile, publicId } = this.reader;
    const sending: Outgoing = { ...planned, status: "unconfirmed", attempts: planned.attempts + 1 };
    if (!this.#isPaidFor) {
      const charge = this.#ledger.check(this.#epoch);
      this.#ledger.add(charge);
      sending.charge = charge.id;
    }
    if (this.#open?.revision !== planned.revision) profile.draft = newDraft();
    // Also as each was recorded, since a later catalogue may give it another id.
    const reads = new Set(planned.reads);
    const asRecorded = profile.events.map(({ item }) => item).filter((item) => reads.has(publicId(item)));
    profile.spent = [...new Set([...profile.spent, ...reads, ...asRecorded])];
    if (planned.ones && !this.#open) profile.splitAt = this.reader.now;
    profile.outgoing = sending;
    return sending;
  }

  /** Only one revision is ever summed, so the first pays for all. */
  get #isPaidFor(): boolean {
    return !!this.#open && this.#open.status !== "late";
  }

  get #allowsOrder(): boolean {
    return this.#policy.share_order && !this.#policy.decoys;
  }

  /** As they were recorded. Neither the catalogue nor the map of topics may decide whether the server sees a report. */
  #newReads(automatic: boolean): Event[] {
    const { profile, now } = this.reader;
    const since = Math.max(profile.splitAt ?? 0, automatic && this.#isNews ? now - STILL_NEWS : 0);
    const events = profile.events.filter(({ kind }) => kind !== "known");
    const firsts = new Map(events.toReversed().map((event) => [event.item, event]));
    return [...firsts.values()].filter(({ at, kind }) => at > since && kind !== "dislike");
  }

  /** The open contribution, less what the reader has since chosen to withhold. */
  #earlier(): Outgoing | undefined {
    const earlier = structuredClone(this.#open);
    if (!earlier) return undefined;
    takeOut(earlier, [...earlier.ratings.keys()].filter(this.sieve.withholds));
    const keepsOrder = this.#allowsOrder && (this.#isAskedForOrder || this.#isPaidFor);
    return keepsOrder || !earlier.after.size
      ? earlier
      : { ...earlier, after: new Map(), isEdited: true, ones: earlier.ones && [] };
  }

  #revised(earlier: Outgoing | undefined, automatic: boolean): Outgoing | undefined {
    const kept: Layer = earlier ?? emptyLayer();
    // What a revision adds would be seen to be no decoy.
    const isFinal = kept.localEpsilon || (kept.ratings.size && this.#policy.decoys);
    const stars = new Map(this.#unshared(automatic).map(([item, interest]) => [item, starsOf(interest)]));
    const added = isFinal ? emptyLayer() : this.sieve.layer(stars, kept.ratings);
    const { split } = this.channel;
    const isOwed = split || (earlier?.isEdited && (kept.ratings.size || this.#isPaidFor));
    if (!added.ratings.size && !isOwed) return undefined;
    const { reads, ratings, localEpsilon } = added.ratings.size
      ? { ...added, reads: [...kept.reads, ...added.reads], ratings: new Map([...kept.ratings, ...added.ratings]) }
      : kept;
    const tellsOrder = this.#isAskedForOrder && this.#allowsOrder && !localEpsilon;
    const order = [...orderAmong(ratings, tellsOrder ? this.reader.events() : [])];
    const wasShown = ([item, before]: string[]) => !split || !this.shown || this.shown.next?.after.get(item) === before;
    const after = fittingOrder(new Map(order.filter(wasShown)), ratings);
    const likes = [...ratings.keys()].filter((item) => ratings.get(item)! >= LOWEST_LIKE);
    const ones = split ? onesOf(split.cells, likes, after, diceOf(this.reader.profile.draft.seed)) : undefined;
    return {
      epoch: this.#epoch,
      id: earlier?.id ?? this.reader.profile.draft.id,
      revision: (earlier?.revision ?? 0) + 1,
      status: "unconfirmed",
      attempts: earlier?.attempts ?? 0,
      corrected: earlier?.corrected.filter((item) => !added.reads.includes(item)) ?? [],
      reads,
      ratings,
      localEpsilon,
      after,
      ones,
    };
  }

  #unshared(automatic: boolean): [string, Interest][] {
    const { profile, publicId, now } = this.reader;
    const spent = new Set(profile.spent.map(publicId));
    const corrected = new Set(this.#open?.corrected.map(publicId));
    // On a news site, older reads would say what is no longer read.
    const since = automatic && this.#isNews ? now - STILL_NEWS : -Infinity;
    return [...this.interests].filter(
      ([item, { last }]) => (corrected.has(item) || (!spent.has(item) && last >= since)) && this.sieve.passes(item),
    );
  }
}

/** For each like, the one first read just before it. Whatever else was read leaves no name and no gap. */
function orderAmong(ratings: Map<string, number>, events: Event[]): Map<string, string> {
  const firsts = new Map<string, number>();
  for (const { item, kind, at } of events) {
    if (kind === "visit" && ratings.get(item)! >= LOWEST_LIKE && !firsts.has(item)) firsts.set(item, at);
  }
  const reads = [...firsts];
  return new Map(
    reads.flatMap(([item, at], place) =>
      place && at - reads[place - 1][1] <= SITTING ? [[item, reads[place - 1][0]]] : [],
    ),
  );
}

/** The empty revision to send, if the server may hold anything. The reads stay spent, and so does the budget. */
export function withdrawal(reader: Reader): Outgoing | undefined {
  const outgoing = openContribution(reader);
  if (outgoing?.status === "late") reader.profile.outgoing = undefined;
  if (!outgoing || outgoing.status === "late" || outgoing.isWithdrawn || outgoing.ones) return undefined;
  const { epoch, id, revision, status, ratings, isEdited, attempts } = outgoing;
  const isRetry = status === "unconfirmed" && !ratings.size && !isEdited;
  const counts = { revision: revision + +!isRetry, attempts: attempts + 1 };
  reader.profile.outgoing = { ...emptyLayer(), ...counts, epoch, id, status: "unconfirmed", corrected: [] };
  return reader.profile.outgoing;
}

/** Record the server's answer. True if the same bytes should now go to the next epoch. */
export function settle({ profile, state, now }: Reader, sent: Outgoing, wasStored: boolean): boolean {
  const { outgoing } = profile;
  if (outgoing?.id !== sent.id || outgoing.revision !== sent.revision || !isSameEpoch(outgoing.epoch, sent.epoch)) {
    return false; // erased or overtaken meanwhile
  }
  if (wasStored) Object.assign(outgoing, { status: "stored", isWithdrawn: !sent.ratings.size });
  // With two servers, the first one's word that it stored nothing is not trusted.
  else if (outgoing.attempts > 1 || outgoing.ones) profile.outgoing = undefined;
  else {
    new Ledger(state, now).takeBack(outgoing.charge);
    Object.assign(outgoing, { status: "late", attempts: 0 });
    return true;
  }
  return false;
}
