// A text area with line numbers, colours and a mark for a mistake, all drawn on a copy behind it.

import { fill, h } from "../dom.js";

/** Colouring more than this at each key would make typing slow. */
const MOST_COLORED = 20_000;
const TOKENS = new RegExp([
  /(?<comment>#.*)/,
  /(?<string>"(?:[^"\\]|\\.)*"(?<member>:)?)/,
  /(?<number>\b(?:\d[\w.]*|[Tt]rue|[Ff]alse|null)\b)/,
  /(?<keyword>\b(?:def|return|if|elif|else|for|in|break|continue|and|or|not)\b)/,
].map((it) => it.source).join("|"), "g");

function colored(line) {
  const pieces = [];
  let end = 0;
  for (const { 0: text, index, groups } of line.matchAll(TOKENS)) {
    const kind = groups.member ? "member" : Object.keys(groups).find((name) => groups[name]);
    pieces.push(line.slice(end, index), h(`span.token-${kind}`, {}, text));
    end = index + text.length;
  }
  return [pieces, line.slice(end)];
}

/** The line before its `column`, the word there, and the rest. Columns count code points from 1. */
function splitAt(line, column) {
  const before = [...line].slice(0, column - 1).join("");
  const [word] = line.slice(before.length).match(/^[\p{L}\d_]+|^.?/u);
  return [before, word, line.slice(before.length + word.length)];
}

/** `indent` is what Tab inserts. `submit` is called for Ctrl+Enter. */
export function codeEditor({ label, indent, changed, submit }) {
  let mistake = null;
  // Tab indents only while someone is at work here, so that it can also move through the page.
  let isTyping = false;
  const copy = h("pre", { ariaHidden: "true" });
  const input = h("textarea", {
    ariaLabel: label, spellcheck: false, autocapitalize: "off", wrap: "off",
    onpointerdown: () => (isTyping = true),
    onblur: () => (isTyping = false),
    onkeydown,
    oninput() {
      isTyping = true;
      mark(null);
      changed(input.value);
    },
  });

  function onkeydown(event) {
    const { key, ctrlKey, metaKey, shiftKey } = event;
    const insert = (text) => {
      event.preventDefault();
      // No other way of inserting can be undone.
      document.execCommand("insertText", false, text);
    };
    if (event.isComposing) return;
    if (key === "Escape") isTyping = false;
    else if (key === "Enter" && (ctrlKey || metaKey)) event.repeat || submit();
    else if (key === "Enter") {
      const line = input.value.slice(0, input.selectionStart).split("\n").at(-1);
      insert(`\n${line.match(/^\s*/)[0]}${/[:([{]$/.test(line) ? indent : ""}`);
    } else if (key === "Tab" && isTyping && !shiftKey) {
      if (input.selectionStart === input.selectionEnd) insert(indent);
    }
  }

  /** Takes a `line` and a `column`, or null. */
  function mark(place) {
    mistake = place;
    input.ariaInvalid = place && "true";
    const paint = input.value.length > MOST_COLORED ? String : colored;
    copy.replaceChildren();
    for (const [index, line] of input.value.split("\n").entries()) {
      const row = copy.appendChild(h("div", {}, paint(line)));
      if (index + 1 !== place?.line) continue;
      const [before, word, rest] = splitAt(line, place.column);
      fill(row, paint(before), h("mark", {}, word || " "), paint(rest));
    }
  }

  return {
    element: h("div.code-editor", {}, h("div", {}, copy, input)),
    mark,
    show(text) {
      if (input.value !== text) input.value = text;
      mark(null);
    },
    goToMistake() {
      input.focus();
      if (!mistake) return;
      const lines = input.value.split("\n").slice(0, mistake.line);
      const [before, word] = splitAt(lines.pop(), mistake.column);
      const start = [...lines, before].join("\n").length;
      input.setSelectionRange(start, start + word.length);
      copy.querySelector("mark")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    },
  };
}
