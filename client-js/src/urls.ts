// Paths and queries.

/** One step of a path. A URL resolves `.` and `..` even if they are escaped. */
export function segment(name: string): string {
  if (typeof name !== "string") {
    throw new TypeError(`an id, a name or an extension must be a string, not ${typeof name}`);
  }
  if (/^\.{0,2}$/.test(name)) throw new TypeError(`"${name}" cannot be an id or a name`);
  return encodeURIComponent(name);
}

/** A list's members are joined by commas, but each `band` is a parameter of its own. */
export function withQuery(url: string, fields: object = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) {
    if (value == null || (Array.isArray(value) && !value.length)) continue;
    for (const it of name === "band" ? [value].flat() : [value]) query.append(name, String(it));
  }
  return String(query) ? `${url}${url.includes("?") ? "&" : "?"}${query}` : url;
}
