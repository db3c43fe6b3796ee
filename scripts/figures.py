"""What the scripts that draw the benchmarks' results share."""

from pathlib import Path

from matplotlib import pyplot as plt
from matplotlib.figure import Figure

KOPIX_COLOUR = "#0b6fb8"
PEER_COLOUR = "#d9730d"


def save(figure: Figure, file: Path, title: str, description: str | None = None) -> None:
    figure.suptitle(title, fontsize="small")
    # The same figures give the same file, and its text stays text.
    with plt.rc_context({"svg.hashsalt": "kopix", "svg.fonttype": "none"}):
        figure.savefig(file, metadata={"Date": None, "Description": description})
    plt.close(figure)
