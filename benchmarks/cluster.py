"""What PostgreSQL and Ray add. Run it as: tests/support/isolated python -m benchmarks.cluster"""

import json
import tempfile
from pathlib import Path

from benchmarks.measure import Line
from tests.support.client import blit
from tests.support.cluster import Cluster, ready_devices
from tests.support.service import Service

QUIET = {"BLITD_LOG_REQUESTS": False}
WORK = "small blit, scratch", "small blit, durable", "32 MB upload, scratch"


def times(api):
    line = Line(api.base_url.port)
    for durability in ("scratch", "durable"):
        images = [api.image("rgba_unorm8", it, it, durability=durability) for it in (256, 128)]
        yield line.ms("POST", "/v1/blits", json.dumps({"commands": [blit(*images)]}), runs=300)
    data = bytes(32_000_000)
    yield line.ms("PUT", api.data_url(api.buffer_of(data, durability="scratch")), data)


def main():
    columns = {}
    for name in ("SQLite", "PostgreSQL"):
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--database-url", f"sqlite:///{folder}/table"] if name == "SQLite" else []
            with Service(Path(folder), *flags, **QUIET) as service:
                columns[name] = list(times(service.api))
    with Cluster() as cluster:
        cluster.add_node()
        api = cluster.add_server(**QUIET).api
        [device] = ready_devices(api, 1).values()
        columns["PostgreSQL and Ray"] = list(times(api))
    print(f"\ncluster on {device['name']}\n\n| work | {' | '.join(columns)} |\n|---|---|---|---|")
    for work, (first, *others) in zip(WORK, zip(*columns.values(), strict=True), strict=True):
        cells = [f"{ms:.2f} ms, {ms / first:.2f} ×" for ms in others]
        print(f"| {work} | {first:.2f} ms | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
