"""`blitd doctor`."""

from blitd.model.errors import StartupError
from blitd.pool.hardware import INSTALL_ADVICE, list_hardware, self_test


def examine() -> bool:
    """Print each device with the result of its self-test, and say whether any works."""
    try:
        found = list_hardware()
    except StartupError as error:
        print(error)
        found = []
    working = []
    for hardware in found:
        memory = f"{hardware.memory / 2**30:.1f} GiB"
        print(f"{hardware.index}: {hardware.name} ({hardware.type}, {memory}, {hardware.driver})")
        try:
            self_test(hardware)
        except StartupError as error:
            print(f"   failed: {error}")
        else:
            print("   ok: it built and ran a kernel")
            working.append(hardware)
    if not working:
        print(f"No OpenCL device works. {INSTALL_ADVICE}")
    elif all(hardware.type == "cpu" for hardware in working):
        print("blitd will run on the CPU. To use a GPU, install its vendor's driver with OpenCL.")
    return bool(working)
