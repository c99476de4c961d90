// The address, `#/NAME/ID?query`, which holds the view so that a reload or Back returns to it.

/** Browsers stop navigating for a page that rewrites its address some 200 times in ten seconds. */
const BURST = 50;
const REST_MS = 100;

let allowed = BURST;
/** The address to write once that is allowed again. */
let waiting = null;

addEventListener("popstate", () => (waiting = null));

export function currentAddress() {
  const [, path, search] = (waiting ?? location.hash).match(/^#?\/?([^?]*)\??(.*)/s);
  const [name, id] = path.split("/");
  return { name, id: id || undefined, path: `#/${path}`, query: new URLSearchParams(search) };
}

/** Sets these fields of a query. Lists repeat, and null, undefined and "" drop out. */
export function setFields(query, fields) {
  for (const [name, values] of Object.entries(fields)) {
    query.delete(name);
    for (const value of [values].flat()) if ((value ?? "") !== "") query.append(name, value);
  }
  return query;
}

export function addressOf(path, fields, query = new URLSearchParams()) {
  const search = String(setFields(query, fields)).replace(/%2[CF]|%3A/g, decodeURIComponent);
  return search ? `${path}?${search}` : path;
}

/** Changes these fields of the current address and keeps its others, without routing again. */
export function keepInAddress(fields, path = currentAddress().path) {
  waiting = addressOf(path, fields, currentAddress().query);
  write();
}

/** Leaves only the page's name. The viewer is nothing without an id, so it gives way. */
export function clearAddress() {
  const { name } = currentAddress();
  waiting = null;
  history.replaceState(null, "", name === "view" ? "#/" : `#/${name}`);
}

function write() {
  if (waiting === (location.hash || "#/")) waiting = null;
  if (!waiting || !allowed) return;
  history.replaceState(history.state, "", waiting);
  waiting = null;
  allowed -= 1;
  setTimeout(() => {
    allowed += 1;
    write();
  }, (BURST - allowed) * REST_MS);
}
