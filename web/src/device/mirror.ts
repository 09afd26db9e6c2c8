// The device's copy of the published file. Mirrors device/sync.py.

import type { Bytes } from "../bytes";
import { report } from "../errors";
import { once } from "../lists";
import { parse } from "../model/file";
import { Model } from "../model/model";
import { resultOf, transaction } from "./database";
import { type Manifest, SIGNATURE_BYTES, unwrap } from "./envelope";
import { download, load } from "./network";
import type * as Signature from "./signature";
import { MODEL_RECORD } from "./store";

declare const SIGNATURE_BUNDLE: string;

const PATIENCE_MS = 400;

export interface Published {
  file: Bytes;
  model: Model;
  /** Only a server's file has one. */
  manifest?: Manifest;
}

export class Mirror {
  published?: Published;

  constructor(
    readonly address: string,
    readonly key: string | undefined,
    readonly home: string,
    readonly onChange: () => void,
  ) {}

  /** Waits for the network, unless that is slow or down and there is a copy. It never fails. */
  readonly ready = once(async () => {
    const updated = this.update().catch(report);
    await Promise.race([updated, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    const kept = this.published ? undefined : await this.#kept();
    const copy = kept && (await opened(kept).catch(report));
    this.published ??= copy;
    if (!this.published) await updated;
  });

  /** By the same request whatever the history. True if the file was new. */
  async update(uncached = false): Promise<boolean> {
    const checking = this.key ? load<typeof Signature>(SIGNATURE_BUNDLE, this.home) : undefined;
    const [file, signature] = await Promise.all([download(this.address, uncached), checking]);
    const kept = await this.#kept();
    await signature?.verify(file, this.key!, [kept, this.published?.file]);
    const isNew = markOf(file) !== markOf(this.published?.file);
    if (isNew) this.published = await opened(file);
    if (markOf(file) !== markOf(kept)) await this.keep();
    if (isNew) this.onChange();
    return isNew;
  }

  /** Only for a reader who is remembered. With no room for it, the page does without. */
  async keep(): Promise<void> {
    const { address, key, published } = this;
    await transaction(async (records) => {
      if (published && (await resultOf(records.count("profile")))) {
        records.put({ address, key, file: published.file }, MODEL_RECORD);
      }
    }).catch(() => {});
  }

  async #kept(): Promise<Bytes | undefined> {
    const kept = await transaction((records) => resultOf(records.get(MODEL_RECORD))).catch(() => {});
    return kept?.address === this.address && kept.key === this.key ? kept.file : undefined;
  }
}

/** A model file's checksum lies in its first bytes, and a signature in the last. */
const markOf = (file?: Bytes) => file && `${file.subarray(0, 44)}${file.subarray(-SIGNATURE_BYTES)}`;

async function opened(file: Bytes): Promise<Published> {
  const [manifest, model] = unwrap(file);
  return { file, manifest, model: new Model(await parse(model)) };
}
