// The statistics of what is in view, as a table that says what they rest on.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { errand } from "../errand.js";
import { pathOf } from "../handles.js";
import { revisionOf } from "../looks.js";
import { sleep } from "../pacing.js";
import { exact, number } from "../words.js";
import { within } from "./digits.js";

const REST_MS = 250;
/** Of a row that fits the panel on one line. */
const MOST_CHARACTERS = 34;
/** A longer name is cut short. */
const LONGEST_NAME = 13;

const FIGURES = {
  min: ({ min }) => exact(min),
  max: ({ max }) => exact(max),
  mean: ({ min, max, mean }) => (min === max ? exact(min) : within(mean, max - min)),
  std: ({ std }) => within(std, std),
  NaN: (channel) => String(channel.nan_count),
};

/** The part of a source that an estimate rests on. */
export const basisOf = ({ level, share }) =>
  `${share < 1 ? `${number(100 * share, 2)}% of ` : ""}level ${level}`;

/** A query for each layer that is in view. A projection's values are not stored, so it has all. */
function partsOf(plane) {
  return (plane.spread ? plane.tinted : [null]).map((band) => ({
    name: band === null ? null : plane.bands.nameOf(band),
    band,
    query: plane.project
      ? { ...plane.box(0, plane.thickness), c: band ?? plane.step }
      : plane.box(plane.layerOf(band), 1),
  }));
}

/** `onChannels` is given the channels, each with its `band` if it is one, or none on a failure. */
export function statistics(onChannels, signal) {
  const [table, note] = [h("table.figures.measured"), h("p.note.muted")];
  const element = h("div.stack.statistics", {}, note, table);
  let [rested, shown, wanted] = [null, null, null];

  function show(channels, ...remarks) {
    const hasNaN = channels.some((it) => it.nan_count);
    const columns = Object.keys(FIGURES).filter((name) => hasNaN || name !== "NaN");
    const rows = channels.map((it) => [it.name, ...columns.map((name) => FIGURES[name](it))]);
    const widths = rows[0]?.map((_, at) => Math.max(...rows.map((row) => row[at].length))) ?? [];
    const width = widths.reduce((sum, it, at) => sum + (at ? it : Math.min(it, LONGEST_NAME)), 0);
    table.classList.toggle("long", width > MOST_CHARACTERS);
    fill(table,
      rows.length > 0 && h("tr", {}, h("td"), columns.map((name) => h("th", {}, name))),
      rows.map(([name, ...figures]) => h("tr", {},
        h("th.name", { scope: "row", title: name }, name), figures.map((it) => h("td", {}, it)))));
    note.textContent = remarks.filter(Boolean).join(" ");
    onChannels(channels);
  }

  async function measure({ path, parts, bins, isProjected }, signal) {
    await rested;
    const answers = await Promise.all(
      parts.map(({ query }) => get(`${path}/stats`, { ...query, bins }, signal)));
    const estimate = answers.find((answer) => answer.approximate);
    show(
      parts.flatMap(({ name, band }, at) =>
        answers[at].channels.map((it) => ({ ...it, band, name: name ?? it.name }))),
      estimate && `These statistics are approximate: they come from ${basisOf(estimate)}.`,
      isProjected && "The statistics describe all planes, before the projection.");
    [shown, rested] = [JSON.stringify(parts), sleep(REST_MS)];
  }

  const want = errand(measure, ({ isLoading, error }) => {
    if (error) {
      show([], `There are no statistics: ${error.message}.`);
      shown = null;
    }
    element.ariaBusy = Boolean(isLoading) && shown !== wanted;
  }, signal);

  return {
    element,
    show(image, plane) {
      const parts = partsOf(plane);
      wanted = JSON.stringify(parts);
      // Bins narrower than one code would leave gaps between the bars.
      const bins = image.format.endsWith("8") ? 64 : 2048;
      const isProjected = Boolean(plane.project);
      want({ path: pathOf(image), parts, bins, isProjected, revision: revisionOf(image) });
    },
  };
}
