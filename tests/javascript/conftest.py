import json
import os
import subprocess

import pytest

from tests.support.javascript import js_project

__all__ = ["js_project"]

PROGRAM = """
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as blitd from "blitd-client";

const { ApiError, Client, Unreachable, parseNpy } = blitd;
const { %s } = %s;
const client = new Client();
const label = "test";
console.log(JSON.stringify((await (async () => { %s })()) ?? null));
"""


@pytest.fixture
def run_node(js_project, api, service, tmp_path):
    """Runs a module in `tmp_path`, and gives what it prints."""
    (tmp_path / "node_modules").symlink_to(js_project / "node_modules")

    def run(program, url=service.url):
        (tmp_path / "main.mjs").write_text(program)
        variables = os.environ | {"BLITD_URL": url, "BLITD_KEY": ""}
        done = subprocess.run(
            ["node", "main.mjs"],
            cwd=tmp_path,
            env=variables,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return done.stdout

    return run


@pytest.fixture
def node(run_node):
    """Runs the body of a function that sees `client` and these values, and gives its value."""

    def run(body, **values):
        return json.loads(run_node(PROGRAM % (", ".join(values), json.dumps(values), body)))

    return run
