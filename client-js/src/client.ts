import { batchCall, type BatchOptions } from "./batches.js";
import { fileBody, jsonBody, type FileLike } from "./bodies.js";
import { openEvents, type Events } from "./events.js";
import { creatable, memory, Routes, type Creatable, type Memory } from "./handles.js";
import { images, type Images } from "./images.js";
import { jobs, type Jobs } from "./jobs.js";
import { pixels, viewable, type Pixels, type Viewable } from "./pictures.js";
import type { Result } from "./result.js";
import { stores, type Stores } from "./stores.js";
import type * as api from "./types.js";
import type { Answer, Batch, Cancellable, Fields, Query, Transfer } from "./types.js";
import { segment } from "./urls.js";
import { asQuery, checkedKey, Wire } from "./wire.js";

export interface ClientOptions {
  /** In a page, it may be relative. By default it is BLITD_URL, or `http://127.0.0.1:8400`. */
  url?: string | URL | undefined;
  /** By default it is BLITD_KEY. */
  key?: string | undefined;
  /** How many times a request may be retried. The default is 6. */
  retries?: number | undefined;
}

export interface RequestOptions extends Transfer {
  query?: Record<string, unknown>;
  json?: unknown;
  body?: FileLike;
  idempotencyKey?: string | boolean;
}

export class Client {
  readonly url: string;
  readonly images: Images;
  readonly sources: Creatable<api.SourceInfo, Fields<"create_source">, Fields<"change_source">> &
    Viewable<Answer<"measure_source">>;
  readonly buffers: Creatable<api.BufferInfo, Fields<"create_buffer">> &
    Memory<Query<"read_buffer">>;
  readonly samplers: Creatable<api.SamplerInfo, Fields<"create_sampler">>;
  readonly textures: Creatable<api.TextureInfo, Fields<"create_texture">>;
  readonly surfaces: Creatable<api.SurfaceInfo, Fields<"create_surface">> & Pixels;
  /** Deleting one also deletes the images of its planes. */
  readonly sharedSurfaces: Creatable<api.SharedSurfaceInfo, Fields<"create_shared_surface">> &
    Memory;
  readonly jobs: Jobs;
  readonly stores: Stores;
  readonly #wire: Wire;

  constructor(options: ClientOptions = {}) {
    // A URL would pass for options that leave everything out, and so name another service.
    if (typeof options !== "object" || options instanceof URL) {
      throw new TypeError("a Client takes { url, key, retries }");
    }
    const { process } = globalThis as { process?: { env?: Record<string, string | undefined> } };
    const { url = process?.env?.BLITD_URL, key = process?.env?.BLITD_KEY, retries = 6 } = options;
    if (!(retries >= 0)) throw new RangeError(`retries must be 0 or more, not ${retries}`);
    this.url = serviceUrl(url || "http://127.0.0.1:8400");
    const wire = (this.#wire = new Wire(this.url, checkedKey(key?.trim() ?? ""), retries));

    const under = (kind: string) => new Routes(wire, `/v1/${kind}`);
    const shared = under("shared-surfaces");
    this.images = images(wire);
    this.sources = { ...creatable(under("sources")), ...viewable(under("sources")) };
    this.buffers = { ...creatable(under("buffers")), ...memory(under("buffers")) };
    this.samplers = creatable(under("samplers"));
    this.textures = creatable(under("textures"));
    this.surfaces = { ...creatable(under("surfaces")), ...pixels(under("surfaces")) };
    this.sharedSurfaces = { ...creatable(shared, { planes: true }), ...memory(shared) };
    this.jobs = jobs(wire);
    this.stores = stores(wire);
  }

  /** Runs a batch, and gives its `result`, or its `results` as the `parts` of one. */
  async run(batch: Batch, options: BatchOptions = {}): Promise<Result> {
    return this.#wire.call("POST", "/v1/blits", batchCall(batch, options, this.#wire.scratch));
  }

  /** Has a batch checked and queued. Later requests on its memory come after it. */
  async submit(batch: Batch, options: BatchOptions = {}): Promise<api.JobInfo> {
    return this.#wire.json("POST", "/v1/blits", {
      ...batchCall(batch, options, this.#wire.scratch),
      headers: { Prefer: "respond-async" },
      key: options.idempotencyKey ?? true,
      harmlessTwice: false,
    });
  }

  /** A picture of a file or an array, keeping nothing. */
  async render(
    file: FileLike,
    extension: api.Extension<"render_file"> = "png",
    options?: Query<"render_file"> & Transfer,
  ): Promise<Result> {
    const call = { ...asQuery(options), body: fileBody(file) };
    return this.#wire.call("POST", `/v1/render.${segment(extension)}`, call);
  }

  /** Once this has resolved, the stream hears all that happens to the caller's handles. */
  events(options?: Cancellable): Promise<Events> {
    return openEvents(this.#wire, options);
  }

  /** Deletes every handle, of any kind, that has this label. */
  async deleteLabelled(label: string, { signal }: Cancellable = {}): Promise<void> {
    await this.#wire.call("DELETE", "/v1/handles", { query: { label }, signal });
  }

  usage(options?: Cancellable): Promise<Answer<"get_usage">> {
    return this.#wire.json("GET", "/v1/usage", asQuery(options));
  }

  /** Any other route. A POST that may have taken effect is retried only with an idempotency key. */
  async request(
    method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE",
    path: `/${string}`,
    { query, json, body, idempotencyKey, signal, onProgress }: RequestOptions = {},
  ): Promise<Result> {
    // Anything else would change the host that is given the key.
    if (!path.startsWith("/")) throw new TypeError(`the path "${path}" must start with a slash`);
    if (method === "GET" && (json !== undefined || body !== undefined)) {
      throw new TypeError("a GET has no body: give its fields as `query`");
    }
    return this.#wire.call(method, path, {
      query,
      body: json !== undefined ? jsonBody(json) : body === undefined ? body : fileBody(body),
      key: idempotencyKey,
      harmlessTwice: method.toUpperCase() !== "POST",
      signal,
      onProgress,
    });
  }
}

function serviceUrl(given: string | URL): string {
  const base = globalThis.location?.href;
  const url = URL.canParse(given, base) ? new URL(given, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new TypeError(`the URL "${given}" must start with http:// or https://`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}
