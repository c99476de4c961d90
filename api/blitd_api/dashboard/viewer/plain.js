// The controls of a picture that is no composite: one window, and perhaps a colour map.

import { get } from "../api.js";
import { button, controlsFor } from "../controls.js";
import { h } from "../dom.js";
import { errand } from "../errand.js";
import { channelsOf, defaultWindow } from "./formats.js";
import { histogram } from "./histogram.js";
import { gammaSlider, windowEnds } from "./levers.js";

const COLORMAPS = [
  "viridis", "magma", "inferno", "plasma", "cividis", "turbo", "gist_earth", "terrain",
  "cubehelix", "bone", "coolwarm", "twilight", "gray_r",
];

/** `view` is changed in place. */
export function plainControls(image, view, onChange, signal) {
  const controls = controlsFor(view, changed);
  const setting = (name) => (value) => {
    view[name] = value;
    changed();
  };
  const setWindow = setting("window");
  const [chart, ends] = [histogram("Histogram", setWindow), windowEnds("Window", setWindow)];
  const names = channelsOf(image.format);
  const maps = new Set([...COLORMAPS, view.colormap].filter(Boolean));
  let channels = [];

  // A map that cannot be had fails the picture too, which says why.
  const wantColors = errand(async ({ name }, signal) => {
    const map = name ? await get(`v1/colormaps/${encodeURIComponent(name)}`, {}, signal) : {};
    chart.showColors(map.colors);
  }, () => {}, signal);

  function showWindow(window) {
    if (!Array.isArray(window)) return;
    chart.showWindow(window);
    ends.show(window);
  }

  function refresh() {
    const isColor = (name) => names.length < 2 || "rgb".includes(name);
    const isShown = ({ name }) => (view.channel ? name === view.channel : isColor(name));
    chart.showStats(channels.filter(isShown));
    showWindow(view.window ?? defaultWindow(image));
    wantColors({ name: view.colormap });
  }

  function changed() {
    refresh();
    onChange();
  }

  refresh();
  return {
    element: h("div.stack", {},
      chart.element,
      h("div.row.window", { role: "group", ariaLabel: "Window" }, ends.inputs,
        button("Auto", () => setWindow("auto"), { title: "The 1st to the 99th percentile" }),
        button("Reset", () => setWindow(undefined))),
      names.length > 1 && controls.select("Channel", "channel", [["", "all"], ...names]),
      controls.select("Colour map", "colormap", [["", "none"], ...maps]),
      gammaSlider("Gamma", view.gamma, setting("gamma"))),
    showStats(latest) {
      channels = latest.filter(({ band }) => band === null);
      refresh();
    },
    showAutomatic(window) {
      if ((view.window ?? defaultWindow(image)) === "auto") showWindow(window);
    },
  };
}
