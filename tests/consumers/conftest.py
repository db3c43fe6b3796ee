import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def build():
    return Path(os.environ["KOPIX_BUILD"])


@pytest.fixture(scope="module")
def source(build):
    return Path(json.loads((build / "meson-info/meson-info.json").read_text())["directories"]["source"])


@pytest.fixture(scope="module")
def run(build):
    """Runs a command that finds the Kokkos of the build under test."""
    options = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
    values = {option["name"]: option["value"] for option in options}
    environment = {
        **os.environ,
        "CMAKE_PREFIX_PATH": ":".join(
            [*values["cmake_prefix_path"], os.environ.get("CMAKE_PREFIX_PATH", "")]
        ),
        "LDFLAGS": shlex.join(values["cpp_link_args"]),
    }

    def call(*command, **variables):
        done = subprocess.run(
            command, env=environment | variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    call.link_args = values["cpp_link_args"]
    call.prefix = values["prefix"]
    return call


@pytest.fixture
def checkout(source):
    if not (source / ".git").exists():
        pytest.skip("the source is not a git checkout")
    return source
