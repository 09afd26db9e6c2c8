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
    return (await indexedDB.databases()).some(({ name }) => name === NAME);
  } catch {
    return false;
  }
}

/** It settles once the work is on disk. Each has a connection of its own, so a wipe is never missed or held up. */
export async function transaction<T>(work: (records: IDBObjectStore) => T, mayCreate = false) {
  if (!mayCreate && !(await exists())) return undefined;
  const opening = indexedDB.open(NAME, 1);
  opening.onupgradeneeded = () =>
    mayCreate ? opening.result.createObjectStore(RECORDS) : opening.transaction!.abort();
  const database = await resultOf(opening);
  try {
    const begun = database.transaction(RECORDS, "readwrite", { durability: "strict" });
    const committed = new Promise((resolve, reject) => {
      begun.oncomplete = resolve;
      begun.onabort = () => reject(begun.error);
    });
    return (await Promise.all([work(begun.objectStore(RECORDS)), committed]))[0];
  } finally {
    database.close();
  }
}

export const destroy = () => resultOf(indexedDB.deleteDatabase(NAME));
