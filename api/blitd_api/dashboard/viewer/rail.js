// The other images, beside the one that is shown.

import { arrange, h } from "../dom.js";
import { kindOf, newestFirst, subscribe } from "../handles.js";
import { thumbnail } from "../thumbnail.js";
import { nameOf } from "../words.js";

export const VIEWED_KINDS = ["img", "src"];
const MOST = 30;

export function rail(current, signal) {
  const element = h("nav.rail", { ariaLabel: "Images" });
  let links = new Map();

  function linkTo(id) {
    const [face, show] = thumbnail(192, 128, signal);
    const ariaCurrent = id === current ? "page" : null;
    return { link: h("a", { href: `#/view/${id}`, ariaCurrent }, face), show };
  }

  function update() {
    const images = newestFirst()
      .filter(({ id }) => VIEWED_KINDS.includes(kindOf(id))).slice(0, MOST);
    links = new Map(images.map(({ id }) => [id, links.get(id) ?? linkTo(id)]));
    for (const image of images) {
      const { link, show } = links.get(image.id);
      link.title = link.ariaLabel = nameOf(image);
      show(image);
    }
    arrange(element, [...links.values()].map(({ link }) => link));
  }

  subscribe(update, signal);
  return { element, update };
}
