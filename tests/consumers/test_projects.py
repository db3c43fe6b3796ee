"""Builds and runs applications outside the checkout."""

import re
import shlex
import shutil
import sys

import numpy as np
import pytest
import tifffile
from applications import MAIN_JOB, application, set_up_from_git


@pytest.fixture(scope="module")
def installed(run, build, tmp_path_factory):
    """An install that has been moved."""
    folder = tmp_path_factory.mktemp("install")
    run("meson", "install", "-C", build, "--no-rebuild", "--destdir", folder / "stage")
    return (folder / "stage" / run.prefix.lstrip("/")).rename(folder / "moved")


def test_cmake_finds_an_install(run, source, installed, tmp_path):
    project = application(source, tmp_path, "cmake", "own_functor.cpp")
    run("cmake", "-S", project, "-B", project / "build", f"-DCMAKE_PREFIX_PATH={installed}")
    run("cmake", "--build", project / "build")
    assert "6 pixels" in run(project / "build/application")


def test_pkg_config_links_an_install_into_a_shared_library(run, source, installed, tmp_path):
    folder = str(next(installed.rglob("kopix.pc")).parent)
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "kopix", PKG_CONFIG_PATH=folder))
    if "--extended-lambda" in flags:
        pytest.skip("these flags are for nvcc")
    library = tmp_path / "libapplication.so"
    run(
        "c++",
        "-std=c++20",
        "-shared",
        "-fPIC",
        source / "examples/main_job.cpp",
        "-o",
        library,
        *flags,
        *run.link_args,
    )
    run("c++", library, "-o", tmp_path / "application", *run.link_args)
    assert "is 102" in run(tmp_path / "application")


def test_the_installed_tool_needs_no_build_folder(run, build, installed, tmp_path, monkeypatch):
    tool = installed / "bin/kopix"
    search_paths = [line for line in run("readelf", "--dynamic", tool).splitlines() if "PATH" in line]
    assert not any(f"{build}/" in line or "ORIGIN" in line or "stubs" in line for line in search_paths)
    monkeypatch.chdir(tmp_path)
    for name, counts in {"raw": 500, "dark": 100, "flat": 1100}.items():
        tifffile.imwrite(f"{name}.tif", np.full((20, 30), counts, "u2"))
    steps = "correct --dark dark.tif --flat flat.tif gaussian --sigma 2 convert --type u8 --scale 255"
    run(tool, "run", "raw.tif", "out.tif", *steps.split())
    assert (tifffile.imread("out.tif") == 102).all()


def test_meson_takes_a_git_url(run, checkout, tmp_path):
    """test_from_source.py also builds the library, and runs the application."""
    build = set_up_from_git(run, checkout, tmp_path)
    (main,) = re.findall(
        r"^application\.p/\S+\.o(?=:)", run("ninja", "-C", build, "-t", "targets", "all"), re.MULTILINE
    )
    run("ninja", "-C", build, main)
    assert "libkopix.a" in run("ninja", "-C", build, "-t", "query", "application")


def test_the_dist_archive_holds_what_the_git_url_gives(run, checkout, tmp_path):
    run("git", "clone", checkout, tmp_path / "clone")
    run("meson", "setup", tmp_path / "dist", tmp_path / "clone", "-Dauto_features=disabled")
    run("meson", "dist", "-C", tmp_path / "dist", "--no-tests", "--formats=gztar")
    project = application(checkout, tmp_path, "meson", "main_job.cpp")
    (project / "subprojects/kopix").mkdir(parents=True)
    archive = next((tmp_path / "dist/meson-dist").glob("*.tar.gz"))
    run("tar", "-xf", archive, "--strip-components=1", "-C", project / "subprojects/kopix")
    run("diff", "--recursive", "--exclude=.git", tmp_path / "clone", project / "subprojects/kopix")
    run("meson", "setup", project / "build", project)


def test_the_installed_python_package_runs_the_main_job(run, installed, tmp_path, monkeypatch):
    package = next(installed.rglob("kopix/steps.pyi"), None)
    if package is None:
        pytest.skip("this build has no Python package")
    monkeypatch.chdir(tmp_path)
    python = shutil.which("kopix-python") or sys.executable
    assert run(python, "-c", MAIN_JOB, PYTHONPATH=str(package.parents[1])) == "102\n"
