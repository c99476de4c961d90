// What the devices are doing, and who uses how much.

import { post } from "../api.js";
import { button } from "../controls.js";
import { arrange, fill, h } from "../dom.js";
import { newestFirst, pathOf, remember, stageOf, subscribe } from "../handles.js";
import { bytes, counted, nameOf, number } from "../words.js";
import { bar, timeChart } from "./charts.js";
import { jobPace } from "./pace.js";
import { isOutOfDate, readings, watchReadings } from "./readings.js";
import { usageRows } from "./usage.js";

const JOB_STATES = ["queued", "running", "done", "failed", "cancelled"];
const LISTED_JOBS = 8;
const OUTAGE = "The service does not answer. These are the last figures that it gave.";
const isUnfinished = (job) => stageOf(job) < 2;
const rank = ({ state }) => ({ running: 0, queued: 1 })[state] ?? 2;
const peakOf = (...lines) => Math.max(0, ...lines.flat().map(([, value]) => value));
const roundedUp = (value, least) => 2 ** Math.ceil(Math.log2(Math.max(least, value * 1.05)));

function stateOf({ state, largest_allocation: largest }) {
  if (isOutOfDate) return "unreachable";
  // The table says that a device is ready until its worker has been given up.
  return state === "ready" && largest === null ? "silent" : state;
}

function devicePanel(device) {
  const line = (name) => readings.flatMap(({ time, devices }) =>
    devices.filter(({ id }) => id === device.id).map((it) => [time, it[name] ?? 0]));
  const [worked, memory, queued, running] =
    ["busy_seconds", "memory_used", "queued", "running"].map(line);
  // The counter starts again with a new worker, and jumps when a long command ends.
  const load = worked.slice(1).map(([time, seconds], index) => {
    const [before, earlier] = worked[index];
    return [time, Math.max(0, Math.min(1, 1000 * (seconds - earlier) / (time - before)))];
  });
  const mostMemory = Math.min(device.memory_total, roundedUp(peakOf(memory), 2 ** 20));
  const mostBatches = roundedUp(peakOf(queued, running), 4);
  return h("section.panel", {},
    h("div.heading", {},
      h("h2.name", {}, device.name),
      h("span.badge", {}, device.type.toUpperCase()),
      h("span", { className: `badge ${stateOf(device)}` }, stateOf(device)),
      h("div.row.muted", {}, `${device.id} on ${device.node}`)),
    h("div.charts", {},
      timeChart({
        title: "Load", figure: `${Math.round(100 * (load.at(-1)?.[1] ?? 0))}%`, note: "of the time",
        lines: [load], top: [1, "100%"],
      }),
      timeChart({
        title: "Memory", figure: bytes(device.memory_used),
        note: `of ${bytes(device.memory_total)}`,
        lines: [memory], top: [mostMemory, bytes(mostMemory)],
      }),
      timeChart({
        title: "Queue", figure: String(device.queued),
        note: [h("span.series0", {}, "waiting"), ", ",
          h("span.series1", {}, `${device.running} running`)],
        lines: [queued, running], top: [mostBatches, String(mostBatches)],
      })));
}

function jobRow(job) {
  const cancel = button("Cancel", async () => remember(await post(`${pathOf(job)}/cancel`, {})),
    { className: "for-writers" });
  const [name, words, progress] = [h("span.name"), h("span.muted"), h("div")];
  return {
    element: h("li", {}, name, h("div.row", {}, words, cancel), progress),
    update(latest) {
      const time = latest.device_ms !== null && `${number(latest.device_ms, 3)} ms`;
      const commands = latest.commands !== null && counted(latest.commands, "command");
      name.textContent = nameOf(latest);
      words.textContent = [commands, time, latest.state].filter(Boolean).join(" · ");
      cancel.hidden = !isUnfinished(latest);
      fill(progress, latest.error
        ? h("p.bad", {}, latest.error.detail)
        : bar(latest.state === "done" ? 1 : latest.progress, latest.state));
    },
  };
}

export function systemPage(signal) {
  const [devices, tenants, jobs] = [h("div.devices"), h("ul.meters"), h("ul.meters")];
  const totals = h("div.totals");
  const outage = h("p.bad", { role: "status" });
  const [pace, paceWords] = [h("span.running"), jobPace(signal)];
  let rows = new Map();

  subscribe(() => {
    const all = newestFirst("job");
    fill(totals, JOB_STATES.map((state) => {
      const count = all.filter((job) => job.state === state).length;
      return h("div", {}, h("strong", {}, String(count)), h("span.muted", {}, state),
        bar(count / all.length, state));
    }));
    const listed = all.sort((a, b) => rank(a) - rank(b)).slice(0, LISTED_JOBS);
    rows = new Map(listed.map((job) => [job.id, rows.get(job.id) ?? jobRow(job)]));
    for (const job of listed) rows.get(job.id).update(job);
    arrange(jobs, [...rows.values()].map(({ element }) => element));
  }, signal);

  watchReadings(() => {
    outage.textContent = isOutOfDate ? OUTAGE : "";
    pace.textContent = paceWords();
    const latest = readings.at(-1);
    if (!latest) return;
    fill(devices, latest.devices.map(devicePanel));
    fill(tenants, usageRows(latest.usage));
  }, signal);

  return h("div.page.system", {}, h("div.heading", {}, h("h1", {}, "System"), outage), devices,
    h("div.pair", {},
      h("section.panel", {}, h("div.heading", {}, h("h2", {}, "Jobs"), pace), totals, jobs),
      h("section.panel", {}, h("h2", {}, "Usage by tenant"), tenants)));
}
