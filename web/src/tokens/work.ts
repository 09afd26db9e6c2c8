/** The price of a token where nobody vouches for the reader: a number that makes a hash begin with zeros. */

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";

export const WORK_HEADER = "Reticent-Work";
/** Or a server could keep a device busy for ever. */
export const MAX_BITS = 26;

const HASHES_AT_ONCE = 1 << 15;

/** The proof. It takes 2^bits hashes on average and pauses now and then in case it runs in a page. */
export async function solve(request: Uint8Array, bits: number): Promise<string> {
  if (!(bits >= 0 && bits <= MAX_BITS)) throw new Error(`The work for a token must be from 0 to ${MAX_BITS} bits.`);
  const seeded = sha256.create().update(sha256(concatBytes(utf8ToBytes("Reticent: work for a token"), request)));
  // Everything is reused, since allocating costs more than hashing.
  const [attempt, counter, digest] = [sha256.create(), new Uint8Array(4), new Uint8Array(sha256.outputLen)];
  const [counterView, digestView] = [new DataView(counter.buffer), new DataView(digest.buffer)];
  for (let number = 0; ; number++) {
    if (number % HASHES_AT_ONCE === 0 && typeof document !== "undefined") await new Promise((done) => setTimeout(done));
    counterView.setUint32(0, number);
    seeded._cloneInto(attempt).update(counter).digestInto(digest);
    if (Math.clz32(digestView.getUint32(0)) >= bits) return bytesToHex(counter);
  }
}
