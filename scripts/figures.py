"""What the scripts that read the benchmarks' results share."""

import json
from pathlib import Path
from typing import Any

from matplotlib import pyplot as plt
from matplotlib.figure import Figure

KOPIX_COLOUR = "#0b6fb8"
PEER_COLOUR = "#d9730d"


def read_results(file: Path, groups: tuple[str, ...] | None = None) -> tuple[str, dict[str, dict[str, Any]]]:
    """The device's name, and the cases of these groups, or of all, by their names. Raises if one failed."""
    results = json.loads(file.read_text())
    cases = {}
    for case in results["benchmarks"]:
        name = case["name"].removeprefix("cpu_").split("/iterations:")[0]
        if groups is not None and name.split("/")[0] not in groups:
            continue
        if case.get("error_occurred"):
            raise ValueError(f"{name} failed: {case['error_message']}")
        cases[name] = case
    return results["context"]["device"], cases


def save(figure: Figure, file: Path, device: str) -> None:
    figure.suptitle(device, fontsize="small")
    # The same figures give the same file, and its text stays text.
    with plt.rc_context({"svg.hashsalt": "kopix", "svg.fonttype": "none"}):
        figure.savefig(file, metadata={"Date": None})
    plt.close(figure)
