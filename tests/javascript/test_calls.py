"""The packed client, in Node, against a real service."""

import io
import json

import httpx
import numpy as np
import pytest
from PIL import Image

from tests.docs.pages import ROOT, blocks
from tests.support.busy import device_kept_busy
from tests.support.client import ok
from tests.support.pyramids import pyramid

pytestmark = pytest.mark.javascript


@pytest.fixture
def photo(rng, tmp_path):
    """It is sent in several pieces."""
    pixels = rng.integers(0, 256, (600, 1280, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.png", compress_level=0)
    return pixels


def test_the_manuals_first_example(run_node, photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "photo.jpg")
    printed = run_node(blocks(ROOT / "docs/javascript.md", "js")[0])
    assert printed == "[ 3, 224, 224 ]\n"
    assert Image.open(tmp_path / "small.webp").size == (640, 300)


def test_the_public_names_are_those_on_record(node):
    """Add a new name to the record. One that is there is promised, and stays."""
    names = node("""
        const members = (it) => it && it !== Object.prototype && it !== Error.prototype
          ? [...Object.getOwnPropertyNames(it), ...members(Object.getPrototypeOf(it))] : [];
        const { id } = await client.images.create({ format: "r_unorm8", width: 1, label });
        const collections = Object.entries(client).filter(([, it]) => typeof it === "object");
        const events = await client.events();
        events.close();
        const things = {
          exports: { ...blitd }, client, ...Object.fromEntries(collections), events,
          link: await client.images.link(id), result: await client.run({ results: {} }),
          error: await client.images.get("img_gone").catch((it) => it),
        };
        const own = (name) => !["constructor", "stack"].includes(name);
        return Object.entries(things).map(([name, it]) => [name, members(it).filter(own)]);
    """)
    record = json.loads((ROOT / "tests/released/javascript.json").read_text())
    assert {name: set(it) for name, it in names} == {k: set(v.split()) for k, v in record.items()}


def test_a_file_goes_up_and_comes_down_with_progress(node, photo, tmp_path):
    up, down = node("""
        const [up, down] = [[], []];
        const file = await fs.openAsBlob("photo.png");
        const onProgress = (...it) => up.push(it);
        const { id } = await client.images.upload(file, { label, onProgress });
        const npy = await client.images.export(id, "npy", { onProgress: (...it) => down.push(it) });
        fs.writeFileSync("photo.npy", npy.bytes);
        return [up, down];
    """)
    assert np.array_equal(np.load(tmp_path / "photo.npy")[..., :3], photo)
    for steps, name in ((up, "photo.png"), (down, "photo.npy")):
        size = (tmp_path / name).stat().st_size
        assert len(steps) > 2
        assert steps == sorted(steps)
        assert steps[-1] == [size, size]


def test_arrays_of_every_type_are_read_and_sent(node, api, rng, tmp_path):
    types = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float32"]
    arrays = {it: rng.integers(-(2**31), 2**31, (3, 5, 2)).astype(it) for it in types}
    arrays["float16"] = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(256, 256, 1)
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    np.save(tmp_path / "fortran", np.zeros((2, 3), np.uint8, order="F"))
    read = node(
        """
        assert.throws(() => parseNpy(fs.readFileSync("fortran.npy")), /C order/);
        assert.throws(() => parseNpy(fs.readFileSync("int8.npy").subarray(0, -1)), /cut short/);
        assert.throws(() => parseNpy(new ArrayBuffer(64)), /not a .npy/);
        return Promise.all(names.map(async (name) => {
          const unaligned = Buffer.concat([Buffer.alloc(1), fs.readFileSync(`${name}.npy`)]);
          const array = parseNpy(unaligned.subarray(1));
          fs.writeFileSync(`${name}.raw`, array.data);
          const { id } = await client.images.upload(array, { label });
          return [array.dtype, array.shape, id, (await client.images.read(id)).shape];
        }));
        """,
        names=list(arrays),
    )
    for (name, array), (dtype, shape, id, shape_again) in zip(arrays.items(), read, strict=True):
        assert (dtype, tuple(shape), tuple(shape_again)) == (name, array.shape, array.shape)
        expected = array.astype("float32" if name == "float16" else name)
        np.testing.assert_equal(
            np.fromfile(tmp_path / f"{name}.raw", expected.dtype), expected.flat[:]
        )
        stored = np.load(io.BytesIO(ok(api.get(f"/v1/images/{id}/export.npy")).content))
        np.testing.assert_array_equal(stored, expected, strict=True)


def test_a_batch_with_files_and_several_results_also_as_a_job(node, photo, tmp_path):
    report = node("""
        const batch = {
          temps: { out: { format: "rgba_unorm8", width: 64, height: 64 } },
          commands: [
            { op: "blit", src: { image: "$photo" }, dst: { image: "$out" }, fit: "contain" },
          ],
          results: { "été": { image: "$photo", as: "png" }, values: { image: "$ramp", as: "npy" } },
        };
        const ramp = { data: Float32Array.of(0.5, -2, Infinity, 7), shape: [2, 2] };
        const files = { photo: fs.readFileSync("photo.png"), ramp };
        const answer = await client.run(batch, { files });
        assert.deepEqual(answer.parts.values.array().data, ramp.data);
        assert.equal(answer.parts["été"].blob().type, "image/png");
        assert.ok(answer.timing.device > 0);
        assert.throws(() => answer.array(), /one of its parts/);

        const job = await client.submit(batch, { files });
        const { parts } = await client.jobs.result(job.id);
        await client.jobs.delete(job.id);
        await assert.rejects(client.jobs.get(job.id), { code: "handle_not_found" });
        assert.deepEqual(parts["été"].bytes, answer.parts["été"].bytes);
        fs.writeFileSync("copy.png", parts["été"].bytes);
        return answer.report;
    """)
    assert np.array_equal(Image.open(tmp_path / "copy.png").convert("RGB"), photo)
    assert report["placements"] == [
        {"command": 0, "src": [0, 0, 1280, 600], "dst": [0, 17, 64, 30]}
    ]


def test_handles_of_every_kind(node):
    node("""
        const fields = { width: 2, height: 2, label };
        const image = await client.images.create({ format: "r_float32", ...fields });
        const made = {
          images: await client.images.view(image.id, { label }),
          buffers: await client.buffers.create({ size: 4, label }),
          samplers: await client.samplers.create({ label }),
          textures: await client.textures.create({ image: image.id, label }),
          surfaces: await client.surfaces.create({ image: image.id, label }),
          sharedSurfaces: await client.sharedSurfaces.create({ format: "NV12", ...fields }),
        };
        await client.buffers.writeBytes(made.buffers.id, Uint8Array.of(1, 2), { offset: 1 });
        assert.deepEqual([...(await client.buffers.readBytes(made.buffers.id))], [0, 1, 2, 0]);

        const write = () => client.images.writeBytes(image.id, Float32Array.of(-Infinity), {
          origin: [1, 1], ifVersion: image.version,
        });
        await write();
        await assert.rejects(write, { status: 412, code: "precondition_failed" });
        assert.deepEqual(await client.surfaces.pixel(made.surfaces.id, [1, 1]), [-Infinity]);
        assert.equal((await client.images.update(image.id, { nodata: NaN })).nodata, "NaN");
        const path = `/v1/textures/${made.textures.id}/sample`;
        const sampled = await client.request("POST", path, { json: { coords: [[0.25, 0.5]] } });
        assert.deepEqual(sampled.json(), { values: [[0, 0, 0, 1]] });

        for (const [kind, { id }] of Object.entries(made)) {
          await client[kind].update(id, { label: "a & b" });
          const handle = await client[kind].get(id);
          assert.deepEqual(await client[kind].list({ label: "a & b" }), [handle]);
          await client[kind].delete(id);
          await client[kind].delete(id);
          assert.deepEqual(await client[kind].list({ label: "a & b" }), []);
        }
        assert.equal((await client.usage()).tenant, "default");
        await client.deleteLabelled(label);
        await assert.rejects(client.images.get(image.id), { code: "handle_not_found" });
    """)


def test_stores_sources_links_and_tiles(node, folder_store, rng):
    planes = rng.integers(0, 256, (2, 64, 128), np.uint8)
    folder_store.put("slides/a b.ome.tif", pyramid(planes, axes="CYX"))
    for index in range(1001):
        folder_store.put(f"many/{index}", b"")
    urls = node(
        """
        assert.ok((await client.stores.list()).some(({ name }) => name === store));
        assert.equal((await client.stores.objects(store, { prefix: "many/" })).length, 1001);
        const [{ path }] = await client.stores.objects(store, { prefix: "slides/" });
        assert.equal((await client.stores.importImage(store, path, { label })).layers, 2);

        const { id } = await client.sources.create({ store, path, label });
        assert.equal((await client.sources.tiles(id)).width, 128);
        assert.equal((await client.sources.stats(id, { bins: 4 })).channels[0].histogram.length, 4);
        const look = { band: ["0:ff0000:0,255", "1:00ff00:0,255"] };
        const tile = await client.sources.tile(id, [0, 0, 0], "npy", look);
        assert.deepEqual(tile.array().shape, [256, 256, 2]);
        const link = await client.sources.link(id, { ttl: 600 });
        return {
          render: link.renderUrl("png", { ...look, origin: [8, 0] }),
          tile: link.tileTemplate("npy", look),
          tiles: link.tilesUrl("jpg"), iiif: link.iiifUrl, events: link.eventsUrl,
        };
        """,
        store=folder_store.name,
    )
    picture = np.asarray(Image.open(io.BytesIO(ok(httpx.get(urls["render"])).content)))
    assert np.array_equal(picture[..., :2], planes.transpose(1, 2, 0)[:, 8:])
    tile = np.load(io.BytesIO(ok(httpx.get(urls["tile"].format(z=0, x=0, y=0))).content))
    assert np.array_equal(tile[:64, :128], planes.transpose(1, 2, 0))
    assert "/{z}/{x}/{y}.jpg?" in httpx.get(urls["tiles"]).json()["tiles"]
    assert httpx.get(urls["iiif"]).json()["width"] == 128
    with httpx.stream("GET", urls["events"]) as events:
        assert events.headers["content-type"].startswith("text/event-stream")


def test_events_are_heard_until_the_stream_is_left_closed_or_aborted(node):
    node("""
        const stop = new AbortController();
        const streams = [client.events(), client.events(), client.events({ signal: stop.signal })];
        const [left, closed, aborted] = await Promise.all(streams);
        const { id } = await client.buffers.create({ size: 1, label });
        const heard = [];
        for await (const event of left) {
          if (event.id !== id) continue;
          heard.push(event);
          if (event.type === "written") break;
          await client.buffers.writeBytes(id, Uint8Array.of(1));
        }
        const { version } = await client.buffers.get(id);
        assert.deepEqual(heard, [
          { type: "created", id, kind: "buffer" }, { type: "written", id, kind: "buffer", version },
        ]);
        for await (const _ of closed) setImmediate(closed.close);
        const listen = async () => { for await (const _ of aborted) stop.abort(); };
        await assert.rejects(listen, { name: "AbortError" });
    """)


def test_an_aborted_wait_leaves_the_job_and_a_deletion_cancels_it(node, api):
    with device_kept_busy(api):
        node("""
            const { id } = await client.submit({
              temps: { a: { format: "r_unorm8", width: 1 } },
              commands: [{ op: "fill", dst: { image: "$a" }, color: "#ffffff" }],
            });
            const signal = AbortSignal.timeout(20);
            await assert.rejects(client.jobs.result(id, { signal }), { name: "TimeoutError" });
            assert.equal((await client.jobs.wait(id, { seconds: 0.01 })).state, "queued");
            await client.jobs.delete(id);
            await assert.rejects(client.jobs.get(id), { status: 404 });
        """)


def test_a_programs_numbers_keep_their_types(node):
    """The square of the int 65536 wraps to 0."""
    values = node("""
        const { float } = blitd;
        const args = {
          i: 65536, f: float(-65536), v: [0.5, 1e21].map(float), w: { table: Int8Array.of(1, 7) },
        };
        const code = "vec(i * i, f * f, v.x + v.y / 1e21, w[1])";
        const result = await client.run({
          temps: { out: { format: "rgba_float32", width: 1, height: 1 } },
          commands: [{ op: "compute", code, args, dst: { image: "$out" } }],
          result: { image: "$out", as: "npy" },
        });
        return [...result.array().data];
    """)
    assert values == [0, 2**32, 1.5, 7]


def test_a_paths_own_query_is_joined_by_the_option(node):
    sizes = node("""
        const create = () => client.images.create({ format: "r_unorm8", width: 1, label: "two" });
        await Promise.all([create(), create()]);
        const answer = await client.request("GET", "/v1/images?label=two", { query: { limit: 1 } });
        await client.deleteLabelled("two");
        return answer.json().items.map((it) => it.width);
    """)
    assert sizes == [1]


def test_mistakes_are_named(node, photo):
    node("""
        const error = await client.run({
          temps: { a: { format: "r_unorm8", width: 1, height: 1 } },
          commands: [{ op: "compute", code: "1 + raduis", dst: { image: "$a" } }],
        }).catch((it) => it);
        assert.ok(error instanceof ApiError && error instanceof blitd.BlitdError);
        const { status, code, command, line, column } = error;
        assert.deepEqual([status, code, command, line, column], [422, "invalid_program", 0, 1, 5]);
        assert.match(error.message, /raduis.*command 0/s);
        await assert.rejects(client.run({ commands: [{ op: "fill" }] }), { command: 0 });

        const file = fs.readFileSync("photo.png");
        const upload = client.images.upload(file, { colour: 1, onProgress() {} });
        await assert.rejects(upload, { status: 422, field: "colour" });
        await assert.rejects(client.images.upload("photo.png"), /is needed, not String/);
        await assert.rejects(client.render({ data: file, shape: [2, 2] }), RangeError);
        await assert.rejects(client.run({}, { files: { 'a"': file } }), /cannot hold a quote/);
        await assert.rejects(client.images.delete(".."), /cannot be an id/);
        await assert.rejects(client.images.get({ id: "img_1" }), /must be a string/);
        await assert.rejects(client.images.render("img_1", { width: 1 }), /an extension must be/);
        await assert.rejects(client.request("GET", "/v1/usage", { json: {} }), /has no body/);
        assert.throws(() => new Client(new URL(client.url)), /takes { url/);
        assert.throws(() => new Client({ retries: NaN }), RangeError);
        assert.throws(() => new Client({ url: "localhost:8400" }), /must start with http/);
        assert.throws(() => new Client({ key: "a\\nb" }), /printable/);
    """)
