/** A device's side of Prio3MultihotCountVec (draft-irtf-cfrg-vdaf-20). It needs no DOM, so it runs in a worker. */

import { concatBytes } from "@noble/hashes/utils.js";
import { Circuit, checkRange } from "./circuit";
import { decode, encode, subtractFrom } from "./field";
import { prove } from "./prover";
import { SEED_SIZE, Xof } from "./xof";

export const LEADER = 0;
export const HELPER = 1;
export const NONCE_SIZE = 16;

export interface Shares {
  publicShare: Uint8Array<ArrayBuffer>;
  /** For each server, the leader first. */
  inputShares: Uint8Array<ArrayBuffer>[];
}

/** For vectors of `length` bits with at most `maxWeight` ones. A bad argument throws a RangeError. */
export class Prio3 {
  circuit: Circuit;

  constructor(
    length: number,
    maxWeight: number,
    chunkLength?: number,
    readonly shares = 2,
  ) {
    checkRange("The number of servers", shares, 2, 255);
    this.circuit = new Circuit(length, maxWeight, chunkLength);
  }

  /** Splits the vector that has ones at the given positions. The nonce must be random. */
  shard(
    ctx: Uint8Array,
    ones: Iterable<number>,
    nonce: Uint8Array,
    rand: Uint8Array = crypto.getRandomValues(new Uint8Array(2 * SEED_SIZE * this.shares)),
  ): Shares {
    checkSize("The randomness", rand, 2 * SEED_SIZE * this.shares);
    checkSize("The nonce", nonce, NONCE_SIZE);
    const { circuit } = this;
    const xof = new Xof(circuit.algorithm, ctx);
    const helpers = pieces(rand, 2 * SEED_SIZE).map((both) => pieces(both, SEED_SIZE));
    const [leaderBlind, proveSeed] = helpers.pop()!;

    const positions = circuit.encode(ones);
    const encoded = encode(
      positions.map((position) => [position, 1n]),
      circuit.encodedLength,
    );
    const parts = helpers.map(([seed, blind], helper) => {
      const mask = xof.measurementShare(seed, HELPER + helper, circuit.encodedLength);
      subtractFrom(encoded, mask);
      return xof.jointPart(blind, HELPER + helper, nonce, mask);
    });
    parts.unshift(xof.jointPart(leaderBlind, LEADER, nonce, encoded));

    const seeds = decode(xof.wireSeeds(proveSeed, circuit.wires));
    const joint = decode(xof.jointRandomness(parts, circuit.calls));
    const proof = encode(prove(circuit, positions, seeds, joint).entries(), circuit.proofLength);
    for (const [helper, [seed]] of helpers.entries()) {
      subtractFrom(proof, xof.proofShare(seed, HELPER + helper, circuit.proofLength));
    }
    const inputShares = [[encoded, proof, leaderBlind], ...helpers].map((share) => concatBytes(...share));
    return { publicShare: concatBytes(...parts), inputShares };
  }
}

function pieces(data: Uint8Array, size: number): Uint8Array[] {
  return Array.from({ length: data.length / size }, (_, piece) => data.subarray(piece * size, (piece + 1) * size));
}

function checkSize(name: string, data: Uint8Array, size: number): void {
  if (data.length !== size) throw new RangeError(`${name} has ${data.length} bytes and must have ${size}.`);
}
