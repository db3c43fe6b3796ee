#!/usr/bin/env python3
"""Prints, as Markdown, how each operation fares on awkward images, and where it has under half its speed."""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from markdown_tables import figure, table
from results import Case, read_group

CLIFF = 0.5
#: The side of the plain case's window.
PLAIN_SIZES = {"gaussian": 9, "box": 9, "median": 3}
PLAIN_FRAMES = 16

#: Of copy, by operation, type and variation.
Sweep = dict[str, dict[str, dict[str, float]]]


def sweep_of(cases: dict[str, Case]) -> Sweep:
    sweep: Sweep = defaultdict(lambda: defaultdict(dict))
    for name, case in cases.items():
        operation, element_type, variation = name.split("/")
        sweep[operation][element_type][variation] = case["of_copy"]
    return sweep


def numbered(of_copy: dict[str, float], word: str, plain: int) -> dict[int, float]:
    """The variations named by this word and a number, and the plain one, in order of their numbers."""
    found = {int(name.removeprefix(word)): speed for name, speed in of_copy.items() if name.startswith(word)}
    return dict(sorted((found | {plain: of_copy["plain"]}).items()))


def slowdowns(operation: str, of_copy: dict[str, float]) -> dict[str, float]:
    """Each variation's speed over its neighbour's: the plain one, or the next smaller size, tap for tap."""
    ratios = {name: speed / of_copy["plain"] for name, speed in of_copy.items()}
    if operation in PLAIN_SIZES:
        sizes = numbered(of_copy, "size", PLAIN_SIZES[operation])
        for smaller, size in pairwise(sizes):
            if size > PLAIN_SIZES[operation]:
                ratios[f"size{size}"] = sizes[size] * size / (sizes[smaller] * smaller)
    return ratios


def cliffs_of(operation: str, by_type: dict[str, dict[str, float]]) -> str:
    worst: dict[str, float] = {}
    for of_copy in by_type.values():
        for name, ratio in slowdowns(operation, of_copy).items():
            worst[name] = min(ratio, worst.get(name, ratio))
    return ", ".join(f"{name} {figure(ratio)}" for name, ratio in worst.items() if ratio < CLIFF)


def cliff_table(sweep: Sweep) -> str:
    types = list(dict.fromkeys(name for by_type in sweep.values() for name in by_type))
    rows = [
        [
            operation,
            *(figure(by_type[name]["plain"]) if name in by_type else "" for name in types),
            cliffs_of(operation, by_type),
        ]
        for operation, by_type in sweep.items()
    ]
    return table(["Operation", *types, "Under half of its neighbour"], rows)


def growth_table(sweep: Sweep) -> str:
    rows = []
    for operation, by_type in sweep.items():
        word, plain = (
            ("size", PLAIN_SIZES[operation]) if operation in PLAIN_SIZES else ("frames", PLAIN_FRAMES)
        )
        for element_type in ("u16", "f32"):
            if element_type in by_type and len(speeds := numbered(by_type[element_type], word, plain)) > 1:
                listed = ", ".join(f"{number}: {figure(speed)}" for number, speed in speeds.items())
                rows.append([operation, element_type, word, listed])
    return table(["Operation", "Type", "By", "Of copy"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="from scripts/dev bench --benchmark_filter=cliffs/")
    arguments = parser.parse_args()
    try:
        sweep = sweep_of(read_group(arguments.results, "cliffs")[1])
        tables = cliff_table(sweep), growth_table(sweep)
    except (OSError, ValueError, KeyError) as error:
        parser.exit(1, f"{arguments.results}: cannot read benchmark results: {error}\n")
    if not sweep:
        parser.exit(1, f"{arguments.results}: no cases; run with --benchmark_filter=cliffs/\n")
    print(*tables, sep="\n\n")


if __name__ == "__main__":
    main()
