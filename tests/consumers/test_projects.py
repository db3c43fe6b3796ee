"""Builds and runs applications outside the checkout."""

import json
import os
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import tifffile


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


@pytest.fixture(scope="module")
def installed(run, build, tmp_path_factory):
    """An install that has been moved."""
    folder = tmp_path_factory.mktemp("install")
    run("meson", "install", "-C", build, "--no-rebuild", "--destdir", folder / "stage")
    return (folder / "stage" / run.prefix.lstrip("/")).rename(folder / "moved")


@pytest.fixture
def checkout(source):
    if not (source / ".git").exists():
        pytest.skip("the source is not a git checkout")
    return source


def application(source, tmp_path, kind, example):
    project = shutil.copytree(source / "tests/consumers" / kind, tmp_path / "application")
    shutil.copy(source / "examples" / example, project / "application.cpp")
    return project


def build_with_meson(run, project):
    # No optimisation and a few large units make the quickest build of the library.
    quickly = [
        "--buildtype=plain",
        "-Dunity=on",
        "-Dunity_size=24",
        "-Db_pch=false",
        "-Dkopix:host_kernels=false",
    ]
    run("meson", "setup", project / "build", project, *quickly)
    run("meson", "compile", "-C", project / "build", f"--jobs={os.cpu_count()}")
    return project / "build/application"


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
    project = application(checkout, tmp_path, "meson", "heat_solver.cpp")
    (project / "subprojects").mkdir()
    (project / "subprojects/kopix.wrap").write_text(
        f"[wrap-git]\nurl = {checkout.as_uri()}\nrevision = HEAD\n"
    )
    assert "at the wall" in run(build_with_meson(run, project))


def test_the_dist_archive_holds_what_the_git_url_gives(run, checkout, tmp_path):
    """The test above has built those files."""
    run("git", "clone", checkout, tmp_path / "clone")
    run("meson", "setup", tmp_path / "dist", tmp_path / "clone", "-Dauto_features=disabled")
    run("meson", "dist", "-C", tmp_path / "dist", "--no-tests", "--formats=gztar")
    project = application(checkout, tmp_path, "meson", "main_job.cpp")
    (project / "subprojects/kopix").mkdir(parents=True)
    archive = next((tmp_path / "dist/meson-dist").glob("*.tar.gz"))
    run("tar", "-xf", archive, "--strip-components=1", "-C", project / "subprojects/kopix")
    run("diff", "--recursive", "--exclude=.git", tmp_path / "clone", project / "subprojects/kopix")
    run("meson", "setup", project / "build", project)
