"""Checks that the wheel works outside the checkout, with only its own dependencies."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from tests.support.client import as_file, opened
from tests.support.service import Service

CHECKOUT = Path(__file__).parent.parent


def main(folder):
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    pip = [folder / "venv/bin/pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT], check=True)
    [wheel] = folder.glob("*.whl")
    top_level = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in top_level if "dist-info" not in name} == {"blitd", "blitd_api"}
    subprocess.run([*pip, "install", "-c", CHECKOUT / "constraints.txt", wheel], check=True)

    with Service(folder / "data", program=[folder / "venv/bin/blitd"]) as service:
        image = service.api.imported(as_file(np.uint8([[0, 255]])))
        picture = opened(service.api.render(image["id"], width=1, filter="box"))
        assert picture.getpixel((0, 0)) == 188
        service.stop()
    print("The installed wheel serves, migrates and runs kernels.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
