// A score for every item, from one history. Mirrors models/ranking.py, models/content.py and models/hybrid.py.

import { clip, greatest, median, once, sum } from "../lists";
import { type Features, taste } from "./features";
import type { Contents } from "./file";
import { isFollowed, link, NOTHING, pulls, type Query } from "./links";

const PERSONAL_LIFT = 1.25;
const UNREAD_APPEAL = 1.5;
const LEAST_UNLEARNED = 0.2;
const STALEST = 0.01;
const PRIOR_LIKES = 5;
const SURELY_POPULAR = 10;
const YARDSTICK_ITEMS = 64;
const NEAR_TIE = 1e-4;

export interface Scores {
  /** In single precision, so that what ties in Python ties here. */
  values: Float32Array;
  /** Whether an item owes its score to the history. */
  isPersonal(item: number): boolean;
  /** For one that does, the item of the history that it owes most to. This is the slower of the two. */
  cause(item: number): number;
}

export type Scorer = (query: Query, popularityWeight: number) => Scores;

export function scorerFor(model: Contents, features: Features | undefined): Scorer {
  if (features && model.model === "default") return hybrid(model, features);
  return features && model.model === "content" ? byContent(features) : byLinks(model);
}

function byLinks(model: Contents): Scorer {
  const { popularity } = model;
  return (query, popularityWeight) => {
    const values = popularityWeight === 1 ? popularity.slice() : popularity.map((value) => value * popularityWeight);
    const { strongest } = pulls(model, query, values);
    const isPersonal = (item: number) => values[item] > popularity[item] * popularityWeight * PERSONAL_LIFT;
    return { values, isPersonal, cause: strongest };
  };
}

function byContent(features: Features): Scorer {
  return (query) => {
    const profile = features.profile(query.items, taste(query.strengths));
    const length = Math.sqrt(sum(profile.map((value) => value * value))) || 1;
    const values = new Float32Array(features.matches(profile.map((value) => value / length)));
    const source = features.sources(query);
    const cause = (item: number) => (query.strengths[source(item)] ? query.items[source(item)] : NOTHING);
    return { values, isPersonal: (item) => values[item] > 0 && cause(item) !== NOTHING, cause };
  };
}

/** What other readers did, blended with what the items are about. docs/model-file.md has the steps. */
function hybrid(model: Contents, features: Features): Scorer {
  const size = model.items.length;
  const fresh = freshness(model);
  const allFresh = sum(fresh);
  const unit = 1 / Math.max(sum(model.popularity), 1);
  const shares = model.popularity.map((value) => value * unit);
  const appeal = shares.map(
    (share, item) => (share * allFresh + UNREAD_APPEAL * Math.max(fresh[item], STALEST)) ** 0.5,
  );
  const unlearned = Math.max(1 - sum(shares.subarray(0, model.learned)), LEAST_UNLEARNED);
  const sure = shares.toSorted()[Math.max(size - Math.max(model.learned, SURELY_POPULAR), 0)];
  const popularity = sure ? shares.map((share) => share * Math.min(share / sure, 1)) : shares;
  const hasTrials = !model.follows?.items.some((item) => isFollowed(model, item)) || fresh.some((value) => value < 1);
  const yardstick = Array.from({ length: YARDSTICK_ITEMS }, (_, step) =>
    Math.round((step * (size - 1)) / (YARDSTICK_ITEMS - 1)),
  );

  /** The cube of the mean share of all items that would have come before a liked one. */
  function error(scores: Float64Array, leftOut: number[], trials: number[]): number {
    const steepness = 1 / Math.max(NEAR_TIE * greatest(scores), 1e-20);
    let ahead = 0;
    trials.forEach((trial, place) => {
      for (const item of yardstick)
        ahead += trial * (clip((scores[item] - leftOut[place]) * steepness, -0.5, 0.5) + 0.5);
    });
    return ((ahead / YARDSTICK_ITEMS + 1) / (sum(trials) + 2)) ** 3;
  }

  return (query, popularityWeight) => {
    const { items, strengths } = query;
    const isForReader = popularityWeight === 1;
    const together = new Float64Array(size);
    const { reads, strongest } = pulls(model, query, together);
    for (let item = 0; item < size; item++)
      together[item] = together[item] * unit + popularity[item] * popularityWeight;

    const weights = taste(strengths);
    const alike = features.matches(features.profile(items, weights));
    const likes = strengths.filter(Boolean).length;
    const trials = items.map((item, place) => (hasTrials && likes > 1 && strengths[place] ? fresh[item] : 0));
    const byText = items.map(
      (item, place) => (alike[item] - weights[place] * features.ownMatch(item)) / Math.max(1 - weights[place], 1e-3),
    );
    const byOthers = items.map(
      (item, place) => together[item] - (strengths[place] * link(model, item, item) * unit) / reads,
    );
    const othersError = error(together, byOthers, trials);
    const earned = othersError / (othersError + error(alike, byText, trials));
    const weight = (earned * (isForReader ? unlearned : 1) * likes) / (likes + PRIOR_LIKES);

    for (const item of items) alike[item] = 0;
    let total = 1e-30;
    for (let item = 0; item < size; item++) {
      const likeness = Math.max(alike[item], 0);
      alike[item] = likeness * likeness * likeness * (isForReader ? appeal[item] : 1);
      total += alike[item];
    }
    const values = new Float32Array(size);
    for (let item = 0; item < size; item++) {
      alike[item] *= weight / total;
      values[item] = together[item] * (1 - weight) + alike[item];
    }

    const byPopularity = (item: number) => popularity[item] * (1 - weight) * popularityWeight;
    const sources = once(() => features.sources(query));
    return {
      values,
      isPersonal: (item) => values[item] > byPopularity(item) * PERSONAL_LIFT,
      cause: (item) =>
        2 * alike[item] >= values[item] - byPopularity(item) ? items[sources()(item)] : strongest(item),
    };
  };
}

/** 1 for the newest item, and for all of them where none goes stale. One with no date is of middling age. */
function freshness({ popularity, details, half_life }: Contents): Float32Array {
  const dates = details?.published?.filter((date) => date !== null) ?? [];
  if (!half_life || !dates.length) return popularity.map(() => 1);
  const [newest, middling] = [greatest(dates), median(dates)];
  return popularity.map(
    (_, item) => 2 ** -Math.min((newest - (details!.published![item] ?? middling)) / half_life, 40),
  );
}
