// What a compression does to the middle of the view. A small file is exported, and then rendered.

import { request } from "../api.js";
import { h } from "../dom.js";
import { errand } from "../errand.js";
import { pathOf } from "../handles.js";
import { revisionOf } from "../looks.js";
import { colorsOf, whiteOf } from "./formats.js";
import { extentOf } from "./plane.js";

const SIDE = 96;
const BLOCK = 4;
const GAIN = 8;

/** A box around a texel, which starts at a block's corner so that its blocks are the file's own. */
function boxAround(image, level, texel) {
  const sides = extentOf(image, level);
  const origin = texel.map((at, axis) => (axis > 1 ? at
    : BLOCK * Math.ceil(Math.max(0, Math.min(at - SIDE / 2, sides[axis] - SIDE)) / BLOCK)));
  const extent = origin.map((at, axis) => (axis > 1 ? 1 : Math.min(SIDE, sides[axis] - at)));
  return { level, origin, extent };
}

/** In the format to which blocks are decoded. */
function whiteAfter(compression) {
  if (compression.startsWith("bc6h")) return 1;
  return compression.endsWith("signed") ? 127 : 255;
}

function paint(canvas, bitmap) {
  [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  return context.getImageData(0, 0, bitmap.width, bitmap.height);
}

/** Paints how far the colours lie apart over black, and gives their PSNR. */
function paintDifference(canvas, before, after) {
  const difference = new ImageData(before.width, before.height);
  const lit = ({ data }, at) => data[at] * data[at | 3] / 255;
  let squares = 0;
  difference.data.set(before.data.map((_, at) => {
    if (at % 4 === 3) return 255;
    const error = Math.abs(lit(before, at) - lit(after, at));
    squares += error ** 2;
    return GAIN * error;
  }));
  [canvas.width, canvas.height] = [before.width, before.height];
  canvas.getContext("2d").putImageData(difference, 0, 0);
  return 10 * Math.log10(255 ** 2 * 3 * before.width * before.height / squares);
}

export function compressionPreview(signal) {
  const names = ["Original", "Compressed", `Difference × ${GAIN}`];
  const panes = names.map((ariaLabel) => h("canvas", { role: "img", ariaLabel }));
  const pictures = h("div.panes", {},
    panes.map((pane, at) => h("div", {}, pane, h("p.muted", {}, names[at]))));
  const caption = h("figcaption");
  const element = h("figure.preview", { ariaLabel: "Compression preview" }, pictures, caption);

  async function compare({ path, box, encoding, look, white }, signal) {
    const send = (method, url, query, body) => request(method, url, { query, body, signal });
    const [original, file] = await Promise.all([
      send("GET", `${path}/render.png`, { ...box, ...look }),
      send("GET", `${path}/export.ktx2`, { ...box, ...encoding }).then((it) => it.blob()),
    ]);
    const used = original.headers.get("Render-Window")?.split(",") ?? look.window;
    const window = (Array.isArray(used) ? used : [0, white])
      .map((end) => end * whiteAfter(encoding.compression) / white);
    const decoded = await send("POST", "v1/render.png", { ...look, window }, file);
    const bitmaps = await Promise.all(
      [original, decoded].map(async (answer) => createImageBitmap(await answer.blob())));
    const psnr = paintDifference(panes[2], ...bitmaps.map((it, at) => paint(panes[at], it)));
    const verdict = psnr < Infinity ? `has a PSNR of ${psnr.toFixed(1)} dB` : "looks the same";
    caption.textContent = `In ${encoding.compression}, the middle of the view ${verdict}.`;
  }

  const want = errand(compare, ({ isLoading, error }) => {
    element.ariaBusy = Boolean(isLoading);
    if (isLoading) caption.textContent = "Compressing…";
    else pictures.hidden = Boolean(error);
    if (error) caption.textContent = `There is no preview: ${error.message}.`;
  }, signal);

  return {
    element,
    /** `texel` is the one in the middle. */
    show(image, plane, texel, encoding) {
      element.hidden = !encoding.compression;
      if (element.hidden) return;
      const { window, gamma, exposure } = plane.options;
      // One channel is compared in grey, whichever others the blocks add to it.
      const [channel, another] = colorsOf(image.format);
      const own = { channel: another ? undefined : channel, opaque: image.opaque, nodata: "none" };
      want({
        path: pathOf(image),
        box: boxAround(image, plane.level, texel),
        look: { window, gamma, exposure, ...own },
        white: whiteOf(image.format),
        revision: revisionOf(image),
        encoding,
      });
    },
  };
}
