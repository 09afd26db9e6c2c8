/**
 * Field128, the integers modulo a prime just below 2^128.
 *
 * Products use BigInt. Long vectors are only subtracted and hashed, so they stay encoded, as 16 little-endian bytes
 * for each element, and are worked on in limbs of 32 bits.
 */

export const MODULUS = 2n ** 128n - 7n * 2n ** 66n + 1n;
export const ELEMENT_SIZE = 16;

const MODULUS_LIMBS = [0n, 32n, 64n, 96n].map((shift) => Number(BigInt.asUintN(32, MODULUS >> shift)));

export function power(base: bigint, exponent: bigint): bigint {
  let result = 1n;
  for (const bit of exponent.toString(2)) {
    result = (result * result * (bit === "1" ? base : 1n)) % MODULUS;
  }
  return result;
}

export function inverse(value: bigint): bigint {
  return power(value, MODULUS - 2n);
}

/** The powers of the draft's principal root of order `count`, a power of two. */
export function rootsOfUnity(count: number): bigint[] {
  const root = power(7n, (MODULUS - 1n) / BigInt(count));
  const powers = [1n];
  while (powers.length < count) powers.push((powers.at(-1)! * root) % MODULUS);
  return powers;
}

/** A vector of zeros but for the given integers, by position. */
export function encode(entries: Iterable<[number, bigint]>, length: number): Uint8Array<ArrayBuffer> {
  const vector = new Uint8Array(length * ELEMENT_SIZE);
  const view = viewOf(vector);
  for (const [position, value] of entries) {
    const element = ((value % MODULUS) + MODULUS) % MODULUS;
    view.setBigUint64(position * ELEMENT_SIZE, element, true);
    view.setBigUint64(position * ELEMENT_SIZE + 8, element >> 64n, true);
  }
  return vector;
}

export function decode(vector: Uint8Array): bigint[] {
  const view = viewOf(vector);
  return Array.from({ length: vector.length / ELEMENT_SIZE }, (_, position) => {
    const start = position * ELEMENT_SIZE;
    return view.getBigUint64(start, true) | (view.getBigUint64(start + 8, true) << 64n);
  });
}

export function subtractFrom(vector: Uint8Array, other: Uint8Array): void {
  const [a, b] = [viewOf(vector), viewOf(other)];
  for (let start = 0; start < vector.length; start += ELEMENT_SIZE) {
    let borrow = 0;
    for (let at = start; at < start + ELEMENT_SIZE; at += 4) {
      const difference = a.getUint32(at, true) - b.getUint32(at, true) - borrow;
      a.setUint32(at, difference, true);
      borrow = Number(difference < 0);
    }
    // A borrow that is left over means a negative difference, to which the modulus is added.
    for (let limb = 0, carry = 0; limb < 4; limb++) {
      const sum = a.getUint32(start + 4 * limb, true) + borrow * MODULUS_LIMBS[limb] + carry;
      a.setUint32(start + 4 * limb, sum, true);
      carry = Number(sum >= 2 ** 32);
    }
  }
}

/** The next `length` elements of a stream. It passes over numbers outside the field, which are one in 2^59. */
export function readVector(stream: (size: number) => Uint8Array, length: number): Uint8Array {
  const vector = stream(length * ELEMENT_SIZE);
  for (let start = 0; start < vector.length; start += ELEMENT_SIZE) {
    // The top byte spares nearly all elements the conversion.
    while (
      vector[start + ELEMENT_SIZE - 1] === 0xff &&
      decode(vector.subarray(start, start + ELEMENT_SIZE))[0] >= MODULUS
    ) {
      vector.copyWithin(start, start + ELEMENT_SIZE).set(stream(ELEMENT_SIZE), vector.length - ELEMENT_SIZE);
    }
  }
  return vector;
}

function viewOf(vector: Uint8Array): DataView {
  return new DataView(vector.buffer, vector.byteOffset, vector.length);
}
