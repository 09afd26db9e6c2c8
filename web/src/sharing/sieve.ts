// From a reader's interests to the ratings that may leave: withhold, then obfuscate. Mirrors device/filtering.py.

import type { Manifest } from "../device/envelope";
import { isLike } from "../device/interest";
import type { Layer, Profile } from "../device/state";
import { fail } from "../errors";
import type { Model } from "../model/model";
import type { Interest } from "../public";
import { byCodePoint, fittingItems } from "./message";
import { blurred, diceOf, LOWEST_LIKE, randomisedResponse } from "./obfuscation";
import { policyOf } from "./policy";
import { withholding } from "./withholding";

export const emptyLayer = (): Layer => ({ reads: [], ratings: new Map(), after: new Map() });

/** What may be shared: whole stars, too coarse to give away a time or a duration. */
export const starsOf = (interest: Interest): number =>
  isLike(interest) ? Math.max(Math.floor(interest.rating + 0.5), LOWEST_LIKE) : interest.rating < 1.5 ? 1 : 2;

export class Sieve {
  readonly withholds: (item: string) => boolean;

  constructor(
    readonly profile: Profile,
    readonly model: Model,
    readonly manifest: Manifest,
  ) {
    const topics = manifest.sensitive ?? fail("terms", "Nothing is shared until the server is given --sensitive.");
    this.withholds = withholding(policyOf(profile), topics, model);
  }

  /** An item missing from the catalogue is of no known category, so it stays behind. */
  passes(item: string): boolean {
    return (this.model.numbers.has(item) || !this.model.file.from_catalog) && !this.withholds(item);
  }

  /** As many of `stars` as fit in one message with `beside`, best first. */
  layer(stars: Map<string, number>, beside: Map<string, number>): Layer {
    const { secret } = this.profile;
    const policy = policyOf(this.profile);
    const bestFirst = [...stars.keys()].sort((a, b) => stars.get(b)! - stars.get(a)! || byCodePoint(a, b));
    if (policy.decoys) return this.#randomised(bestFirst.filter((item) => stars.get(item)! >= LOWEST_LIKE));
    const reads = fittingItems(bestFirst, beside);
    const blur = (item: string) => blurred(item, stars.get(item)!, policy, this.manifest.star_shares, diceOf(secret));
    return { ...emptyLayer(), reads, ratings: new Map(reads.map((item) => [item, blur(item)])) };
  }

  #randomised(likes: string[]): Layer {
    const { items, from_catalog } = this.model.file;
    if (!from_catalog) fail("terms", "Decoys are drawn from the site's catalogue, and this site has none.");
    if (!likes.length) return emptyLayer();
    const roll = diceOf(this.profile.draft.seed);
    const passing = items.filter((item) => this.passes(item));
    const { reported, epsilon } = randomisedResponse(likes, passing, policyOf(this.profile), roll);
    // A cut must treat reads and decoys alike, and all get the same stars.
    const places = new Map(reported.map((item) => [item, roll("order", item)]));
    const shuffled = reported.sort((one, other) => places.get(one)! - places.get(other)!);
    const ratings = new Map(fittingItems(shuffled, new Map()).map((item) => [item, LOWEST_LIKE]));
    return { ...emptyLayer(), reads: likes, ratings, localEpsilon: epsilon };
  }
}
