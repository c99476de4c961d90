// The axes that an image's layers run through, outermost first.

/** A layer's step along each, by name. */
export function stepsOf(axes, layer) {
  const steps = {};
  axes.reduceRight((outer, { name, size }) => {
    steps[name] = outer % size;
    return Math.floor(outer / size);
  }, layer);
  return steps;
}

export const layerOf = (axes, steps) =>
  axes.reduce((outer, { name, size }) => outer * size + steps[name], 0);

export const FACES = ["+x", "−x", "+y", "−y", "+z", "−z"];

/** The layers of cubes, as if they had axes. */
export const cubeAxes = ({ layers }) =>
  [{ name: "cube", size: layers / FACES.length }, { name: "face", size: FACES.length }];
