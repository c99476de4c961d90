// How each image is shown. The viewer sets it, and thumbnails follow.

import { bandsOf, firstTints, offered } from "./viewer/bands.js";

/** Differs between two descriptors of an image if their pictures may. */
export const revisionOf = ({ version, nodata, axes, opaque }) =>
  JSON.stringify([version, nodata, axes, opaque]);

export function setLook(id, { window, channel, colormap, exposure, gamma, band }) {
  sessionStorage.setItem(id, JSON.stringify({ window, channel, colormap, exposure, gamma, band }));
}

/** The one that it last had. An image with a `c` axis starts as a composite. */
export function lookOf(image) {
  const bands = bandsOf(image);
  const first = bands?.kind === "steps" ? { band: firstTints(bands) } : {};
  return JSON.parse(sessionStorage.getItem(image.id)) ?? first;
}

/** A look as a render takes it. Its composite counts only as far as there are such `bands`. */
export function lookOptions({ window, channel, colormap, exposure, gamma, band }, bands) {
  const tints = offered(band, bands);
  const own = tints.length ? { band: tints } : { window, channel, colormap, gamma };
  return { ...own, exposure: exposure || undefined };
}

/** The options that show an image's middle plane in its look. */
export function thumbnailOptions(image) {
  const bands = bandsOf(image);
  const options = lookOptions(lookOf(image), bands);
  const showsLayers = options.band && bands.kind === "layers";
  return showsLayers ? options : { ...options, slice: image.depth >> 1 };
}
