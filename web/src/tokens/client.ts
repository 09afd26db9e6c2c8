/** Get a Privacy Pass token of type 2 (RFC 9577 and 9578), which the issuer will not recognise. */

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { blindMessage, toBase64Url, unblind } from "./blinding";

type Bytes = Uint8Array<ArrayBuffer>;

export const REQUEST_TYPE = "application/private-token-request";

/** What a token is good for. A token shows it when spent, so it must be the same for every device. */
export interface Challenge {
  issuer: string;
  /** Empty, or 32 bytes. */
  context?: Uint8Array;
  origins?: string[];
}

const TOKEN_TYPE = Uint8Array.of(0, 2);
const NONCE_BYTES = 32;
const CLAIM_BYTES = 98;
const MODULUS_BYTES = 256;
// The DER of a key for RSASSA-PSS with SHA-384, of 2,048 bits and with the exponent 65,537.
const BEFORE_MODULUS =
  "30820152303d06092a864886f70d01010a3030a00d300b0609608648016503040202a11a301806092a864886f70d010108" +
  "300b0609608648016503040202a2030201300382010f003082010a0282010100";
const KEY = new RegExp(`^${BEFORE_MODULUS}[89a-f].{510}[13579bdf]0203010001$`);

export function encodeChallenge({ issuer, context = new Uint8Array(), origins = [] }: Challenge): Bytes {
  const text = (value: string) => {
    const bytes = utf8ToBytes(value);
    return concatBytes(Uint8Array.of(bytes.length >> 8, bytes.length), bytes);
  };
  return concatBytes(TOKEN_TYPE, text(issuer), Uint8Array.of(context.length), context, text(origins.join()));
}

/** Both arguments are encoded. The state links the request to the token, so it must stay secret. */
export async function blind(challenge: Uint8Array, key: Uint8Array): Promise<{ request: Bytes; state: Bytes }> {
  const keyId = sha256(key);
  const claim = concatBytes(TOKEN_TYPE, randomBytes(NONCE_BYTES), sha256(challenge), keyId);
  const { blinded, inverse } = await blindMessage(modulusOf(key), claim);
  return { request: concatBytes(TOKEN_TYPE, keyId.subarray(-1), blinded), state: concatBytes(claim, inverse, key) };
}

/** The token. It is checked, since one signed with a key of its own would mark this device. */
export async function finalise(state: Uint8Array, response: Uint8Array): Promise<Bytes> {
  const keyStart = CLAIM_BYTES + MODULUS_BYTES;
  const [claim, inverse] = [state.slice(0, CLAIM_BYTES), state.slice(CLAIM_BYTES, keyStart)];
  return concatBytes(claim, await unblind(modulusOf(state.subarray(keyStart)), claim, response, inverse));
}

/** The value of the Authorization header that spends it. */
export function authorization(token: Uint8Array): string {
  return `PrivateToken token="${toBase64Url(token)}"`;
}

function modulusOf(key: Uint8Array): Bytes {
  if (!KEY.test(bytesToHex(key))) {
    throw new Error("A token key must be for RSA-PSS with SHA-384, and have 2,048 bits and the exponent 65,537.");
  }
  return key.slice(BEFORE_MODULUS.length / 2, BEFORE_MODULUS.length / 2 + MODULUS_BYTES);
}
