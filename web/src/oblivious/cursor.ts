/** Reads a binary message from its start to its end, never past it. */
export class Cursor {
  position = 0;

  /** `name` begins the sentence of an error. */
  constructor(
    private readonly data: Uint8Array,
    readonly name: string,
  ) {}

  get left(): number {
    return this.data.length - this.position;
  }

  take(length: number): Uint8Array {
    if (length > this.left) throw new Error(`${this.name} is cut short.`);
    this.position += length;
    return this.data.subarray(this.position - length, this.position);
  }

  number(width: number, leading = 0): number {
    return this.take(width).reduce((number, byte) => number * 256 + byte, leading);
  }

  prefixed(width: number): Uint8Array {
    return this.take(this.number(width));
  }
}
