// One image, to look at closely.

import { get, request, unlessGone } from "../api.js";
import { button, controlsFor } from "../controls.js";
import { fill, h, section } from "../dom.js";
import { handles, kindOf, pathOf, subscribe } from "../handles.js";
import { lookOf, revisionOf, setLook } from "../looks.js";
import { coalesced } from "../pacing.js";
import { nameOf, number, sides, timing } from "../words.js";
import { aboutPanel } from "./about.js";
import { axisSliders } from "./axes.js";
import { displayPanel } from "./display.js";
import { planeOf } from "./plane.js";
import { rail } from "./rail.js";
import { Stage } from "./stage.js";

const FILTERS = [["", "default"], "nearest", "box", "lanczos3", "min", "max"];

export function viewerPage(signal, id = "") {
  if (kindOf(id) === "img" && handles.has(id)) return viewer(handles.get(id), signal);
  return h("div.page", {},
    h("h1", {}, "There is no such image"),
    h("p", {}, "It may have been deleted. ", h("a", { href: "#/" }, "Back to the gallery")));
}

function viewer(image, signal) {
  const path = pathOf(image);
  const look = { exposure: 0, ...lookOf(image.id) };
  const place = { level: 0, axis: "z", slice: image.depth >> 1, filter: "" };
  let [plane, point, revision] = [planeOf(image, place), null, null];

  const title = h("h1.name");
  const [zoom, speed] = [h("span.zoom"), h("span.muted")];
  const readout = h("span.readout", { role: "status", ariaLabel: "Texel" });
  const sliceField = h("div.stack");
  const others = rail(image.id, signal);
  const controls = controlsFor(place, placeChanged);
  const display = displayPanel(image, look, {
    boxOf: () => plane.box({ x: 0, y: 0, ...plane }),
    onChange: lookChanged,
    onNamed: () => readTexel(),
  }, signal);

  const stage = new Stage({
    async fetch(box, width, height) {
      // JPEG is several times quicker to make and send, but has no alpha and blurs single texels.
      const lacksAlpha = image.opaque || /^(s?rgbx?|bgr|r|luminance)_/.test(image.format);
      const isOpaque = lacksAlpha && !/_float/.test(image.format) && image.nodata === null;
      const route = isOpaque && width < box.width ? "render.jpg" : "render.png";
      const { axis, filter } = place;
      const size = { width, height, fit: "fill", quality: 95 };
      const query = { ...plane.box(box), ...look, ...size, axis, filter };
      const response = await request("GET", `${path}/${route}`, { query, signal });
      display.showWindow(response.headers.get("Render-Window")?.split(",").map(Number));
      speed.textContent = `${number(timing(response).device ?? 0, 2)} ms on the device`;
      return createImageBitmap(await response.blob());
    },
    onZoom: (factor) => (zoom.textContent = `${number(100 * factor, 3)}%`),
    onPoint(x, y) {
      if (point?.[0] === x && point[1] === y) return;
      point = [x, y];
      readTexel();
    },
  }, signal);

  const readTexel = coalesced(async () => {
    const [x, y] = point ?? [-1, -1];
    if (x < 0 || y < 0 || x >= plane.width || y >= plane.height) return fill(readout);
    const query = { at: plane.texel(x, y), level: place.level };
    const texel = await get(`${path}/pixel`, query, signal).catch(unlessGone);
    fill(readout, h("span.muted", {}, `${query.at.join(", ")} `), texel?.value.map((value, index) =>
      h("span", {}, h("i", {}, display.channelName(index)), ` ${number(value, 6)} `)));
  });

  function lookChanged() {
    setLook(image.id, look);
    stage.show(plane);
    others.update();
  }

  function placeChanged(name) {
    if (name === "axis") place.slice = planeOf(image, place).slices >> 1;
    if (name) point = null;
    plane = planeOf(image, place);
    if (name === "axis") {
      offerSlices();
      stage.fit();
    }
    stage.show(plane);
    display.measure();
    readTexel();
  }

  function offerSlices() {
    const label = image.geometry === "3d" ? "Slice" : "Layer";
    sliceField.hidden = plane.slices < 2;
    fill(sliceField, image.axes && place.axis === "z"
      ? axisSliders(image.axes, place.slice, layerChosen)
      : controls.slider(label, "slice", { min: 0, max: plane.slices - 1 }));
  }

  function layerChosen(layer) {
    place.slice = layer;
    placeChanged("slice");
  }

  subscribe(() => {
    const latest = handles.get(image.id);
    if (!latest) return location.replace("#/");
    title.textContent = nameOf(latest);
    if (revision === revisionOf(latest)) return;
    const hasOtherAxes = JSON.stringify(image.axes) !== JSON.stringify(latest.axes);
    [image, revision] = [latest, revisionOf(latest)];
    if (hasOtherAxes) offerSlices();
    placeChanged();
  }, signal);
  offerSlices();

  return h("div.viewer", {},
    h("div.stage", {},
      h("div.canvas", {}, stage.canvas),
      h("div.status", {}, readout, speed,
        button("−", () => stage.zoomBy(0.5), { ariaLabel: "Zoom out" }), zoom,
        button("+", () => stage.zoomBy(2), { ariaLabel: "Zoom in" }),
        button("Fit", () => stage.fit()), button("1:1", () => stage.actualSize()))),
    h("aside.side", {},
      h("header", {}, title, h("p.muted", {}, `${sides(image)} · ${image.format}`)),
      display.element,
      section("View",
        image.levels > 1 && controls.slider("Level", "level", { min: 0, max: image.levels - 1 }),
        image.geometry === "3d" && controls.choice("Axis", "axis", ["x", "y", "z"]),
        sliceField,
        controls.select("Reduction", "filter", FILTERS)),
      aboutPanel(image, signal)),
    others.element);
}
