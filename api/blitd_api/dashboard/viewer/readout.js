// The values under the pointer.

import { get, request } from "../api.js";
import { fill, h } from "../dom.js";
import { errand } from "../errand.js";
import { pathOf } from "../handles.js";
import { revisionOf } from "../looks.js";
import { exact } from "../words.js";
import { channelsOf, colorsOf } from "./formats.js";

const TILE = 256;

/** A texel of each layer that is shown. */
function storedAt(image, plane, x, y) {
  const { level } = plane;
  const bands = plane.spread ? plane.tinted : [null];
  return {
    at: plane.spread ? [x, y] : plane.texel(x, y),
    names: plane.spread ? bands.map(plane.bands.nameOf) : channelsOf(image.format),
    texels: bands.map((band) => ({ at: plane.texel(x, y, plane.layerOf(band)), level })),
  };
}

/** Only tiles have a projection's values. They are of the first level, and hold float32. */
function projectedAt(image, plane, x, y) {
  if (plane.level || image.format.endsWith("int32")) return { at: [x, y], texels: [] };
  const { band, channel } = plane.options;
  const zoom = Math.max(0, Math.ceil(Math.log2(Math.max(plane.width, plane.height) / TILE)));
  const colors = channel ? [channel] : colorsOf(image.format);
  const route = `${zoom}/${Math.floor(x / TILE)}/${Math.floor(y / TILE)}`;
  return {
    at: [x, y],
    names: band ? plane.tinted.map(plane.bands.nameOf) : colors,
    tile: { route, query: plane.options },
  };
}

export function readout(signal) {
  const element = h("span.readout", { role: "status", ariaLabel: "Texel" });
  let [kept, subject] = [null, null];

  async function fromTile({ path, tile, revision, names, at: [x, y] }, signal) {
    const name = JSON.stringify([tile, revision]);
    if (kept?.name !== name) {
      const url = `${path}/tiles/${tile.route}.npy`;
      const file = await (await request("GET", url, { query: tile.query, signal })).arrayBuffer();
      kept = { name, values: new Float32Array(file.slice(-4 * TILE * TILE * names.length)) };
    }
    const start = ((y % TILE) * TILE + (x % TILE)) * names.length;
    return [...kept.values.subarray(start, start + names.length)];
  }

  async function fromTexels({ path, texels }, signal) {
    const answers = await Promise.all(texels.map((query) => get(`${path}/pixel`, query, signal)));
    return answers.flatMap(({ value }) => value);
  }

  const want = errand(async (wanted, signal) => {
    if (!wanted.at) return fill(element);
    const values = await (wanted.tile ? fromTile : fromTexels)(wanted, signal);
    if (wanted.subject !== subject) return;
    fill(element, h("span.muted", {}, `${wanted.at.join(", ")} `), values.map((value, index) =>
      h("span", {}, h("i", {}, wanted.names[index]), ` ${exact(value)} `)));
  }, ({ error }) => error && fill(element), signal);

  return {
    element,
    show(image, plane, [x, y] = [-1, -1]) {
      if (subject !== plane.subject) fill(element);
      ({ subject } = plane);
      if (x < 0 || y < 0 || x >= plane.width || y >= plane.height) return want({});
      const what = (plane.project ? projectedAt : storedAt)(image, plane, x, y);
      want({ ...what, subject, path: pathOf(image), revision: revisionOf(image) });
    },
  };
}
