// What several kinds of handle have in common.

import { rawBody, type Bytes } from "./bodies.js";
import { ApiError } from "./errors.js";
import type { Cancellable, Fields, Transfer } from "./types.js";
import { segment } from "./urls.js";
import { asJson, asQuery, type Call, type Wire } from "./wire.js";

/** The routes under one collection's path. */
export class Routes {
  constructor(
    readonly wire: Wire,
    readonly path: string,
  ) {}

  of(id: string, route = ""): string {
    return `${this.path}/${segment(id)}${route}`;
  }

  async json<Answer>(method: string, id: string, route: string, call?: Call): Promise<Answer> {
    return this.wire.json(method, this.of(id, route), call);
  }

  async call(method: string, id: string, route: string, call?: Call) {
    return this.wire.call(method, this.of(id, route), call);
  }
}

export interface Handles<Info, Changes = Fields<"change_buffer">> {
  get(id: string, options?: Cancellable): Promise<Info>;
  /** All of them, oldest first. */
  list(options?: { label?: string } & Cancellable): Promise<Info[]>;
  /** A null clears a field. */
  update(id: string, changes: Changes & Cancellable): Promise<Info>;
  /** It is no error if the handle is gone already. */
  delete(id: string, options?: Cancellable): Promise<void>;
}

export interface Creatable<Info, Request, Changes = Fields<"change_buffer">>
  extends Handles<Info, Changes> {
  create(fields: Request & Cancellable): Promise<Info>;
}

export interface Memory<Place = object> {
  readBytes(id: string, options?: Place & Transfer): Promise<Uint8Array<ArrayBuffer>>;
  /** With `ifVersion`, it fails if the memory has been written since that version. */
  writeBytes(
    id: string,
    bytes: Bytes,
    options?: Place & Transfer & { ifVersion?: number },
  ): Promise<void>;
}

export function handles<Info, Changes>(routes: Routes, deletion = {}): Handles<Info, Changes> {
  return {
    get: (id, options) => routes.json("GET", id, "", asQuery(options)),
    list: (options) => routes.wire.pages(routes.path, options),
    update: (id, changes) => routes.json("PATCH", id, "", asJson(changes)),
    delete: (id, options) =>
      unlessGone(routes.call("DELETE", id, "", asQuery({ ...options, ...deletion }))),
  };
}

export function creatable<Info, Request, Changes>(
  routes: Routes,
  deletion = {},
): Creatable<Info, Request, Changes> {
  return {
    ...handles(routes, deletion),
    create: (fields) => routes.wire.json("POST", routes.path, { ...asJson(fields), key: true }),
  };
}

export function memory<Place>(routes: Routes): Memory<Place> {
  return {
    readBytes: async (id, options) =>
      (await routes.call("GET", id, "/data", asQuery(options))).bytes,
    async writeBytes(id, bytes, options) {
      const { ifVersion, ...others }: Transfer & { ifVersion?: number } = options ?? {};
      // A second try at a conditional write would blame its own first on someone else.
      const condition =
        ifVersion === undefined
          ? {}
          : { headers: { "If-Match": `"${ifVersion}"` }, harmlessTwice: false };
      const call = { ...asQuery(others), ...condition, body: rawBody(bytes) };
      await routes.call("PUT", id, "/data", call);
    },
  };
}

export async function unlessGone(request: Promise<unknown>): Promise<void> {
  try {
    await request;
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "handle_not_found")) throw error;
  }
}
