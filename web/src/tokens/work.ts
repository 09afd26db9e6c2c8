/** The price of a token where nobody vouches for the reader: a number that makes a hash begin with zeros. */

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";

export const WORK_HEADER = "Reticent-Work";
/** Or a server could keep a device busy for ever. */
export const MAX_BITS = 26;

/** The proof. It takes 2^bits hashes on average and does not yield, so it belongs in a worker. */
export function solve(request: Uint8Array, bits: number): string {
  if (!(bits >= 0 && bits <= MAX_BITS)) throw new Error(`The work for a token must be from 0 to ${MAX_BITS} bits.`);
  const seeded = sha256.create().update(sha256(concatBytes(utf8ToBytes("Reticent: work for a token"), request)));
  // Everything is reused, since allocating costs more than hashing.
  const [attempt, counter, digest] = [sha256.create(), new Uint8Array(4), new Uint8Array(sha256.outputLen)];
  const [counterView, digestView] = [new DataView(counter.buffer), new DataView(digest.buffer)];
  for (let number = 0; ; number++) {
    counterView.setUint32(0, number);
    seeded._cloneInto(attempt).update(counter).digestInto(digest);
    if (Math.clz32(digestView.getUint32(0)) >= bits) return bytesToHex(counter);
  }
}
