// Has the service draw a texture on a plane. It keeps nothing there, so any key may do it.

import { request } from "../api.js";
import { PATTERN } from "./pattern.js";

/** Stands for an image's descriptor. The pattern travels with each batch. */
export const TEST_PATTERN = { id: "$pattern", width: 16, height: 16, levels: 5, transfer: "srgb" };

export const samplerOf = ({ u, v, border, filter, mips, anisotropy, bias }, image) => ({
  address: [u, v], filter, mip_filter: mips, max_anisotropy: 2 ** anisotropy, lod_bias: bias,
  ...([u, v].includes("clamp_to_border") && { border_color: borderOf(border, image) }),
});

/** A border is given as the texture's texels are read: in linear light, unless they are data. */
function borderOf(hex, { transfer }) {
  const decoded = (it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
  const codes = hex.match(/\w\w/g).map((pair) => parseInt(pair, 16) / 255);
  const channels = transfer === "data" ? codes : codes.map(decoded);
  return [...channels.map((it) => Number(it.toFixed(4))), 1];
}

/** Takes a pixel's (x, y, 1) to u, v and their divisor, with the texture's centre in the middle. */
function matrixOf({ span, turn, tilt }, image, width, height) {
  const x = [1 / height, 0, -width / height / 2];
  const y = [0, 1 / height, -0.5];
  const w = [0, 2 * tilt / height, 1 - tilt];
  const [cos, sin] = [Math.cos, Math.sin].map((f) => f(turn * Math.PI / 180) * 2 ** span);
  const row = (a, b) => x.map((_, i) => a * x[i] + b * (1 + tilt) * y[i] + w[i] / 2);
  const aspect = image.height / image.width;
  return [row(cos * aspect, sin * aspect), row(-sin, cos), w];
}

export async function warp(image, view, width, height, signal) {
  const transfer = image.transfer === "data" ? "data" : "srgb";
  const batch = {
    temps: { out: { format: "rgba_unorm8", width, height, transfer, alpha: "straight" } },
    commands: [{
      op: "warp", texture: { image: image.id, sampler: samplerOf(view, image) },
      dst: { image: "$out" }, units: "normalized", matrix: matrixOf(view, image, width, height),
    }],
    result: { image: "$out", as: "png" },
  };
  const body = new FormData();
  if (image === TEST_PATTERN) {
    batch.inputs = { pattern: { transfer: "srgb", levels: "all" } };
    body.append("pattern", PATTERN);
  }
  body.append("batch", JSON.stringify(batch));
  return (await request("POST", "v1/blits", { body, signal })).blob();
}
