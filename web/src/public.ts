// All that a site can call. This file ships as the bundle's types, so it imports nothing.

export interface Options {
  /** The address of `reticent serve`. By default the one that the script came from. */
  server?: string;
  /** The address of a model file, for a site with no server. Nothing is then ever shared. */
  model?: string;
  /** The server's public key, in hexadecimal. With it, a file that it did not sign is refused. */
  key?: string;
  /** The second server's public key. With it, a contribution goes only in shares, one of them to that server. */
  secondKey?: string;
  /** An oblivious relay to upload through, in place of the one that the site names. */
  relay?: string;
  /** Where the site's login hands out tokens. It is asked with the reader's cookies. */
  tokenUrl?: string;
  /** "off" where the Content-Security-Policy allows no worker, to spare it a report. */
  worker?: string;
}

export interface PageOptions extends Options {
  /** This page's item, if not its canonical address. Empty for a page that should not count as a read. */
  item?: string;
  /** Remember from the start, where no consent is needed for that. */
  remember?: boolean;
  /** The address of a bundle made by `reticent pictures`. */
  pictures?: string;
  /** The address of a translation of words.json. */
  words?: string;
}

/** An item's id, alias or address. A whole number stands for its decimal text. */
export type Id = string | number;

export interface Visit {
  seconds?: number;
  /** Of the page, in any one unit. */
  size?: number;
  /** The share of the page's links that were followed. */
  links?: number;
  /** In Unix seconds. */
  at?: number;
}

export interface Request {
  page?: number;
  allow?: Id[];
  deny?: Id[];
  categories?: string[];
  /** The item that the list is for. What is like it comes first. */
  reading?: Id;
  /** The same list for everyone, less what the reader has hidden. */
  popular?: boolean;
}

export interface Recommendation {
  item: string;
  score: number;
  reason: string;
  title?: string;
  category?: string;
  /** Always HTTP or HTTPS. */
  address?: string;
}

export interface Interest {
  /** From 1 to 5. */
  rating: number;
  /** "read" for a rating worked out from visits, "rated" for the reader's own. */
  source: "read" | "rated" | "disliked";
  /** When the item's last event was, in Unix seconds. */
  last: number;
}

export type Topic = "politics" | "sex" | "religion" | "health";

/** As in Python. The manual's page on the device explains each. */
export interface Policy {
  withheld_topics: Topic[];
  withheld_categories: string[];
  withheld_items: string[];
  substitute: "positive" | "negative" | "neutral" | "uniform" | "bell-curve" | "distribution" | null;
  rate: number;
  extreme_rate: number | null;
  noise: number;
  decoys: number;
  keep: number;
  share_order: boolean;
  max_epsilon: number;
  max_delta: number;
  cap: number;
  min_reads: number;
  min_news_reads: number;
  keep_days: number;
}

export interface Status {
  remember: boolean;
  share: boolean;
  paused: boolean;
  variety: number;
}

export interface Contribution {
  channel: "direct" | "split";
  /** The request's whole body, or on the split channel what the two shares add up to. */
  body: string;
  /** On the split channel, the likes that the ones were drawn from. No stars are sent. */
  ratings: Map<string, number>;
  after: Map<string, string>;
  /** With decoys, what holds against the server itself: for one item, and for the whole contribution. */
  localEpsilon?: [number, number];
}

export interface Budget {
  cap: number;
  /** Spent in the last 30 days. */
  epsilon: number;
  lifetimeEpsilon: number;
  lifetimeDelta: number;
  contributions: number;
}

export type ErrorCode =
  | "option"
  | "model"
  | "server"
  | "storage"
  | "consent"
  | "terms"
  | "channel"
  | "budget"
  | "changed"
  | "closed"
  | "unexpected";

/** No call throws or rejects. One that fails gives `undefined`, and fires `reticent-error` at the document. */
type Result<T = void> = Promise<T | undefined>;

export interface Device {
  /** For a consent banner. Nothing is stored before a yes, and a no erases it. Gives whether it is now on. */
  remember(on: boolean): Result<boolean>;
  /** For a consent banner. Nothing is sent before a yes. Gives whether it is now on. */
  share(on: boolean): Result<boolean>;
  status(): Result<Status>;

  /** Fetch and verify the model again. True if it was new. */
  sync(): Result<boolean>;
  /** An empty list if there is no model. */
  recommend(n?: number, request?: Request): Promise<Recommendation[]>;
  /** From 0 to 1: how much it counts against an item that it is like one above it. */
  setVariety(variety: number): Result;

  record(item: Id, visit?: Visit): Result;
  favourite(item: Id, on?: boolean): Result;
  /** `null` takes back a rating or a dislike. */
  rate(item: Id, stars: number | null): Result;
  /** Hides the item, and lowers what is like it. */
  dislike(item: Id): Result;
  /** Hides the item, and says nothing of the reader's taste. It is never shared. */
  know(item: Id, on?: boolean): Result;
  forget(item: Id): Result;
  pause(paused?: boolean): Result;
  ratings(): Result<Map<string, Interest>>;
  /** JSON that Python's `Device.import_profile` reads. */
  export(): Result<string>;
  /** Erases the history, the choices and the yes to sharing. It makes no request, so `withdraw` first. */
  erase(): Result;

  policy(): Result<Policy>;
  setPolicy(changes: Partial<Policy>): Result;
  /** Exactly what `send` will send, or `null` if it would send nothing. */
  preview(): Result<Contribution | null>;
  /** Send now. After a preview, it sends that or nothing. */
  send(): Result<Contribution | null>;
  /** Makes no request until a contribution is worth its cost. A page calls this by itself, at random times. */
  sendWhenReady(): Result<Contribution | null>;
  /** What was sent to the open epoch. */
  shared(): Result<Contribution | null>;
  /** False if there is nothing to take back, its epoch has closed, or it was split. */
  withdraw(): Result<boolean>;
  /** The reader agrees to go on sharing, though the site has dropped or changed its second server or relay. */
  acceptChannel(): Result;
  budget(): Result<Budget>;
}

/** A text, or one for each plural category of the page's language. */
export type Words = Record<string, string | Partial<Record<Intl.LDMLPluralRule, string>>>;

export interface Page extends Device {
  /** For a site that changes pages without loading them. Call it after each change. */
  visit(item?: Id): Result;
  openPanel(): Result;
  translate(words: Words): Result;
  /** Calls back at once. Before the script has loaded, `window.reticent` can be an array of such calls. */
  push(...calls: ((reticent: Page) => unknown)[]): number;
}

export interface Events {
  /** From a feed, when a recommendation is opened. */
  "reticent-click": CustomEvent<{ item: string; position: number; mode: string }>;
  /** From a feed, when a list first comes into view. It names no item. */
  "reticent-view": CustomEvent<{ mode: string }>;
  /** When the reader moves either switch in the feed or the panel. */
  "reticent-consent": CustomEvent<{ remember: boolean; share: boolean }>;
  /** When the history, a choice or the model may have changed, in this tab or another. */
  "reticent-change": CustomEvent<null>;
  "reticent-error": CustomEvent<{ code: ErrorCode; message: string }>;
}

declare global {
  interface Window {
    reticent?: Page | ((reticent: Page) => unknown)[];
  }
  interface DocumentEventMap extends Events {}
  interface HTMLElementEventMap extends Events {}
}
