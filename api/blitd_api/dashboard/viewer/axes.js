// A slider for each of the axes that an image's layers run through.

import { controlsFor } from "../controls.js";

const NAMES = { t: "Time", z: "Z", c: "Channel" };

/** `onLayer` is given the layer that the sliders come to. */
export function axisSliders(axes, layer, onLayer) {
  const steps = {};
  axes.reduceRight((outer, { name, size }) => {
    steps[name] = outer % size;
    return Math.floor(outer / size);
  }, layer);
  const controls = controlsFor(steps, () =>
    onLayer(axes.reduce((outer, { name, size }) => outer * size + steps[name], 0)));
  return axes.filter(({ size }) => size > 1).map(({ name, size, labels }) => controls.slider(
    NAMES[name], name, { min: 0, max: size - 1 }, (step) => labels?.[step] || String(step)));
}
