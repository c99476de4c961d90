// What lies over the picture while it loads, or in its place when there is none.

import { post } from "../api.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { mayPass } from "../errand.js";
import { remember } from "../handles.js";

const TITLES = {
  too_large: "This is too much to show at once",
  out_of_memory: "This is too much to show at once",
  source_changed: "The file has changed",
  object_not_found: "The file is gone",
  store_unavailable: "The store does not answer",
};

/** A new source of the same file takes over the view. The old one stays, to be deleted. */
async function reopen({ id, store, path, series, label }) {
  const source = remember(await post("v1/sources", { store, path, series, label }));
  location.replace(location.hash.replace(id, source.id));
}

/** `latest` gives the image's descriptor. */
export function trouble(latest, zoomIn) {
  const loading = h("p.loading", { hidden: true }, "Loading…");
  const notice = h("div.trouble.panel", { role: "alert", hidden: true });
  let shown = null;

  function remedy(error, retry) {
    if (mayPass(error)) return h("p.muted", {}, "The page keeps trying.");
    if (error.code === "source_changed") {
      return button("Open it anew", () => reopen(latest()), { className: "primary for-writers" });
    }
    if (TITLES[error.code] === TITLES.too_large) {
      return button("Look closer", zoomIn, { className: "primary" });
    }
    return button("Try again", retry);
  }

  return {
    elements: [loading, notice],
    show({ isLoading, error, retry }) {
      [loading.hidden, notice.hidden] = [!isLoading, !error];
      if (error?.message === shown) return;
      shown = error?.message;
      fill(notice, error && [
        h("h2", {}, TITLES[error.code] ?? "The picture cannot be shown"),
        h("p.cause", {}, error.message),
        remedy(error, retry),
      ]);
    },
  };
}
