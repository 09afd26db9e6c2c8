// The layout of a server's file, as docs/protocol.md describes it.

import { type Bytes, decoded, startsWith, uint32At } from "../bytes";
import { requireFormat } from "../model/file";
import type { Epoch } from "./state";

export const SIGNATURE_BYTES = 64;

const SIGNED = "RETISIGN";

export interface Manifest {
  version: number;
  signers: { key: string; endorsement: string }[];
  epoch: Epoch;
  sensitive: Record<string, string[]> | null;
  star_shares: number[];
  channel?: string;
  settings?: string | null;
  second?: { key: string; share_key: string; signature: string } | null;
}

/** The manifest, unless it is a plain model file, and the model. */
export function unwrap(file: Bytes): [Manifest | undefined, Bytes] {
  if (!startsWith(file, SIGNED)) return [undefined, file];
  requireFormat(file, SIGNED);
  const end = 16 + uint32At(file, 12);
  return [JSON.parse(decoded(file.subarray(16, end))), file.subarray(end, -SIGNATURE_BYTES)];
}
