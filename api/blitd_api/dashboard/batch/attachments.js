// The attached files, by the names of their parts. Only IndexedDB can carry files over a reload.

import { cleared } from "../key.js";
import { complain } from "../notices.js";

/** Nothing tells when a tab has closed, so what other tabs left goes when it is this old. */
const KEEP_MS = 24 * 3600 * 1000;

export const attachments = new Map();

const done = (request) => new Promise((resolve, reject) => {
  request.onsuccess = request.oncomplete = () => resolve(request.result);
  request.onerror = request.onabort = () => reject(request.error ?? new Error("it failed"));
});

async function withStore(work) {
  const opening = indexedDB.open("blitd");
  opening.onupgradeneeded = () => opening.result.createObjectStore("attachments");
  const database = await done(opening);
  const transaction = database.transaction("attachments", "readwrite");
  database.close();
  await Promise.all([work(transaction.objectStore("attachments")), done(transaction)]);
}

/** The key is the time of saving. It is in session storage, which a change of tenant clears. */
const savedAt = () => Number(sessionStorage.getItem("attachments"));

export const restored = withStore(async (store) => {
  if (cleared.attachments) store.delete(Number(cleared.attachments));
  for (const part of await done(store.get(savedAt())) ?? []) attachments.set(...part);
  store.delete(IDBKeyRange.upperBound(Math.min(Date.now() - KEEP_MS, savedAt() || Infinity), true));
}).catch((error) => savedAt() && complain(error, "The attached files could not be restored"));

async function save() {
  const [before, now] = [savedAt(), Date.now() + Math.random()];
  sessionStorage.setItem("attachments", now);
  await withStore((store) => {
    store.delete(before);
    if (attachments.size) store.put([...attachments], now);
  }).catch((error) => complain(error, "The attached files will not outlast a reload"));
}

/** A file takes the first free name, and the others keep theirs. */
export async function attach(files) {
  await restored;
  for (const file of files) {
    let index = 0;
    while (attachments.has(`file${index}`)) index += 1;
    attachments.set(`file${index}`, file);
  }
  await save();
}

export async function detach(part) {
  attachments.delete(part);
  await save();
}
