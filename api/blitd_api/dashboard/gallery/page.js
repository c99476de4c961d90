// Every handle as a card, and the ways to add an image.

import { keepInAddress } from "../address.js";
import { button, optionsOf } from "../controls.js";
import { arrange, h } from "../dom.js";
import { KINDS, kindOf, newestFirst, subscribe } from "../handles.js";
import { upload } from "../uploads.js";
import { counted } from "../words.js";
import { card } from "./card.js";
import { SAMPLES, makeSample } from "./samples.js";

const PAGE = 60;

/** A script can leave hundreds of jobs, which would bury the pictures. */
const jobsLast = (a, b) => (kindOf(a.id) === "job") - (kindOf(b.id) === "job");

const isFoundBy = (sought, { id, label, name, store, path, format }) =>
  [id, label, name, store, path, format].some((text) => text?.toLowerCase().includes(sought));

function intake() {
  const chooser = h("input", {
    type: "file", multiple: true, hidden: true,
    onchange() {
      upload([...chooser.files]);
      chooser.value = "";
    },
  });
  return h("section.intake.for-writers", { ariaLabel: "Add images" },
    h("div.drop", {},
      h("div", {},
        h("strong", {}, "Drop or paste files anywhere"),
        h("p.muted", {}, "PNG, JPEG, WebP, AVIF, GIF, TIFF, EXR, DDS, KTX2, .npy, HEIC, " +
          "JPEG 2000, JPEG XL, QOI, Radiance HDR, PNM, BMP or TGA")),
      chooser,
      button("Choose files", () => chooser.click(), { className: "primary" })),
    h("div.samples", {},
      h("strong", {}, "Or make a sample"),
      h("div.row", {}, SAMPLES.map((sample) => button(sample.label, () => makeSample(sample))))));
}

function welcome() {
  async function makeAll({ target }) {
    target.disabled = true;
    try {
      for (const sample of SAMPLES.toReversed()) await makeSample(sample);
    } finally {
      target.disabled = false;
    }
  }
  return h("div.empty.welcome", {},
    h("img", { src: "dashboard/icon.svg", alt: "" }),
    h("h2", {}, "Nothing is on the device yet"),
    h("p", {}, "Whatever you or your programs create appears here, and follows every write."),
    button("Make all the samples", makeAll, { className: "primary for-writers" }));
}

export function galleryPage(signal, id, query) {
  let cards = new Map();
  let most = Math.max(PAGE, Number(query.get("cards")) || 0);
  const grid = h("ul.cards");
  const total = h("span.muted");
  const [greeting, noMatch] = [welcome(), h("p.empty", {}, "No handle matches.")];
  const search = h("input", {
    type: "search", ariaLabel: "Search", placeholder: "Name, id or format",
    value: query.get("search") ?? "", oninput: changed,
  });
  const kinds = Object.entries(KINDS).map(([prefix, { noun }]) => [prefix, `${noun}s`]);
  const chosen = Object.hasOwn(KINDS, query.get("kind")) ? query.get("kind") : "";
  const kind = h("select", { ariaLabel: "Kind", value: chosen, onchange: changed },
    optionsOf([["", "all kinds"], ...kinds]));
  const more = button("Show more", () => {
    most += PAGE;
    changed();
  });

  function changed() {
    keepInAddress({ search: search.value, kind: kind.value, cards: most > PAGE ? most : null });
    update();
  }

  function update() {
    const sought = search.value.trim().toLowerCase();
    const found = newestFirst(kind.value).filter((it) => isFoundBy(sought, it)).sort(jobsLast);
    const shown = found.slice(0, most);
    const focused = [...grid.children].findIndex((it) => it.contains(document.activeElement));
    cards = new Map(shown.map((it) => [it.id, cards.get(it.id) ?? card(it, signal)]));
    for (const handle of shown) cards.get(handle.id).update(handle);
    arrange(grid, [...cards.values()].map(({ element }) => element));
    if (focused >= 0 && !grid.contains(document.activeElement)) {
      const next = grid.children[focused] ?? grid.lastChild;
      (next?.querySelector("a, button") ?? search).focus();
    }
    total.textContent = counted(found.length, "handle");
    const isFiltered = Boolean(sought || kind.value);
    greeting.hidden = found.length > 0 || isFiltered;
    noMatch.hidden = found.length > 0 || !isFiltered;
    more.hidden = found.length <= most;
  }

  subscribe(update, signal);
  return h("div.page", {},
    intake(),
    h("div.heading", {}, h("h1", {}, "Gallery"), total, h("div.row.filters", {}, search, kind)),
    grid, greeting, noMatch, more);
}
