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
  "Picture, tensor and report": (image) => ({
    temps: { ...canvas(640, 640), tensor: { format: "rgb_float16", width: 640, height: 640 } },
    commands: [
      { op: "blit", src: { image }, dst: OUT, fit: "contain", pad: "#727272" },
      { op: "blit", src: OUT, dst: { image: "$tensor" } },
    ],
    results: {
      preview: result,
      red: { ...result, channel: "r", colormap: "magma" },
      tensor: { image: "$tensor", as: "npy", channels_first: true },
    },
  }),
  "Sharpen with a blur and a program": (image) => ({
    temps: { ...canvas(960, 640), soft: canvas(960, 640).out },
    commands: [
      { op: "blit", src: { image }, dst: OUT, fit: "cover" },
      { op: "convolve", src: OUT, dst: { image: "$soft" }, sigma: 3 },
      {
        op: "compute", code: "a + (a - soft) * amount", dst: OUT,
        args: { a: OUT, soft: { image: "$soft" }, amount: 1.5 },
      },
    ],
    result,
  }),
  "Emboss with a kernel": (image) => ({
    temps: canvas(960, 640),
    commands: [
      { op: "blit", src: { image }, dst: OUT, fit: "cover" },
      { op: "convolve", src: OUT, dst: OUT, kernel: [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]] },
    ],
    result,
  }),
  "What BC1 compression loses": (image) => ({
    temps: {
      ...canvas(384, 256), lost: canvas(384, 256).out,
      blocks: { format: "rg_uint32", width: 96, height: 64 },
    },
    commands: [
      { op: "blit", src: { image }, dst: { image: "$lost" }, fit: "cover" },
      { op: "encode", src: { image: "$lost" }, dst: { image: "$blocks" }, compression: "bc1" },
      { op: "blit", src: { image: { image: "$blocks", view: { format: "bc1-srgb" } } }, dst: OUT },
      {
        op: "compute", code: "abs(a - b).rgb * 8", dst: { image: "$lost" },
        args: { a: { image: "$lost" }, b: OUT },
      },
    ],
    results: {
      decoded: result, lost: { image: "$lost", as: "png" }, blocks: { image: "$blocks" },
    },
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
