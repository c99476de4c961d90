// A store's file becomes a source, which stays where it lies, or an image, which is a copy.

import { get, request } from "../api.js";
import { newestFirst, pathOf, remember } from "../handles.js";
import { importFile } from "../uploads.js";

const ZARR_METADATA = ["zarr.json", ".zattrs", ".zarray"];

export const isZarrMetadata = ({ name }) => ZARR_METADATA.includes(name);

export const canBeSource = ({ name, type }) =>
  (type === "folder" ? /\.zarr$/i : /\.(tiff?|svs|btf|tf[28]|qptiff)$/i).test(name);

/** A source ends when its file changes, which only a read finds out. */
const stillReads = (source, signal) =>
  get(`${pathOf(source)}/pixel`, { at: source.geometry === "2d" ? [0, 0] : [0, 0, 0] }, signal)
    .then(() => true, () => false);

export async function openSource(store, path, signal) {
  const known = newestFirst("src")
    .find((it) => it.store === store && it.path === path && it.series === 0);
  if (known && await stillReads(known, signal)) return known;
  const response = await request("POST", "v1/sources", { json: { store, path }, signal });
  return remember(await response.json());
}

export async function importImage(store, path, signal) {
  const label = path.split("/").at(-1).slice(0, 256).toWellFormed();
  return remember(await importFile(undefined, { store, path, label }, { signal }));
}
