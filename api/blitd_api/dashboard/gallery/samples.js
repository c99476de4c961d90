// Pictures that the page computes, each of a kind that shows off another part of the viewer.

import { remember } from "../handles.js";
import { setLook } from "../looks.js";
import { withProgress } from "../notices.js";
import { npy } from "../npy.js";
import { sleep } from "../pacing.js";
import { importFile } from "../uploads.js";
import { fractal, orbital, spheres, terrain, zonePlate } from "./scenes.js";

export const SAMPLES = [
  {
    label: "Fractal", scene: fractal, Type: Uint8Array, shape: [1, 1200, 1800, 3],
    options: { transfer: "srgb", format: "srgb_unorm8" },
  },
  {
    label: "Terrain", scene: terrain, Type: Uint16Array, shape: [1, 1024, 1536, 1],
    look: { colormap: "gist_earth" },
  },
  {
    label: "HDR spheres", scene: spheres, Type: Float32Array, shape: [1, 1000, 1500, 3],
    options: { transfer: "linear", format: "rgb_float16" },
  },
  {
    label: "Orbital volume", scene: orbital, Type: Float32Array, shape: [49, 192, 288, 1],
    options: { geometry: "3d" }, look: { colormap: "magma", window: [0, 1] },
  },
  { label: "Zone plate", scene: zonePlate, Type: Uint8Array, shape: [1, 1024, 1536, 1] },
];

/** A scene gives a texel's values at x, y and z, which are 0 at the centre and span 1 down. */
async function compute({ scene, Type, shape }, report, signal) {
  const [depth, height, width, channels] = shape;
  const values = new Type(depth * height * width * channels);
  let rested = performance.now();
  for (let row = 0; row < depth * height; row++) {
    const y = ((row % height) + 0.5) / height - 0.5;
    const z = (Math.floor(row / height) + 0.5) / depth - 0.5;
    for (let column = 0; column < width; column++) {
      const texel = scene((column + 0.5 - width / 2) / height, y, z);
      for (let c = 0; c < channels; c++) values[(row * width + column) * channels + c] = texel[c];
    }
    if (performance.now() - rested > 30) {
      report(row / (depth * height));
      await sleep(0);
      signal.throwIfAborted();
      rested = performance.now();
    }
  }
  return npy(values, depth > 1 ? shape : shape.slice(1));
}

export const makeSample = (sample) => withProgress(sample.label, async (report, signal) => {
  const file = await compute(sample, report, signal);
  const query = { label: sample.label, levels: "all", ...sample.options };
  const image = await importFile(file, query, { report, signal });
  setLook(image.id, sample.look ?? {});
  remember(image);
});
