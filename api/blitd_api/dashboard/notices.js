// Messages and progress, at the foot of every page.

import { h } from "./dom.js";
import { counted } from "./words.js";

const notices = document.querySelector("#notices");
const MOST = 5;

function show(role, kind, ...children) {
  const close = h("button.quiet", { ariaLabel: "Dismiss", onclick: () => notice.remove() }, "×");
  const notice = h(`div.notice.${kind}`, { role }, h("div.stack", {}, children), close);
  notices.append(notice);
  return notice;
}

export function notify(text) {
  const notice = show("status", "plain", text);
  setTimeout(() => notice.remove(), 2500);
}

export function copyFailed(text) {
  const input = h("input", { readOnly: true, value: text, ariaLabel: "Text to copy" });
  show("status", "plain", "The browser allows no copying here, so copy this:", input);
  input.select();
}

/** An error stays until it is dismissed or pushed out by newer ones. */
export function complain(error, subject) {
  if (error.name === "AbortError") return;
  const text = [subject, error.message].filter(Boolean).join(": ");
  const earlier = [...notices.querySelectorAll(".error")];
  if (earlier.some((notice) => notice.firstChild.textContent === text)) return;
  if (earlier.length >= MOST) earlier[0].remove();
  show("alert", "error", text).classList.toggle("outage", error.name === "Outage");
}

export function dismissOutage() {
  for (const notice of notices.querySelectorAll(".outage")) notice.remove();
}

/** Files that failed share one notice, which nothing pushes out. */
export function complainOfFile(error, name) {
  if (error.name === "AbortError") return;
  const notice = notices.querySelector(".refused")
    ?? show("alert", "refused", h("strong"), h("ul"));
  const [title, list] = notice.firstChild.children;
  // Reasons can be long, and would hide the other names.
  list.append(h("li", {}, h("details", { open: !list.firstChild },
    h("summary", {}, name), h("p.muted", {}, error.message))));
  title.textContent = `${counted(list.children.length, "file")} could not be imported`;
}

/** Runs `work(report, signal)` under a progress bar. Dismissing the bar aborts the signal. */
export async function withProgress(title, work) {
  const bar = h("progress", { ariaLabel: title, value: 0 });
  const notice = show("status", "plain", title, bar);
  const stop = new AbortController();
  Object.assign(notice.lastChild, { ariaLabel: "Cancel", onclick: () => stop.abort() });
  // Once all is sent, nobody knows how long the service will take.
  const report = (part) => (part < 1 ? (bar.value = part) : bar.removeAttribute("value"));
  try {
    return await work(report, stop.signal);
  } finally {
    notice.remove();
  }
}
