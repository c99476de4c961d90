// The controls for a window and for a gamma, which a whole picture has and each band too.

import { controlsFor } from "../controls.js";
import { h } from "../dom.js";
import { exact } from "../words.js";

/** Two inputs, named `${name} low` and `${name} high`. */
export function windowEnds(name, onWindow) {
  const inputs = ["low", "high"].map((end) =>
    h("input", { type: "number", step: "any", ariaLabel: `${name} ${end}`, onchange }));
  const object = (input, text) => input.setCustomValidity(input.title = text);

  function onchange({ target }) {
    const [low, high] = inputs.map((input) => input.valueAsNumber);
    for (const input of inputs) object(input, "");
    if (Number.isFinite(low - high) && low !== high) onWindow([low, high]);
    else object(target, "A window needs two different numbers.");
  }

  return {
    inputs,
    show: (window) => inputs.forEach((input, index) => {
      // What is being typed stays.
      if (input === document.activeElement && input.value !== input.defaultValue) return;
      input.defaultValue = exact(window[index]);
      if (input.value !== input.defaultValue) input.value = input.defaultValue;
      // The row wraps rather than hide a digit.
      input.style.minWidth = `calc(${input.value.length}ch + 24px)`;
      object(input, "");
    }),
  };
}

/** It moves in doublings, so that 1 lies in the middle. `onGamma` is given undefined for 1. */
export function gammaSlider(label, gamma, onGamma) {
  const state = { doublings: Math.log2(gamma ?? 1) };
  const gammaAt = (doublings) => Number((2 ** doublings).toPrecision(3));
  return controlsFor(state, () => onGamma(state.doublings ? gammaAt(state.doublings) : undefined))
    .slider(label, "doublings", { min: -2, max: 2, step: 0.05 }, (it) => String(gammaAt(it)));
}
