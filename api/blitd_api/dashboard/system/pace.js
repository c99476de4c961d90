// How many jobs have ended lately. Short ones are over before the service says that they run.

import { watchJobEnds } from "../handles.js";
import { counted } from "../words.js";

const SPAN_MS = 10_000;

/** Gives a function that says it in words. */
export function jobPace(signal) {
  const ends = new Map();
  watchJobEnds((id) => ends.set(id, performance.now()), signal);
  return () => {
    for (const [id, time] of ends) if (time < performance.now() - SPAN_MS) ends.delete(id);
    return ends.size ? `${counted(ends.size, "job")} ended in the last 10 s` : "";
  };
}
