// Arrays travel to the service as .npy files.

const TYPES = { Uint8Array: "|u1", Uint16Array: "<u2", Float32Array: "<f4" };

export function npy(values, shape) {
  const type = TYPES[values.constructor.name];
  const header = `{'descr': '${type}', 'fortran_order': False, 'shape': (${shape},)}`.padEnd(117);
  const lead = [0x93, ...new TextEncoder().encode("NUMPY"), 1, 0, header.length + 1, 0];
  return new Blob([Uint8Array.from(lead), header, "\n", values]);
}
