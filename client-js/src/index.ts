export { Client, type ClientOptions, type RequestOptions } from "./client.js";
export { ApiError, BlitdError, Unreachable } from "./errors.js";
export { parseNpy, type NdArray } from "./npy.js";
export type { BatchOptions } from "./batches.js";
export type { Bytes, FileLike } from "./bodies.js";
export type { Events, HandleEvent } from "./events.js";
export { float } from "./json.js";
export type { Link } from "./links.js";
export type { Result } from "./result.js";
export type {
  Batch,
  BufferInfo,
  Command,
  ErrorCode,
  ImageInfo,
  JobInfo,
  Report,
  SamplerInfo,
  SharedSurfaceInfo,
  SourceInfo,
  SurfaceInfo,
  TextureInfo,
} from "./types.js";
