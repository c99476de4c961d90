// Requests, their answers and their retries.

import { jsonBody } from "./bodies.js";
import { ApiError, Unreachable } from "./errors.js";
import { randomToken } from "./random.js";
import { Result } from "./result.js";
import { mayRetry, pause } from "./retries.js";
import { ScratchIds } from "./scratch.js";
import { receive, send } from "./transport.js";
import type { Cancellable, Transfer } from "./types.js";
import { withQuery } from "./urls.js";

export interface Call extends Transfer {
  query?: object | undefined;
  headers?: Record<string, string>;
  body?: Blob | undefined;
  /** Asks for an Idempotency-Key, or is one. */
  key?: string | boolean | undefined;
  harmlessTwice?: boolean;
}

/** A call whose options are the fields of its query. */
export function asQuery({ signal, onProgress, ...query }: Transfer = {}): Call {
  return { signal, onProgress, query };
}

/** A call whose options are the fields of its body. */
export function asJson({ signal, ...fields }: Cancellable = {}): Call {
  return { signal, body: jsonBody(fields) };
}

export class Wire {
  readonly scratch = new ScratchIds();
  readonly #authorization: Record<string, string>;

  constructor(
    readonly url: string,
    key: string,
    readonly retries: number,
  ) {
    this.#authorization = key ? { Authorization: `Bearer ${key}` } : {};
  }

  async json<Answer>(method: string, path: string, call?: Call): Promise<Answer> {
    const answer = (await this.call(method, path, call)).json<Answer>();
    this.scratch.note(answer);
    return answer;
  }

  /** The items of all a listing's pages. */
  async pages<Item>(path: string, options?: Cancellable): Promise<Item[]> {
    type Page = { items: Item[]; next?: string | null };
    const items: Item[] = [];
    const call = asQuery(options);
    let cursor: Page["next"];
    do {
      const query = { ...call.query, limit: 1000, cursor };
      const page: Page = await this.json("GET", path, { ...call, query });
      for (const item of page.items) this.scratch.note(item);
      items.push(...page.items);
      cursor = page.next;
    } while (cursor);
    return items;
  }

  call(method: string, path: string, call: Call = {}): Promise<Result> {
    return this.exchange(method, path, call, async (response) => {
      const bytes = await receive(response, call.body ? undefined : call.onProgress);
      return Result.of(response.headers, bytes);
    });
  }

  /** Sends a request until `read` has made something of a successful answer. */
  async exchange<Value>(
    method: string,
    path: string,
    { query, key, harmlessTwice = true, ...call }: Call,
    read: (response: Response) => Promise<Value>,
  ): Promise<Value> {
    const url = withQuery(this.url + path, query);
    const headers = { ...this.#authorization, ...call.headers };
    if (call.body) headers["Content-Type"] = call.body.type;
    if (key === true && this.retries) key = randomToken();
    if (typeof key === "string") headers["Idempotency-Key"] = checkedKey(key);

    for (let attempt = 0; ; attempt++) {
      let response: Response | undefined;
      try {
        response = await send(url, { ...call, method, headers });
        if (!response.ok) throw await refusal(response);
        return await read(response);
      } catch (failure) {
        const error = this.explained(failure, call.signal);
        if (attempt >= this.retries || !mayRetry(error, harmlessTwice || Boolean(key))) throw error;
      }
      await pause(attempt, response, call.signal);
    }
  }

  /** `fetch` and its streams report any failure of the network as a TypeError. */
  explained(failure: unknown, signal?: AbortSignal): unknown {
    if (signal?.aborted) return signal.reason;
    if (!(failure instanceof TypeError)) return failure;
    const page = globalThis.location?.origin;
    const isForeign = page && page !== new URL(this.url).origin;
    const cause = (failure.cause as Error | undefined)?.message || failure.message;
    const hint = isForeign ? `. If it is running, is ${page} in its BLITD_CORS_ORIGINS?` : "";
    const message = `no answer from blitd at ${this.url}: ${cause}${hint}`;
    return new Unreachable(message, { cause: failure });
  }
}

/** A header that `fetch` refuses would look like a failure of the network. */
export function checkedKey(key: string): string {
  if (/[^ -~]/.test(key)) throw new TypeError("a key may hold only printable ASCII characters");
  return key;
}

async function refusal(response: Response): Promise<ApiError> {
  const text = await response.text();
  let problem = { detail: text.slice(0, 200).trim() || response.statusText };
  if (response.headers.get("content-type") === "application/problem+json") {
    try {
      problem = { ...problem, ...JSON.parse(text) };
    } catch {
      // The text stands for it.
    }
  }
  return new ApiError({ ...problem, status: response.status });
}
