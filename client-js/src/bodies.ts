// Request bodies. Each is a Blob, which knows its length and can be sent again.

import { jsonText } from "./json.js";
import { npyHeader } from "./npy.js";
import { randomToken } from "./random.js";

export type Bytes = Blob | ArrayBuffer | ArrayBufferView;
/** A file's bytes, or an array, which travels as a .npy file. */
export type FileLike = Bytes | { data: ArrayBufferView; shape: readonly number[] };

export function rawBody(...parts: Bytes[]): Blob {
  for (const part of parts) {
    // A Blob would take anything else, such as a path, as text.
    if (!(part instanceof Blob || part instanceof ArrayBuffer || ArrayBuffer.isView(part))) {
      const given = Object.prototype.toString.call(part).slice(8, -1);
      throw new TypeError(`a Blob, an ArrayBuffer or a typed array is needed, not ${given}`);
    }
  }
  return new Blob(parts as BlobPart[], { type: "application/octet-stream" });
}

export function fileBody(file: FileLike): Blob {
  const isArray = typeof file === "object" && file !== null && "shape" in file;
  return isArray ? rawBody(npyHeader(file.data, file.shape), file.data) : rawBody(file);
}

export const jsonBody = (fields: unknown) =>
  new Blob([jsonText(fields)], { type: "application/json" });

/** A FormData does not tell its length, which progress needs. */
export function multipartBody(bodies: [name: string, body: Blob][]): Blob {
  const boundary = randomToken();
  const parts = bodies.flatMap(([name, body]) => {
    if (/["\\\r\n]/.test(name)) {
      const rule = "cannot hold a quote, a backslash or a line break";
      throw new TypeError(`the file's name ${JSON.stringify(name)} ${rule}`);
    }
    const disposition = `Content-Disposition: form-data; name="${name}"; filename="${name}"`;
    return [`--${boundary}\r\n${disposition}\r\n\r\n`, body, "\r\n"];
  });
  const type = `multipart/form-data; boundary=${boundary}`;
  return new Blob([...parts, `--${boundary}--\r\n`], { type });
}
