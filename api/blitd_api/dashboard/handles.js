// The caller's handles, kept current by the event stream.

import { eventsOf, get, request, unlessGone } from "./api.js";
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

/** Of what a page makes for itself, which expires if the tab closes before that is deleted. */
export const PASSING = { label: "dashboard's own", ttl: 300 };
const RETRY_MS = 2000;

export const handles = new Map();
export const kindOf = (id) => id.slice(0, 3);
export const pathOf = ({ id, name }) =>
  `${KINDS[kindOf(id)].path}/${encodeURIComponent(name ?? id)}`;

export const newestFirst = (kind) => [...handles.values()]
  .filter(({ id, label }) => (!kind || kindOf(id) === kind) && label !== PASSING.label)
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

/** An answer can be older than an event that overtook it. */
export function remember(handle) {
  const version = handles.get(handle.id)?.version;
  handles.set(handle.id, version > handle.version ? { ...handle, version } : handle);
  announce();
  return handle;
}

/** Ids to fetch, each with whether it is merely new, so that this page may have it already. */
const stale = new Map();
/** Deleted here, until the event stream has caught up. */
const removed = new Set();
let fetching = null;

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
  if (fetching === id) fetching = null;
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
  for (const [id, isNew] of stale) {
    stale.delete(id);
    if (isNew && handles.has(id)) continue;
    fetching = id;
    // A reference's path has its name, which events do not give.
    const handle = kindOf(id) === "ref"
      ? (await list("ref")).find((ref) => ref.id === id)
      : await get(pathOf({ id })).catch(unlessGone);
    if (handle && fetching === id) remember(handle);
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

function apply(name, { id, version }) {
  const known = handles.get(id);
  if (name === "deleted") {
    removed.delete(id);
    forget(id);
  } else if (name === "written" && known?.state === "ready") {
    remember({ ...known, version });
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
