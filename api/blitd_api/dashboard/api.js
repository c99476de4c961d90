// Requests to the service.

import { setFields } from "./address.js";
import { currentKey, replaceKey } from "./key.js";

export class Refusal extends Error {
  constructor(status, { detail, code = "error", command, field, line, column }) {
    const place = [command !== undefined && `command ${command}`, field].filter(Boolean).join(", ");
    super(`${detail ?? `the service answered ${status}`}${place && ` (${place})`}`);
    Object.assign(this, { status, code, detail, line, column });
  }
}

class Outage extends Error {
  name = "Outage";
  message = "the service does not answer";
}

/** Paths are relative to the page, so that a proxy may put the service under a prefix. */
export function urlOf(path, query = {}) {
  const url = new URL(path, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    // A list of numbers is one value, such as a point or a window. Other lists repeat.
    const isVector = Array.isArray(value) && value.every((it) => typeof it === "number");
    setFields(url.searchParams, { [name]: isVector ? value.join() : value });
  }
  return url;
}

/** Options are fetch's, and `query`, `json`, and `report`, which is given the fraction sent. */
export async function request(method, path, { query, json, ...options } = {}) {
  const body = json ? JSON.stringify(json) : options.body;
  const send = options.report ? sendWithProgress : fetch;
  for (;;) {
    const key = currentKey();
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await send(urlOf(path, query), { ...options, method, headers, body })
      .catch((error) => {
        throw error.name === "AbortError" ? error : new Outage();
      });
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    if (response.status !== 401) throw new Refusal(response.status, problem);
    await replaceKey(key);
  }
}

export const get = async (path, query, signal) =>
  (await request("GET", path, { query, signal })).json();

export const post = async (path, json) => (await request("POST", path, { json })).json();

/** For `catch`: a handle may be deleted at any moment, and events will say so. */
export function unlessGone(error) {
  if (error.code !== "handle_not_found") throw error;
}

// fetch cannot tell how much of a body has left.
function sendWithProgress(url, { method, headers, body, report, signal }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const xhr = new XMLHttpRequest();
    xhr.open(method, url);
    for (const header of Object.entries(headers)) xhr.setRequestHeader(...header);
    xhr.upload.onprogress = ({ loaded, total }) => report(loaded / total);
    xhr.onload = () => resolve(new Response(xhr.response, { status: xhr.status }));
    xhr.onerror = () => reject(new TypeError());
    xhr.onabort = () => reject(signal.reason);
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.send(body);
  });
}

/** The [name, data] of each server-sent event. EventSource could not send a key. */
export async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const blocks = (rest + read.value).split(/\r?\n\r?\n/);
    rest = blocks.pop();
    for (const block of blocks) {
      const data = block.match(/^data: ?(.*)/m);
      if (data) yield [block.match(/^event: ?(.*)/m)?.[1], JSON.parse(data[1])];
    }
  }
}
