// Looking at images, surfaces and sources, and reading the texels of the first two.

import { memory, type Memory, type Routes } from "./handles.js";
import { linkTo, type Link } from "./links.js";
import type { NdArray } from "./npy.js";
import type { Result } from "./result.js";
import type { Answer, Cancellable, Extension, Fields, Query, Transfer } from "./types.js";
import { segment } from "./urls.js";
import { asJson, asQuery } from "./wire.js";

export interface Viewable<Stats = Answer<"measure_image">> {
  /** A picture to look at. */
  render(
    id: string,
    extension?: Extension<"render_image">,
    options?: Query<"render_image"> & Transfer,
  ): Promise<Result>;
  tile(
    id: string,
    at: readonly [zoom: number, x: number, y: number],
    extension?: Extension<"render_image_tile">,
    options?: Query<"render_image_tile"> & Transfer,
  ): Promise<Result>;
  /** The size and the zoom levels. The template needs a key, where a link's does not. */
  tiles(
    id: string,
    options?: Query<"describe_image_tiles"> & Cancellable,
  ): Promise<Answer<"describe_image_tiles">>;
  stats(id: string, options?: Query<"measure_image"> & Cancellable): Promise<Stats>;
  /** The stored components of one texel. */
  pixel(id: string, at: number[], options?: { level?: number } & Cancellable): Promise<number[]>;
  /** Lets anyone who has the link look at this one image, for `ttl` seconds. */
  link(id: string, fields?: Fields<"link_image"> & Cancellable): Promise<Link>;
}

type Box = Pick<Query<"export_image">, "level" | "origin" | "extent">;

export interface Pixels extends Viewable, Memory<Query<"read_image">> {
  /** The stored values, shaped [depth or layers,] height, width, channels. */
  read(id: string, options?: Box & Transfer): Promise<NdArray>;
  /** The stored values as a file. */
  export(
    id: string,
    extension: Extension<"export_image">,
    options?: Query<"export_image"> & Transfer,
  ): Promise<Result>;
}

export function viewable<Stats>(routes: Routes): Viewable<Stats> {
  return {
    render: async (id, extension = "png", options) =>
      routes.call("GET", id, `/render.${segment(extension)}`, asQuery(options)),
    async tile(id, at, extension = "png", options) {
      const route = `/tiles/${at.map(Number).join("/")}.${segment(extension)}`;
      return routes.call("GET", id, route, asQuery(options));
    },
    tiles: (id, options) => routes.json("GET", id, "/tiles.json", asQuery(options)),
    stats: (id, options) => routes.json("GET", id, "/stats", asQuery(options)),
    async pixel(id, at, options) {
      const call = { signal: options?.signal, query: { at, level: options?.level } };
      const texel: Answer<"read_image_pixel"> = await routes.json("GET", id, "/pixel", call);
      return texel.value.map(Number);
    },
    async link(id, fields) {
      const answer: Answer<"link_image"> = await routes.json("POST", id, "/links", asJson(fields));
      return linkTo(routes.wire.url, routes.of(id), answer);
    },
  };
}

export function pixels(routes: Routes): Pixels {
  const exported: Pixels["export"] = async (id, extension, options) =>
    routes.call("GET", id, `/export.${segment(extension)}`, asQuery(options));
  return {
    ...viewable(routes),
    ...memory(routes),
    read: async (id, options) => (await exported(id, "npy", options)).array(),
    export: exported,
  };
}
