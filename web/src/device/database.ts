// IndexedDB, whose transactions hold across tabs. No database exists until something is to be kept.

const NAME = "reticent";
const RECORDS = "records";

export const resultOf = <T>(request: IDBRequest<T>): Promise<T> =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** False too where storage is blocked. */
async function exists(): Promise<boolean> {
  try {
    // In a sandboxed frame, Chromium answers that call with a rejection that nobody can catch.
    return origin !== "null" && (await indexedDB.databases()).some(({ name }) => name === NAME);
  } catch {
    return false;
  }
}

let connection: IDBDatabase | undefined;

function disconnect(): void {
  connection?.close();
  connection = undefined;
}

/** While the page is kept for the Back button. WebKit would let its transactions hold up every other page's. */
let away: Promise<unknown> | undefined;

addEventListener("pagehide", ({ persisted }) => {
  if (!persisted) return;
  away = new Promise((resolve) => addEventListener("pageshow", resolve, { once: true })).then(() => {
    away = undefined;
  });
  disconnect();
});

async function connect(mayCreate: boolean): Promise<void> {
  const opening = indexedDB.open(NAME, 1);
  opening.onupgradeneeded = () =>
    mayCreate ? opening.result.createObjectStore(RECORDS) : opening.transaction!.abort();
  const opened = await resultOf(opening);
  disconnect();
  connection = opened;
  // So that a wipe, by the browser or by another tab, is neither missed nor held up.
  opened.onclose = opened.onversionchange = disconnect;
}

/** It settles once the work is on disk, and gives nothing if there is no database. */
export async function transaction<T>(work: (records: IDBObjectStore) => T, mayCreate = false) {
  if (away) await away;
  if (!connection && (mayCreate || (await exists()))) await connect(mayCreate);
  const begun = connection?.transaction(RECORDS, "readwrite", { durability: "strict" });
  if (!begun) return undefined;
  const committed = new Promise((resolve, reject) => {
    begun.oncomplete = resolve;
    begun.onabort = () => reject(begun.error);
  });
  // One that is already committing refuses this, and needs no more of the page.
  const giveWay = ({ persisted }: PageTransitionEvent) => persisted && (async () => begun.abort())().catch(() => {});
  addEventListener("pagehide", giveWay);
  const done = Promise.all([work(begun.objectStore(RECORDS)), committed]);
  return (await done.finally(() => removeEventListener("pagehide", giveWay)))[0];
}

export const destroy = () => resultOf(indexedDB.deleteDatabase(NAME));
