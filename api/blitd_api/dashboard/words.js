// Numbers and handles as people read them.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export function bytes(count) {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  const value = count / 1024 ** power;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${UNITS[power]}`;
}

/** Also takes the service's "NaN" and "Infinity". */
export function number(value, digits = 5) {
  if (value === null) return "–";
  if (typeof value === "string" || (Number.isInteger(value) && Math.abs(value) < 1e10)) {
    return String(value);
  }
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size < 1e-4 || size >= 1e10 ? rounded.toExponential() : String(rounded);
}

/** Text that gives back the stored value: every digit of 1234568.875, but a float32's 0.1 as 0.1. */
export function exact(value) {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return number(value, 17);
  const rounded = (digits) => Number(value.toPrecision(digits));
  let shortest = value;
  if (Math.fround(value) === value && rounded(12) !== value) {
    shortest = [1, 2, 3, 4, 5, 6, 7, 8, 9].map(rounded).find((it) => Math.fround(it) === value);
  }
  return number(shortest, 17);
}

export const spaced = (name) => name.replaceAll("_", " ");
export const grouped = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
export const nameOf = ({ label, name, path, id }) =>
  label || name || path?.split("/").at(-1) || id.slice(0, 12);

export const sides = ({ width, height, depth = 1, layers = 1 }) =>
  [width, height, ...[depth, layers].filter((side) => side > 1)].join(" × ");

/** The milliseconds in an answer's Server-Timing header, by name. */
export const timing = (response) => Object.fromEntries(
  [...(response.headers.get("Server-Timing") ?? "").matchAll(/(\w+);dur=([\d.]+)/g)]
    .map(([, name, ms]) => [name, Number(ms)]));
