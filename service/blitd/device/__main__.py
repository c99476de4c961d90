"""Run in a child process: lists the devices as JSON, or self-tests the one whose index is given."""

import json
import sys
from dataclasses import asdict

from blitd.device.discovery import describe, opencl_devices

if len(sys.argv) > 1:
    from blitd.device.engine import Engine
    from blitd.device.selftest import self_test

    self_test(Engine(int(sys.argv[1])))
else:
    print(json.dumps([asdict(describe(*entry)) for entry in enumerate(opencl_devices())]))
