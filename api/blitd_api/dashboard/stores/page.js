// The folders and buckets that the tenant may read.

import { get } from "../api.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { caller } from "../key.js";
import { folderPanel } from "./folder.js";

const explanation = (title, ...children) =>
  h("div.empty.welcome", {}, h("h2", {}, title), children);

const noStores = () => explanation("You have no store yet",
  h("p", {}, "A store is a folder or an S3 bucket whose files you can view where they lie, " +
    "however large they are. The service's operator grants one like this:"),
  h("pre.command", {}, `blitd stores add scans file:///srv/scans --tenant ${caller.tenant}`));

const readOnly = () => explanation("This key cannot browse stores",
  h("p", {}, "That needs a key with the role ", h("code", {}, "write"), ". The ",
    h("a", { href: "#/?kind=src" }, "sources that are open already"), " are in the gallery."));

export function storesPage(signal, id, query) {
  const body = h("div.stores");

  async function load() {
    try {
      const { items } = await get("v1/stores", {}, signal);
      if (!items.length) return fill(body, noStores());
      const current = id ?? items[0].name;
      const links = items.map(({ name, type }) =>
        h("a.button", { href: `#/stores/${name}`, ariaCurrent: name === current ? "true" : null },
          name, " ", h("span.muted", {}, type === "s3" ? "bucket" : type)));
      fill(body, h("nav.row", { ariaLabel: "Stores" }, links),
        items.some(({ name }) => name === current)
          ? folderPanel(current, query, signal)
          : h("p.empty", {}, "You have no store of that name."));
    } catch (error) {
      fill(body, explanation("The stores cannot be listed",
        h("p.bad", {}, error.message), button("Try again", load)));
    }
  }

  if (caller.role === "read") fill(body, readOnly());
  else load();
  return h("div.page", {},
    h("div.heading", {}, h("h1", {}, "Stores"), h("span.muted", {},
      "Open shows a TIFF or a Zarr where it lies. Import copies a file to the device.")),
    body);
}
