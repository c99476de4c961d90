import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def example(name, service, *arguments, key=""):
    """The arguments for subprocess that run an example as a user would."""
    variables = {"BLITD_URL": service.url, "BLITD_KEY": key, "PYTHONPATH": CHECKOUT / "client"}
    command = [sys.executable, CHECKOUT / "examples" / f"{name}.py", *map(str, arguments)]
    return {"args": command, "env": os.environ | variables}


def run_example(name, service, *arguments, input=None):
    subprocess.run(**example(name, service, *arguments), input=input, check=True, timeout=200)
