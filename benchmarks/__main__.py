"""Starts a service, runs the named benchmarks or all of them, and prints a Markdown table."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    durability,
    growth,
    kernels,
    photos,
    render,
    requests,
    sharing,
    soak,
    start,
    textures,
    video,
)
from tests.support.service import Service

BENCHMARKS = {
    module.__name__.removeprefix("benchmarks."): module
    for module in (
        kernels,
        textures,
        requests,
        photos,
        render,
        video,
        durability,
        growth,
        start,
        sharing,
        soak,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)

for name in parser.parse_args().only:
    flags = getattr(BENCHMARKS[name], "FLAGS", ())
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile() as log,
        Service(Path(folder), *flags, log=log) as service,
    ):
        service.api.defaults = {"durability": "scratch"}
        print(f"\n{name} on {service.api.device()['name']}\n")
        print("| work | measured | compared | target |\n|---|---|---|---|")
        for row in BENCHMARKS[name].measure(service):
            print(f"| {' | '.join(row)} |", flush=True)
