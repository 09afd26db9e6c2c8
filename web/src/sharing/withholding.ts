// What a reader's withheld names come to on this site. Mirrors device/withholding.py.

import { fail } from "../errors";
import { once } from "../lists";
import type { Model } from "../model/model";
import type { Policy } from "../public";
import { isPrefix, isTopic, namesOf, plainName, Withheld } from "./sensitive";

const LIKENESS = 0.8;

/** Whether an item stays behind. A category that the site lacks also stands for those a letter or two off it. */
export function withholding(policy: Policy, topics: Record<string, string[]>, model: Model): (item: string) => boolean {
  const { items, categories, details } = model.file;
  const allLabels = once(() => {
    const labels = new Set([categories ?? [], details?.tags ?? []].flat(2));
    return [...new Set([...labels].flatMap((label) => namesOf(label)))];
  });
  const asked = policy.withheld_categories.filter((name) => !isPrefix(name)).map(plainName);
  const meant = asked.flatMap((name) => {
    if (isTopic(name) || allLabels().includes(name)) return [];
    if (!allLabels().length) fail("terms", "The reader withholds a category, and this site gives its items none.");
    return allLabels().filter((label) => 2 * matching(label, name) >= LIKENESS * (label.length + name.length));
  });
  const mapped = new Map(Object.entries(topics));
  const names = [...policy.withheld_topics, ...policy.withheld_categories, ...meant];
  const withheld = new Withheld(names.flatMap((name) => [name, ...(mapped.get(plainName(name)) ?? [])]));
  const named = new Set(policy.withheld_items.map(model.publicId));

  return (item) => {
    const place = model.numbers.get(item);
    if (place === undefined) return named.has(item) || withheld.covers([], [item]);
    const labels = [categories?.[place] ?? [], details?.tags?.[place] ?? []].flat();
    const addresses = [items[place], details?.addresses?.[place] ?? [], details?.aliases?.[place] ?? []].flat();
    return named.has(items[place]) || withheld.covers(labels, addresses);
  };
}

/** Ratcliff and Obershelp's count: the longest run in common, and then the same on either side of it. */
function matching(one: string, other: string): number {
  let [start, place, longest] = [0, 0, 0];
  for (let first = 0; first + longest < one.length; first++) {
    while (first + longest < one.length && other.includes(one.slice(first, first + longest + 1))) {
      longest++;
      [start, place] = [first, other.indexOf(one.slice(first, first + longest))];
    }
  }
  if (!longest) return 0;
  const before = matching(one.slice(0, start), other.slice(0, place));
  return before + longest + matching(one.slice(start + longest), other.slice(place + longest));
}
