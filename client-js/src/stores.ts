import type { ImportOptions } from "./images.js";
import type { Answer, Cancellable, ImageInfo, Item } from "./types.js";
import { segment } from "./urls.js";
import { asQuery, type Wire } from "./wire.js";

/** The folders and buckets that the service's operator lets the caller read. */
export interface Stores {
  list(options?: Cancellable): Promise<Item<"list_stores">[]>;
  /** All the files and folders in one folder, which is the store's top by default. */
  objects(
    store: string,
    options?: { prefix?: string } & Cancellable,
  ): Promise<Item<"list_objects">[]>;
  /** As `images.upload`, but the service reads the file from the store. */
  importImage(
    store: string,
    path: string,
    options?: ImportOptions & Cancellable,
  ): Promise<ImageInfo>;
}

export function stores(wire: Wire): Stores {
  return {
    list: async (options) =>
      (await wire.json<Answer<"list_stores">>("GET", "/v1/stores", asQuery(options))).items,
    objects: async (store, options) => wire.pages(`/v1/stores/${segment(store)}/objects`, options),
    importImage(store, path, options) {
      const fields = { ...options, store, path };
      return wire.json("POST", "/v1/images/import", { ...asQuery(fields), key: true });
    },
  };
}
