"""Timing, and the rows of the report."""

import statistics
import time
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    measured: str
    compared: str
    target: str = ""


def median_of(sample, runs=15, warm_up=3):
    return statistics.median([sample() for _ in range(warm_up + runs)][warm_up:])


def wall_ms(action):
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def device_ms(api, *commands):
    return median_of(lambda: api.run(*commands).json()["device_ms"])
