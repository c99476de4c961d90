// The one plane of an image that the viewer shows, and where its texels lie in the image.

const SHOWN_AXES = { z: [0, 1, 2], y: [0, 2, 1], x: [1, 2, 0] };

/** x, y and z at a level. Layers are the axis after the spatial ones, and do not shrink. */
function extentOf({ geometry, width, height, depth, layers }, level) {
  const spatial = [width, height, depth].slice(0, Number(geometry[0]));
  return [...spatial.map((side) => Math.max(1, side >> level)), layers, 1].slice(0, 3);
}

/** `slice` counts at level 0, so that it stays in its place from level to level. */
export function planeOf(image, { level, axis, slice }) {
  const [across, down, through] = SHOWN_AXES[axis];
  const extent = extentOf(image, level);
  const slices = extentOf(image, 0)[through];
  const index = Math.floor((Math.min(slice, slices - 1) + 0.5) * extent[through] / slices);
  const placed = (u, v, w) => Object.assign([], { [across]: u, [down]: v, [through]: w });
  const axes = Number(image.geometry[0]) + image.geometry.includes("array");
  return {
    width: extent[across],
    height: extent[down],
    slices,
    texel: (u, v) => placed(u, v, index).slice(0, axes),
    box: ({ x, y, width, height }) => ({
      level: level || undefined,
      origin: placed(x, y, index).slice(0, axes),
      extent: placed(width, height, 1).slice(0, axes),
    }),
  };
}
