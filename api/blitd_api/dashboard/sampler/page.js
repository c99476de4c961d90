// A texture on a plane, drawn by the service's own `warp`, to show what sampler settings do.

import { post, request } from "../api.js";
import { button, controlsFor, copyButton, field } from "../controls.js";
import { h, picture, section } from "../dom.js";
import { PASSING, handles, newestFirst, remember, remove } from "../handles.js";
import { coalesced } from "../pacing.js";
import { importFile } from "../uploads.js";
import { nameOf, spaced } from "../words.js";
import { PATTERN } from "./pattern.js";

const ADDRESSES = ["clamp_to_edge", "clamp_to_border", "repeat", "mirrored_repeat"];
const FILTERS = ["nearest", "linear"];

const settings = {
  u: "mirrored_repeat", v: "repeat", border: "#141228", filter: "nearest", mips: "linear",
  anisotropy: 3, bias: 0, span: 1.75, turn: 18, tilt: 0.6,
};

const samplerOf = ({ u, v, border, filter, mips, anisotropy, bias }) => ({
  address: [u, v], filter, mip_filter: mips, max_anisotropy: 2 ** anisotropy, lod_bias: bias,
  ...([u, v].includes("clamp_to_border") && { border_color: linearLight(border) }),
});

function linearLight(hex) {
  const decoded = (it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
  const channels = hex.match(/\w\w/g).map((pair) => decoded(parseInt(pair, 16) / 255));
  return [...channels.map((light) => Number(light.toFixed(4))), 1];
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

async function warp(image, view, width, height) {
  const sampler = samplerOf(view);
  const texture = remember(await post("v1/textures", { image: image.id, sampler, ...PASSING }));
  const transfer = image.transfer === "data" ? "data" : "srgb";
  const json = {
    temps: { out: { format: "rgba_unorm8", width, height, transfer, alpha: "straight" } },
    commands: [{
      op: "warp", texture: texture.id, dst: { image: "$out" }, units: "normalized",
      matrix: matrixOf(view, image, width, height),
    }],
    result: { image: "$out", as: "png" },
  };
  try {
    return await (await request("POST", "v1/blits", { json })).blob();
  } finally {
    await remove(texture);
  }
}

export function samplerPage(signal, id) {
  const images = newestFirst("img").filter((image) => image.geometry === "2d"
    && !image.format.includes("int") && image.access !== "write_only").slice(0, 200);
  settings.image = images.some((image) => image.id === id) ? id : "";
  let [pattern, compared] = [null, null];
  const controls = controlsFor(settings, () => draw());
  const [view, show] = picture({ alt: "The texture on a plane" });
  const frame = h("div.view", {}, view);
  const descriptor = h("pre", { ariaLabel: "Sampler descriptor" });
  const addresses = ADDRESSES.map((mode) => [mode, spaced(mode)]);
  const [across, down] = [["Across", "u"], ["Down", "v"]]
    .map((names) => controls.select(...names, addresses));

  const modes = ADDRESSES.map((mode) => {
    const [img, showMode] = picture({ alt: "" });
    const element = button([img, spaced(mode)], () => {
      for (const label of [across, down]) label.control.value = settings.u = settings.v = mode;
      draw();
    });
    return { mode, element, showMode };
  });

  async function source() {
    if (handles.has(settings.image)) return handles.get(settings.image);
    const options = { transfer: "srgb", levels: "all", durability: "scratch", ...PASSING };
    if (!handles.has(pattern?.id)) pattern = remember(await importFile(PATTERN, options));
    return pattern;
  }

  const draw = coalesced(async () => {
    if (signal.aborted) return handles.has(pattern?.id) && remove(pattern);
    const sampler = samplerOf(settings);
    const lines = Object.entries(sampler).map(([name, it]) => `"${name}": ${JSON.stringify(it)}`);
    descriptor.textContent = `{${lines.join(",\n ")}}`;
    for (const { mode, element } of modes) {
      element.ariaPressed = settings.u === mode && settings.v === mode;
    }
    const image = await source();
    show(await warp(image, settings, frame.clientWidth || 1, frame.clientHeight || 1));
    const comparison = [image.id, settings.filter, settings.border].join();
    if (compared === comparison) return;
    compared = comparison;
    for (const { mode, showMode } of modes) {
      const flat = { ...settings, u: mode, v: mode, span: 1.2, turn: 0, tilt: 0, bias: 0 };
      showMode(await warp(image, flat, 320, 180));
    }
  });

  // It draws for the first time once it has a size, and tidies up once it has been left.
  new ResizeObserver(draw).observe(frame);
  signal.addEventListener("abort", draw);
  return h("div.playground", {},
    h("div.views", {}, frame, h("div.modes", {}, modes.map((it) => it.element))),
    h("aside.side", {},
      h("header", {}, h("h1", {}, "Sampler"),
        h("p.muted", {}, "Every pixel here is sampled on the device.")),
      controls.select("Texture", "image",
        [["", "test pattern"], ...images.map((image) => [image.id, nameOf(image)])]),
      section("Address", across, down, field("Border", h("input", {
        type: "color", value: settings.border,
        oninput({ target }) {
          settings.border = target.value;
          draw();
        },
      }))),
      section("Filter",
        controls.choice("Texels", "filter", FILTERS),
        controls.choice("Levels", "mips", FILTERS),
        controls.slider("Anisotropy", "anisotropy", { min: 0, max: 4 }, (it) => `${2 ** it}×`),
        controls.slider("LOD bias", "bias", { min: -4, max: 4, step: 0.25 })),
      section("Plane",
        controls.slider("Span", "span", { min: -3, max: 6, step: 0.25 },
          (power) => `${Number((2 ** power).toPrecision(2))}×`),
        controls.slider("Turn", "turn", { min: -180, max: 180 }, (degrees) => `${degrees}°`),
        controls.slider("Tilt", "tilt", { min: 0, max: 0.95, step: 0.05 })),
      section("Descriptor", descriptor, copyButton("Copy", () => descriptor.textContent))));
}
