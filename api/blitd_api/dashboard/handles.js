// The caller's handles, kept current by the event stream.

import { eventsOf, get, request, unlessGone } from "./api.js";
import { admit, currentKey } from "./key.js";
import { complain } from "./notices.js";
import { coalesced, sleep, untilVisible } from "./pacing.js";

export const KINDS = {
  img: { noun: "image", path: "v1/images" },
  src: { noun: "source", path: "v1/sources" },
  buf: { noun: "buffer", path: "v1/buffers" },
  tex: { noun: "texture", path: "v1/textures" },
  ref: { noun: "texture reference", path: "v1/texture-refs" },
  smp: { noun: "sampler", path: "v1/samplers" },
  srf: { noun: "surface", path: "v1/surfaces" },
  shr: { noun: "shared surface", path: "v1/shared-surfaces" },
  job: { noun: "job", path: "v1/jobs" },
};

const RETRY_MS = 2000;
const FETCHED_AT_ONCE = 3;
/** A listing costs about as much as a fetch for each so many handles in it. */
const LISTED_PER_FETCH = 20;

export const handles = new Map();
export const kindOf = (id) => id.slice(0, 3);
export const pathOf = ({ id, name }) =>
  `${KINDS[kindOf(id)].path}/${encodeURIComponent(name ?? id)}`;

export const newestFirst = (kind) => [...handles.values()]
  .filter(({ id }) => !kind || kindOf(id) === kind)
  .sort((a, b) => (a.created_at < b.created_at ? 1 : -1));

const changes = new EventTarget();
const announce = coalesced(async () => {
  changes.dispatchEvent(new Event("change"));
  await sleep(30);
});

/** Calls `listener` now, and after changes until the signal aborts. */
export function subscribe(listener, signal) {
  changes.addEventListener("change", () => listener(), { signal });
  listener();
}

/** Calls `listener` with a job's id as it ends, but not for those that ended unheard. */
export function watchJobEnds(listener, signal) {
  changes.addEventListener("jobend", ({ detail }) => listener(detail), { signal });
}

/** A job only moves on, from queued to running to its end. */
export const stageOf = ({ state }) => ({ queued: 0, running: 1 })[state] ?? 2;

/** An answer can be older than an event that overtook it. */
export function remember(handle) {
  const known = handles.get(handle.id) ?? handle;
  handles.set(handle.id, {
    ...handle,
    ...(known.version > handle.version && { version: known.version }),
    ...(stageOf(known) > stageOf(handle) && { state: known.state }),
  });
  announce();
  return handle;
}

/** Ids to fetch, each with whether it is merely new, so that this page may have it already. */
const stale = new Map();
/** Ids whose answers are awaited, and still wanted. */
const fetching = new Set();
/** Deleted here, until the event stream has caught up. */
const removed = new Set();

export async function remove(handle) {
  const query = handle.planes && { planes: true };
  await request("DELETE", pathOf(handle), { query }).catch(unlessGone);
  // A job that has not ended is only cancelled.
  if (kindOf(handle.id) === "job") return;
  if (handles.has(handle.id)) removed.add(handle.id);
  forget(handle.id);
}

function forget(id) {
  stale.delete(id);
  fetching.delete(id);
  handles.delete(id);
  announce();
}

export function refresh(id, isNew = false) {
  stale.set(id, isNew);
  fetchStale();
}

const fetchStale = coalesced(async () => {
  // Many handles live only for a moment, and need never be fetched.
  await sleep(50);
  for (const [id, isNew] of stale) if (isNew && handles.has(id)) stale.delete(id);
  if (!stale.size) return;
  // The newest come first, since those are the ones in sight.
  const newest = [...stale.keys()].reverse();
  const kind = kindOf(newest[0]);
  const ofKind = newest.filter((id) => kindOf(id) === kind);
  // A reference's path has its name, which events do not give.
  const isListed = kind === "ref"
    || ofKind.length > 2 * FETCHED_AT_ONCE + handles.size / LISTED_PER_FETCH;
  const ids = isListed ? ofKind : ofKind.slice(0, FETCHED_AT_ONCE);
  for (const id of ids) {
    stale.delete(id);
    fetching.add(id);
  }
  if (stale.size) fetchStale();
  try {
    const found = await (isListed
      ? list(kind) : Promise.all(ids.map((id) => get(pathOf({ id })).catch(unlessGone))));
    for (const handle of found) if (fetching.has(handle?.id)) remember(handle);
  } finally {
    fetching.clear();
  }
});

async function list(kind) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(KINDS[kind].path, { limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** What is known of a job until it has been fetched. */
const newJob = (id) => ({
  id, created_at: new Date().toISOString(), label: null, state: "queued", progress: 0,
  commands: null, device_ms: null, error: null,
});

function apply(name, { id, version, state }) {
  const known = handles.get(id);
  if (name === "deleted") {
    removed.delete(id);
    forget(id);
  } else if (name === "written" && known?.state === "ready") {
    remember({ ...known, version });
  } else if (kindOf(id) === "job") {
    // Jobs can come faster than they can be fetched, so their states are taken from the events.
    remember({ ...(known ?? newJob(id)), ...(state && { state }) });
    refresh(id);
    if (state && stageOf({ state }) === 2) {
      changes.dispatchEvent(new CustomEvent("jobend", { detail: id }));
    }
  } else if (!removed.has(id)) {
    refresh(id, name === "created");
  }
}

/** Follows the service for good. `onState` is told whether the handles are current. */
export async function follow(onState) {
  for (;;) {
    // A browser has six connections to a host for all its tabs, so a hidden tab gives its back.
    await untilVisible();
    const stop = new AbortController();
    const { signal } = stop;
    document.addEventListener("visibilitychange", () => stop.abort(), { signal });
    const start = performance.now();
    let isRoutineEnd = false;
    try {
      const stream = await request("GET", "v1/events", { signal, cache: "no-store" });
      await admit(await get("v1/usage"), currentKey());
      const all = await Promise.all(Object.keys(KINDS).map(list));
      handles.clear();
      for (const handle of all.flat()) handles.set(handle.id, handle);
      announce();
      onState(true);
      for await (const event of eventsOf(stream)) apply(...event);
      // The service ends every stream after a while.
      isRoutineEnd = performance.now() - start > RETRY_MS;
    } catch (error) {
      if (error.status) complain(error);
    }
    const isBroken = !signal.aborted && !isRoutineEnd;
    stop.abort();
    if (isBroken) {
      onState(false);
      await sleep(RETRY_MS);
    }
  }
}
