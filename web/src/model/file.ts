// The model file, as docs/model-file.md describes it.

import { type Bytes, decoded, hex, startsWith, uint32At } from "../bytes";
import { fail } from "../errors";

const MAX_BYTES = 512 << 20;
const PREAMBLE = 44;
const NEWER = "That file is newer than this script.";
const RANKABLE = ["default", "popularity", "trending", "covisitation", "content"];

type Column<T> = T[] | null | undefined;

interface Header {
  model: string;
  privacy: object | null;
  epochs: number;
  from_catalog: boolean;
  items: string[];
  titles: Column<string>;
  categories: Column<string[]>;
  learned: number;
  rank: number;
  pairs: number;
  half_life?: number | null;
  details?: {
    tags?: string[][];
    addresses?: string[];
    aliases?: string[][];
    published?: (number | null)[];
    expires?: (number | null)[];
    stock?: (number | null)[];
  };
  parts?: Record<string, Record<string, number[]>>;
}

export interface Contents extends Header {
  popularity: Float32Array;
  source: Float32Array;
  target: Float32Array;
  scale: Float32Array;
  pairStarts: Uint32Array;
  pairItems: Uint16Array;
  pairValues: Int16Array;
  factors: Int8Array;
  words?: { terms: Uint16Array; weights: Uint8Array };
  embeddings?: Int8Array;
  follows?: { items: Uint32Array; lifts: Int8Array };
}

interface ArrayType<T> {
  new (buffer: ArrayBuffer, offset: number, length: number): T;
  BYTES_PER_ELEMENT: number;
}

export function requireFormat(file: Bytes, magic: string): void {
  if (!startsWith(file, magic) || file.length < PREAMBLE) fail("model", "That file is not from Reticent.");
  if (uint32At(file, 8) !== 1) fail("model", NEWER);
}

export async function parse(file: Bytes): Promise<Contents> {
  requireFormat(file, "RETICENT");
  const packed = file.subarray(PREAMBLE);
  if (hex(new Uint8Array(await crypto.subtle.digest("SHA-256", packed))) !== hex(file.subarray(12, PREAMBLE))) {
    fail("model", "The model file is truncated or altered.");
  }
  const body = await inflated(packed);
  let offset = 4 + uint32At(body, 0);
  const header: Header = JSON.parse(decoded(body.subarray(4, offset)));
  if (!header.privacy) fail("model", "The model file was built with --no-privacy.");
  if (!RANKABLE.includes(header.model)) fail("model", `In a browser, --model must be one of ${RANKABLE.join(", ")}.`);

  const next = <T>(Type: ArrayType<T>, rows: number, columns = 1): T => {
    const start = offset + (-offset & (Type.BYTES_PER_ELEMENT - 1));
    offset = start + rows * columns * Type.BYTES_PER_ELEMENT;
    return new Type(body.buffer, start, rows * columns);
  };
  const { learned, pairs } = header;
  const contents: Contents = {
    ...header,
    popularity: next(Float32Array, header.items.length),
    source: next(Float32Array, learned),
    target: next(Float32Array, learned),
    scale: next(Float32Array, learned),
    pairStarts: next(Uint32Array, learned + 1),
    pairItems: next(Uint16Array, pairs),
    pairValues: next(Int16Array, pairs),
    factors: next(Int8Array, learned, header.rank),
  };
  for (const [name, shapes] of Object.entries(header.parts ?? {})) {
    const array = <T>(Type: ArrayType<T>, key: string): T => next(Type, shapes[key][0], shapes[key][1]);
    if (name === "words")
      contents.words = { terms: array(Uint16Array, "terms"), weights: array(Uint8Array, "weights") };
    if (name === "embeddings") contents.embeddings = array(Int8Array, "vectors");
    if (name === "follows") contents.follows = { items: array(Uint32Array, "items"), lifts: array(Int8Array, "lifts") };
    if (name === "factors") offset = body.length; // these come last, and are only for ratings
  }
  if (offset !== body.length) fail("model", NEWER);
  return contents;
}

async function inflated(packed: Bytes): Promise<Bytes> {
  let size = 0;
  const limit = new TransformStream<Bytes, Bytes>({
    transform(piece, onward) {
      size += piece.length;
      onward.enqueue(size > MAX_BYTES ? fail("model", "The model file is too large.") : piece);
    },
  });
  const stream = new Response(packed).body!.pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
