"""The JavaScript client as its users get it: packed, and installed into another project."""

import fcntl
import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.docs.pages import ROOT
from tests.support.needs import need_program

_BUILT = shutil.ignore_patterns("node_modules", "dist", "openapi.json", "schema.ts", "*.tgz")


@pytest.fixture(scope="session")
def js_project(tmp_path_factory):
    """A folder whose `node_modules` has the client. Pytest's processes build it once for all."""
    need_program("npm")
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    project = folder / "js-project"
    with (folder / "js-project.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (project / "node_modules").exists():
            source = shutil.copytree(
                ROOT / "client-js", folder / "js-source", ignore=_BUILT, dirs_exist_ok=True
            )
            _npm(source, "install", "--prefer-offline", "--ignore-scripts")
            _npm(source, "pack")
            project.mkdir(exist_ok=True)
            (project / "package.json").write_text(json.dumps({"type": "module"}))
            _npm(project, "install", "--offline", *source.glob("*.tgz"))
    return project


def _npm(folder, *arguments):
    command = ["npm", *arguments, "--no-audit", "--no-fund", "--no-update-notifier"]
    variables = os.environ | {"BLITD_PYTHON": sys.executable}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
