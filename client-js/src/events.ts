// The stream of what happens to the caller's handles. An EventSource could not send a key.

import { Unreachable } from "./errors.js";
import type { Cancellable, JobInfo } from "./types.js";
import type { Wire } from "./wire.js";

export interface HandleEvent {
  type: "created" | "changed" | "written" | "deleted" | "job";
  id: string;
  kind: string;
  /** Of the memory that was `written`. */
  version?: number;
  /** Of the `job`. */
  state?: JobInfo["state"];
}

/** It never reconnects, since that would hide a gap: it throws `Unreachable` if the stream ends. */
export interface Events extends AsyncIterable<HandleEvent> {
  /** Ends the loop over it, without an error. Leaving the loop closes it too. */
  close(): void;
}

export async function openEvents(wire: Wire, { signal }: Cancellable = {}): Promise<Events> {
  const reader = await wire.exchange("GET", "/v1/events", { signal }, async (response) =>
    response.body!.pipeThrough(new TextDecoderStream()).getReader(),
  );
  let isClosed = false;

  function close() {
    isClosed = true;
    // A stream that has failed refuses this, and its reader has heard why.
    reader.cancel().catch(() => {});
  }

  async function* read(): AsyncGenerator<HandleEvent> {
    let unfinished = "";
    try {
      while (!isClosed) {
        const { done, value } = await reader.read();
        if (done) break;
        const messages = (unfinished + value).split("\n\n");
        unfinished = messages.pop()!;
        for (const event of messages.flatMap(eventIn)) {
          signal?.throwIfAborted();
          if (!isClosed) yield event;
        }
      }
      if (!isClosed) throw new Unreachable(`blitd at ${wire.url} ended the event stream`);
    } catch (failure) {
      throw wire.explained(failure, signal);
    } finally {
      close();
    }
  }

  const events = read();
  return { close, [Symbol.asyncIterator]: () => events };
}

function eventIn(message: string): HandleEvent[] {
  const type = /^event: ?(.*)/m.exec(message)?.[1];
  const data = /^data: ?(.*)/m.exec(message)?.[1];
  return data ? [{ ...JSON.parse(data), type }] : [];
}
