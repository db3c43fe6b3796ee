"""What must hold for every step that the tool declares, tried on its example."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

ROOT = Path(__file__).parents[2]
STEPS = json.loads(subprocess.check_output([os.environ["KOPIX"], "steps"]))["steps"]
for_each_step = pytest.mark.parametrize("step", STEPS, ids=lambda step: step["name"])


@pytest.fixture
def files(kopix, pixels):
    tifffile.imwrite("in.tif", pixels((5, 400, 520)))
    tifffile.imwrite("dark.tif", pixels((400, 520)) // 64)
    tifffile.imwrite("flat.tif", pixels((400, 520)))
    tifffile.imwrite("kernel.tif", pixels((5, 7), "f4"))
    np.save("map.npy", pixels((400, 520, 2), "f4"))


@for_each_step
def test_the_help_names_each_option_and_its_example_runs(kopix, files, step):
    assert step["name"] in kopix.succeeds("run", "--help")
    options, example = kopix.succeeds("run", step["name"], "--help").split("Example:")
    assert all(f"--{option['name']}" in options for option in step["options"])
    assert example.split()[4] == step["name"]
    kopix.succeeds(*example.split()[1:])
    assert 5 in tifffile.imread("out.tif").shape[:2]


@for_each_step
def test_the_memory_changes_no_result(kopix, files, step):
    words = [step["name"], *step["example"].split()]
    tight, ample = kopix.result("in.tif", "--memory", "1", *words), kopix.result("in.tif", *words)
    assert np.array_equal(tight, ample, equal_nan=True)


@for_each_step
def test_wrong_options_are_refused_by_name(kopix, step):
    command = ["run", "in.tif", "out.tif", step["name"]]
    kopix.refuses(*command, "--nonsense", *step["example"].split(), status=2, saying=["--nonsense"])
    for option in step["options"]:
        if option["value"]:
            kopix.refuses(*command, f"--{option['name']}", "", status=2, saying=["--"])
    if required := [option["name"] for option in step["options"] if option["required"]]:
        kopix.refuses(*command, status=2, saying=[f"--{required[0]}"])


def test_the_manual_and_the_stubs_have_the_current_steps(kopix):
    manual = ROOT / "docs/tool.md"
    Path("tool.md").write_text(manual.read_text().replace("| `bin` |", "| `outdated` |"))
    subprocess.run(
        [sys.executable, "-B", ROOT / "scripts/list_steps.py", kopix.program, "tool.md", "steps.pyi"],
        check=True,
    )
    assert Path("tool.md").read_text() == manual.read_text(), "run scripts/list_steps.py"
    assert Path("steps.pyi").read_text() == (ROOT / "python/kopix/steps.pyi").read_text(), (
        "run scripts/list_steps.py"
    )


def test_the_version_is_that_of_the_project(kopix):
    version = (ROOT / "meson.build").read_text().split("version: '")[1].split("'")[0]
    assert kopix.succeeds("--version") in [
        f"kopix {version} ({back_end})\n" for back_end in ("CPU", "CUDA", "HIP")
    ]
