// One handle in the gallery.

import { button } from "../controls.js";
import { facts, fill, h } from "../dom.js";
import { KINDS, kindOf, remove } from "../handles.js";
import { thumbnail } from "../thumbnail.js";
import { bytes, nameOf, sides, spaced } from "../words.js";

const sampling = ({ filter, address }) => ({ filter, address: spaced(address[0]) });

/** What stands in for the picture of each kind that has none. */
const FACTS = {
  buf: ({ size, durability }) => ({ size: bytes(size), durability }),
  smp: (sampler) => ({ ...sampling(sampler), mips: sampler.mip_filter }),
  tex: (texture) => ({ size: sides(texture), ...sampling(texture.sampler) }),
  ref: (ref) => ({ name: ref.name, bound: ref.binding ? sides(ref.binding) : "no" }),
  srf: (it) => ({ size: sides(it), format: it.format, boundary: it.boundary }),
  shr: (it) => ({ size: sides(it), format: it.format, planes: it.planes.length }),
  job: ({ state, commands }) => ({ state, commands }),
};

export async function confirmDeletion(handle) {
  if (confirm(`Delete ${nameOf(handle)}? This cannot be undone.`)) await remove(handle);
}

export function card(handle, signal) {
  const kind = kindOf(handle.id);
  const hasPicture = !(kind in FACTS);
  const [face, showFace] = hasPicture
    ? thumbnail(480, 320, signal)
    : [h("div.thumbnail.facts"), (latest) => fill(face, facts(FACTS[kind](latest)))];
  const title = hasPicture ? h("a.name", { href: `#/view/${handle.id}` }) : h("span.name");
  const details = h("p.muted");
  const deleter = button("×", () => confirmDeletion(handle), { className: "quiet for-writers" });
  const origin = kind === "src" &&
    h("span.badge.origin.name", {}, `source in ${handle.store}`);
  let shown = null;

  return {
    element: h("li.card", {}, face, origin, h("div.caption", {}, title, deleter, details)),
    update(latest) {
      if (latest === shown) return;
      handle = shown = latest;
      showFace(handle);
      title.textContent = title.title = nameOf(handle);
      deleter.ariaLabel = `Delete ${nameOf(handle)}`;
      const words = hasPicture ? [sides(handle), handle.format] : [KINDS[kind].noun];
      fill(details, words.map((word) => h("span", {}, word)));
    },
  };
}
