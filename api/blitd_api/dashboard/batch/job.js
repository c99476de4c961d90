// Follows a job to its end, and then shows its result or its error.

import { get, post, request } from "../api.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { mayPass } from "../errand.js";
import { sleep, untilVisible } from "../pacing.js";
import { failure } from "../workbench/words.js";
import { describe } from "./answer.js";

const WAIT_SECONDS = 0.5;
const RETRY_MS = 2000;

/** Gives the element, and a promise that settles when the job ends or the signal aborts. */
export function jobView({ id, names }, signal) {
  const path = `v1/jobs/${id}`;
  const [state, bar] = [h("strong"), h("progress", { ariaLabel: "Progress" })];
  const cancel = button("Cancel", () => post(`${path}/cancel`));
  const body = h("div.answer");

  /** Gives what to show in the end, or nothing while the job goes on. */
  async function look(wait) {
    const job = await get(path, { wait }, signal);
    fill(body);
    [state.textContent, bar.value] = [job.state, job.progress];
    if (job.state === "cancelled") return h("p.empty", {}, "The job has changed nothing.");
    if (job.state === "failed") return failure({ ...job.error, message: job.error.detail });
    if (job.state !== "done") return null;
    return describe(await request("GET", `${path}/result`, { signal }), names);
  }

  async function follow() {
    let end = null;
    for (let wait = 0; !end && !signal.aborted; wait = WAIT_SECONDS) {
      await untilVisible();
      end = await look(wait).catch(async (error) => {
        // A job outlasts an outage.
        if (!mayPass(error)) return failure(error);
        fill(body, failure(error));
        await sleep(RETRY_MS);
      });
    }
    bar.hidden = cancel.hidden = true;
    fill(body, end);
  }

  const line = h("div.job", {}, h("span.muted", {}, id.slice(0, 12)), state, bar, cancel);
  return [h("div.answer", {}, line, body), follow()];
}
