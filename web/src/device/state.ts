// All that a browser keeps. It is stored as it stands here, so a change needs a new version of the database.

import type { Bytes } from "../bytes";
import { hex, randomBytes } from "../bytes";
import type { Policy, Visit } from "../public";

export const DAY = 86_400;
export const SITTING = 30 * 60;
export const KEEP_DAYS = 30;

export interface Event extends Visit {
  item: string;
  kind: "visit" | "favourite" | "rating" | "dislike" | "known";
  at: number;
  stars?: number;
}

export interface Epoch {
  number: number;
  opened: string;
  epsilon: number;
  delta: number;
  selects_items: boolean;
}

/** Ratings ready to leave, and the reads that went into them. */
export interface Layer {
  reads: string[];
  ratings: Map<string, number>;
  after: Map<string, string>;
  localEpsilon?: [number, number];
}

/** device/outbox.py explains the fields. */
export interface Outgoing extends Layer {
  epoch: Epoch;
  id: string;
  revision: number;
  status: "unconfirmed" | "stored" | "late";
  attempts: number;
  corrected: string[];
  charge?: string;
  isEdited?: boolean;
  isWithdrawn?: boolean;
  /** With what each stands for. */
  ones?: [number, string[]][];
}

export interface Protection {
  isSplit: boolean;
  secondKey?: string;
  relay?: string;
}

/** A token, or the request for one. */
export interface Pass {
  key: string;
  request?: Bytes;
  state?: Bytes;
  token?: Bytes;
  ripeAt?: number;
}

export interface Cost {
  rho: number;
  conversion_delta: number;
  selection_delta: number;
}

export interface Charge {
  id: string;
  day: string;
  epoch_opened: string;
  cost: Cost;
}

export interface Profile {
  /** Oldest first. */
  events: Event[];
  /** The settings of the policy that the reader has changed. */
  choices: Partial<Policy>;
  paused: boolean;
  variety: number;
  /** Keys the obfuscation of ratings. */
  secret: Bytes;
  /** The next contribution's id, and what draws its decoys. */
  draft: { id: string; seed: Bytes };
  /** Reads that have entered a contribution, and enter no other. */
  spent: string[];
  outgoing?: Outgoing;
  protection?: Protection;
  pass?: Pass;
  /** When the last split contribution was made. */
  splitAt?: number;
}

/** Each is a record of its own, since a full disk still lets one be deleted. */
export interface State {
  profile: Profile;
  /** Present while the reader agrees to share. */
  consent?: { server?: string; despiteSignal: boolean };
  /** The switches that the site's banner has turned on, so that its repeating a yes does not undo the reader's no. */
  banner?: { remember?: boolean; share?: boolean };
  ledger?: Charge[];
}

export const newDraft = (): Profile["draft"] => ({ id: hex(randomBytes(16)), seed: randomBytes(32) });

export const newProfile = (): Profile => ({
  events: [],
  choices: {},
  paused: false,
  variety: 0,
  secret: randomBytes(32),
  draft: newDraft(),
  spent: [],
});
