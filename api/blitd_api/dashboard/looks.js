// How each image is shown. The viewer sets it, and thumbnails follow.

export const lookOf = (id) => JSON.parse(sessionStorage.getItem(id)) ?? {};

export function setLook(id, { window, channel, colormap, exposure }) {
  sessionStorage.setItem(id, JSON.stringify({ window, channel, colormap, exposure }));
}
