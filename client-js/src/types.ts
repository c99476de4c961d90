// The API's types. They are found by operation, since a release may rename the document's schemas.

import type { operations } from "./schema.js";

type Operation = keyof operations;
type Content<Message, Type extends string> = Message extends { content: Record<Type, infer Value> }
  ? Value
  : never;
type Answers<Name extends Operation> = operations[Name]["responses"];

export type Query<Name extends Operation> = NonNullable<operations[Name]["parameters"]["query"]>;
export type Fields<Name extends Operation> = Content<
  operations[Name]["requestBody"],
  "application/json"
>;
export type Answer<Name extends Operation> = Content<
  Answers<Name>[keyof Answers<Name>],
  "application/json"
>;
export type Item<Name extends Operation> =
  Answer<Name> extends { items: (infer Value)[] } ? Value : never;
export type Extension<Name extends Operation> = operations[Name]["parameters"]["path"] extends {
  extension: infer Value;
}
  ? Value
  : never;

export type Batch = Fields<"run_blits">;
export type Command = NonNullable<Batch["commands"]>[number];
export type Report = Content<Answers<"run_blits">[200], "multipart/form-data">["report"];
export type Problem = Content<Answers<"run_blits">[422], "application/problem+json">;
export type ErrorCode = Problem["code"];

export type BufferInfo = Answer<"get_buffer">;
export type ImageInfo = Answer<"get_image">;
export type JobInfo = Answer<"get_job">;
export type SamplerInfo = Answer<"get_sampler">;
export type SharedSurfaceInfo = Answer<"get_shared_surface">;
export type SourceInfo = Answer<"get_source">;
export type SurfaceInfo = Answer<"get_surface">;
export type TextureInfo = Answer<"get_texture">;

export interface Cancellable {
  /** Once it aborts, the call rejects with its reason. */
  signal?: AbortSignal | undefined;
}

/** A retry starts again from the beginning. */
export type Progress = (bytes: number, total: number) => void;

export interface Transfer extends Cancellable {
  /** Follows the body if the request has one, and otherwise the answer. */
  onProgress?: Progress | undefined;
}
