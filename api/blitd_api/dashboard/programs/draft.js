// Each example has a draft of its own: the code, its arguments, and the result's size and look.

import { newestPicture } from "../workbench/choices.js";
import { kept } from "../workbench/drafts.js";
import { EXAMPLES } from "./examples.js";
import { parametersOf } from "./parameters.js";

export const TEST_PICTURE = "test";
export const [work, save] = kept("programs", { example: null, drafts: {} });

/** `known` also has the arguments that the code no longer names, in case it does so again. */
export const draftOf = (example) => (work.drafts[example] ??= {
  look: "srgb", ...EXAMPLES[example], names: [], known: [],
});

export const isEdited = (example) => draftOf(example).code !== EXAMPLES[example].code;

export const argumentsOf = ({ names, known }) =>
  names.map((name) => known.find((it) => it.name === name));

export const readsImage = ({ kind }) => kind === "image" || kind === "texture";

const newArgument = (name) => ({
  name, kind: /^(a|b|img|image|photo|src)\d*$/.test(name) ? "image" : "number",
  numbers: [0.5], isOn: true, table: [1, 2, 1], filter: "linear", address: "mirrored_repeat",
  image: newestPicture()?.id ?? TEST_PICTURE, suggested: {},
});

/** Brings the arguments in line with the code. A choice stands until that suggests another. */
export function readArguments(draft) {
  const parameters = parametersOf(draft.code);
  if (!parameters) return;
  draft.names = [...new Set(parameters.map((it) => it.name))];
  for (const parameter of parameters) {
    let argument = draft.known.find((it) => it.name === parameter.name);
    if (!argument) draft.known.push(argument = newArgument(parameter.name));
    for (const [field, value] of Object.entries(parameter)) {
      const isNew = JSON.stringify(value) !== JSON.stringify(argument.suggested[field]);
      if (isNew && value !== undefined) argument[field] = value;
    }
    argument.suggested = parameter;
  }
}
