// The controls of a composite: a colour, a window and a gamma for each band.

import { button, optionsOf } from "../controls.js";
import { arrange, fill, h } from "../dom.js";
import { MOST_TINTS, firstTint, offered, spellTint, tintOf } from "./bands.js";
import { histogram } from "./histogram.js";
import { gammaSlider, windowEnds } from "./levers.js";

/** The others are listed once they are added. */
const FIRST_LISTED = 8;
const MOST_TO_ADD = 4096;

function bandRow(name, tint, isShown, onChange) {
  const set = (field) => (value) => {
    tint[field] = value;
    refresh();
    onChange();
  };
  const chart = histogram(`${name} histogram`, set("window"));
  const ends = windowEnds(name, set("window"));
  const box = h("input", { type: "checkbox", checked: isShown, onchange: onChange });
  const auto = button("Auto", () => set("window")(undefined),
    { className: "quiet", ariaLabel: `Automatic window for ${name}` });
  const gamma = gammaSlider("γ", tint.gamma, set("gamma"));
  gamma.querySelector("input").ariaLabel = `${name} gamma`;
  const element = h("li.band", {},
    h("div.row", {},
      h("label.name", { title: name }, box, name), auto,
      h("input", {
        type: "color", ariaLabel: `${name} colour`, value: `#${tint.color}`,
        oninput: ({ target }) => set("color")(target.value.slice(1)),
      })),
    chart.element,
    h("div.row.window", {}, ends.inputs, gamma));

  function showWindow(window) {
    chart.showWindow(window);
    ends.show(window);
  }

  function refresh() {
    element.style.setProperty("--tint", `#${tint.color}`);
    chart.showColors(["#000", `#${tint.color}`]);
    auto.ariaPressed = !tint.window;
    if (tint.window) showWindow(tint.window);
  }

  refresh();
  return { element, tint, box, chart, showWindow };
}

/** It sets `view.band`. A band that is switched off keeps its settings while the page lasts. */
export function compositeControls(bands, view, onChange) {
  const rows = new Map();
  const list = h("ul.bands", { ariaLabel: "Bands" });
  const adder = h("select", {
    ariaLabel: "Add a band",
    onchange() {
      add(firstTint(bands, Number(adder.value)), true);
      changed();
    },
  });
  const inOrder = () => [...rows.values()].sort((a, b) => a.tint.index - b.tint.index);
  const shownRows = () => inOrder().filter(({ box }) => box.checked);
  const indices = (most) => Array(Math.min(bands.count, most)).keys();

  function add(tint, isShown) {
    if (rows.has(tint.index)) return;
    rows.set(tint.index, bandRow(bands.nameOf(tint.index), tint, isShown, changed));
  }

  function refresh() {
    const { length } = shownRows();
    arrange(list, inOrder().map(({ element }) => element));
    for (const { box } of rows.values()) box.disabled = length === (box.checked ? 1 : MOST_TINTS);
    const others = [...indices(MOST_TO_ADD)].filter((index) => !rows.has(index));
    adder.hidden = !others.length || length === MOST_TINTS;
    if (adder.length === others.length + 1) return;
    fill(adder, optionsOf([["", "Add a band"], ...others.map((it) => [it, bands.nameOf(it)])]));
  }

  function changed() {
    view.band = shownRows().map(({ tint }) => spellTint(tint));
    refresh();
    onChange();
  }

  for (const text of offered(view.band, bands)) add(tintOf(text), true);
  for (const index of indices(FIRST_LISTED)) add(firstTint(bands, index), false);
  refresh();
  return {
    element: h("div.stack", {}, list, adder),
    showStats(channels) {
      for (const [index, { chart }] of rows) {
        const isOwn = ({ band, name }) =>
          (bands.kind === "components" ? name === bands.nameOf(index) : band === index);
        chart.showStats(channels.filter(isOwn));
      }
    },
    /** `ends` has two for each of `tints`, with which a picture was asked for. */
    showAutomatic: (ends, tints) => tints.forEach((text, at) => {
      const [asked, row] = [tintOf(text), rows.get(tintOf(text).index)];
      if (row && !row.tint.window && !asked.window) row.showWindow(ends.slice(2 * at, 2 * at + 2));
    }),
  };
}
