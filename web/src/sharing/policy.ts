// The reader's choices. Mirrors device/policy.py.

import { itemIds, number, yesOrNo } from "../checks";
import { KEEP_DAYS, type Profile } from "../device/state";
import { fail } from "../errors";
import { casefold } from "../lists";
import type { Policy, Topic } from "../public";

export const TOPICS: Topic[] = ["politics", "sex", "religion", "health"];

export const policyOf = ({ choices }: Profile): Policy => ({
  withheld_topics: [...TOPICS],
  withheld_categories: [],
  withheld_items: [],
  substitute: null,
  rate: 0.3,
  extreme_rate: null,
  noise: 0,
  decoys: 0,
  keep: 0.75,
  share_order: true,
  max_epsilon: 1,
  max_delta: 1e-5,
  cap: 4,
  min_reads: 5,
  min_news_reads: 2,
  keep_days: KEEP_DAYS,
  ...choices,
});

const SUBSTITUTES = ["positive", "negative", "neutral", "uniform", "bell-curve", "distribution"] as const;
const OBFUSCATION = ["substitute", "rate", "extreme_rate", "noise", "decoys", "keep"] as const;

type Check<T> = (value: unknown, name: string) => T;

const within =
  (low: number, high: number, isWhole = false): Check<number> =>
  (value, name) =>
    number(name, value, low, high, isWhole);

const among = <T>(known: readonly T[], value: unknown, name: string): T =>
  known.find((each) => each === value) ?? fail("option", `${name} must be among ${known.join(", ")}.`);

const names = (value: unknown): string[] => [...new Set(itemIds(value).map(casefold))];

const CHECKS: { [Name in keyof Policy]: Check<Policy[Name]> } = {
  withheld_topics: (value, name) => names(value).map((topic) => among(TOPICS, topic, name)),
  withheld_categories: names,
  withheld_items: (value) => [...new Set(itemIds(value))],
  substitute: (value, name) => (value === null ? null : among(SUBSTITUTES, value, name)),
  rate: within(0, 1),
  extreme_rate: (value, name) => (value === null ? null : number(name, value, 0, 1)),
  noise: within(0, 100),
  decoys: within(0, 500, true),
  keep: within(0.01, 0.99),
  share_order: yesOrNo,
  max_epsilon: within(0, 1e9),
  max_delta: within(0, 1),
  cap: within(0, 1e12),
  min_reads: within(1, 1e6, true),
  min_news_reads: within(1, 1e6, true),
  keep_days: within(1e-6, 36_500),
};

export function checked(changes: Partial<Policy>): Partial<Policy> {
  const entries = Object.entries(changes).map(([name, value]) => {
    if (!Object.hasOwn(CHECKS, name)) fail("option", `A policy has no setting ${name}.`);
    return [name, CHECKS[name as keyof Policy](value, name)];
  });
  return Object.fromEntries(entries);
}

export const obfuscatesAlike = (one: Policy, other: Policy): boolean =>
  OBFUSCATION.every((name) => one[name] === other[name]);
