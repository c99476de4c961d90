// The formulas of the sample pictures.

const { abs, cos, exp, floor, imul, log2, max, min, sqrt, PI } = Math;
const mix = (a, b, t) => a + (b - a) * t;
const blend = (a, b, t) => [mix(a[0], b[0], t), mix(a[1], b[1], t), mix(a[2], b[2], t)];

const EMBERS = [
  [8, 8, 32], [34, 24, 104], [124, 72, 220], [255, 132, 84], [255, 240, 205], [36, 150, 190],
];

/** A Julia set, coloured by how soon each point escapes. */
export function fractal(x, y) {
  let re = 1.9 * x;
  let im = 1.9 * y;
  for (let step = 0; step < 600; step++) {
    const size = re * re + im * im;
    if (size > 256) {
      const at = (0.36 * sqrt(max(0, step - 1 - log2(log2(size))))) % EMBERS.length;
      return blend(EMBERS[floor(at)], EMBERS[(floor(at) + 1) % EMBERS.length], at % 1);
    }
    im = 2 * re * im + 0.156;
    re = 2 * re * re - size - 0.8;
  }
  return EMBERS[0];
}

function hash(x, y) {
  let bits = imul(x, 374761393) + imul(y, 668265263);
  bits = imul(bits ^ (bits >>> 13), 1274126177);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

function noise(x, y) {
  const i = floor(x);
  const j = floor(y);
  const u = (x - i) ** 2 * (3 - 2 * (x - i));
  const v = (y - j) ** 2 * (3 - 2 * (y - j));
  return mix(mix(hash(i, j), hash(i + 1, j), u), mix(hash(i, j + 1), hash(i + 1, j + 1), u), v);
}

/** Heights: octaves of ridged noise, which is rougher where it is high. */
export function terrain(x, y) {
  let u = 2.6 * x + 11.3;
  let v = 2.6 * y + 4.2;
  let height = 0;
  for (let octave = 0, weight = 0.5; octave < 9; octave++) {
    const ridge = octave ? 1 - abs(2 * noise(u, v) - 1) : noise(u, v);
    height += weight * ridge;
    weight *= 0.38 + 0.24 * ridge;
    const turned = 1.6 * u - 1.2 * v;
    v = 1.2 * u + 1.6 * v;
    u = turned;
  }
  return [min(65535, 42000 * height * height)];
}

/** The amplitude of hydrogen's orbital with n = 6, l = 3 and m = 0. */
export function orbital(x, y, z) {
  const distance = sqrt(x * x + y * y + z * z);
  const rho = 44 * distance;
  const c = x / distance;
  const radial = rho ** 3 * exp(-rho / 2) * (rho * rho / 2 - 9 * rho + 36);
  return [abs(radial * (5 * c ** 3 - 3 * c) / 190) ** 0.8];
}

/** Rings that get ever finer, to show what a filter aliases. */
export const zonePlate = (x, y) => [128 + 127 * cos(PI * 130 * (x * x + y * y))];

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const along = (from, way, t) => [from[0] + way[0] * t, from[1] + way[1] * t, from[2] + way[2] * t];
const unit = (way) => along([0, 0, 0], way, 1 / sqrt(dot(way, way)));
const SUN = unit([-0.42, 0.13, 1]);
const BALLS = [
  { at: [0.2, 1, 6.2], tint: [0.85, 0.85, 0.9] },
  { at: [-1.5, 0.5, 4.9], tint: [1, 0.6, 0.22] },
  { at: [1.75, 0.62, 5], tint: [0.5, 0.36, 1] },
];

function sky(way) {
  const glow = exp(9 * (dot(way, SUN) - 1)) + 40 * exp(2500 * (dot(way, SUN) - 1));
  const air = blend([0.03, 0.06, 0.24], [0.9, 0.36, 0.2], exp(-5 * abs(way[1])));
  return along(air, [1.3, 0.7, 0.25], glow);
}

/** Mirror balls on a chequered floor. Each rests on it, so its height is its radius. */
function trace(from, way, bounces) {
  let distance = way[1] < 0 ? -from[1] / way[1] : Infinity;
  let hit = null;
  for (const ball of BALLS) {
    const offset = along(ball.at, from, -1);
    const middle = dot(offset, way);
    const t = middle - sqrt(middle * middle - dot(offset, offset) + ball.at[1] ** 2);
    if (t > 1e-6 && t < distance) [distance, hit] = [t, ball];
  }
  if (distance === Infinity || !bounces) return sky(way);
  const point = along(from, way, distance);
  const normal = hit ? unit(along(point, hit.at, -1)) : [0, 1, 0];
  const facing = -dot(way, normal);
  const mirrored = trace(point, along(way, normal, 2 * facing), bounces - 1);
  if (hit) return mirrored.map((light, channel) => light * hit.tint[channel]);
  const edge = max(-1, min(1, cos(PI * point[0]) * cos(PI * point[2]) * 900 / distance ** 2));
  const tile = blend([0.008, 0.008, 0.02], [0.3, 0.22, 0.24], 0.5 + edge / 2);
  return blend(tile, mirrored, 0.15 + 0.85 * (1 - facing) ** 6);
}

export const spheres = (x, y) => trace([0, 1.15, 0], unit([x, -y - 0.06, 1.25]), 5);
