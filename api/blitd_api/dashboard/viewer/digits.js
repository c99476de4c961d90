// Numbers that are computed, and so have more digits than are worth reading.

import { number } from "../words.js";

const digitsOf = (value) => Math.floor(Math.log10(Math.abs(value))) + 1;

/** Precise to `digits` digits of `spread`, however far from 0 it lies, and at least to ones. */
export function within(value, spread, digits = 4) {
  if (!value || !spread) return number(value, 9);
  const whole = digitsOf(value) > 10 ? 0 : digitsOf(value);
  const wanted = Math.max(digits + digitsOf(value) - digitsOf(spread), digits, whole);
  return number(value, Math.min(wanted, 15));
}
