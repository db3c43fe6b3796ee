"""How the documentation writes figures and tables."""

import math
from collections.abc import Iterable


def figure(value: float) -> str:
    """Two decimals, more where that leaves under two digits, and fewer from 10 on."""
    if value >= 10:
        return f"{value:.1f}" if value < 100 else f"{value:.0f}"
    return f"{value:.{max(2, 1 - math.floor(math.log10(value)))}f}"


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def read_table(text: str) -> tuple[list[str], list[list[str]]]:
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return headings, rows
