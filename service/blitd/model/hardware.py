"""An OpenCL device as its driver lists it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hardware:
    index: int
    """Its place among the devices of all drivers, which is what `--device` takes."""
    name: str
    type: str
    driver: str
    position: int
    """Its place among its own driver's devices."""
    memory: int
