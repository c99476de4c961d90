// The part of the viewer's panel that saves what is in view as a file.

import { request } from "../api.js";
import { button, controlsFor, field, optionsOf } from "../controls.js";
import { download, fill, h, section } from "../dom.js";
import { handles, kindOf, pathOf } from "../handles.js";
import { withProgress } from "../notices.js";
import { nameOf } from "../words.js";
import { FACES } from "./axes.js";
import { COMPRESSIONS, fileTypesOf, isTexture } from "./file-types.js";
import { compressionPreview } from "./preview.js";

/** Not stored values, but a render. It is all that a source has. */
const PICTURE = "picture";
const SCOPES = [["view", "In view"], ["all", "All"]];

const run = (noun, first, last) =>
  (first === last ? `${noun} ${first}` : `${noun}s ${first} to ${last}`);

function spellCompression(name) {
  const [holds, bits] = COMPRESSIONS[name] ?? [];
  return [name, name ? `${name}: ${holds}, ${bits} bits` : "none"];
}

/** A select whose options change. It keeps the user's choice for whenever that is among them. */
function changingSelect(label, onChange) {
  let [chosen, offered] = [null, null];
  const select = h("select", { ariaLabel: label, onchange: () => onChange(chosen = select.value) });
  return {
    element: field(label, select),
    /** Gives the value that it now has. */
    offer(options) {
      if (offered !== String(options)) fill(select, optionsOf(options));
      offered = String(options);
      select.selectedIndex = Math.max(0, options.findIndex(([value]) => value === chosen));
      return select.value;
    },
  };
}

/** `pictureQuery` gives the query that renders what is in view. */
export function exportPanel(first, pictureQuery, signal) {
  const isVolume = first.geometry === "3d";
  const noun = isVolume ? "slice" : "layer";
  // One face is no cube, and one slice of a volume has no mips.
  const isWhole = first.cube || (isVolume && first.levels > 1);
  const choices = { scope: isWhole ? "all" : "view", effort: "normal" };
  const controls = controlsFor(choices, refresh);
  const scope = controls.choice(isVolume ? "Slices" : "Layers", "scope", SCOPES);
  const types = changingSelect("File type", refresh);
  const compressions = changingSelect("Compression", refresh);
  const effort = controls.choice("Effort", "effort", ["fast", "normal", "best"]);
  const [summary, preview] = [h("p.note.muted"), compressionPreview(signal)];
  let [image, plane, centre, file] = [];

  /** Words for the layers from `low` to `high` and for the levels, as far as there are others. */
  function partWords(type, low, high) {
    const { level, thickness } = plane;
    const isAll = high - low + 1 === thickness;
    const isFace = image.cube && thickness === FACES.length && low === high;
    const lastLevel = isTexture(type) && (isAll || !isVolume) ? image.levels - 1 : level;
    const layers = isFace ? `face ${FACES[low]}` : run(noun, low, high);
    return {
      said: [thickness > 1 && layers, image.levels > 1 && run("level", level, lastLevel)],
      named: [!isAll && run(noun, low, high), level && `level ${level}`],
    };
  }

  function refresh() {
    const [low, high] = choices.scope === "all" ? [0, plane.thickness - 1] : plane.reach;
    const box = plane.box(low, high - low + 1);
    const offers = kindOf(image.id) === "img" ? fileTypesOf(image, box.extent) : new Map();
    const type = types.offer(
      [...[...offers.keys()].map((it) => [it, it]), [PICTURE, "png, as it is shown"]]);
    const ways = offers.get(type) ?? [""];
    const compression = compressions.offer(ways.map(spellCompression));
    const encoding = compression ? { compression, effort: choices.effort } : {};
    scope.hidden = plane.thickness < 2 || type === PICTURE;
    compressions.element.hidden = !ways.some(Boolean);
    effort.hidden = !compression;
    preview.show(image, plane, plane.texel(...centre), encoding);

    if (type === PICTURE) {
      const { named } = partWords(type, ...plane.reach);
      file = { route: "render.png", query: pictureQuery, named };
      summary.textContent = "A picture of 8 bits, in the colours that it has here.";
      return;
    }
    const { said, named } = partWords(type, low, high);
    file = { route: `export.${type}`, query: () => ({ ...box, ...encoding }), named };
    const part = said.filter(Boolean).join(", ") || "the image";
    summary.textContent = `${compression ? "Compressed" : "The stored"} values of ${part}.`;
  }

  function save() {
    const [{ route, named }, query] = [file, file.query()];
    const stem = nameOf(handles.get(image.id) ?? image).replace(/\.[a-z]\w{2,3}$/i, "");
    const name = `${[stem, ...named].filter(Boolean).join(" ")}.${route.split(".")[1]}`;
    return withProgress(name, async (report, signal) => {
      report(1);
      const response = await request("GET", `${pathOf(image)}/${route}`, { query, signal });
      download(await response.blob(), name);
    });
  }

  return {
    element: section("Export", scope, types.element, compressions.element, effort, preview.element,
      h("div.save", {}, summary, button("Export", save))),
    /** The last is the point of the plane that is in the middle of the view. */
    show(...latest) {
      [image, plane, centre] = latest;
      refresh();
    },
  };
}
