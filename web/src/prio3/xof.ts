/** All that a device derives from seeds, by XofTurboShake128. */

import { turboshake128 } from "@noble/hashes/sha3-addons.js";
import { readVector } from "./field";

export const SEED_SIZE = 32;

const VERSION = 18; // as draft 20 has it
const VDAF_CLASS = 0;
const TAG_SIZE = 8; // version, class, algorithm, usage
const MAX_CONTEXT = 0xffff - TAG_SIZE;
const PROOFS = 1;
const USAGE = {
  measurementShare: 1,
  proofShare: 2,
  jointRandomness: 3,
  proveRandomness: 4,
  jointSeed: 6,
  jointPart: 7,
};

/** For one algorithm and one application context. Under any other, the same seeds give unrelated values. */
export class Xof {
  constructor(
    private readonly algorithm: number,
    private readonly ctx: Uint8Array,
  ) {
    if (ctx.length > MAX_CONTEXT) throw new RangeError(`A Prio3 context has at most ${MAX_CONTEXT} bytes.`);
  }

  measurementShare(seed: Uint8Array, aggId: number, length: number): Uint8Array {
    return readVector(this.open(USAGE.measurementShare, seed, Uint8Array.of(aggId)), length);
  }

  proofShare(seed: Uint8Array, aggId: number, length: number): Uint8Array {
    return readVector(this.open(USAGE.proofShare, seed, Uint8Array.of(PROOFS, aggId)), length);
  }

  wireSeeds(seed: Uint8Array, length: number): Uint8Array {
    return readVector(this.open(USAGE.proveRandomness, seed, Uint8Array.of(PROOFS)), length);
  }

  jointPart(blind: Uint8Array, aggId: number, nonce: Uint8Array, measurementShare: Uint8Array): Uint8Array {
    return this.open(USAGE.jointPart, blind, Uint8Array.of(aggId), nonce, measurementShare)(SEED_SIZE);
  }

  jointRandomness(parts: Uint8Array[], length: number): Uint8Array {
    const seed = this.open(USAGE.jointSeed, new Uint8Array(SEED_SIZE), ...parts)(SEED_SIZE);
    return readVector(this.open(USAGE.jointRandomness, seed, Uint8Array.of(PROOFS)), length);
  }

  private open(usage: number, seed: Uint8Array, ...binder: Uint8Array[]): (size: number) => Uint8Array {
    const size = TAG_SIZE + this.ctx.length;
    const head = Uint8Array.of(size & 0xff, size >> 8, VERSION, VDAF_CLASS, 0, 0, 0, this.algorithm, 0, usage);
    const sponge = turboshake128.create({ D: 1 });
    for (const part of [head, this.ctx, Uint8Array.of(seed.length), seed, ...binder]) sponge.update(part);
    return (wanted) => sponge.xof(wanted);
  }
}
