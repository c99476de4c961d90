// The panel that gives a page's request as text to run elsewhere.

import { copyButton } from "../controls.js";
import { h } from "../dom.js";

/** Gives the panel, and a function that takes the text and a name for it. */
export function snippetPanel(title, ...controls) {
  const text = h("pre.snippet", { tabIndex: 0, role: "region" });
  const element = h("div.panel", {},
    h("div.heading", {}, h("h2", {}, title),
      h("div.row", {}, controls, copyButton("Copy", () => text.textContent))),
    text);
  return [element, (textContent, ariaLabel) => Object.assign(text, { textContent, ariaLabel })];
}
