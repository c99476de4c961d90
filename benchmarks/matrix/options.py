"""The command line's options for the matrix, some of which compression takes too."""

import argparse
import random
from pathlib import Path

from benchmarks.matrix.cells import COLUMNS, WORKS


def add_options(parser):
    add = parser.add_argument_group("the matrix").add_argument
    add("--formats", nargs="+", choices=COLUMNS, default=list(COLUMNS))
    add(
        "--works",
        nargs="+",
        type=works_named,
        default=[WORKS],
        help="words from the works' names, such as cubic, 1.5, warp or 'flip x'",
    )
    add("--drawn", type=at_least(0), default=20, help="how many cells to draw from other formats")
    add("--seed", type=int, default=random.randrange(10**6), help="of the drawn cells")
    add("--seconds", type=float, default=float("inf"), help="start no further format after this")

    add = parser.add_argument_group("the matrix and compression").add_argument
    add("--size", type=at_least(256), help="the side; 4096, or 8192 for the matrix on a GPU")
    add("--runs", type=at_least(1), default=5, help="how often each work is timed")
    add("--json", type=Path, help="a file for all results, from which benchmarks.chart draws")


def works_named(words):
    if not (works := [it for it in WORKS if words in it.name]):
        raise argparse.ArgumentTypeError(f"the works are {', '.join(it.name for it in WORKS)}")
    return works


def at_least(least):
    def number(text):
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number
