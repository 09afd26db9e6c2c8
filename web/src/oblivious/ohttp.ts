/** The client of oblivious HTTP (RFC 9458): a request that only the gateway can read, and its response. */

import { concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { Cursor } from "./cursor";
import { KEY_BYTES, senderContext, suite } from "./hpke";

export const REQUEST_TYPE = "message/ohttp-req";
export const RESPONSE_TYPE = "message/ohttp-res";

export interface KeyConfig {
  id: number;
  publicKey: Uint8Array;
}

export interface Encapsulated {
  message: Uint8Array<ArrayBuffer>;
  /** Rejects anything but the gateway's answer to this message. */
  open(response: Uint8Array): Promise<Uint8Array>;
}

const SECRET_BYTES = 16;
const NONCE_BYTES = 12;
const ALGORITHMS = [suite.kem.id, suite.kdf.id, suite.aead.id];

/** Those that can be used. One fault voids the list, or a gateway could tell clients apart by what they save. */
export function decodeKeys(data: Uint8Array): KeyConfig[] {
  const list = new Cursor(data, "The gateway's list of keys");
  const configs = [];
  while (list.left) {
    const cursor = new Cursor(list.prefixed(2), "The gateway's key configuration");
    const id = cursor.number(1);
    if (cursor.number(2) !== suite.kem.id) continue;
    const publicKey = cursor.take(KEY_BYTES);
    const offers = new Cursor(cursor.prefixed(2), cursor.name);
    if (cursor.left) throw new Error(`${cursor.name} is too long.`);
    const offered = [];
    do offered.push([offers.number(2), offers.number(2)]);
    while (offers.left);
    if (offered.some(([kdf, aead]) => kdf === suite.kdf.id && aead === suite.aead.id)) configs.push({ id, publicKey });
  }
  if (!configs.length) throw new Error("The gateway offers no key for X25519 with HKDF-SHA256 and AES-128-GCM.");
  return configs;
}

/** Call it anew for a retry: the same bytes sent twice would show the relay that they are one request. */
export async function encapsulate(config: KeyConfig, request: Uint8Array): Promise<Encapsulated> {
  const header = Uint8Array.of(config.id, ...ALGORITHMS.flatMap((id) => [id >> 8, id]));
  const context = await senderContext(config.publicKey, concatBytes(utf8ToBytes("message/bhttp request\0"), header));
  const oneTimeKey = new Uint8Array(context.enc);
  const secret = await context.export(utf8ToBytes("message/bhttp response"), SECRET_BYTES);
  return {
    message: concatBytes(header, oneTimeKey, new Uint8Array(await context.seal(request))),
    async open(response) {
      const salt = concatBytes(oneTimeKey, response.subarray(0, SECRET_BYTES));
      const derive = (label: string, length: number) =>
        suite.kdf.extractAndExpand(salt, secret, utf8ToBytes(label), length);
      const cipher = suite.aead.createEncryptionContext(await derive("key", SECRET_BYTES));
      const nonce = await derive("nonce", NONCE_BYTES);
      try {
        return new Uint8Array(await cipher.open(nonce, response.subarray(SECRET_BYTES), new Uint8Array()));
      } catch {
        throw new Error("The response is damaged, or is not the gateway's answer to this request.");
      }
    },
  };
}
