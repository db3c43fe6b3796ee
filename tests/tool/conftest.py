import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


class Tool:
    """Runs the kopix that KOPIX names, in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.program = os.environ["KOPIX"]
        self.is_sanitized = os.environ.get("KOPIX_SANITIZERS", "none") != "none"

    def __call__(self, *arguments, **options):
        command = [self.program, *map(str, arguments)]
        # The sanitizers make the kernels tens of times slower.
        seconds = 1200 if self.is_sanitized else 120
        return subprocess.run(
            command, capture_output=True, text=True, timeout=seconds, check=False, **options
        )

    def succeeds(self, *arguments):
        done = self(*arguments)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    @property
    def uses_gpu(self):
        return "(CPU)" not in self.succeeds("--version")

    def result(self, source, *arguments):
        self.succeeds("run", source, "result.npy", *arguments)
        return np.load("result.npy")

    def refuses(self, *arguments, status=1, saying=(), **options):
        """One line on standard error, and no file made or changed."""
        before = self._files()
        done = self(*arguments, **options)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done.stderr
        for words in saying:
            assert str(words) in done.stderr
        assert self._files() == before

    def _files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}


@pytest.fixture
def kopix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Tool(tmp_path)


@pytest.fixture
def allowing_leak(tmp_path_factory):
    """Makes an environment in which LeakSanitizer passes over what one function of a library loses."""

    def environment(function):
        rules = tmp_path_factory.mktemp("leaks") / "rules"
        rules.write_text(f"leak:^{function}$\n")
        # Only the slow way of unwinding sees the callers in a library that has no frame pointers.
        options = f"suppressions={rules}:print_suppressions=0:fast_unwind_on_malloc=0"
        return os.environ | {"LSAN_OPTIONS": options}

    return environment


@pytest.fixture
def data():
    folder = Path(os.environ.get("KOPIX_DATA", Path(__file__).parents[3] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the real data files are absent: there is no {folder}")
    return folder


@pytest.fixture
def pixels():
    """Makes seeded arrays that span an integer type's range."""
    generator = np.random.default_rng(2)

    def make(shape, dtype="u2"):
        dtype = np.dtype(dtype)
        if dtype.kind == "f":
            return generator.normal(100, 50, shape).astype(dtype)
        low, high = max(np.iinfo(dtype).min, -(2**53)), min(np.iinfo(dtype).max, 2**53)
        return generator.integers(low, high, shape, endpoint=True).astype(dtype)

    return make
