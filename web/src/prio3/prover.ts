/** The device's proof, by the method of Python's reticent.wire.prio3.prover: a term for each one, and no transform. */

import type { Circuit } from "./circuit";
import { inverse, MODULUS, power, rootsOfUnity } from "./field";

/** Its values at the gadget's points. */
type Polynomial = bigint[];

/** The proof's elements, not yet reduced. `ones` are positions in the encoded measurement. */
export function prove(circuit: Circuit, ones: number[], seeds: bigint[], joint: bigint[]): bigint[] {
  const [seedBasis, ...callBases] = lagrangeBasis(circuit);
  const allCalls = seedBasis.map((_, point) => callBases.reduce((sum, basis) => sum + basis[point], 0n));
  const columns: number[][] = Array.from({ length: circuit.chunkLength }, () => []);
  for (const position of ones) columns[position % circuit.chunkLength].push(Math.floor(position / circuit.chunkLength));

  function wireProduct(column: number, calls: number[]): Polynomial {
    const terms = calls.map((call) => ({ factor: power(joint[call], BigInt(column + 1)), basis: callBases[call] }));
    return seedBasis.map((seedValue, point) => {
      let left = seeds[2 * column] * seedValue;
      let right = seeds[2 * column + 1] * seedValue - allCalls[point];
      for (const { factor, basis } of terms) {
        left += factor * basis[point];
        right += basis[point];
      }
      return left * right;
    });
  }

  let gadget = seedBasis.map(() => 0n);
  for (const [column, calls] of columns.entries()) {
    gadget = wireProduct(column, calls).map((value, point) => gadget[point] + value);
  }
  // Decoys, so that the time taken says little about the number of ones.
  wireProduct(circuit.chunkLength >> 1, Array(circuit.mostEntries - ones.length).fill(0));
  return [...seeds, ...gadget];
}

/** For the seed and each call, the polynomial that is 1 at its point of a wire and 0 at the others. */
function lagrangeBasis({ wirePoints, gadgetPoints, calls }: Circuit): Polynomial[] {
  const first = rootsOfUnity(2 * wirePoints).map((x, point) =>
    point % 2 ? inverse(BigInt(wirePoints / 2) * (MODULUS + 1n - x)) : BigInt(point === 0),
  );
  const twice = [...first, ...first];
  return Array.from({ length: calls + 1 }, (_, call) => twice.slice(2 * (wirePoints - call)).slice(0, gadgetPoints));
}
