"""Each of these compiles the whole library anew."""

import os
import shutil
import sys

import pytest
from applications import MAIN_JOB, QUICKLY, set_up_from_git


def test_meson_builds_a_git_url(run, checkout, tmp_path):
    build = set_up_from_git(run, checkout, tmp_path)
    run("meson", "compile", "-C", build, f"--jobs={os.cpu_count()}")
    assert "at the wall" in run(build / "application")


@pytest.mark.parametrize("route", ["wheel", "git URL"])
def test_pip_gives_a_package_that_runs_elsewhere(run, checkout, tmp_path, monkeypatch, route):
    monkeypatch.chdir(tmp_path)
    options = [f"-Csetup-args={option}" for option in ["-Dbuildtype=plain", *QUICKLY]]
    options.append(f"-Ccompile-args=-j{os.cpu_count()}")
    install = [sys.executable, "-m", "pip", "install", "--target", "site"]
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", checkout, *options)
        run(*install, *tmp_path.glob("kopix*.whl"))
    else:
        run(*install, f"git+{checkout.as_uri()}", *options)
    python = shutil.which("kopix-python") or sys.executable
    assert run(python, "-S", "-c", MAIN_JOB, PYTHONPATH="site") == "102\n"
