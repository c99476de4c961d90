// An answer's cost and a failure's cause, as people read them.

import { h } from "../dom.js";
import { number, timing } from "../words.js";

/** Those of these parts that took any time. */
export function timesOf(response, parts = ["queue", "build", "device", "codec"]) {
  const ms = timing(response);
  return parts.filter((it) => ms[it]).map((it) => `${it} ${number(ms[it], 2)} ms`).join(" · ");
}

export const placeOf = ({ line, column }) => `Line ${line}, column ${column}`;

export const failure = (error) => h("p.bad", { role: "alert" },
  typeof error.code === "string" && [h("code", {}, error.code), " "], error.message,
  error.line && `. ${placeOf(error)} of the code.`);
