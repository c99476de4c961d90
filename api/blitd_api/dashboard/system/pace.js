// How many jobs have ended lately. Short ones are over before the service says that they run.

import { stageOf } from "../handles.js";
import { counted } from "../words.js";

const SPAN_MS = 10_000;

/** Gives a function of all the jobs, which counts only those that it sees end. */
export function jobPace() {
  let ended = null;
  let times = [];
  return (jobs) => {
    const now = performance.now();
    const ids = jobs.filter((job) => stageOf(job) === 2).map(({ id }) => id);
    const news = ids.filter((id) => ended && !ended.has(id));
    ended = new Set(ids);
    times = [...times.filter((time) => time > now - SPAN_MS), ...news.map(() => now)];
    return times.length ? `${counted(times.length, "job")} ended in the last 10 s` : "";
  };
}
