"""Starts a service, runs the named benchmarks or all of them, and prints a Markdown table."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import durability, kernels, render, sharing, soak, textures
from tests.support.service import Service

BENCHMARKS = {
    "kernels": kernels,
    "textures": textures,
    "durability": durability,
    "render": render,
    "sharing": sharing,
    "soak": soak,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)

for name in parser.parse_args().only:
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(Path(folder), BLITD_LOG_REQUESTS=False) as service,
    ):
        service.api.defaults = {"durability": "scratch"}
        print(f"\n{name} on {service.api.device()['name']}\n")
        print("| work | measured | compared | target |\n|---|---|---|---|")
        for row in BENCHMARKS[name].measure(service):
            print(f"| {' | '.join(row)} |", flush=True)
