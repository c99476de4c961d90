// What was typed on a page, which lasts as long as the tab.

import { complain } from "../notices.js";

/** Gives the page's record, and a function to call when that has changed. */
export function kept(page, initial) {
  const record = { ...initial, ...JSON.parse(sessionStorage.getItem(page)) };
  return [record, () => {
    try {
      sessionStorage.setItem(page, JSON.stringify(record));
    } catch {
      complain(new Error("The browser has no room for this draft, so a reload would lose it."));
    }
  }];
}

export const mayDiscard = (name) => confirm(`Discard your changes to “${name}”?`);
