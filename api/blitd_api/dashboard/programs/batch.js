// The batch that runs a draft. It writes only temps, so a read key may send it.

import { handles } from "../handles.js";
import { float } from "../workbench/json.js";
import { TEST_PICTURE, argumentsOf, readsImage } from "./draft.js";

/** A larger result would be slow to follow a slider, unless its size is asked for. */
const LONGEST_SIDE = 1024;
const PLAIN_SIZE = { width: 768, height: 512 };
const TEST_CODE = "(0.55 + 0.45 * cos(uv.x * 6 + vec(0, 2, 4))) ** 2 * (1.1 - uv.y)"
  + " * (0.5 + 0.5 * ((x // 64 + y // 64) % 2)) + 0.5 * (length((uv - 0.5) * size) < size.y / 5)";

/** The values of an argument with sliders. */
export const numbersOf = ({ kind, numbers }) => Array.from(
  { length: parseInt(kind) || 1 }, (_, index) => numbers[index] ?? numbers[0]);

/** The size of the first image, within bounds. A side that is typed scales the other with it. */
export function sizeOf(draft) {
  const first = argumentsOf(draft).find(readsImage);
  const { width, height } = handles.get(first?.image) ?? PLAIN_SIZE;
  const scale = draft.width / width || draft.height / height
    || Math.min(1, LONGEST_SIDE / Math.max(width, height));
  const scaled = (side) => Math.max(1, Math.round(side * scale));
  return { width: draft.width || scaled(width), height: draft.height || scaled(height) };
}

function lookOf(look) {
  if (look === "srgb") return [{ format: "srgba_unorm8", alpha: "straight" }];
  if (look === "data") return [{ format: "rgba_unorm8", alpha: "straight" }];
  return [{ format: "r_float32" }, { window: "auto", colormap: look }];
}

/** Throws if an image is gone. The program is the last command. */
export function batchOf(draft, code) {
  const size = sizeOf(draft);
  const [format, look] = lookOf(draft.look);
  const temps = { out: { ...format, ...size } };
  const commands = [];

  function imageOf({ name, image }) {
    if (handles.has(image)) return handles.get(image);
    if (image !== TEST_PICTURE) throw new Error(`The image for ${name} is gone. Choose another.`);
    if (!temps.test) commands.push({ op: "compute", code: TEST_CODE, dst: { image: "$test" } });
    temps.test = { format: "srgba_unorm8", ...size };
    return { id: "$test", geometry: "2d", ...temps.test };
  }

  /** A program reads an image at its own position, so the two must have one size. */
  function fitted(argument) {
    const { id, geometry, width, height, format, transfer, alpha, nodata } = imageOf(argument);
    const src = { image: id, ...(geometry !== "2d" && { extent: [width, height, 1] }) };
    if (width === size.width && height === size.height) return src;
    const temp = `scaled${commands.length}`;
    temps[temp] = { format, ...size, transfer, alpha };
    const dst = { image: `$${temp}` };
    const missing = nodata !== null && { nodata: "image" };
    commands.push({ op: "blit", src, dst, fit: "cover", ...missing });
    return dst;
  }

  function texture({ filter, address, ...argument }) {
    const { id, format } = imageOf(argument);
    // Integers cannot be averaged.
    const sampler = { filter: format.includes("int") ? "nearest" : filter, address };
    return { texture: { image: id, sampler } };
  }

  function valueOf(argument) {
    switch (argument.kind) {
      case "image": return fitted(argument);
      case "texture": return texture(argument);
      case "table": return { table: argument.table.map(float) };
      case "switch": return argument.isOn;
      case "whole number": return Math.round(argument.numbers[0]);
      case "number": return float(argument.numbers[0]);
      default: return numbersOf(argument).map(float);
    }
  }

  const args = Object.fromEntries(argumentsOf(draft).map((it) => [it.name, valueOf(it)]));
  commands.push({ op: "compute", code, args, dst: { image: "$out" } });
  return { temps, commands, result: { image: "$out", as: "png", ...look } };
}
