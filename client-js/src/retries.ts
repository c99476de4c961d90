// Which failures are tried again, and when.

import { ApiError, Unreachable } from "./errors.js";

const FIRST_PAUSE_SECONDS = 0.1;
const LONGEST_PAUSE_SECONDS = 60;
// Node names the cause of a failure. To a page, every failure looks like a broken connection.
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const BROKEN =
  /^(ECONN|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|HPE_|UND_ERR_(SOCKET|RES_CONTENT_LENGTH))/;

/** A 429 comes before anything has run. After a 503 or a broken connection, nobody knows. */
export function mayRetry(error: unknown, harmlessTwice: boolean): boolean {
  if (error instanceof ApiError) {
    // The one would take as long again, and for the other the service has tried again already.
    if (error.code === "deadline_exceeded" || error.code === "store_unavailable") return false;
    return error.status === 429 || (harmlessTwice && [502, 503].includes(error.status));
  }
  if (!(error instanceof Unreachable)) return false;
  const { cause } = error.cause as { cause?: { code?: string } };
  if (!cause) return harmlessTwice;
  return NEVER_SENT.test(cause.code ?? "") || (harmlessTwice && BROKEN.test(cause.code ?? ""));
}

export async function pause(attempt: number, answer?: Response, signal?: AbortSignal) {
  const asked = Number(answer?.headers.get("retry-after")) || 0;
  const least = Math.max(FIRST_PAUSE_SECONDS * 2 ** attempt, asked);
  // Clients that were refused together should not come back together.
  const seconds = Math.min(least, LONGEST_PAUSE_SECONDS) * (1 + Math.random() / 4);
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const timer = setTimeout(wake, 1000 * seconds);
    signal?.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
  signal?.throwIfAborted();
}
