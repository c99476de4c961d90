// The devices and the usage over the last two minutes, read while the tab is in sight.

import { currentAddress } from "../address.js";
import { get } from "../api.js";
import { sleep, untilVisible } from "../pacing.js";

export const SPAN_MS = 120_000;
const PERIOD_MS = 1000;
/** While another page is shown, they only keep the charts from starting empty. */
const IDLE_PERIOD_MS = 5000;
const PATIENCE_MS = 10_000;

export const readings = [];
/** Whether the last try failed, so that the last reading says nothing of the present. */
export let isOutOfDate = false;
const changes = new EventTarget();

export function watchReadings(listener, signal) {
  changes.addEventListener("change", () => listener(), { signal });
  listener();
}

export async function takeReadings() {
  for (;; await sleep(PERIOD_MS)) {
    await untilVisible();
    const age = performance.now() - (readings.at(-1)?.time ?? -Infinity);
    if (currentAddress().name !== "system" && age < IDLE_PERIOD_MS) continue;
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const answers = await Promise.all(["v1/devices", "v1/usage"].map((it) => get(it, {}, signal)))
      .catch(() => null);
    isOutOfDate = !answers;
    if (answers) {
      const time = performance.now();
      readings.push({ time, devices: answers[0].items, usage: answers[1] });
      while (readings[0].time < time - SPAN_MS) readings.shift();
    }
    changes.dispatchEvent(new Event("change"));
  }
}
