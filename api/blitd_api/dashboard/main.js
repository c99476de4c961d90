// Starts the dashboard, and shows the page that the address names.

// This comes first, since it clears the storage that others read.
import "./key.js";

import { currentAddress } from "./address.js";
import { batchPage } from "./batch/page.js";
import { fill } from "./dom.js";
import { galleryPage } from "./gallery/page.js";
import { follow } from "./handles.js";
import { complain, dismissOutage } from "./notices.js";
import { programsPage } from "./programs/page.js";
import { samplerPage } from "./sampler/page.js";
import { storesPage } from "./stores/page.js";
import { systemPage } from "./system/page.js";
import { readings, takeReadings, watchReadings } from "./system/readings.js";
import { acceptFiles } from "./uploads.js";
import { viewerPage } from "./viewer/page.js";
import { beginVisit, keepScroll } from "./visits.js";

const PAGES = new Map(Object.entries({
  view: viewerPage,
  stores: storesPage,
  sampler: samplerPage,
  batch: batchPage,
  programs: programsPage,
  system: systemPage,
}));
const main = document.querySelector("main");
let leaving = null;

/** A page is a function of a signal, which aborts when it is left, a handle's id and a query. */
function route() {
  leaving?.abort();
  leaving = new AbortController();
  beginVisit();
  const { name, id, query } = currentAddress();
  const current = PAGES.has(name) && name !== "view" ? `#/${name}` : "#/";
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === current ? "page" : null;
  }
  fill(main, (PAGES.get(name) ?? galleryPage)(leaving.signal, id, query));
  keepScroll(main, leaving.signal);
  document.title = `${main.querySelector("h1").textContent} · blitd`;
}

function showConnection(isLive) {
  const connection = document.querySelector("#connection");
  connection.textContent = isLive ? "Live" : "Reconnecting";
  connection.classList.toggle("live", isLive);
  if (isLive) dismissOutage();
  if (!isLive || leaving) return;
  route();
  addEventListener("hashchange", () => {
    route();
    (main.querySelector("canvas") ?? main).focus({ preventScroll: true });
  });
  acceptFiles();
  takeReadings();
}

function offerThemes() {
  const { style } = document.documentElement;
  style.colorScheme = localStorage.getItem("theme") ?? "";
  document.querySelector("#theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (style.colorScheme || system) === "dark" ? "light" : "dark";
    localStorage.setItem("theme", style.colorScheme = next === system ? "" : next);
  });
}

addEventListener("unhandledrejection", (event) => {
  // A refusal is for the user to read. Anything else is a fault, and stays in the console too.
  if (event.reason.status || event.reason.name === "AbortError") event.preventDefault();
  complain(event.reason);
});
watchReadings(() => {
  const names = readings.at(-1)?.devices.map(({ name }) => name) ?? [];
  document.querySelector("#device").textContent = [...new Set(names)].join(", ");
});
offerThemes();
follow(showConnection);
