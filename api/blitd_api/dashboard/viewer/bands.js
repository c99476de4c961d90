// The bands that an image offers to a composite, and the text that tints each.

import { colorsOf } from "./formats.js";

export const MOST_TINTS = 32;
const FIRST_SHOWN = 4;
const PALETTE = ["4c7dff", "22e06a", "ff3d9a", "ffc233", "22d3ee", "ff5c33", "b07cff", "ffffff"];
const OWN_COLORS = { r: "ff0000", g: "00ff00", b: "0000ff", a: "ffffff" };
const TINT = /^(\d+):([0-9a-f]{6})(?::(?:auto|([^:,]+,[^:,]+))?(?::([^:,]+))?)?$/i;

/**
 * Gives their `kind`, their `count` and `nameOf(index)`, or null if there are not several.
 * A picture that cuts across the layers or mixes them has only its components to choose from.
 */
export function bandsOf(image, { keepsLayers = true, isProjected = false } = {}) {
  const colors = colorsOf(image.format);
  if (colors.length > 1) {
    return { kind: "components", count: colors.length, nameOf: (index) => colors[index] };
  }
  if (!keepsLayers || image.geometry.startsWith("1d")) return null;
  const c = image.axes?.find(({ name }) => name === "c");
  const layers = image.axes || image.cube || isProjected ? 1 : image.layers * image.depth;
  const count = c?.size ?? layers;
  const nameOf = (index) => c?.labels?.[index] || `${c ? "Channel" : "Layer"} ${index}`;
  return count > 1 ? { kind: c ? "steps" : "layers", count, nameOf } : null;
}

export function tintOf(text) {
  const [, index, color, window, gamma] = text.match(TINT) ?? [];
  return { index: Number(index), color, window: window?.split(",").map(Number), gamma };
}

export const spellTint = ({ index, color, window, gamma }) =>
  [index, color, window, gamma].join(":").replace(/:+$/, "");

/** Those of a composite's tints that name one of `bands`. */
export const offered = (tints, bands) =>
  (tints ?? []).filter((text) => tintOf(text).index < bands?.count).slice(0, MOST_TINTS);

export function firstTint({ kind, nameOf }, index) {
  const color = kind === "components" ? OWN_COLORS[nameOf(index)] : PALETTE[index % PALETTE.length];
  return { index, color };
}

export function firstTints(bands) {
  const length = Math.min(bands.count, bands.kind === "components" ? 3 : FIRST_SHOWN);
  return Array.from({ length }, (_, index) => spellTint(firstTint(bands, index)));
}
