#!/usr/bin/env python3
"""Prints, as Markdown, how each operation fares on awkward images, and where it has under half its speed."""

import argparse
from collections import defaultdict
from pathlib import Path

from figures import read_results

CLIFF = 0.5
PLAIN_RADIUS = 4


def slowdowns(of_copy: dict[str, float]) -> dict[str, float]:
    """Each variation's speed over its neighbour's: the plain one, or the next smaller radius, tap for tap."""
    radii = {int(name.removeprefix("radius")): speed for name, speed in of_copy.items() if "radius" in name}
    ratios = {name: speed / of_copy["plain"] for name, speed in of_copy.items()}
    radii[PLAIN_RADIUS] = of_copy["plain"]
    for radius, speed in radii.items():
        if radius > PLAIN_RADIUS:
            smaller = max(other for other in radii if other < radius)
            ratios[f"radius{radius}"] = speed * (2 * radius + 1) / (radii[smaller] * (2 * smaller + 1))
    return ratios


def row_for(operation: str, by_type: dict[str, dict[str, float]]) -> str:
    worst: dict[str, float] = {}
    for of_copy in by_type.values():
        for name, ratio in slowdowns(of_copy).items():
            worst[name] = min(ratio, worst.get(name, ratio))
    plain = " | ".join(f"{of_copy['plain']:.2f}" for of_copy in by_type.values())
    cliffs = ", ".join(f"{name} {ratio:.2f}" for name, ratio in worst.items() if ratio < CLIFF)
    return f"| {operation} | {plain} | {cliffs} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="from scripts/dev bench --benchmark_filter=cliffs/")
    arguments = parser.parse_args()
    speeds: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    try:
        for name, case in read_results(arguments.results, ("cliffs",))[1].items():
            _, operation, element_type, variation = name.split("/")
            speeds[operation][element_type][variation] = case["of_copy"]
        rows = [row_for(operation, by_type) for operation, by_type in speeds.items()]
    except (OSError, ValueError, KeyError) as error:
        parser.exit(1, f"{arguments.results}: cannot read benchmark results: {error}\n")
    if not rows:
        parser.exit(1, f"{arguments.results}: no cases; run with --benchmark_filter=cliffs/\n")
    headings = ["Operation", *next(iter(speeds.values())), "Under half of its neighbour"]
    print(f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
