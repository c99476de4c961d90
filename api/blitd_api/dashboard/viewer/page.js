// One image or source, to look at closely.

import { request } from "../api.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { handles, kindOf, pathOf, subscribe } from "../handles.js";
import { revisionOf, setLook } from "../looks.js";
import { nameOf, number, sides, timing } from "../words.js";
import { aboutPanel } from "./about.js";
import { displayPanel } from "./display.js";
import { exportPanel } from "./export.js";
import { placePanel } from "./place.js";
import { planeOf } from "./plane.js";
import { VIEWED_KINDS, rail } from "./rail.js";
import { readout } from "./readout.js";
import { Stage } from "./stage.js";
import { trouble } from "./trouble.js";
import { keepView, viewFrom } from "./view.js";

/** Of a source that is larger, a link or a saved picture has only the part in sight. */
const LONGEST_WHOLE = 4096;

export function viewerPage(signal, id = "", query) {
  const isKnown = () => VIEWED_KINDS.includes(kindOf(id)) && handles.has(id);
  if (isKnown()) return viewer(handles.get(id), query, signal);
  // The address of a new image may come before its event does.
  subscribe(() => isKnown() && dispatchEvent(new Event("hashchange")), signal);
  return h("div.page", {},
    h("h1", {}, "There is no such image"),
    h("p", {}, "It may have been deleted. ", h("a", { href: "#/" }, "Back to the gallery")));
}

/** JPEG is several times quicker to make and send, but has no alpha and blurs single texels. */
function routeFor(image, { extent, width, axis }) {
  const lacksAlpha = image.opaque || /^(s?rgbx?|bgr|r|luminance)_/.test(image.format);
  const isOpaque = lacksAlpha && !/_float/.test(image.format) && image.nodata === null;
  return isOpaque && width < extent[axis === "x" ? 1 : 0] ? "render.jpg" : "render.png";
}

function viewer(image, query, signal) {
  const view = viewFrom(query, image);
  let [plane, point, revision] = [];

  const title = h("h1.name");
  const [zoom, speed] = [h("span.zoom"), h("span.muted")];
  const others = rail(image.id, signal);
  const texel = readout(signal);
  const display = displayPanel(image, view, lookChanged, signal);
  const place = placePanel(image, view, placeChanged);
  const saving = exportPanel(image, pictureQuery, signal);
  const overlay = trouble(() => image, () => stage.zoomIn());

  const stage = new Stage({
    async fetch(query, signal) {
      const url = `${pathOf(image)}/${routeFor(image, query)}`;
      const response = await request("GET", url, { query: { ...query, quality: 95 }, signal });
      display.showAutomatic(query, response.headers);
      speed.textContent = `${number(timing(response).device ?? 0, 2)} ms on the device`;
      return createImageBitmap(await response.blob());
    },
    onState(state) {
      overlay.show(state);
      if (state.error) speed.textContent = "";
    },
    onMove(sight, isFitted) {
      zoom.textContent = `${number(100 * sight.zoom, 3)}%`;
      view.sight = isFitted ? null : sight;
      keepView(image, view);
      saving.show(image, plane, [sight.x, sight.y].map(Math.floor));
    },
    onPoint: (...latest) => texel.show(image, plane, point = latest),
  }, view.sight, signal);

  function pictureQuery() {
    const isVast = image.pyramid && Math.max(plane.width, plane.height) > LONGEST_WHOLE;
    return isVast ? stage.tileInSight().query : plane.query();
  }

  function show({ refit } = {}) {
    const { width, height, subject, query } = plane = planeOf(image, view);
    place.show(plane);
    display.show(image, plane);
    texel.show(image, plane, point);
    stage.show({
      width, height, subject, revision,
      edition: JSON.stringify(query()),
      query: (box, width, height) => ({ ...query(box), width, height, fit: "fill" }),
    }, refit);
  }

  function lookChanged() {
    setLook(image.id, view);
    show();
    others.update();
  }

  function placeChanged(name) {
    point = undefined;
    show({ refit: name === "axis" });
  }

  subscribe(() => {
    if (!handles.has(image.id)) return location.replace("#/");
    image = handles.get(image.id);
    title.textContent = nameOf(image);
    if (revision === revisionOf(image)) return;
    revision = revisionOf(image);
    show();
  }, signal);

  return h("div.viewer", {},
    h("div.stage", {},
      h("div.canvas", {}, stage.canvas, overlay.elements),
      h("div.status", {}, h("span.readout-place", {}, texel.element), speed,
        button("−", () => stage.zoomBy(0.5), { ariaLabel: "Zoom out" }), zoom,
        button("+", () => stage.zoomBy(2), { ariaLabel: "Zoom in" }),
        button("Fit", () => stage.fit()), button("1:1", () => stage.actualSize()))),
    h("aside.side", {},
      h("header", {}, title, h("p.muted", {}, `${sides(image)} · ${image.format}`)),
      place.element, display.element, saving.element, aboutPanel(image, pictureQuery, signal)),
    others.element);
}
