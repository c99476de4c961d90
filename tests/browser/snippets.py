"""Runs the text that a page gives for use elsewhere."""

import os
import subprocess
import sys

from tests.support.examples import CHECKOUT
from tests.support.needs import need_program


def run_in(folder, *command, **variables):
    environment = os.environ | variables
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def run_curl(page, folder, **variables):
    need_program("curl")
    command = page.get_by_label("curl command").text_content()
    return run_in(folder, "/bin/sh", "-c", command, **variables)


def run_python(page, folder, **variables):
    program = page.get_by_label("Python program").text_content()
    return run_in(
        folder, sys.executable, "-c", program, PYTHONPATH=CHECKOUT / "client", **variables
    )


def run_javascript(page, folder, **variables):
    """The client must be installed in the folder or above it."""
    node = need_program("node", "nodejs")
    (folder / "program.mjs").write_text(page.get_by_label("JavaScript program").text_content())
    return run_in(folder, node, "program.mjs", **variables)


RUNNERS = {"curl": run_curl, "Python": run_python, "JavaScript": run_javascript}


def saved(page, name):
    """The path of what the button with this name downloads."""
    with page.expect_download() as download:
        page.get_by_role("button", name=name, exact=True).click()
    return download.value.path()
