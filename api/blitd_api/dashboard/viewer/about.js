// The part of the viewer's panel that describes the image, and takes it elsewhere.

import { post, request, urlOf } from "../api.js";
import { button, copyButton, field } from "../controls.js";
import { facts, fill, h, section } from "../dom.js";
import { confirmDeletion } from "../gallery/card.js";
import { handles, kindOf, pathOf, remember, subscribe } from "../handles.js";
import { caller } from "../key.js";
import { bytes, counted, exact } from "../words.js";

function whereabouts({ size, durability, store, path, type, pyramid }) {
  if (!pyramid) return { Memory: `${bytes(size)}, ${durability}` };
  const tiles = `tiles of ${pyramid[0].tile_width} × ${pyramid[0].tile_height}`;
  const levels = counted(pyramid.length, "level");
  return { Store: store, Path: path, File: `${type}, ${levels}, ${tiles}` };
}

function factsOf(image) {
  const { transfer, alpha, opaque, nodata, axes } = image;
  return facts({
    Values: [transfer, alpha !== "data" && `${alpha} alpha`, opaque && "opaque"]
      .filter(Boolean).join(", "),
    "No data": nodata && exact(nodata),
    Axes: axes && axes.map((axis) => `${axis.name} ${axis.size}`).join(" × "),
    ...whereabouts(image),
  });
}

/** `pictureQuery` gives the query that renders what is in view. */
export function aboutPanel(image, pictureQuery, signal) {
  const path = pathOf(image);
  const isSource = kindOf(image.id) === "src";
  const latest = () => handles.get(image.id) ?? image;
  const label = h("input", { maxLength: 256, readOnly: caller.role === "read", onchange: rename });
  const described = h("div");
  subscribe(() => {
    const text = latest().label ?? "";
    // What is being typed stays.
    if (label.value === label.defaultValue) label.value = text;
    label.defaultValue = text;
    fill(described, factsOf(latest()));
  }, signal);

  async function rename() {
    const response = await request("PATCH", path, { json: { label: label.value || null } });
    remember(await response.json());
  }

  /** It shows the plane in view, in the colours that it has here, to anyone, for a day. */
  async function link() {
    const query = pictureQuery();
    const { token } = await post(`${path}/links`, { ttl: 86400 });
    return urlOf(`${path}/render.png`, { ...query, token }).href;
  }

  return section(isSource ? "Source" : "Image",
    field("Label", label),
    described,
    h("div.actions", {},
      copyButton("Copy id", () => image.id), copyButton("Copy link", link),
      !isSource && [
        h("a.button", { href: `#/sampler/${image.id}` }, "Sample it"),
        h("a.button", { href: `#/batch/${image.id}` }, "Use in a batch"),
        h("a.button", { href: `#/programs/${image.id}` }, "Use in a program"),
      ],
      button("Delete", () => confirmDeletion(latest()), { className: "danger for-writers" })));
}
