// What each item is about, as a vector of length at most 1. Mirrors models/features.py.

import { greatest, placeOfGreatest, sum } from "../lists";
import type { Contents } from "./file";
import type { Query } from "./links";

const RARITY = 0.3;
const DISLIKES = 0.1;

/** Each item has a row of terms and one of their values. An embedding is a row that has every term. */
export class Features {
  readonly #words: Contents["words"];
  readonly #width: number;
  readonly #terms: Uint16Array;
  readonly #values: Float32Array;
  readonly #emphasis: Float64Array;

  constructor({ items, words, embeddings }: Contents) {
    const values = new Float32Array(words?.weights ?? embeddings!);
    const width = values.length / items.length;
    const terms = words?.terms ?? new Uint16Array(values.length).map((_, cell) => cell % width);
    const totals = new Float64Array(greatest(terms) + 1);
    for (let start = 0; start < values.length; start += width) {
      const length = words ? 255 : Math.max(Math.hypot(...values.subarray(start, start + width)), 1);
      for (let cell = start; cell < start + width; cell++) {
        values[cell] /= length;
        totals[terms[cell]] += values[cell];
      }
    }
    this.#words = words;
    this.#width = width;
    this.#terms = terms;
    this.#values = values;
    this.#emphasis = totals.map((total) => (words ? (total / items.length + 1e-3) ** -RARITY : 1));
  }

  /** A weighted sum of items, in which what is unusual stands out unless it is `plain`. */
  profile(items: number[], weights: number[], plain = false): Float64Array {
    const profile = new Float64Array(this.#emphasis.length);
    items.forEach((item, place) => {
      this.#each(item, (term, cell) => {
        profile[term] += weights[place] * this.#values[cell] * (plain ? 1 : this.#emphasis[term]);
      });
    });
    return profile;
  }

  match(profile: Float64Array, item: number): number {
    const terms = this.#terms;
    const values = this.#values;
    let product = 0;
    for (let cell = item * this.#width, end = cell + this.#width; cell < end; cell++) {
      product += profile[terms[cell]] * values[cell];
    }
    return product;
  }

  matches(profile: Float64Array): Float64Array {
    const products = new Float64Array(this.#values.length / this.#width);
    for (let item = 0; item < products.length; item++) products[item] = this.match(profile, item);
    return products;
  }

  /** What an item adds to its own match, with a weight of 1 in a profile. */
  ownMatch(item: number): number {
    let product = 0;
    this.#each(item, (term, cell) => {
      product += this.#values[cell] ** 2 * this.#emphasis[term];
    });
    return product;
  }

  /** From a chosen item, to the place in the history of the item that has most to do with its match. */
  sources({ items, strengths }: Query): (chosen: number) => number {
    const weights = this.#words?.weights;
    if (!weights) {
      return (chosen) => {
        const profile = this.profile([chosen], [1]);
        return placeOfGreatest(items.map((item, place) => strengths[place] * this.match(profile, item)));
      };
    }
    // Each term is credited to the item that has most of it.
    const amounts = new Uint16Array(this.#emphasis.length);
    const owners = new Uint32Array(amounts.length);
    items.forEach((item, place) => {
      this.#each(item, (term, cell) => {
        const amount = Math.fround(weights[cell] * Math.fround(strengths[place] * 255)) | 0;
        if (amount >= amounts[term]) [amounts[term], owners[term]] = [amount, place];
      });
    });
    return (chosen) => {
      const credits = items.map(() => 0);
      this.#each(chosen, (term, cell) => {
        credits[owners[term]] += amounts[term] * weights[cell] * this.#emphasis[term];
      });
      return placeOfGreatest(credits);
    };
  }

  #each(item: number, visit: (term: number, cell: number) => void): void {
    for (let cell = item * this.#width; cell < (item + 1) * this.#width; cell++) visit(this.#terms[cell], cell);
  }
}

/** Rocchio's weights for a profile: the mean of what was liked, less a little of the mean of what was not. */
export function taste(strengths: number[]): number[] {
  const total = sum(strengths);
  const unliked = strengths.filter((strength) => !strength).length;
  return strengths.map((strength) => total && (strength / total || -DISLIKES / unliked));
}
