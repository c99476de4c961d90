import { parseNpy, type NdArray } from "./npy.js";
import type { Report } from "./types.js";

const FORM = "multipart/form-data";

/** A picture, a file or an array that the service made. */
export class Result {
  readonly mediaType: string;
  readonly headers: Headers;
  readonly bytes: Uint8Array<ArrayBuffer>;
  #form: { report: Report; parts: Record<string, Result> } | undefined;

  private constructor(contentType: string, headers: Headers, bytes: Uint8Array<ArrayBuffer>) {
    this.mediaType = contentType.replace(/;.*/, "");
    this.headers = headers;
    this.bytes = bytes;
  }

  /** @internal */
  static async of(headers: Headers, bytes: Uint8Array<ArrayBuffer>): Promise<Result> {
    const result = new Result(headers.get("content-type") ?? "", headers, bytes);
    if (result.mediaType !== FORM) return result;

    const form = await new Response(bytes, { headers }).formData();
    const report = JSON.parse(await new Response(form.get("report")).text());
    const parts: Record<string, Result> = Object.create(null);
    form.delete("report");
    for (const [name, file] of form as Iterable<[string, File]>) {
      parts[name] = new Result(file.type, headers, new Uint8Array(await file.arrayBuffer()));
    }
    result.#form = { report, parts };
    return result;
  }

  /** Of a batch with `results`: each of them, by its name. */
  get parts(): Record<string, Result> {
    return this.#formOrThrow().parts;
  }

  /** Of such a batch: its files' sizes, and where each `fit` put its picture. */
  get report(): Report {
    return this.#formOrThrow().report;
  }

  /** Milliseconds spent in the `queue`, on the `device`, in a `codec` and on a `build`. */
  get timing(): Record<string, number> {
    const times = (this.headers.get("server-timing") ?? "").matchAll(/(\w+);dur=([\d.]+)/g);
    return Object.fromEntries(Array.from(times, ([, name, ms]) => [name, Number(ms)]));
  }

  /** Of a result in `npy`. */
  array(): NdArray {
    if (this.mediaType !== "application/x-npy") {
      const advice = this.#form ? ": choose one of its parts" : "";
      throw new TypeError(`only a result in npy is an array; this is ${this.mediaType}${advice}`);
    }
    return parseNpy(this.bytes);
  }

  blob(): Blob {
    return new Blob([this.bytes], { type: this.mediaType });
  }

  json<Value = unknown>(): Value {
    return JSON.parse(new TextDecoder().decode(this.bytes));
  }

  #formOrThrow() {
    if (!this.#form) throw new TypeError("only a batch with `results` has parts and a report");
    return this.#form;
  }
}
