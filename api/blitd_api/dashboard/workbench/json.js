// Batches as text that people can read.

/** Stands in the text as it is. */
export class Verbatim {
  constructor(text) {
    this.text = text;
  }
}

/** JSON.stringify would write 2.0 as 2, which is an int, and so makes another program. */
export const float = (value) => new Verbatim(String(value).replace(/^-?\d+$/, "$&.0"));

/** JSON that keeps on one line whatever fits there. */
export function pretty(value, indent = "") {
  if (value instanceof Verbatim) return value.text;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const isList = Array.isArray(value);
  const [open, close] = isList ? "[]" : "{}";
  const items = Object.entries(value).map(([name, item]) =>
    `${isList ? "" : `${JSON.stringify(name)}: `}${pretty(item, `${indent}  `)}`);
  const line = `${open}${items.join(", ")}${close}`;
  if (indent && indent.length + line.length <= 72 && !line.includes("\n")) return line;
  return `${open}\n${items.map((item) => `${indent}  ${item}`).join(",\n")}\n${indent}${close}`;
}
