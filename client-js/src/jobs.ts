import { ApiError } from "./errors.js";
import { handles, Routes, unlessGone, type Handles } from "./handles.js";
import type { Result } from "./result.js";
import type { Cancellable, JobInfo, Transfer } from "./types.js";
import { asQuery, type Wire } from "./wire.js";

/** Below the time for which proxies let a request be silent. */
const POLL_SECONDS = 20;

/** Deleting a job first cancels it. Aborting a call does not. */
export interface Jobs extends Handles<JobInfo> {
  /** Waits for the job's end, but no longer than `seconds`. */
  wait(id: string, options?: { seconds?: number } & Cancellable): Promise<JobInfo>;
  /** Waits, and then gives what `run` would have given, or throws what it would have thrown. */
  result(id: string, options?: Transfer): Promise<Result>;
  /** If that is still possible, which `wait` tells. */
  cancel(id: string, options?: Cancellable): Promise<JobInfo>;
}

export function jobs(wire: Wire): Jobs {
  const routes = new Routes(wire, "/v1/jobs");
  const common: Handles<JobInfo> = handles(routes);
  const cancel: Jobs["cancel"] = (id, options) =>
    routes.json("POST", id, "/cancel", asQuery(options));

  const wait: Jobs["wait"] = async (id, { seconds = Infinity, signal } = {}) => {
    const deadline = performance.now() / 1000 + seconds;
    const left = () => Math.max(0, deadline - performance.now() / 1000);
    for (;;) {
      const query = { wait: Math.min(POLL_SECONDS, left()) };
      const job: JobInfo = await routes.json("GET", id, "", { query, signal });
      if (!(job.state === "queued" || job.state === "running") || !left()) return job;
    }
  };

  return {
    ...common,
    wait,
    cancel,
    async result(id, options) {
      const { error } = await wait(id, { signal: options?.signal });
      // Asked for its result, a job that failed with a 503 would look worth asking again.
      if (error) throw new ApiError(error);
      return routes.call("GET", id, "/result", asQuery(options));
    },
    async delete(id, options) {
      // The service removes only a job that has ended.
      await unlessGone(cancel(id, options).then(() => wait(id, options)));
      await common.delete(id, options);
    },
  };
}
