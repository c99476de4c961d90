// A texture on a plane, drawn by the service's own `warp`, to show what sampler settings do.

import { keepInAddress } from "../address.js";
import { button, controlsFor, copyButton, field, optionsOf } from "../controls.js";
import { fill, h, picture, section } from "../dom.js";
import { errand } from "../errand.js";
import { handles, newestFirst, subscribe } from "../handles.js";
import { nameOf, spaced } from "../words.js";
import { ADDRESSES, FILTERS, RANGES, fieldsOf, settingsIn } from "./settings.js";
import { TEST_PATTERN, samplerOf, warp } from "./warp.js";

const MOST_OFFERED = 200;
const NO_MIPS = "This image has no mips, so Levels and LOD bias have only one level to choose " +
  "from. The gallery's samples have mips, as does an image imported with levels=all.";

const ONLY_RED = "This image has one channel, which a texture gives as red.";

const imageOf = ({ image }) => (image ? handles.get(image) : TEST_PATTERN);

/** Why an image cannot be the texture, if it cannot. */
function objectionTo(image) {
  if (!image) return "This image has been deleted. Choose another texture.";
  const isFit = image.geometry === "2d" && !image.format.includes("int")
    && image.access !== "write_only";
  return isFit ? null : "Only a readable 2D image of fractions or floats can be drawn here.";
}

export function samplerPage(signal, id, query) {
  const settings = { ...settingsIn(query), image: id ?? "" };
  const chosen = () => imageOf(settings);
  let [compared, offered] = [null, null];
  const controls = controlsFor(settings, changed);
  const [view, show] = picture({ alt: "The texture on a plane" });
  const problem = h("p.empty", { role: "status" });
  const frame = h("div.view", {}, view, problem);
  const views = h("div.views");
  const texture = controls.select("Texture", "image", []);
  const mipsNote = h("p.muted", {}, NO_MIPS);
  const redNote = h("p.muted", {}, ONLY_RED);
  const descriptor = h("pre", { ariaLabel: "Sampler descriptor" });
  const addresses = ADDRESSES.map((mode) => [mode, spaced(mode)]);
  const [across, down] = [["Across", "u"], ["Down", "v"]]
    .map((names) => controls.select(...names, addresses));

  const modes = ADDRESSES.map((mode) => {
    const [img, showMode] = picture({ alt: "" });
    const element = button([img, spaced(mode)], () => {
      for (const label of [across, down]) label.control.value = settings.u = settings.v = mode;
      changed();
    });
    return { mode, element, showMode };
  });

  function changed() {
    keepInAddress(fieldsOf(settings), settings.image ? `#/sampler/${settings.image}` : "#/sampler");
    update();
  }

  function offerImages() {
    const images = newestFirst("img").filter((it) => !objectionTo(it)).slice(0, MOST_OFFERED);
    const options = new Map([["", "test pattern"], ...images.map((it) => [it.id, nameOf(it)])]);
    if (settings.image) options.set(settings.image, chosen() ? nameOf(chosen()) : "(deleted)");
    // New options would close the list under the user's hand.
    if (offered === JSON.stringify([...options])) return;
    offered = JSON.stringify([...options]);
    fill(texture.control, optionsOf([...options])).value = settings.image;
  }

  function update() {
    offerImages();
    mipsNote.hidden = chosen()?.levels !== 1;
    redNote.hidden = !chosen()?.format?.startsWith("r_");
    const lines = Object.entries(samplerOf(settings, chosen() ?? TEST_PATTERN))
      .map(([name, it]) => `"${name}": ${JSON.stringify(it)}`);
    const text = `{${lines.join(",\n ")}}`;
    if (descriptor.textContent !== text) descriptor.textContent = text;
    for (const { mode, element } of modes) {
      element.ariaPressed = settings.u === mode && settings.v === mode;
    }
    draw();
  }

  function say(text) {
    problem.textContent = text;
    views.classList.toggle("blank", Boolean(text));
  }

  async function drawAll({ wanted, size }, signal) {
    const image = imageOf(wanted);
    const objection = image !== TEST_PATTERN && objectionTo(image);
    if (objection) return say(objection);
    show(await warp(image, wanted, ...size, signal));
    say("");
    const comparison = JSON.stringify([image, wanted.filter, wanted.border]);
    if (compared === comparison) return;
    compared = null;
    for (const { mode, showMode } of modes) {
      const flat = { ...wanted, u: mode, v: mode, span: 1.2, turn: 0, tilt: 0, bias: 0 };
      showMode(await warp(image, flat, 320, 180, signal));
    }
    compared = comparison;
  }

  const want = errand(drawAll, ({ error }) => {
    if (error) say(`The texture cannot be drawn: ${error.message}`);
  }, signal);

  function draw() {
    const size = [frame.clientWidth, frame.clientHeight];
    if (size.includes(0)) return;
    want({ wanted: { ...settings }, size, revision: JSON.stringify(chosen()) });
  }

  // It draws for the first time once it has a size.
  new ResizeObserver(draw).observe(frame);
  subscribe(update, signal);
  return h("div.playground", {},
    fill(views, frame, h("div.modes", {}, modes.map((it) => it.element))),
    h("aside.side", {},
      h("header", {}, h("h1", {}, "Sampler"),
        h("p.muted", {}, "Every pixel here is sampled on the device.")),
      h("div.stack", {}, texture, redNote),
      section("Address", across, down, field("Border", h("input", {
        type: "color", value: settings.border,
        oninput({ target }) {
          settings.border = target.value;
          changed();
        },
      }))),
      section("Filter",
        controls.choice("Texels", "filter", FILTERS),
        controls.choice("Levels", "mips", FILTERS),
        controls.slider("Anisotropy", "anisotropy", RANGES.anisotropy, (it) => `${2 ** it}×`),
        controls.slider("LOD bias", "bias", RANGES.bias),
        mipsNote),
      section("Plane",
        controls.slider("Span", "span", RANGES.span,
          (power) => `${Number((2 ** power).toPrecision(2))}×`),
        controls.slider("Turn", "turn", RANGES.turn, (degrees) => `${degrees}°`),
        controls.slider("Tilt", "tilt", RANGES.tilt)),
      section("Descriptor", descriptor, copyButton("Copy", () => descriptor.textContent))));
}
