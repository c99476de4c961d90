// Keeps one part of the page in step with what is wanted of it, through slow answers and outages.

import { coalesced } from "./pacing.js";

const RETRY_MS = 2000;
/** An answer that is no longer wanted is still worth showing, if it comes soon. */
const GRACE_MS = 1000;

export const mayPass = ({ status }) => !status || [429, 502, 503, 504].includes(status);

/**
 * Gives a function that takes a request, which is plain data. `work(request, signal)` runs for one
 * at a time, and at last for the newest. `onState` is given `{ isLoading }` until that has ended,
 * and then `{}` or `{ error, retry }`. A failure that may pass is tried again unasked.
 */
export function errand(work, onState, signal) {
  let [wanted, running, timer] = [null, null, null];

  const run = coalesced(async () => {
    clearTimeout(timer);
    if (signal.aborted) return;
    const task = running = { ...wanted, stop: new AbortController() };
    const error = await work(task.request, AbortSignal.any([signal, task.stop.signal]))
      .then(() => null, (reason) => reason);
    running = null;
    if (signal.aborted) return;
    if (task.request !== wanted.request) return onState({ isLoading: true });
    onState(error ? { error, retry } : {});
    if (error && mayPass(error)) timer = setTimeout(run, RETRY_MS);
  });

  function retry() {
    onState({ isLoading: true });
    run();
  }

  return (request) => {
    const name = JSON.stringify({ ...request, revision: null });
    if (name === wanted?.name && request.revision === wanted.request.revision) return;
    wanted = { request, name };
    // A new `revision` alone stops nothing, or an image that keeps changing might never be shown.
    const { stop, name: started = name } = running ?? {};
    if (started !== name) setTimeout(() => stop.abort(), GRACE_MS);
    retry();
  };
}
