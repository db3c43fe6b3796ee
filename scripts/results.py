"""Reads the benchmarks' output, and keeps the figures that the documentation uses."""

import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

#: Some of: us (the time of a call), of_copy, peer, vs_peer, vs_plain.
Case = dict[str, Any]


@dataclass
class Results:
    """One machine's figures."""

    context: dict[str, Any] = field(default_factory=dict)
    cases: dict[str, Case] = field(default_factory=dict)
    #: CuPy's microseconds for the work of some cases.
    cupy: dict[str, float] = field(default_factory=dict)

    def series(self, group: str) -> dict[str, Case]:
        """The cases named group/..., by the rest of their names."""
        prefix = f"{group}/"
        return {
            name.removeprefix(prefix): case for name, case in self.cases.items() if name.startswith(prefix)
        }

    def as_text(self) -> str:
        """JSON with a line for each case, so that a new run gives a readable diff."""
        cases = ",\n".join(f"{json.dumps(name)}: {json.dumps(case)}" for name, case in self.cases.items())
        return (
            f'{{"context": {json.dumps(self.context)},\n"cupy": {json.dumps(self.cupy)},\n'
            f'"cases": {{\n{cases}\n}}}}\n'
        )


def rounded(figure: float) -> float:
    return float(f"{figure:.4g}")


def name_of(row: dict[str, Any]) -> str:
    return str(row["name"]).split("/iterations:")[0]


def read_output(file: Path) -> Any:
    """Of a run of Google Benchmark that was cut short, it gives the cases that are complete."""
    text = file.read_text()
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        complete, end_of_case, _ = text.partition('"benchmarks"')[2].rpartition("\n    }")
        if not end_of_case:
            raise
        print(f"{file} is cut short; its complete cases are used")
        return json.loads(text[: text.index('"benchmarks"')] + f'"benchmarks"{complete}}}]}}')


def used_part(row: dict[str, Any]) -> Case:
    if row.get("error_occurred"):
        return {"error": row["error_message"]}
    case: Case = {"of_copy": rounded(row["of_copy"])}
    if "/" not in name_of(row):
        case["us"] = rounded(row["real_time"])
    case |= {key: rounded(row[key]) for key in ("vs_plain", "vs_peer") if key in row}
    if "vs_peer" in row:
        case["peer"] = row["label"].removeprefix("peer: ")
    return case


def add_output(results: Results, output: dict[str, Any]) -> None:
    """Adds what kopix-bench or peer_cupy.py wrote. Its cases replace those of the same names."""
    if "cupy" in output:
        keys = ["device", "cupy"]
        results.cupy |= {name: rounded(time) for name, time in output["cupy"].items()}
    else:
        keys = ["device", "kokkos", "cuda"]
        rows = [row for row in output["benchmarks"] if not name_of(row).startswith("layout/")]
        results.cases |= {name_of(row): used_part(row) for row in rows}
        if rates := [row["GB_per_s"] / row["of_copy"] for row in rows if "of_copy" in row]:
            results.context["copy_GB_per_s"] = round(statistics.median(rates))
    for key in keys:
        if key not in output["context"]:
            raise ValueError(f"it names no {key}; the documentation takes runs on a GPU")
        if (given := output["context"][key]) != results.context.setdefault(key, given):
            raise ValueError(f"its {key} is {given}, but the other results' is {results.context[key]}")


def read_group(file: Path, group: str) -> tuple[str, dict[str, dict[str, Any]]]:
    """The device's name, and the rows of one group of series, from a GPU or a CPU. Raises if one failed."""
    output = read_output(file)
    rows = {}
    for row in output["benchmarks"]:
        first, _, rest = name_of(row).removeprefix("cpu_").partition("/")
        if first != group:
            continue
        if row.get("error_occurred"):
            raise ValueError(f"{name_of(row)} failed: {row['error_message']}")
        rows[rest] = row
    return output["context"]["device"], rows
