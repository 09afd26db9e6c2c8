// A model as the device holds it. Mirrors models/model.py and models/request.py.

import { casefold, greatest, once } from "../lists";
import { Features } from "./features";
import type { Contents } from "./file";
import { LATEST_WEIGHTS, NOTHING } from "./links";
import { namer, numbersOf } from "./naming";
import { type Scores, scorerFor } from "./scorers";

export class Model {
  readonly numbers: Map<string, number>;
  readonly publicId: (item: string) => string;
  readonly features = once(() => (this.file.words || this.file.embeddings) && new Features(this.file));
  readonly #scorer = once(() => scorerFor(this.file, this.features()));

  constructor(readonly file: Contents) {
    this.numbers = numbersOf(file);
    this.publicId = namer(file.items, this.numbers);
  }

  numberOf(item: string): number {
    return this.numbers.get(this.publicId(item)) ?? NOTHING;
  }

  /** `history` gives how much each item was liked, and `latest` the reads of this sitting, oldest first. */
  score(history: Map<string, number>, latest: string[], popularityWeight = 1): Scores {
    const known = new Map(Array.from(history, ([item, strength]) => [this.numberOf(item), strength]));
    known.delete(NOTHING);
    const items = [...known.keys()].sort((one, other) => one - other);
    const strongest = greatest([...known.values()]) || 1;
    const reads = [...new Set(latest.map((item) => this.numberOf(item)).reverse())];
    const query = {
      items,
      strengths: items.map((item) => Math.fround(known.get(item)! / strongest)),
      latest: reads.filter((item) => known.get(item) !== 0).slice(0, LATEST_WEIGHTS.length),
    };
    return this.#scorer()(query, popularityWeight);
  }

  /** 1 for each item that is neither expired nor sold out. */
  onOffer(now: number): Uint8Array {
    const { items, details } = this.file;
    const offered = new Uint8Array(items.length).fill(1);
    if (!details?.expires && !details?.stock) return offered;
    return offered.map((_, item) => +((details.expires?.[item] ?? Infinity) > now && (details.stock?.[item] ?? 1) > 0));
  }

  categoriesOf(item: number): string[] {
    return this.file.categories?.[item].map(casefold) ?? [];
  }

  /** What to call an item in a reason or in the panel. */
  nameOf(item: string): string {
    return this.file.titles?.[this.numberOf(item)] || item;
  }
}

/** The open items with the greatest values, best first. Of equals, the earlier wins. */
export function best(values: Float32Array | Float64Array, isOpen: Uint8Array, count: number): number[] {
  const chosen: number[] = [];
  let least = -Infinity;
  for (let item = 0; item < values.length; item++) {
    const value = values[item];
    if (!(value > least && isOpen[item])) continue;
    let [low, high] = [0, chosen.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (values[chosen[middle]] < value) high = middle;
      else low = middle + 1;
    }
    chosen.splice(low, 0, item);
    if (chosen.length > count) chosen.pop();
    if (chosen.length === count) least = values[chosen[count - 1]];
  }
  return chosen;
}
