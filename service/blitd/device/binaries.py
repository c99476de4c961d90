"""Turns a program's text into the driver's binary, and a binary into a program that can run."""

import hashlib
import warnings

import pyopencl as cl

_OPTIONS = ["-cl-std=CL1.2", "-w"]

warnings.simplefilter("ignore", cl.CompilerWarning)


def binary_key(device: cl.Device, text: str) -> str:
    """A digest of all that the binary depends on."""
    driver = device.platform.name, device.platform.version, device.driver_version
    parts = device.name, device.version, driver, _OPTIONS, text
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def compile_binary(context: cl.Context, text: str) -> bytes:
    """Asking for the binary is what has PoCL make the machine code."""
    program = cl.Program(context, text).build(_options_for(context.devices[0], text))
    [binary] = program.get_info(cl.program_info.BINARIES)
    return bytes(binary)


def load_binary(context: cl.Context, binary: bytes) -> cl.Program:
    program = cl.Program(context, context.devices, [binary])
    program.build(_OPTIONS)
    return program


def _options_for(device: cl.Device, text: str) -> list[str]:
    """Otherwise a quotient or a root may be a few ulp off, and 6 / 3 less than 2."""
    can_round = device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
    must_round = can_round and "#define IEEE_DIVISION 1" in text
    return [*_OPTIONS, "-cl-fp32-correctly-rounded-divide-sqrt"] if must_round else _OPTIONS
