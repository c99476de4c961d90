"""How time and memory grow with ten times the pixels, and with 100,000 handles."""

import json
import secrets
from pathlib import Path

from sqlalchemy import insert, select

from benchmarks.measure import Line, Row, median_of, wall_ms
from blitd.store.counts import add_usage, assign
from blitd.store.schema import allocations, handles
from tests.support.client import blit, url_of

HANDLES = 100_000


def peak_mib(service):
    """Of all the processes, since the last call."""
    total = 0
    for process in service.processes():
        status = Path(f"/proc/{process.pid}/status").read_text()
        total += int(status.partition("VmHWM:")[2].split()[0]) / 1024
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    return total


def measure(service):
    api, line = service.api, Line(service.api.base_url.port)

    def round_trip(width, height):
        src, dst = (
            api.image("rgba_unorm8", width, height),
            api.image("rgba_unorm8", width // 2, height // 2),
        )
        data, batch = (
            bytes(4 * width * height),
            json.dumps({"commands": [blit(src, dst, filter="cubic")]}),
        )

        def work():
            line("PUT", api.data_url(src), data)
            line("POST", "/v1/blits", batch)
            line("GET", api.data_url(dst))

        peak_mib(service)
        figures = median_of(lambda: wall_ms(work), 5, 2), peak_mib(service)
        for image in (src, dst):
            api.delete(url_of(image))
        return figures

    (ms, mib), (more_ms, more_mib) = round_trip(4000, 2000), round_trip(10000, 8000)
    work = "upload, `cubic` ÷2 and download, 8 and 80 megapixels"
    yield Row(work, f"{ms:.0f} and {more_ms:.0f} ms", f"{more_ms / ms:.1f} ×", "10 ×")
    yield Row(
        "the processes' peak memory",
        f"{mib:.0f} and {more_mib:.0f} MiB",
        f"{more_mib / mib:.1f} ×",
        "10 ×",
    )

    src, dst = (api.image("rgba_unorm8", 8, 8) for _ in "ab")
    batch, shape = json.dumps({"commands": [blit(src, dst)]}), json.dumps({"size": 8})

    def figures():
        def life():
            line("DELETE", url_of(json.loads(line("POST", "/v1/buffers", shape))["id"]))

        peak_mib(service)
        return {
            "a small blit": line.ms("POST", "/v1/blits", batch, runs=200),
            "a create and a delete": median_of(lambda: wall_ms(life), 100),
            "a page of two": line.ms("GET", "/v1/images?limit=2", runs=200),
            "`/v1/usage`": line.ms("GET", "/v1/usage", runs=200),
        }, peak_mib(service)

    few, few_mib = figures()
    multiply(service, api.image("rgba_unorm8", 8, 8))
    many, many_mib = figures()
    for work, ms in many.items():
        yield Row(
            f"{work}, among {HANDLES:,} handles",
            f"{ms:.2f} ms",
            f"{ms / few[work]:.2f} × among a few",
            "1 ×",
        )
    yield Row(
        "the processes' peak memory then",
        f"{many_mib:.0f} MiB",
        f"{many_mib / few_mib:.2f} ×",
        "1 ×",
    )


def multiply(service, image):
    """Copies an unwritten image's rows in the table, as creating them one by one takes minutes."""
    with service.database() as database, database.writing() as connection:
        handle = connection.execute(select(handles).where(handles.c.id == image)).mappings().one()
        its = allocations.c.id == handle["allocation_id"]
        memory = connection.execute(select(allocations).where(its)).mappings().one()
        ids = [secrets.token_hex(16) for _ in range(HANDLES)]
        connection.execute(insert(allocations), [{**memory, "id": f"mem_{id}"} for id in ids])
        copies = [
            {
                **handle,
                "id": f"img_{id}",
                "allocation_id": f"mem_{id}",
                "created_at": handle["created_at"] + n,
            }
            | {"descriptor": handle["descriptor"] | {"memory": f"mem_{id}"}}
            for n, id in enumerate(ids)
        ]
        connection.execute(insert(handles), copies)
        add_usage(connection, handle["tenant"], HANDLES * memory["size"], HANDLES)
        assign(connection, memory["device_id"], HANDLES * memory["size"])
