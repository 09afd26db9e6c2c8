// Changing ratings before anyone else sees them. Mirrors privacy/obfuscation.py, draw for draw.

import { blake2b } from "@noble/hashes/blake2.js";
import { type Bytes, encoded, hex } from "../bytes";
import { sum } from "../lists";
import type { Policy } from "../public";

export const LOWEST_LIKE = 3;

const STARS = [1, 2, 3, 4, 5];
const CONSTANTS: Record<string, number> = { positive: 5, negative: 1, neutral: 3 };

/** Uniform between 0 and 1. Asking again gives the same answer, so there is nothing to average away. */
export type Dice = (purpose: string, item: string) => number;

export const diceOf =
  (key: Bytes): Dice =>
  (purpose, item) => {
    const digest = blake2b(encoded(item), { key, dkLen: 6, personalization: encoded(purpose.padEnd(16, "\0")) });
    return (parseInt(hex(digest as Bytes), 16) + 0.5) / 2 ** 48;
  };

/** `overall` is how often everyone gives each number of stars. */
export function blurred(item: string, stars: number, policy: Policy, overall: number[], roll: Dice): number {
  const rate = (stars === 1 || stars === 5 ? policy.extreme_rate : null) ?? policy.rate;
  const isReplaced = policy.substitute && roll("whether", item) < rate;
  const given = isReplaced ? substitution(policy.substitute!, overall, roll("which", item)) : stars;
  return policy.noise ? nearest(given, policy.noise, roll("noise", item)) : given;
}

function substitution(kind: string, overall: number[], roll: number): number {
  if (kind in CONSTANTS) return CONSTANTS[kind];
  const weights = kind === "uniform" ? STARS.map(() => 1) : overall;
  const shares = weights.map((weight) => weight / sum(weights));
  if (kind !== "bell-curve") return STARS.findLast((stars) => sum(shares.slice(0, stars - 1)) <= roll)!;
  const mean = sum(STARS.map((stars) => shares[stars - 1] * stars));
  return nearest(mean, Math.sqrt(sum(STARS.map((stars) => shares[stars - 1] * (stars - mean) ** 2))), roll);
}

/** The whole stars nearest to a normal draw, of which `roll` is the quantile. */
const nearest = (mean: number, deviation: number, roll: number): number =>
  STARS.findLast((stars) => stars === 1 || normalBelow((stars - 0.5 - mean) / deviation) < roll)!;

/** Φ(x) = ½ + φ(x)·(x + x³/3 + x⁵/15 + …) */
function normalBelow(x: number): number {
  if (!(Math.abs(x) < 8)) return +(x > 0);
  let total = 0;
  for (let term = x, odd = 3; total + term !== total; term *= (x * x) / odd, odd += 2) total += term;
  return 0.5 + (total * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
}

/** Each item that was read is reported with the chance `keep`, and each other one with a smaller chance. */
export function randomisedResponse(read: string[], items: string[], { keep, decoys }: Policy, roll: Dice) {
  const decoy = Math.min(decoys / Math.max(items.length, 1), keep / 2);
  const wasRead = new Set(read);
  const [present, absent] = [Math.log(keep / decoy), Math.log((1 - decoy) / (1 - keep))];
  const epsilon: [number, number] = [Math.max(present, absent), read.length * (present + absent)];
  return { reported: items.filter((item) => roll("report", item) < (wasRead.has(item) ? keep : decoy)), epsilon };
}
