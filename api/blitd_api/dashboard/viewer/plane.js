// The one plane of an image that the viewer shows, and where its texels lie in the image.

import { lookOptions } from "../looks.js";
import { layerOf, stepsOf } from "./axes.js";
import { bandsOf, tintOf } from "./bands.js";

const SHOWN_AXES = { z: [0, 1, 2], y: [0, 2, 1], x: [1, 2, 0] };

/** x, y and z at a level. Layers are the axis after the spatial ones, and do not shrink. */
export function extentOf({ geometry, width, height, depth, layers, pyramid }, level) {
  if (pyramid) return [pyramid[level].width, pyramid[level].height, layers];
  const spatial = [width, height, depth].slice(0, Number(geometry[0]));
  const shrunk = spatial.map((side) => Math.max(1, Math.floor(side / 2 ** level)));
  return [...shrunk, layers, 1].slice(0, 3);
}

/** The planes that a projection reduces: the steps of one axis, or else all slices. */
function lineOf(image, axes, slices) {
  if (!axes.length) return { size: image.cube ? 1 : slices };
  return ["z", "t"].map((it) => axes.find(({ name }) => name === it)).find(Boolean) ?? { size: 1 };
}

/** The view's `slice`, `from` and `to` count at level 0, so that they keep their places. */
export function planeOf(image, view) {
  const { level, axis } = view;
  const [across, down, through] = SHOWN_AXES[axis];
  const extent = extentOf(image, level);
  const slices = extentOf(image, 0)[through];
  const atLevel = (slice) =>
    Math.floor((Math.min(slice, slices - 1) + 0.5) * extent[through] / slices);
  const index = atLevel(view.slice);
  const keepsLayers = axis === "z" && slices > 1 && extent[through] === slices;
  const axes = (keepsLayers && image.axes) || [];
  const steps = stepsOf(axes, index);

  const line = lineOf(image, axes, slices);
  const project = (line.size > 1 && view.project) || undefined;
  const [from, to] = [view.from ?? 0, view.to ?? Infinity]
    .map((step) => atLevel(Math.min(step, line.size - 1))).sort((a, b) => a - b);

  const bands = bandsOf(image, { keepsLayers, isProjected: Boolean(project) });
  const look = lookOptions(view, bands);
  const tinted = look.band?.map((text) => tintOf(text).index) ?? [];
  /** "steps" or "layers", if each band that is shown lies in a layer of its own. */
  const spread = look.band && bands.kind !== "components" ? bands.kind : null;
  const layerAt = (band, step) => {
    if (!axes.length) return band ?? step ?? index;
    return layerOf(axes, { ...steps, c: band ?? steps.c, [line.name]: step ?? steps[line.name] });
  };
  const layers = (spread ? tinted : [null]).flatMap((band) =>
    (project ? [from, to] : [null]).map((step) => layerAt(band, step)));

  const count = Number(image.geometry[0]) + image.geometry.includes("array");
  const placed = (u, v, w) =>
    Object.assign([], { [across]: u, [down]: v, [through]: w }).slice(0, count);
  const whole = { x: 0, y: 0, width: extent[across], height: extent[down] };
  const box = (first, thickness, { x, y, width, height } = whole) => ({
    level: level || undefined,
    origin: placed(x, y, first),
    extent: placed(width, height, thickness),
  });

  let choice = spread === "steps" ? { slice: index } : {};
  if (project) {
    const others = { ...steps, c: spread ? undefined : steps.c, [line.name]: undefined };
    choice = { ...others, project, slices: [from, to - from + 1] };
  }
  const options = { ...choice, ...look, axis: axis === "z" ? undefined : axis };

  return {
    ...whole, level, slices, axes, line, project, bands, tinted, spread, options, box,
    /** How many slices the level has, and the first and the last that the picture draws on. */
    thickness: extent[through],
    reach: [Math.min(...layers), Math.max(...layers)],
    step: steps.c,
    /** Names the texels that are shown, whatever their look. */
    subject: JSON.stringify([level, axis, index, project, from, to]),
    /** The layer of a band, if they are `spread`, and otherwise the plane's own. */
    layerOf: (band = null) => layerAt(band, null),
    texel: (u, v, w = index) => placed(u, v, w),
    /** The query that renders a part of the plane. */
    query: (part) => ({
      ...(project || spread ? box(0, extent[through], part) : box(index, 1, part)),
      ...options,
      filter: view.filter,
    }),
  };
}
