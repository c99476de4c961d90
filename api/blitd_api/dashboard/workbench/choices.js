// Selects whose options change while the page is open.

import { optionsOf } from "../controls.js";
import { fill } from "../dom.js";
import { handles, newestFirst } from "../handles.js";
import { nameOf } from "../words.js";

const MOST = 200;

/** Options are [value, text]. Equal ones stay, since new ones would close an open list. */
export function offer(select, options, value) {
  const present = [...select.options].map((it) => [it.value, it.textContent]);
  if (JSON.stringify(present) !== JSON.stringify(options)) fill(select, optionsOf(options));
  if (select.value !== value) select.value = value;
}

export const readableImages = () => newestFirst("img").filter((it) => it.access !== "write_only");

/** What a page starts with. Recipes cannot blit integers into colours. */
export const newestPicture = () =>
  readableImages().find((it) => it.geometry === "2d" && !it.format.includes("int"));

/** `others` are options that are no handles. The chosen one is there even if it is old or gone. */
export function offerImages(select, images, others, chosen) {
  const options = [...images.slice(0, MOST).map((it) => [it.id, nameOf(it)]), ...others];
  if (!options.some(([value]) => value === chosen)) {
    options.push([chosen, handles.has(chosen) ? nameOf(handles.get(chosen)) : "a missing image"]);
  }
  offer(select, options, chosen);
}
