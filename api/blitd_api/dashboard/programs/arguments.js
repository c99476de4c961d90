// The controls for a program's arguments.

import { optionsOf } from "../controls.js";
import { fill, h } from "../dom.js";
import { spaced } from "../words.js";
import { offerImages, readableImages } from "../workbench/choices.js";
import { numbersOf } from "./batch.js";
import { TEST_PICTURE } from "./draft.js";

const KINDS = [
  "number", "whole number", "2 numbers", "3 numbers", "4 numbers", "switch", "table", "image",
  "texture",
];
const FILTERS = ["nearest", "linear", "cubic"];
const ADDRESSES = ["clamp_to_edge", "clamp_to_border", "repeat", "mirrored_repeat"];

/** The range that the code gives, or a round one. Either grows to hold the value. */
function rangeOf({ kind, range }, value) {
  const isWhole = kind === "whole number";
  const reach = Math.max(2 * Math.abs(value), isWhole ? 10 : 1);
  const power = 10 ** Math.floor(Math.log10(reach));
  const round = [1, 2, 5, 10].find((it) => it * power >= reach) * power;
  const ends = [...(range ?? [value < 0 ? -round : 0, round]), value];
  const [min, max] = [Math.min(...ends), Math.max(...ends)];
  const step = isWhole ? 1 : Number(`1e${Math.floor(Math.log10(max - min || 1)) - 2}`);
  const stepped = (steps) => Number((steps * step).toPrecision(12));
  return { min: stepped(Math.floor(min / step)), max: stepped(Math.ceil(max / step)), step };
}

function sliders(argument, changed) {
  const isWhole = argument.kind === "whole number";
  const values = numbersOf(argument).map((it) => (isWhole ? Math.round(it) : it));
  return values.map((value, index) => {
    const ariaLabel = values.length > 1 ? `${argument.name}.${"xyzw"[index]}` : argument.name;
    const set = (to) => {
      values[index] = to;
      argument.numbers = [...values];
      changed();
    };
    const slider = h("input", {
      type: "range", ariaLabel, ...rangeOf(argument, value), value,
      oninput: () => set(typed.valueAsNumber = slider.valueAsNumber),
    });
    const typed = h("input", {
      type: "number", ariaLabel, step: isWhole ? 1 : "any", value,
      onchange() {
        const to = isWhole ? Math.round(typed.valueAsNumber) : typed.valueAsNumber;
        if (!Number.isFinite(to)) return void (typed.value = values[index]);
        if (to < slider.min || to > slider.max) Object.assign(slider, rangeOf(argument, to));
        set(typed.value = slider.value = to);
      },
    });
    return h("div.slider", {}, slider, typed);
  });
}

function table(argument, changed) {
  const input = h("input", {
    ariaLabel: argument.name, value: argument.table.join(", "),
    onchange() {
      const numbers = input.value.match(/[^\s,[\]]+/g)?.map(Number);
      const isValid = numbers?.every(Number.isFinite);
      input.setCustomValidity(isValid ? "" : "A table is numbers with commas between them.");
      if (!input.reportValidity()) return;
      argument.table = numbers;
      changed();
    },
  });
  return input;
}

/** Gives the element, a function that shows arguments, and one to call when handles change. */
export function argumentControls(changed) {
  const element = h("div.arguments");
  let [shown, refreshers] = [[], []];

  const select = (argument, field, ariaLabel, options, then) => h("select", {
    ariaLabel, value: argument[field],
    onchange({ target }) {
      argument[field] = target.value;
      then?.();
      changed();
    },
  }, optionsOf(options.map((it) => [it, spaced(it)])));

  function image(argument) {
    const chooser = select(argument, "image", argument.name, []);
    const refresh = () => offerImages(chooser, readableImages().filter((it) => it.height),
      [[TEST_PICTURE, "test picture"]], argument.image);
    refresh();
    refreshers.push(refresh);
    return chooser;
  }

  function controlsOf(argument) {
    const { name, kind } = argument;
    if (kind === "image") return image(argument);
    if (kind === "table") return table(argument, changed);
    if (kind === "texture") {
      return [image(argument), h("div.pair", {},
        select(argument, "filter", `Filter of ${name}`, FILTERS),
        select(argument, "address", `Address mode of ${name}`, ADDRESSES))];
    }
    if (kind !== "switch") return sliders(argument, changed);
    return h("input", {
      type: "checkbox", ariaLabel: name, checked: argument.isOn,
      onchange({ target }) {
        argument.isOn = target.checked;
        changed();
      },
    });
  }

  function row(argument) {
    const controls = h("div.controls");
    const draw = () => fill(controls, controlsOf(argument));
    draw();
    return [
      h("code.name", { title: argument.name }, argument.name), controls,
      select(argument, "kind", `Kind of ${argument.name}`, KINDS, draw),
    ];
  }

  /** Controls stay while the code says nothing new about them, since one may be in use. */
  function show(args) {
    const wanted = args.flatMap((it) => [it, JSON.stringify(it.suggested)]);
    const isSame = wanted.length === shown.length && wanted.every((it, at) => it === shown[at]);
    if (isSame && args.length) return;
    [shown, refreshers] = [wanted, []];
    fill(element, args.map(row), !args.length
      && h("p.muted", {}, "Each parameter of main, or free name in an expression, appears here."));
  }

  return { element, show, refreshImages: () => refreshers.forEach((refresh) => refresh()) };
}
