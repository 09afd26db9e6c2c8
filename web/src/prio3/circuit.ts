/** How a measurement is encoded, and the shape of its proof. Python's reticent.wire.prio3.circuit explains both. */

const MAX_LENGTH = 1_000_000;
const MAX_WEIGHT = 10_000;

export class Circuit {
  readonly algorithm: number = 5;
  readonly encodedLength: number;
  readonly mostEntries: number;
  readonly chunkLength: number;
  readonly calls: number;
  readonly wires: number;
  readonly wirePoints: number;
  readonly gadgetPoints: number;
  readonly proofLength: number;

  constructor(
    readonly length: number,
    readonly maxWeight: number,
    chunkLength?: number,
  ) {
    checkRange("The number of cells in a split contribution", length, 1, MAX_LENGTH);
    checkRange("The most ones in a split contribution", maxWeight, 1, Math.min(length, MAX_WEIGHT));
    this.encodedLength = length + this.weightPlaces().length;
    this.mostEntries = maxWeight + this.weightPlaces().length;
    this.chunkLength = chunkLength ?? bestChunkLength(this.encodedLength);
    checkRange("The chunk length", this.chunkLength, 1, MAX_LENGTH);
    this.calls = Math.ceil(this.encodedLength / this.chunkLength);
    this.wires = 2 * this.chunkLength;
    this.wirePoints = 2 ** bitLength(this.calls);
    this.gadgetPoints = 2 * this.wirePoints - 1;
    this.proofLength = this.wires + this.gadgetPoints;
  }

  /** What each bit of the number of ones is worth: powers of two, and the rest of `maxWeight`. */
  weightPlaces(): number[] {
    const powers = Array.from({ length: bitLength(this.maxWeight) - 1 }, (_, bit) => 2 ** bit);
    return [...powers, this.maxWeight - (2 ** powers.length - 1)];
  }

  /** The positions of the encoded measurement's ones. */
  encode(ones: Iterable<number>): number[] {
    const cells = [...new Set(ones)];
    for (const cell of cells) checkRange("The position of a one", cell, 0, this.length - 1);
    checkRange("The number of ones in a split contribution", cells.length, 0, this.maxWeight);
    const places = this.weightPlaces();
    const lastBit = 2 ** (places.length - 1);
    const bits = cells.length < lastBit ? cells.length : (cells.length - places.at(-1)!) | lastBit;
    return [...cells, ...places.flatMap((_, bit) => ((bits >> bit) & 1 ? [this.length + bit] : []))];
  }
}

/** The message leaves the value out, since it may be part of a history. */
export function checkRange(name: string, value: number, least: number, most: number): void {
  if (!Number.isInteger(value) || value < least || value > most) {
    throw new RangeError(`${name} must be a whole number from ${least} to ${most}.`);
  }
}

/** For the shortest proof. Wires have a power of two of points, so the calls should be one fewer than that. */
function bestChunkLength(encodedLength: number): number {
  const chunkFor = (points: number) => Math.ceil(encodedLength / (points - 1));
  let best = 2;
  for (let points = 4; points <= 2 ** bitLength(encodedLength); points *= 2) {
    if (points + chunkFor(points) < best + chunkFor(best)) best = points;
  }
  return chunkFor(best);
}

function bitLength(value: number): number {
  return 32 - Math.clz32(value);
}
