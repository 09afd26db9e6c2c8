/** The public half of blind RSA signatures (RFC 9474), as RSABSSA-SHA384-PSS-Deterministic. */

import { bytesToHex, concatBytes, hexToBytes, randomBytes } from "@noble/hashes/utils.js";

type Bytes = Uint8Array<ArrayBuffer>;

const HASH_BYTES = 48;
const SALT_BYTES = 48;
const PSS = { name: "RSA-PSS", hash: "SHA-384", saltLength: SALT_BYTES };

/** What to have signed, and the secret that undoes the blinding. The modulus must fill its bytes. */
export async function blindMessage(modulus: Bytes, message: Bytes): Promise<{ blinded: Bytes; inverse: Bytes }> {
  const n = toNumber(modulus);
  const padded = toNumber(await pad(message, modulus.length));
  let factor = 0n;
  while (factor === 0n || factor >= n) factor = toNumber(randomBytes(modulus.length));
  // Inverting the product also shows that neither has a divisor of the modulus, which blinding would not hide.
  const inverse = (invert((padded * factor) % n, n) * padded) % n;
  let power = factor;
  for (let squarings = 0; squarings < 16; squarings++) power = (power * power) % n; // the exponent is 2^16 + 1
  const blinded = (padded * power * factor) % n;
  return { blinded: toBytes(blinded, modulus.length), inverse: toBytes(inverse, modulus.length) };
}

export async function unblind(modulus: Bytes, message: Bytes, answer: Uint8Array, inverse: Bytes): Promise<Bytes> {
  if (answer.length === modulus.length) {
    const signature = toBytes((toNumber(answer) * toNumber(inverse)) % toNumber(modulus), modulus.length);
    const n = toBase64Url(modulus).replaceAll("=", "");
    const key = await crypto.subtle.importKey("jwk", { kty: "RSA", e: "AQAB", n }, PSS, false, ["verify"]);
    if (await crypto.subtle.verify(PSS, key, signature, message)) return signature;
  }
  throw new Error("The issuer's answer is not a signature of this request under its key.");
}

export function toBase64Url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_");
}

/** EMSA-PSS of RFC 8017, which WebCrypto does not offer apart from signing. */
async function pad(message: Bytes, length: number): Promise<Bytes> {
  const salt = randomBytes(SALT_BYTES);
  const digest = await hash(new Uint8Array(8), await hash(message), salt);
  const block = concatBytes(new Uint8Array(length - HASH_BYTES - SALT_BYTES - 2), Uint8Array.of(1), salt);
  const counters = Array.from({ length: Math.ceil(block.length / HASH_BYTES) }, (_, at) => Uint8Array.of(0, 0, 0, at));
  const mask = concatBytes(...(await Promise.all(counters.map((counter) => hash(digest, counter)))));
  const masked = block.map((byte, at) => byte ^ mask[at]);
  masked[0] &= 0x7f;
  return concatBytes(masked, digest, Uint8Array.of(0xbc));
}

async function hash(...parts: Uint8Array[]): Promise<Bytes> {
  return new Uint8Array(await crypto.subtle.digest(PSS.hash, concatBytes(...parts)));
}

/** By Euclid's algorithm, in which each remainder is its coefficient times the number. */
function invert(number: bigint, modulus: bigint): bigint {
  let [remainder, next, coefficient, nextCoefficient] = [modulus, number, 0n, 1n];
  while (next) {
    const quotient = remainder / next;
    [remainder, next] = [next, remainder - quotient * next];
    [coefficient, nextCoefficient] = [nextCoefficient, coefficient - quotient * nextCoefficient];
  }
  if (remainder !== 1n) throw new Error("The issuer's key is not a sound RSA key.");
  return (coefficient + modulus) % modulus;
}

function toNumber(bytes: Uint8Array): bigint {
  return BigInt(`0x${bytesToHex(bytes)}`);
}

function toBytes(number: bigint, length: number): Bytes {
  return hexToBytes(number.toString(16).padStart(2 * length, "0"));
}
