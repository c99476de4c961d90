// A tiny picture with no symmetry, in which single texels, mirroring and edges are plain to see.

import { npy } from "../npy.js";

const COLORS = {
  ".": [26, 24, 58], "#": [255, 240, 215], R: [255, 92, 108], Y: [255, 176, 66],
  B: [124, 92, 255], G: [40, 200, 180],
};
const ROWS = [
  "RRRRRRRRRRRRRRRY",
  "B..............Y",
  "B...##.........Y",
  "B...##.........Y",
  "B...##.........Y",
  "B...##.........Y",
  "B...##.####....Y",
  "B...########...Y",
  "B...###...###..Y",
  "B...##.....##..Y",
  "B...##.....##..Y",
  "B...###...###..Y",
  "B...########...Y",
  "B...##.####....Y",
  "B..............Y",
  "BGGGGGGGGGGGGGGG",
];

export const PATTERN = npy(
  Uint8Array.from([...ROWS.join("")].flatMap((letter) => COLORS[letter])), [16, 16, 3]);
