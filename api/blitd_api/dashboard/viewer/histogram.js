// The histogram of each channel, with the window over it. Dragging across it sets the window.

import { fill, h, svg } from "../dom.js";
import { within } from "./digits.js";

const [WIDTH, HEIGHT] = [256, 100];
const MOST_BARS = 128;
const sum = (counts) => counts.reduce((a, b) => a + b, 0);

/** All the values, unless a few outliers, such as a sun or a hot pixel, would crush the rest. */
function rangeOf({ min, max, count, histogram: counts }) {
  const edgeAt = (share) => {
    let below = 0;
    return counts.findIndex((inBin) => (below += inBin) >= share * count) / counts.length;
  };
  const [first, last] = [edgeAt(0.02), edgeAt(0.98) + 1 / counts.length];
  const bulk = last - first;
  const parts = bulk > 1 / 4 ? [0, 1] : [Math.max(0, first - bulk), Math.min(1, last + bulk)];
  return parts.map((part) => min + (max - min) * part);
}

export function histogram(label, onWindow) {
  const curves = svg("g", {});
  const shades = [0, 1].map(() => svg("rect", { class: "shade", height: HEIGHT }));
  const chart = svg("svg", {
    class: "histogram", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none",
    role: "img", "aria-label": label,
  }, curves, shades);
  const [bar, axis] = [h("div.colorbar"), h("div.tick")];
  let [low, high, ends, colors, start] = [0, 1, null, ["#000", "#fff"], null];
  const place = (value) => (value - low) / (high - low);

  function drawWindow() {
    const [from, to] = (ends ?? [low, high]).map(place);
    const [left, right] = [Math.min(from, to), Math.max(from, to)]
      .map((part) => WIDTH * Math.max(0, Math.min(1, part)));
    shades[0].setAttribute("width", left);
    shades[1].setAttribute("x", right);
    shades[1].setAttribute("width", WIDTH - right);
    const stops = colors.map((color, index) =>
      `${color} ${100 * (from + (to - from) * index / (colors.length - 1))}%`);
    bar.style.background = `linear-gradient(90deg, ${from < to ? stops : stops.reverse()})`;
  }

  function curve({ name, min, max, histogram: bins }, isAlone) {
    const inSight = bins.length * Math.min(1, (high - low) / (max - min));
    const group = Math.ceil(inSight / MOST_BARS);
    const counts = Array.from({ length: Math.ceil(bins.length / group) },
      (_, index) => sum(bins.slice(index * group, (index + 1) * group)));
    const peak = Math.max(...counts);
    const edge = (index) => WIDTH * place(min + (max - min) * index * group / bins.length);
    // A square root keeps rare values in sight beside a peak.
    const steps = counts.map((count, bin) =>
      `V${HEIGHT * (1 - 0.95 * Math.sqrt(count / peak))}H${edge(bin + 1)}`);
    const d = `M${edge(0)} ${HEIGHT}${steps.join("")}V${HEIGHT}`;
    return svg("path", { class: isAlone ? "alone" : name, d });
  }

  const valueAt = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    const part = Math.max(0, Math.min(1, (clientX - left) / width));
    return Number(within(low + (high - low) * part, high - low));
  };
  chart.onpointerdown = (event) => {
    chart.setPointerCapture(event.pointerId);
    start = valueAt(event);
  };
  chart.onlostpointercapture = () => (start = null);
  chart.onpointermove = (event) => {
    const end = valueAt(event);
    if (start !== null && end !== start) onWindow([Math.min(start, end), Math.max(start, end)]);
  };

  return {
    element: h("div.measured", {}, chart, bar, axis),
    showStats(channels) {
      const shown = channels.filter(({ min }) => min !== null);
      const limits = shown.length ? shown.flatMap(rangeOf) : [0];
      [low, high] = [Math.min(...limits), Math.max(...limits)];
      if (high === low) [low, high] = [low - Math.abs(low) - 1, high + Math.abs(high) + 1];
      const ticks = shown.length ? [low, high] : [];
      fill(axis, ticks.map((value) => h("span", {}, within(value, high - low, 3))));
      fill(curves, shown.map((channel) => curve(channel, shown.length === 1)));
      drawWindow();
    },
    showWindow(latest) {
      ends = latest;
      drawWindow();
    },
    showColors(latest = ["#000", "#fff"]) {
      colors = latest;
      drawWindow();
    },
  };
}
