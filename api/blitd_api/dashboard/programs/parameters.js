// Finds a program's arguments in its text, and what the text suggests about each. The service is
// the judge of the code, so a wrong guess only needs another choice on the page.

const NAME = /[\p{L}_][\p{L}\d_]*/u.source;
const NUMBER = /[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?/.source;
const GIVEN = new Set(
  "x y z size uv pi nan inf True False None and or not if else in is for return".split(" "));

/** Comments and strings become spaces, so that everything keeps its place. */
const blanked = (code) =>
  code.replace(/#.*|("""|''')[^]*?\1|"[^"\n]*"|'[^'\n]*'/g, (it) => it.replace(/./g, " "));

function kindByUse(name, text) {
  const has = (pattern) => new RegExp(`(?<![\\p{L}\\d_.])(?:${pattern})`, "u").test(text);
  if (has(`${name}\\.(sample|fetch|gather)\\b`)) return "texture";
  if (has(`${name}\\.([rgba]+|offset|at|size)\\b|stored\\(${name}\\)`)) return "image";
  if (has(`${name}\\[|len\\(${name}\\)`)) return "table";
  if (has(`${name}\\.[xy]+\\b`)) return "2 numbers";
  if (has(`range\\(${name}\\)`)) return "whole number";
}

/** Null if the default is no literal. The program is then left to compute it. */
function byDefault(text) {
  if (/^(True|False)$/.test(text)) return { kind: "switch", isOn: text === "True" };
  const items = text.replace(/^(?:vec)?\((.*)\)$/s, "$1").split(",").map((it) => it.trim());
  const isLiteral = items.every((it) => new RegExp(`^${NUMBER}$`).test(it));
  if (!isLiteral || items.length > 4) return null;
  const kind = items.length > 1 ? `${items.length} numbers` : "number";
  return { kind: /^[-+]?\d+$/.test(text) ? "whole number" : kind, numbers: items.map(Number) };
}

/** The text and the place of each item of the list that opens at `start`, or null if unclosed. */
function itemsFrom(text, start) {
  const items = [];
  for (let [at, depth] = [start, 0]; at < text.length; at++) {
    depth += "([".includes(text[at]) - ")]".includes(text[at]);
    if (depth < 0 || (!depth && text[at] === ",")) {
      items.push([text.slice(start, at), start]);
      start = at + 1;
    }
    if (depth < 0) return items;
  }
  return null;
}

function parametersOfMain(code, text) {
  const opening = /\bdef\s+main\s*\(/.exec(text);
  const items = opening && itemsFrom(text, opening.index + opening[0].length);
  const form = new RegExp(`^(\\s*)(${NAME})\\s*(?::\\s*([^=]*?))?\\s*(?:=\\s*(.+?))?\\s*$`, "su");
  return items?.flatMap(([item, start]) => {
    const [, space, name, annotation, value] = item.match(form) ?? [];
    const given = value ? byDefault(value) : {};
    if (!name || !given) return [];
    const [line] = code.slice(start + space.length).split("\n", 1);
    const range = line.match(`#\\s*(${NUMBER}) to (${NUMBER})`)?.slice(1).map(Number);
    const annotated = { float: "number", int: "whole number", bool: "switch" }[annotation];
    const kind = (given.numbers?.length > 1 ? null : annotated) ?? given.kind;
    return [{ ...given, name, kind: kind ?? kindByUse(name, text), range }];
  });
}

/**
 * Each has a `name`, and perhaps a `kind`, `numbers`, `isOn` and a `range`. There is no list while
 * `main` is half written.
 */
export function parametersOf(code) {
  const text = blanked(code);
  if (/\bdef\b/.test(text)) return parametersOfMain(code, text);
  const free = new RegExp(`(?<![\\p{L}\\d_.])${NAME}(?![\\p{L}\\d_]|\\s*(\\(|=[^=]))`, "gu");
  return [...new Set(text.match(free))].filter((name) => !GIVEN.has(name))
    .map((name) => ({ name, kind: kindByUse(name, text) }));
}
