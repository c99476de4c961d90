// What an entry of the tab's history keeps beside its address: its tenant, and how far it scrolled.

import { clearAddress } from "./address.js";
import { caller } from "./key.js";

/** Claims the current entry. If Back has led to another tenant's, that is emptied first. */
export function beginVisit() {
  if (history.state?.tenant === caller.tenant) return;
  if (history.state?.tenant) clearAddress();
  history.replaceState({ tenant: caller.tenant, visit: String(Math.random()) }, "");
}

/** Scrolls to where this entry was left, once the page is long enough, unless the user is first. */
export function keepScroll(scroller, signal) {
  const name = `scroll ${history.state?.visit}`;
  let wanted = Number(sessionStorage.getItem(name));
  const growth = new ResizeObserver(restore);
  function settle() {
    wanted = null;
    growth.disconnect();
  }
  function restore() {
    scroller.scrollTop = wanted;
    if (scroller.scrollTop > wanted - 1) settle();
  }
  function save() {
    if (wanted === null) sessionStorage.setItem(name, scroller.scrollTop);
  }
  growth.observe(scroller.firstElementChild);
  restore();
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, settle, { signal, passive: true });
  }
  scroller.addEventListener("scroll", save, { signal });
  addEventListener("pagehide", save, { signal });
  signal.addEventListener("abort", () => {
    save();
    settle();
  });
}
