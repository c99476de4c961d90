// A program as users write it, which is only compiled. What compiles here must go on compiling.

import { ApiError, Client, float, parseNpy } from "blitd-client";
import type * as blitd from "blitd-client";

declare const file: File;
declare const signal: AbortSignal;

const client = new Client({ url: "http://127.0.0.1:8400", key: undefined });
const onProgress = (bytes: number, total: number) => console.log(bytes / total);
const photo: blitd.ImageInfo = await client.images.upload(file, { levels: "all", onProgress });
const blank = await client.images.create({ format: "r_float32", width: 4, signal });
await client.images.update(blank.id, { nodata: NaN, label: null });
await client.images.writeBytes(blank.id, new Float32Array(4), { ifVersion: blank.version });

const commands: blitd.Command[] = [
  { op: "blit", src: { image: "$file" }, dst: { image: "$out" }, fit: "cover" },
  { op: "compute", code: "a * k", args: { a: { image: photo.id }, k: 2 }, dst: { image: "$out" } },
  { op: "compute", code: "k", args: { k: float(2), v: [1, 2].map(float) }, dst: { image: "$out" } },
  { op: "release", shared_surface: "shs_1" },
];
const batch: blitd.Batch = {
  temps: { out: { format: "rgb_float16", width: 224, height: 224 } },
  commands,
  results: { tensor: { image: "$out", as: "npy", channels_first: true } },
};
const answer: blitd.Result = await client.run(batch, { files: { file }, idempotencyKey: true });
const placed: number[] | undefined = answer.report.placements[0]?.dst;
const array: blitd.NdArray = answer.parts.tensor?.array() ?? parseNpy(await file.arrayBuffer());
if (array.dtype === "float16") array.data satisfies Float32Array;
await client.images.upload(array);
new Blob([answer.bytes]);

const job: blitd.JobInfo = await client.submit(batch);
(await client.jobs.wait(job.id, { seconds: 1 })).progress satisfies number;

const [entry] = await client.stores.objects("slides", { prefix: "2024/" });
const source: blitd.SourceInfo = await client.sources.create({ store: "a", path: entry!.path });
(await client.sources.stats(source.id, { c: 1 })).channels.length satisfies number;
const link: blitd.Link = await client.sources.link(source.id, { ttl: 60, colormap: "magma" });
link.tileTemplate("jpg", { band: ["0:ff0000"], size: 512 }) satisfies string;
await client.images.render(photo.id, "webp", { width: 640, window: [0, 1], signal });

const events: blitd.Events = await client.events({ signal });
for await (const event of events) event satisfies blitd.HandleEvent;

const error: unknown = await client.usage().catch((it) => it);
if (error instanceof ApiError) error.code satisfies blitd.ErrorCode | undefined;

type Others = [
  blitd.BatchOptions | blitd.ClientOptions | blitd.RequestOptions,
  blitd.Bytes | blitd.FileLike | blitd.Report,
  blitd.BufferInfo | blitd.SamplerInfo | blitd.TextureInfo,
  blitd.SurfaceInfo | blitd.SharedSurfaceInfo,
];

// @ts-expect-error: an image needs a width
await client.images.create({ format: "r_float32" });
// @ts-expect-error: there is no such option
await client.images.render(photo.id, "png", { widht: 640 });
// @ts-expect-error: a fill needs a colour
await client.run({ commands: [{ op: "fill", dst: { image: photo.id } }] });
// @ts-expect-error: there is no such code
if (error instanceof ApiError && error.code === "not_a_code") throw error;
// @ts-expect-error: a source cannot be written
client.sources.writeBytes;
