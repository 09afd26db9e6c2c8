// The one message that a device sends, and what fits in it. Mirrors wire/contribution.py and device/filtering.py.

import { encoded } from "../bytes";
import type { Outgoing } from "../device/state";
import { sum } from "../lists";
import type { Contribution } from "../public";
import { LOWEST_LIKE } from "./obfuscation";

const MAX_BYTES = 256 << 10;
const MAX_ITEMS = 2500;
const ENVELOPE_BYTES = 100;

/** By code point, as Python sorts. Comparing the texts themselves would put an emoji before some letters. */
export function byCodePoint(one: string, other: string): number {
  let place = 0;
  while (place < one.length && one[place] === other[place]) place++;
  return (one.codePointAt(place) ?? -1) - (other.codePointAt(place) ?? -1);
}

const sorted = <T>(pairs: Map<string, T>) => [...pairs].sort(([one], [other]) => byCodePoint(one, other));
const json = JSON.stringify;

/** Sorted, since the order of the items could otherwise tell when each was read. */
export function contributionOf({ id, revision, ratings, after, localEpsilon, ones }: Outgoing): Contribution {
  const object = (pairs: Map<string, unknown>) =>
    `{${sorted(pairs).map(([key, value]) => `${json(key)}:${json(value)}`)}}`;
  const order = after.size || ones ? `"after":${object(after)},` : "";
  const sent = new Map(sorted(ratings).filter(([, stars]) => !ones || stars >= LOWEST_LIKE));
  const rest = ones
    ? json({ likes: [...sent.keys()], meanings: ones.map((one) => one[1]), ones: ones.map((one) => one[0]) }).slice(
        1,
        -1,
      )
    : `"ratings":${object(ratings)},"revision":${revision}`;
  const channel = ones ? "split" : "direct";
  return {
    channel,
    body: `{${order}"id":"${id}",${rest}}`,
    ratings: sent,
    after: new Map(sorted(after)),
    localEpsilon,
  };
}

const bytesFor = (item: string): number => encoded(json(item)).length + ":5,".length;

/** The first of the entries, as many as leave room for the ratings `beside`. */
function firstFitting<T>(entries: T[], size: (entry: T) => number, beside: Map<string, number>): T[] {
  let room = MAX_BYTES - ENVELOPE_BYTES - sum([...beside.keys()].map(bytesFor));
  return entries.filter((entry) => {
    room -= size(entry);
    return room >= 0;
  });
}

export const fittingItems = (items: string[], beside: Map<string, number>): string[] =>
  firstFitting(items.slice(0, MAX_ITEMS - beside.size), bytesFor, beside);

export const fittingOrder = (after: Map<string, string>, beside: Map<string, number>): Map<string, string> =>
  new Map(firstFitting(sorted(after), (pair) => encoded(json(pair)).length - 1, beside));
