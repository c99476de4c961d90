// Labelled form controls, each bound to one field of a state object.

import { h } from "./dom.js";
import { copyFailed, notify } from "./notices.js";

const pairs = (options) => options.map((it) => (Array.isArray(it) ? it : [it, it]));

export const field = (label, ...controls) => h("label.field", {}, h("span", {}, label), controls);

export const optionsOf = (options) =>
  pairs(options).map(([value, text]) => h("option", { value }, text));

/** Options are values, or [value, text]. */
export function controlsFor(state, changed) {
  const set = (name, value) => {
    state[name] = value;
    changed(name);
  };
  return {
    select: (label, name, options) => field(label, h("select", {
      ariaLabel: label,
      value: state[name] ?? "",
      onchange: (event) => set(name, event.target.value),
    }, optionsOf(options))),

    slider(label, name, range, spell = String) {
      const shown = h("span.value", { ariaHidden: "true" }, spell(state[name]));
      const oninput = (event) => {
        shown.textContent = event.target.ariaValueText = spell(event.target.valueAsNumber);
        set(name, event.target.valueAsNumber);
      };
      const input = h("input", {
        type: "range", ...range, value: state[name], ariaValueText: spell(state[name]), oninput,
      });
      return field(label, input, shown);
    },

    choice: (label, name, options) => h("div.field", { role: "radiogroup", ariaLabel: label },
      h("span", {}, label),
      h("div.segments", {}, pairs(options).map(([value, text]) => h("label", {}, h("input", {
        type: "radio", name, checked: state[name] === value, onchange: () => set(name, value),
      }), text)))),
  };
}

export const button = (text, onclick, properties = {}) =>
  h("button", { type: "button", onclick, ...properties }, text);

export const copyButton = (text, content) => button(text, async () => {
  const value = await content();
  // Pages that come over plain HTTP from another machine have no clipboard.
  try {
    await navigator.clipboard.writeText(value);
    notify("Copied");
  } catch {
    copyFailed(value);
  }
});
