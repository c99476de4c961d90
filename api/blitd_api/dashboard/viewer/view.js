// The view, as the page's address holds it. Whatever does not fit the image is left out.

import { currentAddress, keepInAddress } from "../address.js";
import { lookOf } from "../looks.js";
import { channelsOf } from "./formats.js";
import { extentOf } from "./plane.js";

export const FILTERS = ["nearest", "box", "lanczos3", "min", "max"];
export const PROJECTIONS = ["max", "min", "mean"];

export const middleSlice = (image, axis) =>
  (image.geometry === "3d" ? extentOf(image, 0)["xyz".indexOf(axis)] >> 1 : 0);

/** An address without a query shows the image in the look that it last had. */
export function viewFrom(query, image) {
  const oneOf = (name, values) => values.find((value) => value === query.get(name));
  const between = (name, least, most) => {
    const value = parseFloat(query.get(name));
    return Number.isFinite(value) ? Math.max(least, Math.min(most, value)) : undefined;
  };
  const index = (name, count) => {
    const value = between(name, 0, count - 1);
    return value && Math.floor(value);
  };
  const pair = (name) => {
    const values = query.get(name)?.split(",").map(parseFloat);
    return values?.length === 2 && values.every(Number.isFinite) ? values : undefined;
  };

  const axis = (image.geometry === "3d" && oneOf("axis", ["x", "y"])) || "z";
  const slices = extentOf(image, 0)["xyz".indexOf(axis)];
  const [window, centre, zoom] = [pair("window"), pair("at"), between("zoom", 1e-10, 1e4)];
  const look = !query.size ? lookOf(image) : {
    window: window && window[0] !== window[1] ? window : oneOf("window", ["auto"]),
    channel: oneOf("channel", channelsOf(image.format)),
    colormap: query.get("colormap") ?? undefined,
    exposure: between("exposure", -32, 32),
    gamma: between("gamma", 0.001, 1000),
    band: query.getAll("band"),
  };
  return {
    ...look,
    exposure: look.exposure ?? 0,
    level: index("level", image.levels) ?? 0,
    axis,
    slice: index("slice", slices) ?? middleSlice(image, axis),
    project: oneOf("project", PROJECTIONS),
    from: index("from", slices),
    to: index("to", slices),
    filter: oneOf("filter", FILTERS),
    sight: centre && zoom ? { x: centre[0], y: centre[1], zoom } : null,
  };
}

export function keepView(image, { sight, ...view }) {
  const { name, id } = currentAddress();
  // The address changes a moment before the page is left.
  if (name !== "view" || id !== image.id) return;
  keepInAddress({
    ...view,
    window: view.window?.toString(),
    exposure: view.exposure || null,
    level: view.level || null,
    axis: view.axis === "z" ? null : view.axis,
    slice: view.slice === middleSlice(image, view.axis) ? null : view.slice,
    at: sight && [sight.x, sight.y].map((it) => Number(it.toFixed(2))).join(),
    zoom: sight ? Number(sight.zoom.toPrecision(5)) : "fit",
  });
}
