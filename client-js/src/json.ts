// JSON with what JSON.stringify would spoil: NaN, the infinities, 2.0 and typed arrays.

import { randomToken } from "./random.js";

class Float extends Number {}

/** A program's argument that is a float even when it is whole. A plain 2 is an int. */
export const float = (value: number) => new Float(value) as number;

export function jsonText(fields: unknown): string {
  // Node 20 has no JSON.rawJSON, so a whole float is first a string that no other can match.
  const mark = randomToken();
  const text = JSON.stringify(fields, (_, value: unknown) => {
    if (ArrayBuffer.isView(value)) return Array.from(value as Float64Array);
    if (typeof value !== "number" && !(value instanceof Float)) return value;
    if (!Number.isFinite(Number(value))) return String(value);
    return value instanceof Float && /^-?\d+$/.test(String(value)) ? mark + value : value;
  });
  return text.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1.0");
}
