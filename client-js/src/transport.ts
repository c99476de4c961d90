// One try at a request. Browsers and Node differ only in how they tell an upload's progress.

import type { Progress, Transfer } from "./types.js";

export interface Message extends Transfer {
  method: string;
  headers: Record<string, string>;
  body?: Blob | undefined;
}

const PIECE_BYTES = 1 << 20;

export function send(url: string, { onProgress, ...message }: Message): Promise<Response> {
  const { body } = message;
  if (!body) return fetch(url, message);
  // To be able to follow a redirect, Node would keep all of the body in memory.
  const request: RequestInit = { ...message, redirect: "error" };
  if (!onProgress) return fetch(url, request);
  // A browser streams a request only over HTTP/2.
  if ("XMLHttpRequest" in globalThis) return sendByXhr(url, message, onProgress);
  const headers = { ...message.headers, "Content-Length": String(body.size) };
  const streamed = { headers, body: counted(body, onProgress), duplex: "half" };
  return fetch(url, { ...request, ...streamed });
}

export async function receive(
  response: Response,
  onProgress?: Progress,
): Promise<Uint8Array<ArrayBuffer>> {
  if (!onProgress || !response.body) return new Uint8Array(await response.arrayBuffer());
  const total = Number(response.headers.get("content-length"));
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      bytes += chunk.length;
      tell(onProgress, bytes, Math.max(total, bytes));
      stream.enqueue(chunk);
    },
  });
  return receive(new Response(response.body.pipeThrough(counter)));
}

/** Apart from the stream, where the function's own error would pass for one of the network. */
function tell(onProgress: Progress, bytes: number, total: number): void {
  queueMicrotask(() => onProgress(bytes, total));
}

function counted(body: Blob, onProgress: Progress): ReadableStream<Uint8Array> {
  let bytes = 0;
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(stream) {
      if (bytes === body.size) return stream.close();
      const piece = await body.slice(bytes, bytes + PIECE_BYTES).arrayBuffer();
      stream.enqueue(new Uint8Array(piece));
      tell(onProgress, (bytes += piece.byteLength), body.size);
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

async function sendByXhr(url: string, message: Message, onProgress: Progress): Promise<Response> {
  const { method, headers, body, signal } = message;
  signal?.throwIfAborted();
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  request.open(method, url);
  request.responseType = "arraybuffer";
  for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded, total);
  signal?.addEventListener("abort", abort);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });
  signal?.removeEventListener("abort", abort);

  const { status, statusText, response } = request;
  if (!status) throw new TypeError("the request failed");
  const lines = request.getAllResponseHeaders().matchAll(/^([^:\r\n]+): ?(.*)$/gm);
  const answered = Array.from(lines, (line) => line.slice(1) as [string, string]);
  return new Response(status === 204 ? null : response, { status, statusText, headers: answered });
}
