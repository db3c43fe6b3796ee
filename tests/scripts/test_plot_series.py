from xml.etree import ElementTree

import pytest


def texts(file):
    return set(ElementTree.parse(file).getroot().itertext())


def test_the_peer_stands_beside_kopix(script, tmp_path):
    cases = {"transpose_u8": {}, "layout/axis/f32/Right_to_Left": {}, "layout/offset/128/3": {}}
    done = script("plot_series.py", cases, "plots")
    assert done.returncode == 0, done.stderr
    assert "no cases for transfer.svg" in done.stdout
    assert texts(tmp_path / "plots/axis.svg") >= {"A <card>", "kopix", "0.92", "plain kernel", "0.23"}
    assert texts(tmp_path / "plots/offset.svg") >= {"100.00", "400.00"}


@pytest.mark.parametrize(
    ("cases", "sentence"),
    [
        ({"transpose_u8": {}}, "no series"),
        ({"layout/offset/128/3": {"error_occurred": True, "error_message": "wrong pixel"}}, "wrong pixel"),
    ],
)
def test_useless_results_draw_nothing(script, tmp_path, cases, sentence):
    done = script("plot_series.py", cases, "plots")
    assert done.returncode == 1
    assert sentence in done.stderr
    assert not (tmp_path / "plots").exists()
