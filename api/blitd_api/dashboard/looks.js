// How each image is shown. The viewer sets it, and thumbnails follow.

export const lookOf = (id) => JSON.parse(sessionStorage.getItem(id)) ?? {};

/** Differs between two descriptors of an image if their pictures may. */
export const revisionOf = ({ version, nodata, axes, opaque }) =>
  JSON.stringify([version, nodata, axes, opaque]);

export function setLook(id, { window, channel, colormap, exposure }) {
  sessionStorage.setItem(id, JSON.stringify({ window, channel, colormap, exposure }));
}
