// The entries of one folder of a store, a page at a time.

import { addressOf, keepInAddress } from "../address.js";
import { get } from "../api.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { complain, withProgress } from "../notices.js";
import { bytes } from "../words.js";
import { canBeSource, importImage, isZarrMetadata, openSource } from "./opening.js";

const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const linkTo = (store, folder, text) =>
  h("a", { href: addressOf(`#/stores/${store}`, { folder }) }, text);

function trail(store, folder) {
  const parts = folder.split("/").filter(Boolean);
  return h("nav.trail", { ariaLabel: "Folders" }, linkTo(store, "", store),
    parts.map((part, at) => [" / ", linkTo(store, parts.slice(0, at + 1).join("/"), part)]));
}

export function folderPanel(store, query, signal) {
  const folder = query.get("folder") ?? "";
  let [cursor, pages] = [null, 0];

  /** A button that makes a handle of a path, and shows it unless the user has gone elsewhere. */
  const action = (text, make, path, properties) => button(text, async ({ target }) => {
    target.disabled = true;
    try {
      const handle = await withProgress(path || store, (report, cancelled) => {
        report(1);
        return make(store, path, cancelled);
      });
      if (!signal.aborted) location.hash = `#/view/${handle.id}`;
    } catch (error) {
      complain(error, path);
    } finally {
      target.disabled = false;
    }
  }, properties);

  function row(entry) {
    const { name, path, type, size, modified_at: modified } = entry;
    const isFile = type === "file";
    return h(`li.${type}`, {},
      h("span.name", { title: name }, isFile ? name : linkTo(store, path, name)),
      h("span.muted.size", {}, isFile && bytes(size)),
      h("span.muted.date", {}, isFile && modified && DATES.format(new Date(modified))),
      h("div.row", {},
        canBeSource(entry) && action("Open", openSource, path, { ariaLabel: `Open ${name}` }),
        isFile && action("Import", importImage, path, { ariaLabel: `Import ${name}` })));
  }

  const entries = h("ul.entries");
  const status = h("p.empty", { role: "status" }, "Reading the folder…");
  const openZarr = action("Open this Zarr", openSource, folder,
    { className: "primary", hidden: true });
  const more = button("Show more", () => readUpTo(pages + 1), { hidden: true });

  async function readUpTo(wanted) {
    more.disabled = true;
    try {
      // A page may be empty without being the last.
      do {
        const page = await get(`v1/stores/${store}/objects`, { prefix: folder, cursor }, signal);
        entries.append(...page.items.map(row));
        if (page.items.some(isZarrMetadata)) openZarr.hidden = false;
        [cursor, pages] = [page.next, pages + 1];
      } while (cursor && (pages < wanted || !entries.firstChild));
      if (!signal.aborted) keepInAddress({ pages: pages > 1 ? pages : null });
      status.replaceChildren("This folder is empty.");
      status.hidden = Boolean(entries.firstChild);
      Object.assign(more, { hidden: !cursor, textContent: "Show more" });
    } catch (error) {
      status.replaceChildren(h("span.bad", {}, `This folder cannot be read: ${error.message}`));
      status.hidden = false;
      Object.assign(more, { hidden: false, textContent: "Try again" });
    }
    more.disabled = false;
  }

  readUpTo(Number(query.get("pages")));
  return h("section.panel", {},
    h("div.heading", {}, trail(store, folder), h("div.row", {}, openZarr)), entries, status, more);
}
