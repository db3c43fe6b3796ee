"""Runs the commands of docs/tutorial.md as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import tifffile

SOURCE = Path(__file__).parents[2]


def test_the_tutorial_gives_a_clean_aligned_sum(kopix):
    page = (SOURCE / "docs/tutorial.md").read_text()
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    path = os.pathsep.join(
        [str(Path(kopix.program).parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    environment = os.environ | {"PATH": path, "KOPIX_SOURCE": str(SOURCE)}
    subprocess.run(["bash", "-ec", commands], env=environment, check=True, timeout=120)

    pictures = re.findall(r"\]\((tutorial/.*?)\)", page)
    assert len(pictures) == 3
    assert all(
        (SOURCE / "docs" / picture).is_file() and Path(Path(picture).name).is_file() for picture in pictures
    )
    shifts = np.loadtxt("drift.csv", delimiter=",", skiprows=1)
    assert np.abs(shifts[:, 1:3] + shifts[:, :1] * [0.37, -0.52]).max() < 0.1
    sharp, smeared = tifffile.imread("sum.tif"), tifffile.imread("smeared.tif")
    sky = 24 * 400 / 20_000
    assert abs(np.median(sharp) / sky - 1) < 0.02
    assert sharp[:183, 12:].min() > 0.9 * sky
    assert sharp.max() - sky > 2.5 * (smeared.max() - sky)
