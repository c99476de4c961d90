// The part of the viewer's panel that says how values become colours.

import { controlsFor } from "../controls.js";
import { fill, h, section } from "../dom.js";
import { firstTints, offered } from "./bands.js";
import { compositeControls } from "./composite.js";
import { plainControls } from "./plain.js";
import { basisOf, statistics } from "./statistics.js";

const MODES = [["plain", "Plain"], ["composite", "Composite"]];

/** `view` is changed in place. */
export function displayPanel(image, view, onChange, signal) {
  const plain = plainControls(image, view, onChange, signal);
  const [modeField, body, estimate] = [h("div"), h("div"), h("p.note.muted")];
  const mode = { name: null };
  let [bands, composite, layout, channels, lastTints] = [null, null, null, [], []];

  const figures = statistics((latest) => (composite ?? plain).showStats(channels = latest), signal);
  const modes = controlsFor(mode, () => {
    const again = offered(lastTints, bands).length ? lastTints : firstTints(bands);
    [lastTints, view.band] = mode.name === "plain" ? [view.band, []] : [lastTints, again];
    onChange();
  });

  /** Controls are made anew only if they must be, since that takes the focus from them. */
  function layOut(latest, plane) {
    const name = plane.tinted.length ? "composite" : "plain";
    const offer = JSON.stringify([plane.bands?.kind, latest.axes]);
    const hasOtherBands = offer !== layout?.offer;
    if (!hasOtherBands && name === layout.name) return;
    [bands, layout, mode.name] = [plane.bands, { offer, name }, name];
    modeField.hidden = !bands;
    if (hasOtherBands) fill(modeField, bands && modes.choice("Bands", "name", MODES));
    composite = name === "composite" ? compositeControls(bands, view, onChange) : null;
    (composite ?? plain).showStats(channels);
    fill(body, (composite ?? plain).element);
  }

  return {
    element: section("Display", modeField, body, estimate,
      controlsFor(view, onChange).slider("Exposure", "exposure", { min: -8, max: 8, step: 0.25 },
        (stops) => `${stops > 0 ? "+" : ""}${stops} EV`),
      figures.element),
    show(latest, plane) {
      layOut(latest, plane);
      figures.show(latest, plane);
    },
    /** What "auto" came to in a render, which the service cannot say if a write overtook it. */
    showAutomatic(query, headers) {
      const ends = headers.get("Render-Window")?.split(",").map(Number);
      const [, level, share] = headers.get("Render-Window-From")?.match(/=(\d+).*=(.+)/) ?? [];
      estimate.textContent = level
        ? `Automatic windows are estimated from ${basisOf({ level, share })}.` : "";
      if (ends) (query.band ? composite : plain)?.showAutomatic(ends, query.band);
    },
  };
}
