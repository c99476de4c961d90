// The part of the viewer's panel that describes the image, and takes it elsewhere.

import { post, request, urlOf } from "../api.js";
import { button, copyButton, field, optionsOf } from "../controls.js";
import { download, facts, fill, h, section } from "../dom.js";
import { confirmDeletion } from "../gallery/card.js";
import { handles, pathOf, remember, subscribe } from "../handles.js";
import { lookOf } from "../looks.js";
import { withProgress } from "../notices.js";
import { bytes, nameOf } from "../words.js";

const EXPORTS = ["png", "tif", "exr", "npy", "ktx2", "dds"];

function factsOf({ transfer, alpha, opaque, nodata, axes, size, durability }) {
  return facts({
    Values: [transfer, alpha !== "data" && `${alpha} alpha`, opaque && "opaque"]
      .filter(Boolean).join(", "),
    "No data": nodata,
    Axes: axes && axes.map((axis) => `${axis.name} ${axis.size}`).join(" × "),
    Memory: `${bytes(size)}, ${durability}`,
  });
}

export function aboutPanel(image, signal) {
  const path = pathOf(image);
  const latest = () => handles.get(image.id) ?? image;
  const fitsPng = image.geometry === "2d" && /_u[a-z]+(8|16)$/.test(image.format);
  const container = h("select", { ariaLabel: "File type", value: fitsPng ? "png" : "npy" },
    optionsOf(EXPORTS));
  const described = h("div");
  subscribe(() => fill(described, factsOf(latest())), signal);

  async function rename({ target }) {
    const response = await request("PATCH", path, { json: { label: target.value || null } });
    remember(await response.json());
  }

  function save() {
    const name = `${nameOf(latest()).replace(/\.[a-z]\w{2,3}$/i, "")}.${container.value}`;
    return withProgress(name, async (report, signal) => {
      report(1);
      const response = await request("GET", `${path}/export.${container.value}`, { signal });
      download(await response.blob(), name);
    });
  }

  /** It shows the image in the colours that it has here, to anyone, for a day. */
  async function link() {
    const { token } = await post(`${path}/links`, { ttl: 86400 });
    return urlOf(`${path}/render.png`, { ...lookOf(image.id), token }).href;
  }

  return section("Image",
    field("Label", h("input", { value: image.label ?? "", maxLength: 256, onchange: rename })),
    described,
    h("div.actions", {}, h("div.row", {}, container, button("Export", save)),
      button("Delete", () => confirmDeletion(latest()), { className: "danger" })),
    h("div.actions", {},
      copyButton("Copy id", () => image.id), copyButton("Copy link", link),
      h("a.button", { href: `#/sampler/${image.id}` }, "Sample it"),
      h("a.button", { href: `#/batch/${image.id}` }, "Use in a batch")));
}
