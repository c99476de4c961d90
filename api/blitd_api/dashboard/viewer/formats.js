// What a format's name says of its texels.

const ONE_CHANNEL = ["intensity", "luminance", "depth", "depth_stencil"];

/** `stores` has a letter for each channel in memory order, and `type` is such as "unorm8". */
export function partsOf(format) {
  const [, order, type] = format.match(/(.+)_(.+)/);
  const stores = ONE_CHANNEL.includes(order) ? "r" : order.replace(/^s|x$/g, "");
  return { order, stores, type, hasStencil: order === "depth_stencil" };
}

/** The names of a texel's values, in memory order. */
export function channelsOf(format) {
  const { stores, hasStencil } = partsOf(format);
  return hasStencil ? [...stores, "stencil"] : [...stores];
}

/** The same without a stencil, in the order r, g, b, a. */
export const colorsOf = (format) => [..."rgba"].filter((it) => partsOf(format).stores.includes(it));

/** The greatest code, or 1 for floats. */
export function whiteOf(format) {
  const [, sign, bits] = format.match(/_([us])(?:norm|int)(5|8|10|16|24|32)/) ?? [];
  return bits ? 2 ** (bits - (sign === "s")) - 1 : 1;
}

/** The window of a render that names none. */
export function defaultWindow({ format, transfer }) {
  const isDeep = !/(norm|int)(8|555|565)$/.test(format);
  return transfer === "data" && isDeep ? "auto" : [0, whiteOf(format)];
}
