// What other readers' reading adds to each item's score. Mirrors models/links.py and models/neighbours.py.

import { placeOfGreatest, sum } from "../lists";
import type { Contents } from "./file";

export const NOTHING = -1;
export const LATEST_WEIGHTS = [1, 0.35, 0.12];

const PRIOR_READS = 2.5;
const LIFT_STEP = 1 / 8;
const FOLLOWED_BEYOND_LINKS = 1000;

export interface Query {
  /** In the model's order. */
  items: number[];
  /** At most 1. An item with 0 was seen and not liked. */
  strengths: number[];
  /** The last reads of this sitting, newest first. */
  latest: number[];
}

export interface Pulls {
  reads: number;
  /** The item of the history that adds most to this one. */
  strongest(item: number): number;
}

export const isFollowed = (model: Contents, item: number): boolean => item < model.learned + FOLLOWED_BEYOND_LINKS;

export function link(model: Contents, from: number, to: number): number {
  const { learned, rank, factors, scale, pairStarts, pairItems } = model;
  if (from >= learned || to >= learned) return 0;
  let product = 0;
  for (let k = 0; k < rank; k++) product += factors[from * rank + k] * factors[to * rank + k];
  const owner = Math.min(from, to);
  const place = pairItems.subarray(pairStarts[owner], pairStarts[owner + 1]).indexOf(from + to - owner);
  const pair = place < 0 ? 0 : model.pairValues[pairStarts[owner] + place];
  return model.source[from] * model.target[to] * (scale[from] * scale[to] * product + pair);
}

/** Adds them to `added`, which has a place for every item. */
export function pulls(model: Contents, query: Query, added: Float32Array | Float64Array): Pulls {
  const { items, strengths, latest } = query;
  const reads = PRIOR_READS + sum(strengths.filter((_, place) => items[place] < model.learned));
  linked(model, query, reads).forEach((pull, item) => {
    added[item] += pull;
  });
  const followed = model.follows?.items ?? new Uint32Array();
  const lifts = latest.map((read, age) => {
    const row = followed.indexOf(read);
    const factor = LATEST_WEIGHTS[age] * LIFT_STEP;
    return (column: number): number =>
      row < 0 || column < 0 || !isFollowed(model, followed[column])
        ? 0
        : factor * model.follows!.lifts[row * followed.length + column] * model.popularity[followed[column]];
  });
  followed.forEach((item, column) => {
    for (const lift of lifts) added[item] += lift(column);
  });

  const strongest = (item: number): number => {
    const byLinks = items.map((from, place) => (strengths[place] * link(model, from, item)) / reads);
    return [...items, ...latest][placeOfGreatest([...byLinks, ...lifts.map((lift) => lift(followed.indexOf(item)))])];
  };
  return { reads, strongest };
}

/** The sum of the history's links to each item, without ever making the matrix of them. */
function linked(model: Contents, { items, strengths }: Query, reads: number): Float64Array {
  const { learned, rank, factors, scale, pairStarts, pairItems, pairValues } = model;
  const added = new Float64Array(learned);
  const liked = new Float64Array(learned);
  const taste = new Float64Array(rank);
  items.forEach((item, place) => {
    if (item >= learned) return;
    liked[item] = (strengths[place] * model.source[item]) / reads;
    for (let k = 0; k < rank; k++) taste[k] += liked[item] * scale[item] * factors[item * rank + k];
  });
  // An item lists only its later partners, so the earlier ones have added their part by the time it is reached.
  for (let item = 0; item < learned; item++) {
    const own = liked[item];
    const end = pairStarts[item + 1];
    let total = 0;
    for (let k = 0; k < rank; k++) total += taste[k] * factors[item * rank + k];
    total *= scale[item];
    for (let pair = pairStarts[item]; pair < end; pair++) {
      total += liked[pairItems[pair]] * pairValues[pair];
      if (own) added[pairItems[pair]] += own * pairValues[pair];
    }
    added[item] = (added[item] + total) * model.target[item];
  }
  return added;
}
