import type { ErrorCode, Problem } from "./types.js";

export class BlitdError extends Error {
  override name = "BlitdError";
}

/** No whole answer came, so a request that writes may or may not have taken effect. */
export class Unreachable extends BlitdError {
  override name = "Unreachable";
}

/** The service refused. */
export class ApiError extends BlitdError {
  override name = "ApiError";
  readonly status: number;
  /** Undefined where the answer came from something else, such as a proxy. */
  readonly code: ErrorCode | undefined;
  readonly detail: string;
  readonly field: string | undefined;
  /** The index of the command in its batch. */
  readonly command: number | undefined;
  /** Of a mistake in a program, from 1. */
  readonly line: number | undefined;
  readonly column: number | undefined;

  constructor(problem: Pick<Problem, "status" | "detail"> & Partial<Problem>) {
    const { status, code, detail, field, command, line, column } = problem;
    const place = [status, code, command != null && `command ${command}`, field];
    super(`${detail} (${place.filter(Boolean).join(", ")})`);
    this.status = status;
    this.code = code;
    this.detail = detail;
    this.field = field ?? undefined;
    this.command = command ?? undefined;
    this.line = line ?? undefined;
    this.column = column ?? undefined;
  }
}
