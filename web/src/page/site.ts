// What the elements on one page share.

import type { Device } from "../device/device";
import type { Words } from "../public";
import type { Values } from "../words";
import type { Visitor } from "./visitor";

export interface Site {
  device: Device;
  visitor: Visitor;
  /** Settles once the first list can be made without changing straight afterwards. */
  ready: Promise<unknown>;
  /** The address of their bundle. */
  pictures?: string;
  openPanel(): Promise<void>;
  phrase(key: string, fallback: Words[string], values?: Values): string;
}
