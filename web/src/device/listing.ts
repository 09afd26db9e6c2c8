// A reader's list. Mirrors device/steering/lists.py and variety.py, as far as a browser can be steered.

import { itemId, itemIds, number } from "../checks";
import { fail } from "../errors";
import { casefold, greatest, placeOfGreatest } from "../lists";
import { NOTHING } from "../model/links";
import { best, type Model } from "../model/model";
import type { Scores } from "../model/scorers";
import type { Recommendation, Request } from "../public";
import { say } from "../words";
import { isLike } from "./interest";
import type { Reader } from "./reader";
import { type Event, SITTING } from "./state";

const DEPTH = 500;
const SHORTLIST = 200;
const PAGE_WEIGHT = 3;
const MOST_LOWERED = 0.5;
const LINKS_ALONE = 1e-3;

/** The scores that an item owes its place to, and the words for that. */
type Origin = [Scores, "because" | "similar"];

interface Listed {
  item: number;
  score: number;
  origin?: Origin;
}

export function recommend(reader: Reader, n: number, request: Request): Recommendation[] {
  const end = number("n", n, 1, 1e9, true) * number("page", request.page ?? 1, 1, 1e9, true);
  const { model } = reader;
  if (!model) return [];
  const interests = [...reader.interests()].filter(([, { source }]) => !request.popular || source === "disliked");
  const history = new Map(interests.map(([item, interest]) => [item, isLike(interest) ? interest.rating : 0]));
  const offered = onOffer(model, reader, request);
  const reading = request.reading === undefined ? [] : [model.publicId(itemId(request.reading))];
  const disliked = [...history.keys()].filter((item) => !history.get(item) && model.numbers.has(item));
  const without = (items: Iterable<string>) => {
    const open = offered.slice();
    for (const item of items) open[model.numberOf(item)] = 0;
    return open;
  };
  const open = without([...history.keys(), ...reading]);
  const own = request.popular
    ? model.score(new Map(), [])
    : model.score(history, [...sitting(reader.events(), reader.now), ...reading]);

  function steered(model: Model): Listed[] {
    const values = new Float64Array(open.length);
    const greatestParts = new Map<number, [number, Origin]>();
    const add = (item: number, part: number, origin: Origin) => {
      values[item] += part;
      const isGreatest = origin[0].isPersonal(item) && part > (greatestParts.get(item)?.[0] ?? 0);
      if (isGreatest) greatestParts.set(item, [part, origin]);
    };
    const similar = (items: string[], use: (item: number, part: number, scores: Scores) => void) => {
      if (!items.length) return;
      const scores = model.score(new Map(items.map((item) => [item, 1])), items, LINKS_ALONE);
      for (const [item, part] of parts(scores, without(items))) if (scores.isPersonal(item)) use(item, part, scores);
    };
    for (const [item, part] of parts(own, without(history.keys()))) add(item, part, [own, "because"]);
    similar(reading, (item, part, scores) => add(item, PAGE_WEIGHT * part, [scores, "similar"]));
    similar(disliked, (item, part) => {
      values[item] *= 1 - MOST_LOWERED * part;
    });
    const order = varied(model, best(values, open, Math.max(end, SHORTLIST)), values, reader.profile.variety, end);
    return order.map((item, place) => ({ item, score: 1 / (place + 1), origin: greatestParts.get(item)?.[1] }));
  }

  const listed =
    !request.popular && (reading.length || disliked.length || reader.profile.variety)
      ? steered(model)
      : best(own.values, open, end).map((item): Listed => {
          return { item, score: own.values[item], origin: own.isPersonal(item) ? [own, "because"] : undefined };
        });
  return listed.slice(end - n, end).map((entry) => described(model, entry));
}

function onOffer(model: Model, reader: Reader, { allow, deny = [], categories }: Request): Uint8Array {
  let offered = model.onOffer(reader.now);
  for (const item of [...itemIds(deny), ...reader.known().keys()]) offered[model.numberOf(item)] = 0;
  if (allow !== undefined) {
    const allowed = new Set(itemIds(allow).map((item) => model.numberOf(item)));
    offered = offered.map((is, item) => is & +allowed.has(item));
  }
  if (categories !== undefined) {
    if (!model.file.categories) fail("option", "This model has no categories.");
    const wanted = itemIds(categories).map(casefold);
    offered = offered.map((is, item) => is & +model.categoriesOf(item).some((name) => wanted.includes(name)));
  }
  return offered;
}

/** The visits since the last long pause, oldest first. */
function sitting(events: Event[], now: number): string[] {
  const reads = [];
  for (const { item, kind, at } of events.toReversed()) {
    if (now - at > SITTING) break;
    if (kind !== "visit") continue;
    reads.push(item);
    now = at;
  }
  return reads.reverse();
}

/** The top of a list, with its scores spread from 1 down to 0. */
function parts({ values }: Scores, open: Uint8Array): [number, number][] {
  const items = best(values, open, DEPTH);
  const least = Math.min(values[items.at(-1)!], 0);
  return items.map((item) => [item, (values[item] - least) / (values[items[0]] - least || 1)]);
}

/** Maximal marginal relevance, for the first `count` places. */
function varied(model: Model, order: number[], values: Float64Array, variety: number, count: number): number[] {
  const shortlist = order.slice(0, variety && SHORTLIST);
  const top = greatest(shortlist.map((item) => values[item])) || 1;
  const relevance = shortlist.map((item) => ((1 - variety) * values[item]) / top);
  let closest = shortlist.map(() => 0);
  const chosen = shortlist.slice(0, count).map(() => {
    const place = placeOfGreatest(relevance.map((value, each) => value - variety * closest[each]));
    const likeness = likenessTo(model, shortlist[place]);
    relevance[place] = -Infinity;
    closest = closest.map((value, each) => Math.max(value, likeness(shortlist[each])));
    return shortlist[place];
  });
  return [...chosen, ...order.slice(shortlist.length)];
}

/** The cosine of their content, or failing that of their categories. */
function likenessTo(model: Model, item: number): (other: number) => number {
  const features = model.features();
  const profile = features?.profile([item], [1], true);
  const names = model.categoriesOf(item);
  return (other) => {
    if (profile) return features!.match(profile, other);
    const theirs = model.categoriesOf(other);
    const shared = new Set(names.filter((name) => theirs.includes(name))).size;
    return shared / Math.sqrt(names.length * theirs.length || 1);
  };
}

function described(model: Model, { item, score, origin }: Listed): Recommendation {
  const { items, titles, categories, details, epochs, half_life } = model.file;
  const cause = origin?.[0].cause(item) ?? NOTHING;
  const plain = epochs ? (half_life ? "popularOrNew" : "popular") : half_life ? "new" : "listed";
  const address = details?.addresses?.[item] || items[item];
  return {
    item: items[item],
    score,
    reason: cause === NOTHING ? say(plain) : say(origin![1], { title: model.nameOf(items[cause]) }),
    title: titles?.[item] || undefined,
    category: categories?.[item][0],
    address: /^(\/|https?:\/\/)/i.test(address) ? address : undefined,
  };
}
