// Batches to start from. Each is given an image's id, and writes only temps.

const OUT = { image: "$out" };
const canvas = (width, height) => ({ out: { format: "srgba_unorm8", width, height } });
const box = (origin, extent) => ({ ...OUT, origin, extent });
const result = { ...OUT, as: "png" };

export const WITHOUT_IMAGE = "Gradient from four texels";

export const RECIPES = {
  "Mirrored tiles": (image) => ({
    temps: canvas(960, 640),
    commands: [
      { op: "blit", src: { image }, dst: box([0, 0], [480, 320]), fit: "cover" },
      { op: "blit", src: box([0, 0], [480, 320]), dst: box([480, 0], [480, 320]), flip: "x" },
      { op: "blit", src: box([0, 0], [960, 320]), dst: box([0, 320], [960, 320]), flip: "y" },
    ],
    result,
  }),
  "Thumbnail": (image) => ({
    temps: canvas(512, 512),
    commands: [{ op: "blit", src: { image }, dst: OUT, fit: "cover", filter: "lanczos3" }],
    result: { ...OUT, as: "webp", quality: 90 },
  }),
  "Four filters side by side": (image) => ({
    temps: canvas(640, 428),
    commands: ["nearest", "linear", "box", "lanczos3"].map((filter, index) => ({
      op: "blit", src: { image }, dst: box([320 * (index % 2), 214 * (index >> 1)], [320, 214]),
      filter,
    })),
    result,
  }),
  "Tensor for a model": (image) => ({
    temps: { out: { format: "rgb_float16", width: 224, height: 224 } },
    commands: [{ op: "blit", src: { image }, dst: OUT, fit: "cover", scale: 2, bias: -1 }],
    result: { ...OUT, as: "npy", channels_first: true },
  }),
  [WITHOUT_IMAGE]: () => ({
    temps: { ...canvas(960, 640), seed: canvas(2, 2).out },
    commands: [
      ...["#7c5cff", "#ff9142", "#28c8b4", "#1a183a"].map((color, index) => ({
        op: "fill", dst: { image: "$seed", origin: [index % 2, index >> 1], extent: [1, 1] }, color,
      })),
      { op: "blit", src: { image: "$seed" }, dst: OUT, filter: "cubic" },
    ],
    result,
  }),
};

/** JSON that keeps on one line whatever fits there. */
export function pretty(value, indent = "") {
  if (typeof value !== "object") return JSON.stringify(value);
  const isList = Array.isArray(value);
  const [open, close] = isList ? "[]" : "{}";
  const items = Object.entries(value)
    .map(([name, item]) => `${isList ? "" : `"${name}": `}${pretty(item, `${indent}  `)}`);
  const line = `${open}${items.join(", ")}${close}`;
  if (indent && indent.length + line.length <= 76 && !line.includes("\n")) return line;
  return `${open}\n${items.map((item) => `${indent}  ${item}`).join(",\n")}\n${indent}${close}`;
}
