#!/usr/bin/env python3
"""Draws the README's chart: kopix beside NPP, cuFFT, CuPy and plain Kokkos."""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from figures import KOPIX_COLOUR, PEER_COLOUR, read_results, save
from matplotlib.figure import Figure
from matplotlib.patches import Patch

JOBS = {
    "convert_u8_f32": "Convert\nu8 to f32",
    "correct_u16_f32": "Dark\nand flat",
    "blur17_rows_rgb16_interleaved": "17 taps on\nu16 RGB",
    "gaussian17_f32": "Gaussian\nof f32",
    "transpose_u8": "Transpose\nu8",
    "deinterleave_u8": "RGB to\nplanes",
    "median3_u16": "3 by 3\nmedian",
    "fft_c2c_1024": "2D FFT,\ntwo passes",
}
COLOURS = {
    "kopix": KOPIX_COLOUR,
    "NPP": PEER_COLOUR,
    "cuFFT": "#8e44ad",
    "CuPy": "#2e9c5a",
    "Plain Kokkos": "#999999",
}


def speeds_of(case: dict[str, Any], cupy_microseconds: float) -> dict[str, float]:
    """Of copy, for those that have the job."""
    ratios = {"kopix": 1.0}
    if (peer := case.get("label", "").removeprefix("peer: ")) in COLOURS:
        ratios[peer] = case["vs_peer"]
    ratios["CuPy"] = cupy_microseconds / case["real_time"]
    if "vs_mdrange" in case:
        ratios["Plain Kokkos"] = case["vs_mdrange"]
    return {name: case["of_copy"] / ratio for name, ratio in ratios.items()}


def draw(jobs: dict[str, dict[str, float]]) -> Figure:
    width = 0.22
    figure, axes = plt.subplots(figsize=(10, 3), layout="constrained")
    for place, speeds in enumerate(jobs.values()):
        places = [place + (index - (len(speeds) - 1) / 2) * width for index in range(len(speeds))]
        bars = axes.bar(places, list(speeds.values()), width, color=[COLOURS[name] for name in speeds])
        axes.bar_label(
            bars, [f"{speed:.2f}".removeprefix("0") for speed in speeds.values()], fontsize="x-small"
        )
    axes.set_xticks(range(len(jobs)), list(jobs))
    axes.set(ylabel="Of copy speed", ylim=(0, 1.2), xmargin=0.01)
    patches = [Patch(color=colour, label=name) for name, colour in COLOURS.items()]
    axes.legend(handles=patches, ncols=len(patches), loc="upper right", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="from scripts/dev bench, on a GPU")
    parser.add_argument("cupy", type=Path, help="what bench/peer_cupy.py printed on the same GPU")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    try:
        device, cases = read_results(arguments.results, tuple(JOBS))
        cupy = json.loads(arguments.cupy.read_text())
        jobs = {title: speeds_of(cases[name], cupy[name]) for name, title in JOBS.items()}
    except (OSError, ValueError, KeyError) as error:
        parser.exit(1, f"cannot read benchmark results: {error}\n")
    save(draw(jobs), arguments.chart, device)


if __name__ == "__main__":
    main()
