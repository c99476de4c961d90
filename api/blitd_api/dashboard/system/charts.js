// Charts, as SVG that takes its colours from the style sheet.

import { h, svg } from "../dom.js";
import { SPAN_MS } from "./readings.js";

const [WIDTH, HEIGHT] = [300, 100];
const LEAST_SPAN_MS = 10_000;

/** Each of `lines` is a list of [time, value], and ends now. `top` is [value, text]. */
export function timeChart({ title, figure, note, lines, top: [most, mostText] }) {
  const [start, now] = [lines[0][0]?.[0] ?? 0, lines[0].at(-1)?.[0] ?? 0];
  const span = Math.min(SPAN_MS, Math.max(LEAST_SPAN_MS, now - start));
  const x = (time) => WIDTH * (1 - (now - time) / span);
  const shapes = lines.filter((line) => line.length).map((line, index) => {
    const points = line.map(([time, value]) => [x(time), HEIGHT * (1 - value / most)]).join(" ");
    return svg("g", { class: `series${index}` },
      svg("polygon", { points: `${x(start)},${HEIGHT} ${points} ${WIDTH},${HEIGHT}` }),
      svg("polyline", { points }));
  });
  return h("figure.chart", {},
    h("figcaption", {},
      h("h3", {}, title), h("strong", {}, figure), " ", h("span.muted", {}, note)),
    h("span.tick", {}, mostText),
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none",
      "aria-hidden": true },
      svg("path", { class: "rules", d: `M0 0H${WIDTH}M0 50H${WIDTH}M0 ${HEIGHT}H${WIDTH}` }),
      shapes),
    h("div.tick", {}, h("span", {}, `${Math.round(span / 1000)} s ago`), h("span", {}, "now")));
}

export function bar(fraction, kind = "series0") {
  const part = h("div", { className: kind });
  part.style.width = `${100 * Math.min(1, fraction || 0)}%`;
  return h("div.bar", { ariaHidden: "true" }, part);
}
