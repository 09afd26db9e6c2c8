// The cryptography of the split channel, the relay and tokens. This bundle runs in the page, and also as a worker.

import { concatBytes } from "@noble/hashes/utils.js";
import { type Bytes, encoded, unhex } from "./bytes";
import { seal } from "./oblivious/hpke";
import { HELPER, LEADER, Prio3 } from "./prio3";
import { solve } from "./tokens/work";

export { decodeResponse, encodeRequest } from "./oblivious/bhttp";
export { encapsulate, REQUEST_TYPE as OBLIVIOUS_TYPE } from "./oblivious/ohttp";
export { authorization, blind, encodeChallenge, finalise, REQUEST_TYPE as TOKEN_TYPE } from "./tokens/client";
export { WORK_HEADER } from "./tokens/work";

interface Recipe {
  length: number;
  maxOnes: number;
  digest: Bytes;
  firstKey: string;
  secondKey: string;
}

/** Mirrors wire/report.py. */
async function report({ length, maxOnes, digest, firstKey, secondKey }: Recipe, ones: number[], nonce: Bytes) {
  const context = concatBytes(encoded("Reticent: a report for "), digest);
  const { publicShare, inputShares } = new Prio3(length, maxOnes).shard(context, ones, nonce);
  const head = concatBytes(digest, nonce, publicShare);
  const sealed = (key: string, name: string, server: number) =>
    seal(unhex(key), encoded(`Reticent: the ${name} server's share`), head, inputShares[server]);
  return concatBytes(head, await sealed(secondKey, "second", HELPER), await sealed(firstKey, "first", LEADER));
}

/** What would hold up a page. */
export const jobs = { report, solve };

if (typeof document === "undefined") {
  self.onmessage = async ({ data: [name, given] }) => {
    const job = (jobs as Record<string, (...given: unknown[]) => Promise<unknown>>)[name];
    postMessage(await job(...given).catch(() => null));
  };
}
