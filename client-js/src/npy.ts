// Typed arrays to and from .npy files.

const ARRAYS = {
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};
type Arrays = { [Type in keyof typeof ARRAYS]: InstanceType<(typeof ARRAYS)[Type]> } & {
  float16: Float32Array<ArrayBuffer>;
};

/** Values in C order. Those of `float16` are widened, which changes none of them. */
export type NdArray = {
  [Type in keyof Arrays]: { dtype: Type; shape: number[]; data: Arrays[Type] };
}[keyof Arrays];

const MAGIC = [0x93, ...new TextEncoder().encode("NUMPY")];
const KINDS: Record<string, string> = { u: "uint", i: "int", f: "float" };

/** The array shares the file's memory where it can. */
export function parseNpy(file: ArrayBuffer | Uint8Array): NdArray {
  const bytes = ArrayBuffer.isView(file) ? file : new Uint8Array(file);
  const { dtype, shape, size, start } = readHeader(bytes);
  const count = shape.reduce((product, side) => product * side, 1);
  if (start + count * size > bytes.length) throw new TypeError("the .npy file is cut short");

  let values = bytes.subarray(start, start + count * size);
  if (values.byteOffset % size) values = new Uint8Array(values);
  const place = [values.buffer as ArrayBuffer, values.byteOffset, count] as const;
  const data =
    dtype === "float16" ? widened(new Uint16Array(...place)) : new ARRAYS[dtype](...place);
  return { dtype, shape, data } as NdArray;
}

export function npyHeader(data: ArrayBufferView, shape: readonly number[]): Uint8Array {
  const name = Object.prototype.toString.call(data);
  const [, kind, bits] = /(Uint|Int|Float)(\d+)/.exec(name) ?? [];
  if (!kind) throw new TypeError(`an array's data must be a typed array, not ${name}`);
  const size = Number(bits) / 8;
  if (shape.reduce((product, side) => product * side, size) !== data.byteLength) {
    throw new RangeError(`${data.byteLength / size} values do not have the shape [${shape}]`);
  }
  const descr = `<${kind.charAt(0).toLowerCase()}${size}`;
  const text = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape},)}`;
  const header = new TextEncoder().encode(`${text.padEnd(117)}\n`);
  return Uint8Array.of(...MAGIC, 1, 0, header.length & 255, header.length >> 8, ...header);
}

function readHeader(bytes: Uint8Array) {
  if (bytes.length < 12 || MAGIC.some((byte, index) => bytes[index] !== byte)) {
    throw new TypeError("this is not a .npy file");
  }
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const [at, length] =
    bytes[6] === 1 ? [10, view.getUint16(8, true)] : [12, view.getUint32(8, true)];
  const text = new TextDecoder().decode(bytes.subarray(at, at + length));
  const [, kind = "", size] = /'descr': *'[<|]([uif])(\d)'/.exec(text) ?? [];
  const sides = /'shape': *\(([\d, ]*)\)/.exec(text)?.[1];
  const dtype = `${KINDS[kind]}${8 * Number(size)}`;
  const isKnown = dtype === "float16" || dtype in ARRAYS;
  if (!isKnown || sides === undefined || !/'fortran_order': *False/.test(text)) {
    const wanted = "little-endian floats, or integers of up to 32 bits, in C order";
    throw new TypeError(`the .npy file must hold ${wanted}, not ${text.trim().slice(0, 200)}`);
  }
  const shape = (sides.match(/\d+/g) ?? []).map(Number);
  return { dtype: dtype as keyof Arrays, shape, size: Number(size), start: at + length };
}

let halves: Float32Array | undefined;

/** Node 20 has no Float16Array. */
function widened(codes: Uint16Array): Float32Array {
  const table = (halves ??= Float32Array.from({ length: 1 << 16 }, (_, code) => half(code)));
  const values = new Float32Array(codes.length);
  for (let index = 0; index < codes.length; index++) values[index] = table[codes[index]!]!;
  return values;
}

function half(code: number): number {
  const [sign, exponent, fraction] = [code >> 15 ? -1 : 1, (code >> 10) & 31, code & 1023];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
}
