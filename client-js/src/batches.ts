// How a batch travels, and whether it may be sent twice.

import { fileBody, jsonBody, multipartBody, type FileLike } from "./bodies.js";
import type { ScratchIds } from "./scratch.js";
import type { Batch, Command, Transfer } from "./types.js";
import type { Call } from "./wire.js";

export interface BatchOptions extends Transfer {
  /** Each becomes the temp `$NAME`. */
  files?: Record<string, FileLike> | undefined;
  /** Whether to send an idempotency key, or a key of your own. */
  idempotencyKey?: string | boolean | undefined;
}

export function batchCall(batch: Batch, options: BatchOptions, scratch: ScratchIds): Call {
  const { files = {}, idempotencyKey, signal, onProgress } = options;
  const json = jsonBody(batch);
  const parts = Object.entries(files).map(([name, it]): [string, Blob] => [name, fileBody(it)]);

  const commands = batch.commands ?? [];
  const written = commands.flatMap(targetOf).filter((id) => !id.startsWith("$"));
  // A key costs a commit, which a durable write makes anyway, and it keeps the results.
  const isKeyCheap = written.some((id) => !scratch.has(id)) && !batch.result && !batch.results;
  return {
    body: parts.length ? multipartBody([["batch", json], ...parts]) : json,
    key: idempotencyKey ?? isKeyCheap,
    harmlessTwice: !written.length && releasesWhatItAcquires(commands),
    signal,
    onProgress,
  };
}

/** A malformed command has none, and is left for the service to refuse. */
function targetOf(command: Command): string[] {
  const side = ("dst" in command ? command.dst : "image" in command && command) || {};
  const { image, buffer, shared_surface } = side as Record<string, unknown>;
  return [image, buffer, shared_surface].filter((id) => typeof id === "string");
}

function releasesWhatItAcquires(commands: Command[]): boolean {
  const held = new Map<string, number>();
  for (const command of commands) {
    if (!("shared_surface" in command)) continue;
    const planes = `${command.shared_surface} ${command.planes ?? ""}`;
    held.set(planes, (held.get(planes) ?? 0) + (command.op === "acquire" ? 1 : -1));
  }
  return [...held.values()].every((count) => count === 0);
}
