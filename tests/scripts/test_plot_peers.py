import json
from xml.etree import ElementTree

JOBS = [
    "convert_u8_f32",
    "correct_u16_f32",
    "blur17_rows_rgb16_interleaved",
    "gaussian17_f32",
    "transpose_u8",
    "deinterleave_u8",
    "median3_u16",
    "fft_c2c_1024",
]


def test_each_peer_gets_its_share_of_copy_speed(script, tmp_path):
    (tmp_path / "cupy.json").write_text(json.dumps(dict.fromkeys(JOBS, 200.0)))
    cases = {name: {"label": "peer: NPP", "vs_mdrange": 9.2} for name in JOBS}
    done = script("plot_peers.py", cases, "cupy.json", "chart.svg")
    assert done.returncode == 0, done.stderr
    texts = list(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert [text for text in texts if text.startswith(".")] == [".92", ".23", ".46", ".10"] * len(JOBS)


def test_a_missing_job_is_named(script, tmp_path):
    (tmp_path / "cupy.json").write_text(json.dumps(dict.fromkeys(JOBS, 200.0)))
    done = script("plot_peers.py", {name: {} for name in JOBS[1:]}, "cupy.json", "chart.svg")
    assert done.returncode == 1
    assert JOBS[0] in done.stderr
