"""The README's chart of peers, and the plot of FFTs by size."""

import matplotlib.pyplot as plt
from figures import KOPIX_COLOUR, PEER_COLOUR
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from results import Case, Results

JOBS = {
    "convert_u8_f32": "Convert\nu8 to f32",
    "correct_u16_f32": "Dark and flat,\nu16 to f32",
    "blur17_rows_rgb16_interleaved": "17 taps on\nu16 RGB",
    "gaussian17_f32": "Gaussian of f32,\nsigma 2",
    "transpose_u8": "Transpose\nu8",
    "deinterleave_u8": "u8 RGB to\nplanes",
    "median3_u16": "3 by 3 median\nof u16",
    "fft_c2c_1024": "FFT of 1024²,\ntwo passes",
}
PLAIN = "Plain Kokkos, best tiling"
COLOURS = {"kopix": KOPIX_COLOUR, "NPP": PEER_COLOUR, "cuFFT": "#8e44ad", "CuPy": "#2e9c5a", PLAIN: "#999999"}


def speeds_of(case: Case, cupy_microseconds: float | None) -> dict[str, float]:
    """Of copy, for those that have the job."""
    ratios = {"kopix": 1.0}
    if case.get("peer") in COLOURS:
        ratios[case["peer"]] = case["vs_peer"]
    if cupy_microseconds:
        ratios["CuPy"] = cupy_microseconds / case["us"]
    if "vs_plain" in case:
        ratios[PLAIN] = case["vs_plain"]
    return {name: case["of_copy"] / ratio for name, ratio in ratios.items()}


def peer_speeds(results: Results) -> dict[str, dict[str, float]]:
    return {
        title: speeds_of(results.cases[name], results.cupy.get(name))
        for name, title in JOBS.items()
        if name in results.cases
    }


def draw_peers(jobs: dict[str, dict[str, float]]) -> Figure:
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


def has_small_factors(length: int) -> bool:
    for prime in (2, 3, 5, 7, 11, 13):
        while length % prime == 0:
            length //= prime
    return length == 1


def squares_of(results: Results) -> dict[int, Case]:
    return {int(side): case for side, case in results.series("squares").items() if "vs_peer" in case}


def draw_squares(squares: dict[int, Case]) -> Figure:
    figure, (speed, ratio) = plt.subplots(2, 1, figsize=(10, 6), sharex=True, layout="constrained")
    sides, cases = list(squares), squares.values()
    speed.scatter(sides, [case["of_copy"] for case in cases], 8, KOPIX_COLOUR, label="kopix")
    speed.scatter(sides, [case["of_copy"] / case["vs_peer"] for case in cases], 8, PEER_COLOUR, label="cuFFT")
    for smooth, name, colour in [(True, "Factors up to 13", KOPIX_COLOUR), (False, "Other sizes", "grey")]:
        chosen = [side for side in sides if has_small_factors(side) == smooth]
        ratio.scatter(chosen, [squares[side]["vs_peer"] for side in chosen], 8, colour, label=name)
    ratio.axhline(1, color=PEER_COLOUR, linewidth=1)
    speed.set(title="Complex f32 transforms of square frames", ylabel="Of copy speed")
    ratio.set(xlabel="Side", ylabel="Times cuFFT's speed")
    for axes in (speed, ratio):
        axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
        axes.legend(ncols=2, loc="upper right", frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    return figure
