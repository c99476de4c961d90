"""Starts a service, runs the named benchmarks or all of them, and prints a Markdown table."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    compression,
    durability,
    environment,
    filters,
    growth,
    kernels,
    photos,
    programs,
    render,
    requests,
    sharing,
    soak,
    start,
    textures,
    tiff,
    tiles,
    video,
)
from benchmarks.matrix.options import add_options
from benchmarks.matrix.run import run as run_matrix
from tests.support.service import Service

BENCHMARKS = {
    module.__name__.removeprefix("benchmarks."): module
    for module in (
        kernels,
        textures,
        programs,
        filters,
        compression,
        environment,
        requests,
        photos,
        tiff,
        render,
        tiles,
        video,
        durability,
        growth,
        start,
        sharing,
        soak,
    )
}

NAMES = [*BENCHMARKS, "matrix"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
add_options(parser)
options = parser.parse_args()
if options.json and {"matrix", "compression"} <= set(options.only):
    parser.error("--json holds one benchmark's results: choose matrix or compression with --only")

different, failed = [], []
for name in options.only:
    flags = getattr(BENCHMARKS.get(name), "FLAGS", ())
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile() as log,
        Service(Path(folder), *flags, log=log) as service,
    ):
        service.api.defaults = {"durability": "scratch"}
        print(f"\n{name} on {service.api.device()['name']}\n")
        if name == "matrix":
            results = run_matrix(service.api, options)
            different += [str(it) for it in results if it.is_different]
            failed += [str(it) for it in results if it.failure]
            continue
        print("| work | measured | compared | target | pictures |\n|---|---|---|---|---|")
        wanted = [getattr(options, it) for it in getattr(BENCHMARKS[name], "OPTIONS", ())]
        for row in BENCHMARKS[name].measure(service, *wanted):
            print(f"| {' | '.join(str(cell or '') for cell in row)} |", flush=True)
            if row.match and not row.match.is_same:
                different.append(row.work)

if different:
    sys.exit(f"\nblitd and its peer made different pictures in: {'; '.join(different)}")
if failed:
    sys.exit(f"\nblitd or its peer failed in: {'; '.join(failed)}")
