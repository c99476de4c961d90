import { fileBody, type FileLike } from "./bodies.js";
import { creatable, Routes, type Creatable } from "./handles.js";
import { pixels, type Pixels } from "./pictures.js";
import type { Cancellable, Fields, ImageInfo, Query, Transfer } from "./types.js";
import { asJson, asQuery, type Wire } from "./wire.js";

export type ImportOptions = Omit<Query<"import_image">, "store" | "path">;

export interface Images
  extends Creatable<ImageInfo, Fields<"create_image">, Fields<"change_image">>,
    Pixels {
  /** An image of a file, or of an array shaped [depth or layers,] height, width[, channels]. */
  upload(file: FileLike, options?: ImportOptions & Transfer): Promise<ImageInfo>;
  /** Another image on the same memory. */
  view(id: string, fields?: Fields<"create_view"> & Cancellable): Promise<ImageInfo>;
}

export function images(wire: Wire): Images {
  const routes = new Routes(wire, "/v1/images");
  return {
    ...creatable(routes),
    ...pixels(routes),
    async upload(file, options) {
      const call = { ...asQuery(options), body: fileBody(file), key: true };
      return wire.json("POST", "/v1/images/import", call);
    },
    view: (id, fields) => routes.json("POST", id, "/views", { ...asJson(fields), key: true }),
  };
}
