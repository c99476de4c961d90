// The types of file, and the compressions, in which the service can export an image.

import { partsOf } from "./formats.js";

const LONGEST_PNG = 65536;
const PACKED = /(555|565|1010|111110|999e5)/;
const PACKED_IN_TEXTURES = /(565|1010102|111110|999e5)$/;

/** What each holds, and its bits for each texel. */
export const COMPRESSIONS = {
  bc7: ["colour and alpha", 8],
  bc1: ["colour", 4],
  bc3: ["colour and alpha", 8],
  bc4: ["red", 4],
  bc4_signed: ["red", 4],
  bc5: ["red and green", 8],
  bc5_signed: ["red and green", 8],
  bc6h: ["HDR colour", 8],
  bc6h_signed: ["HDR colour", 8],
};

export const isTexture = (type) => type === "ktx2" || type === "dds";

function vulkanHas({ order, stores, type, hasStencil }) {
  if (order.startsWith("depth")) return !hasStencil && type !== "unorm24";
  if (PACKED.test(type)) return PACKED_IN_TEXTURES.test(type);
  return stores.startsWith("bgr") ? type.endsWith("8") : !["argb", "abgr"].includes(stores);
}

function dxgiHas({ order, stores, type, hasStencil }) {
  if (order.startsWith("depth")) return hasStencil || type !== "unorm24";
  if (PACKED.test(type)) return PACKED_IN_TEXTURES.test(type);
  if (stores === "rgb") return type.endsWith("32");
  return stores === "bgra" ? type === "unorm8" : stores.length < 3 || stores === "rgba";
}

/** The old header has bit masks, but no 1D images, and no layers except those of one cube. */
function oldDdsHas({ type, geometry, isOneCube }) {
  const fits = isOneCube || !/^1d|array/.test(geometry);
  return fits && /^unorm(8|555|565|101010)$/.test(type);
}

const IS_LOSSLESS = {
  png: ({ type, width, depth }) =>
    depth === 1 && width <= LONGEST_PNG && /^u(norm|int)(?!24|32)/.test(type),
  exr: ({ type, depth, hasStencil }) => depth === 1 && !hasStencil && /float|uint32/.test(type),
  tif: ({ type, hasStencil }) => !hasStencil && type !== "unorm24",
  npy: () => true,
  ktx2: vulkanHas,
  dds: (part) => dxgiHas(part) || oldDdsHas(part),
};

/**
 * Maps each type that can hold a box of this extent to its compressions, of which "" is none.
 * The one to suggest comes first: a type that keeps mips and cubes if the image has them.
 */
export function fileTypesOf({ format, geometry, cube, levels }, [width, , depth = 1]) {
  const part = { ...partsOf(format), geometry, width, depth, isOneCube: cube && depth === 6 };
  const isEncodable = !geometry.startsWith("1d") && !/int/.test(part.type);
  const compressions = Object.keys(COMPRESSIONS).filter((name) =>
    isEncodable && (name.endsWith("signed") || !part.type.startsWith("snorm")));
  const offers = Object.entries(IS_LOSSLESS).map(([type, isLossless]) =>
    [type, [...(isLossless(part) ? [""] : []), ...(isTexture(type) ? compressions : [])]]);
  const keepsAll = ([type, [first]]) => (levels > 1 || cube) && isTexture(type) && first === "";
  return new Map([...offers.filter(keepsAll), ...offers.filter(([, ways]) => ways.length)]);
}
