#!/usr/bin/env python3
"""Draws the plots of docs/layout.md from the benchmarks' series layout/."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
from figures import KOPIX_COLOUR, PEER_COLOUR, save
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from results import read_group


@dataclass(frozen=True)
class Point:
    """One case: kopix's figure, and its peer's time over kopix's."""

    label: str
    microseconds: float
    of_copy: float
    gigabytes_per_second: float
    vs_peer: float
    peer: str


@dataclass(frozen=True)
class Measure:
    name: str
    of_kopix: Callable[[Point], float]
    is_time: bool = False

    def of_peer(self, point: Point) -> float:
        return self.of_kopix(point) * (point.vs_peer if self.is_time else 1 / point.vs_peer)


@dataclass(frozen=True)
class Panel:
    series: str
    title: str
    across: str
    measure: Measure


OF_COPY = Measure("Of copy speed", lambda point: point.of_copy)
TIME = Measure("µs per call", lambda point: point.microseconds, is_time=True)
PAYLOAD = Measure("GB/s of pixels", lambda point: point.gigabytes_per_second / 2)

PLOTS = {
    "offset": [
        Panel("offset/128", "128 by 128, u8 to f32", "Offset, elements", TIME),
        Panel("offset/8192", "8192 by 8192, u8 to f32", "Offset, elements", OF_COPY),
    ],
    "pitch": [
        Panel("pitch/dense", "Dense rows, u8 to f32", "Columns", OF_COPY),
        Panel("pitch/pitched", "Pitched rows, u8 to f32", "Columns", OF_COPY),
    ],
    "channels": [
        Panel("channels/u8", "Copying three u8 channels", "", OF_COPY),
        Panel("channels/f32", "Copying three f32 channels", "", OF_COPY),
    ],
    "axis": [Panel("axis/f32", "Scaling 8192 by 8192 f32", "Layouts", OF_COPY)],
    "transfer": [
        Panel("transfer/upload", "Pinned host to device", "Bytes per row", PAYLOAD),
        Panel("transfer/device", "Device to device", "Bytes per row", OF_COPY),
    ],
}


def read_series(file: Path) -> tuple[str, dict[str, list[Point]]]:
    """The device's name, and the points of each series."""
    device, cases = read_group(file, "layout")
    series: dict[str, list[Point]] = {}
    for whole_name, case in cases.items():
        name, label = whole_name.rsplit("/", 1)
        point = Point(
            label=label.replace("_to_", "\nto "),
            microseconds=case["real_time"],
            of_copy=case["of_copy"],
            gigabytes_per_second=case["GB_per_s"],
            vs_peer=case["vs_peer"],
            peer=case["label"].removeprefix("peer: "),
        )
        series.setdefault(name, []).append(point)
    return device, series


def draw_panel(axes: Axes, panel: Panel, points: list[Point]) -> None:
    sides = [
        (-0.2, panel.measure.of_kopix, "kopix", KOPIX_COLOUR),
        (0.2, panel.measure.of_peer, points[0].peer, PEER_COLOUR),
    ]
    for shift, figure_of, name, colour in sides:
        places = [index + shift for index in range(len(points))]
        bars = axes.bar(places, [figure_of(point) for point in points], 0.4, label=name, color=colour)
        if len(points) <= 4:
            axes.bar_label(bars, fmt="%.2f", fontsize="small")
    axes.set_xticks(range(len(points)), [point.label for point in points], fontsize="small")
    axes.set(title=panel.title, xlabel=panel.across, ylabel=panel.measure.name)
    axes.set_ylim(0, 1.25 * max(axes.get_ylim()[1], 1))
    axes.legend(ncols=2, loc="upper left", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)


def draw_bars(panels: list[Panel], series: dict[str, list[Point]]) -> Figure:
    figure, grid = plt.subplots(
        1, len(panels), figsize=(5 * len(panels), 3.4), squeeze=False, layout="constrained"
    )
    for axes, panel in zip(grid[0], panels, strict=True):
        draw_panel(axes, panel, series[panel.series])
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="from scripts/dev bench --benchmark_filter=layout/")
    parser.add_argument("folder", type=Path, help="receives one SVG file per plot")
    arguments = parser.parse_args()
    try:
        device, series = read_series(arguments.results)
    except (OSError, ValueError, KeyError) as error:
        parser.exit(1, f"{arguments.results}: cannot read benchmark results: {error}\n")
    if not series:
        parser.exit(1, f"{arguments.results}: no series; run with --benchmark_filter=layout/\n")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, panels in PLOTS.items():
        if measured := [panel for panel in panels if panel.series in series]:
            save(draw_bars(measured, series), arguments.folder / f"{name}.svg", device)
        else:
            print(f"no cases for {name}.svg")


if __name__ == "__main__":
    main()
