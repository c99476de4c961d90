// The part of the viewer's panel that says how values become colours.

import { get, unlessGone } from "../api.js";
import { button, controlsFor } from "../controls.js";
import { fill, h, section } from "../dom.js";
import { pathOf } from "../handles.js";
import { coalesced, sleep } from "../pacing.js";
import { number } from "../words.js";
import { histogram } from "./histogram.js";

const COLORMAPS = [
  "viridis", "magma", "inferno", "plasma", "cividis", "turbo", "gist_earth", "terrain",
  "cubehelix", "bone", "coolwarm", "twilight", "gray_r",
];
const STATS_REST_MS = 250;

function defaultWindow({ format, transfer }) {
  const [, sign, bits] = format.match(/_([us])[a-z]+(5|8|10|16|24|32)/) ?? [];
  if (transfer === "data" && !(bits <= 8)) return "auto";
  return [0, bits ? 2 ** (bits - (sign === "s")) - 1 : 1];
}

/**
 * `look` is changed in place. `boxOf` gives the box to measure. `onNamed` is called once the
 * channels' names are known, which come with the first statistics.
 */
export function displayPanel(image, look, { boxOf, onChange, onNamed }, signal) {
  const controls = controlsFor(look, changed);
  const chart = histogram(setWindow);
  const channelField = h("div", { hidden: true });
  const ends = ["Window low", "Window high"].map((ariaLabel) => h("input", {
    type: "number", step: "any", ariaLabel,
    onchange() {
      const [low, high] = ends.map((input) => input.valueAsNumber);
      if (Number.isFinite(low - high) && low !== high) setWindow([low, high]);
    },
  }));
  let channels = [];

  function setWindow(window) {
    look.window = window;
    changed("window");
  }

  function changed(name) {
    if (name === "channel") chart.showStats(channels, look.channel);
    if (name === "colormap") fetchColors();
    onChange();
  }

  const fetchColors = coalesced(async () => {
    const map = look.colormap ? await get(`v1/colormaps/${look.colormap}`, {}, signal) : {};
    chart.showColors(map.colors);
  });

  const measure = coalesced(async () => {
    // Bins narrower than one code would leave gaps between the bars.
    const query = { ...boxOf(), bins: image.format.endsWith("8") ? 64 : 2048 };
    const stats = await get(`${pathOf(image)}/stats`, query, signal).catch(unlessGone);
    if (!stats) return;
    const isFirst = !channels.length;
    if (isFirst && stats.channels.length > 1) {
      const names = stats.channels.map(({ name }) => name);
      fill(channelField, controls.select("Channel", "channel", [["", "all"], ...names]));
      channelField.hidden = false;
    }
    chart.showStats(channels = stats.channels, look.channel);
    if (isFirst) onNamed();
    await sleep(STATS_REST_MS);
  });

  fetchColors();
  return {
    measure,
    channelName: (index) => channels[index]?.name,
    /** `used` is what "auto" came to, which the service cannot say if a write overtook it. */
    showWindow(used) {
      const chosen = look.window ?? defaultWindow(image);
      const window = chosen === "auto" ? used : chosen;
      if (!window) return;
      chart.showWindow(window);
      ends.forEach((input, index) => {
        if (input !== document.activeElement) input.value = number(window[index]);
      });
    },
    element: section("Display",
      chart.element,
      h("div.row.window", { role: "group", ariaLabel: "Window" }, ends,
        button("Auto", () => setWindow("auto"), { title: "The 1st to the 99th percentile" }),
        button("Reset", () => setWindow(undefined))),
      channelField,
      controls.select("Colour map", "colormap", [["", "none"], ...COLORMAPS]),
      controls.slider("Exposure", "exposure", { min: -8, max: 8, step: 0.25 },
        (stops) => `${stops > 0 ? "+" : ""}${stops} EV`),
      chart.table),
  };
}
