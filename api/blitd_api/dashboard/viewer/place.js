// The part of the viewer's panel that chooses the level and the plane.

import { controlsFor } from "../controls.js";
import { fill, h, section } from "../dom.js";
import { FACES, cubeAxes, layerOf, stepsOf } from "./axes.js";
import { FILTERS, PROJECTIONS, middleSlice } from "./view.js";

const NAMES = { t: "Time", z: "Z", c: "Channel", cube: "Cube", face: "Face" };

/** `view` is changed in place. */
export function placePanel(image, view, onChange) {
  const controls = controlsFor(view, changed);
  const [slices, range] = [h("div.stack"), h("div.stack")];
  const projection = controls.select("Projection", "project", [["", "none"], ...PROJECTIONS]);
  let layout = null;

  function changed(name) {
    view.level = Number(view.level);
    if (name === "axis") {
      Object.assign(view, { slice: middleSlice(image, view.axis), from: null, to: null });
    }
    onChange(name);
  }

  function levelControl() {
    const { levels, pyramid } = image;
    if (!pyramid) return controls.slider("Level", "level", { min: 0, max: levels - 1 });
    return controls.select("Level", "level", pyramid.map(({ width, height }, level) =>
      [level, level ? `${level}: ${width} × ${height}` : "as the zoom needs"]));
  }

  /** An axis that is projected, or whose steps are a composite's bands, has no control. */
  function axisControls(axes, { project, line, spread }) {
    const steps = stepsOf(axes, view.slice);
    const stepping = controlsFor(steps, () => {
      view.slice = layerOf(axes, steps);
      changed("slice");
    });
    const isTaken = (name) => (project && name === line.name) || (spread && name === "c");
    return axes.filter(({ name, size }) => size > 1 && !isTaken(name)).map(
      ({ name, size, labels }) => (name === "face"
        ? stepping.choice(NAMES.face, name, [...FACES.entries()])
        : stepping.slider(NAMES[name], name, { min: 0, max: size - 1 },
          (step) => labels?.[step] || String(step))));
  }

  function sliceControls(plane) {
    if (plane.axes.length) return axisControls(plane.axes, plane);
    if (image.cube) return axisControls(cubeAxes(image), plane);
    if (plane.slices < 2 || plane.project || plane.spread) return [];
    const label = image.geometry === "3d" ? "Slice" : "Layer";
    return [controls.slider(label, "slice", { min: 0, max: plane.slices - 1 })];
  }

  function rangeControls({ line: { size } }) {
    const max = size - 1;
    const ends = { from: Math.min(view.from ?? 0, max), to: Math.min(view.to ?? max, max) };
    const ranging = controlsFor(ends, (name) => {
      view[name] = ends[name];
      changed(name);
    });
    return [["From", "from"], ["To", "to"]]
      .map(([label, name]) => ranging.slider(label, name, { min: 0, max }));
  }

  return {
    element: section("View",
      image.levels > 1 && levelControl(),
      image.geometry === "3d" && controls.choice("Axis", "axis", ["x", "y", "z"]),
      slices, projection, range,
      controls.select("Reduction", "filter", [["", "default"], ...FILTERS])),
    show(plane) {
      // Making a control anew would take it from under the pointer.
      const latest = JSON.stringify([view.axis, plane.axes, Boolean(plane.project), plane.spread]);
      if (latest === layout) return;
      layout = latest;
      projection.hidden = plane.line.size < 2 || plane.spread === "layers";
      fill(slices, sliceControls(plane));
      fill(range, plane.project && rangeControls(plane));
    },
  };
}
