// Each recipe has a draft of its own, so that choosing another loses nothing.

import { kept } from "../workbench/drafts.js";
import { pretty } from "../workbench/json.js";
import { RECIPES } from "./recipes.js";

/** An edited draft has a `text` and the `image` that it is about. Any draft may have a `job`. */
export const [work, save] = kept("batch", { recipe: null, image: null, asJob: false, drafts: {} });

export const draftOf = (recipe = work.recipe) => (work.drafts[recipe] ??= {});
export const isEdited = (recipe) => draftOf(recipe).text !== undefined;

const cooked = () => pretty(RECIPES[work.recipe](work.image));
export const currentText = () => draftOf().text ?? cooked();

export function edit(text) {
  Object.assign(draftOf(), { text: text === cooked() ? undefined : text, image: work.image });
}

export function chooseRecipe(recipe) {
  work.recipe = recipe;
  if (isEdited()) work.image = draftOf().image;
}

/** An edited text gets the new image in place of the old, unless that would make two into one. */
export function chooseImage(image) {
  const [before, after] = [work.image, image].map((it) => JSON.stringify(it));
  const { text } = draftOf();
  work.image = image;
  if (isEdited()) edit(text.includes(after) ? text : text.replaceAll(before, () => after));
}
