// What each tenant uses of its quotas.

import { h } from "../dom.js";
import { bytes, counted, grouped } from "../words.js";
import { bar } from "./charts.js";

/** The bar runs to the quota, or else to the `total` of several tenants. A quota of 0 is full. */
function meter(words, used, quota, total) {
  const share = quota === 0 ? 1 : used / (quota ?? total);
  const isTight = quota !== null && share > 0.9;
  return h("div.meter", {},
    h("span", { className: isTight ? "bad" : "muted" }, words),
    (quota ?? total) !== null && bar(share, isTight ? "failed" : "series0"));
}

export function usageRows(usage) {
  const tenants = (usage.tenants ?? [usage]).toSorted((a, b) => b.bytes - a.bytes);
  const total = tenants.length > 1 ? tenants.reduce((sum, it) => sum + it.bytes, 0) : null;
  return tenants.map(({ tenant, bytes: used, handles, quota, handle_quota: mostHandles }) => {
    const limit = quota === null ? ", no quota" : ` of ${bytes(quota)}`;
    return h("li", {},
      h("span.name", {}, tenant),
      h("div.quotas", {},
        meter(`${bytes(used)}${limit}`, used, quota, total),
        meter(`${grouped(handles)} of ${counted(mostHandles, "handle")}`, handles, mostHandles)));
  });
}
