// The devices and the usage over the last two minutes, read while the tab is in sight.

import { currentAddress } from "../address.js";
import { get } from "../api.js";
import { sleep, untilVisible } from "../pacing.js";

export const SPAN_MS = 120_000;
const PERIOD_MS = 1000;
/** While another page is shown, they only keep the charts from starting empty. */
const IDLE_PERIOD_MS = 5000;

export const readings = [];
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
    // The header already says when the service does not answer.
    const answers = await Promise.all([get("v1/devices"), get("v1/usage")]).catch(() => null);
    if (answers) {
      const time = performance.now();
      readings.push({ time, devices: answers[0].items, usage: answers[1] });
      while (readings[0].time < time - SPAN_MS) readings.shift();
      changes.dispatchEvent(new Event("change"));
    }
  }
}
