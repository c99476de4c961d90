// The page's settings, as the address holds them.

export const ADDRESSES = ["clamp_to_edge", "clamp_to_border", "repeat", "mirrored_repeat"];
export const FILTERS = ["nearest", "linear"];
export const RANGES = {
  anisotropy: { min: 0, max: 4, step: 1 },
  bias: { min: -4, max: 4, step: 0.25 },
  span: { min: -3, max: 6, step: 0.25 },
  turn: { min: -180, max: 180, step: 1 },
  tilt: { min: 0, max: 0.95, step: 0.05 },
};

const CHOICES = { u: ADDRESSES, v: ADDRESSES, filter: FILTERS, mips: FILTERS };
const DEFAULTS = {
  u: "mirrored_repeat", v: "repeat", border: "#141228", filter: "nearest", mips: "linear",
  anisotropy: 3, bias: 0, span: 1.75, turn: 18, tilt: 0.6,
};

/** Null for what no control could have set. */
function parsed(name, text) {
  if (name in CHOICES) return CHOICES[name].includes(text) ? text : null;
  if (name === "border") return /^#[\da-f]{6}$/.test(text) ? text : null;
  const { min, max, step } = RANGES[name];
  const value = Number((Math.round(parseFloat(text) / step) * step).toFixed(2));
  return value >= min && value <= max ? value : null;
}

const eachSetting = (valueOf) => Object.fromEntries(
  Object.entries(DEFAULTS).map(([name, usual]) => [name, valueOf(name, usual)]));

export const settingsIn = (query) =>
  eachSetting((name, usual) => parsed(name, query.get(name)) ?? usual);

export const fieldsOf = (settings) =>
  eachSetting((name, usual) => (settings[name] === usual ? null : settings[name]));
