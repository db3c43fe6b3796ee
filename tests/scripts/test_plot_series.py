import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/plot_series.py"


def case(name, **changes):
    figures = {"real_time": 100.0, "of_copy": 0.92, "GB_per_s": 2700.0, "vs_peer": 4.0}
    return {"name": f"{name}/iterations:20/manual_time", "label": "peer: plain kernel"} | figures | changes


def plot(folder, cases):
    results = folder / "results.json"
    results.write_text(json.dumps({"context": {"device": "A <card>"}, "benchmarks": cases}))
    command = [sys.executable, SCRIPT, results, folder / "plots"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_peer_stands_beside_kopix(tmp_path):
    done = plot(
        tmp_path, [case("transpose_u8"), case("layout/axis/f32/Right_to_Left"), case("layout/offset/128/3")]
    )
    assert done.returncode == 0, done.stderr
    assert "no cases for transfer.svg" in done.stdout

    def texts(name):
        return set(ElementTree.parse(tmp_path / "plots" / name).getroot().itertext())

    assert texts("axis.svg") >= {"A <card>", "kopix", "0.92", "plain kernel", "0.23"}
    assert texts("offset.svg") >= {"100.00", "400.00"}


def test_squares_are_set_against_their_peer(tmp_path):
    done = plot(tmp_path, [case(f"squares/{side}", label="peer: cuFFT") for side in (16, 17)])
    assert done.returncode == 0, done.stderr
    texts = set(ElementTree.parse(tmp_path / "plots/squares.svg").getroot().itertext())
    assert texts >= {"A <card>", "cuFFT", "Times cuFFT's speed", "Factors up to 13", "Other sizes"}


@pytest.mark.parametrize(
    ("cases", "sentence"),
    [
        ([case("transpose_u8")], "no series"),
        ([case("layout/offset/128/3", error_occurred=True, error_message="wrong pixel")], "wrong pixel"),
    ],
)
def test_useless_results_draw_nothing(tmp_path, cases, sentence):
    done = plot(tmp_path, cases)
    assert done.returncode == 1
    assert sentence in done.stderr
    assert not (tmp_path / "plots").exists()
