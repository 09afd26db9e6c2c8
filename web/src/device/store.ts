// Where the state is: in the database while the reader is remembered, and otherwise in this page alone.

import { fail } from "../errors";
import { destroy, resultOf, transaction } from "./database";
import { newProfile, type Profile, type State } from "./state";

export const MODEL_RECORD = "model";

const KEYS = ["profile", "consent", "banner", "ledger"] as const;

/** `save` keeps the changes made to the state. The work may be run twice, and must not wait for anything. */
export type Work<T> = (state: State, isStored: boolean, save: () => void) => T;

async function read(records: IDBObjectStore): Promise<Partial<State>> {
  const values = await Promise.all(KEYS.map((key) => resultOf(records.get(key))));
  return Object.fromEntries(KEYS.map((key, place) => [key, values[place]]));
}

function write(records: IDBObjectStore, state: Partial<State>): void {
  for (const key of KEYS) state[key] ? records.put(state[key], key) : records.delete(key);
}

const remove = (keys: string[], fresh?: Profile) =>
  transaction((records) => {
    for (const key of keys) records.delete(key);
    if (fresh) records.put(fresh, "profile");
  }).catch(() => {});

const NOES = ["share", "erase", "remember"] as const;
export type No = (typeof NOES)[number];

/** A page that reloads straight after a no may not get to store it. So it leaves a note, for the next to act on. */
export async function sayNo(no: No, paused: boolean): Promise<void> {
  const note = `reticent ${no}`;
  quietly(() => localStorage.setItem(note, `${paused}`));
  await remove(
    ["consent", ...(no === "remember" ? ["profile"] : [])],
    no === "erase" ? { ...newProfile(), paused } : undefined,
  );
  quietly(() => localStorage.removeItem(note));
}

async function finishNoes(): Promise<void> {
  for (const no of NOES) {
    const paused = localStorage.getItem(`reticent ${no}`);
    if (paused) await sayNo(no, paused === "true");
  }
}

const quietly = (step: () => unknown) => (async () => step())().catch(() => {});
const unsaved = () => fail("storage", "The browser's storage is blocked or full.");
const isStorageFault = (error: unknown) => !error || error instanceof DOMException;

export class Store {
  #unstored: State = { profile: newProfile() };
  /** As it was last read, if it is in the database. */
  stored?: Profile;
  #last: Promise<unknown> = quietly(finishNoes);

  /** If it cannot be saved, it fails, and the records named are deleted in its stead. */
  change<T>(prepare: () => Work<T> | Promise<Work<T>>, dropped: (keyof State)[] = []): Promise<T> {
    return this.#inTurn(async () => {
      const work = await prepare();
      for (const expendable of [[MODEL_RECORD], ["consent", ...dropped]]) {
        try {
          return await this.#run(work, true);
        } catch (error) {
          if (!isStorageFault(error)) throw error;
          // What was lost may have been the reader's wish to share less, so sharing stops.
          await remove(expendable);
        }
      }
      return unsaved();
    });
  }

  /** Goes on without saving, or without the database, if it must. */
  read<T>(work: Work<T>): Promise<T> {
    const orElse = (next: () => T | Promise<T>) => (error: unknown) =>
      isStorageFault(error) ? next() : Promise.reject(error);
    return this.#inTurn(() =>
      this.#run(work, true)
        .catch(orElse(() => this.#run(work, false)))
        .catch(orElse(() => work(structuredClone(this.#unstored), false, () => {}))),
    );
  }

  /** Keep what this page has gathered, and all that follows. */
  begin(byBanner: boolean): Promise<void> {
    return this.#inTurn(async () => {
      await transaction(async (records) => {
        const stored = await read(records);
        if (byBanner && stored.banner?.remember) return;
        const state = stored.profile ? stored : this.#unstored;
        const banner = { ...stored.banner, ...state.banner, ...(byBanner && { remember: true }) };
        write(records, { ...state, banner, ledger: stored.ledger });
      }, true).catch(unsaved);
    });
  }

  /** A yes to sharing that waited for the reader to be remembered. */
  dropPendingYes(): void {
    this.#inTurn(async () => {
      this.#unstored = { profile: this.#unstored.profile };
    });
  }

  /** The ledger stays, or switching off and on would lift the cap. */
  end(byBanner: boolean): Promise<void> {
    return this.#inTurn(async () => {
      const isEmpty = await transaction(async (records) => {
        const { banner, ledger } = await read(records);
        const outlasts = !byBanner && (banner?.remember || banner?.share);
        for (const key of ["profile", "consent", MODEL_RECORD, ...(outlasts ? [] : ["banner"])]) records.delete(key);
        return !outlasts && !ledger?.length;
      });
      if (isEmpty) await destroy();
    });
  }

  async #run<T>(work: Work<T>, maySave: boolean): Promise<T> {
    let stored: Partial<State> = {};
    let isChanged = false;
    const save = () => {
      isChanged = maySave;
    };
    const done = await transaction(async (records) => {
      stored = await read(records);
      if (!stored.profile) return undefined;
      const result = work(stored as State, true, save);
      if (isChanged) write(records, stored);
      return { result };
    });
    this.stored = stored.profile;
    if (done) {
      // Or what the page gathered before would come back after an erasure in another tab.
      this.#unstored = { profile: newProfile() };
      return done.result;
    }
    const { ledger, banner } = stored;
    const state = structuredClone({ ...this.#unstored, ledger, banner: { ...banner, ...this.#unstored.banner } });
    const result = work(state, false, save);
    if (isChanged) this.#unstored = state;
    return result;
  }

  /** Calls take effect in the order that they were made, whether or not they are awaited. */
  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const turn = this.#last.then(step, step);
    this.#last = turn;
    return turn;
  }
}
