import json
from xml.etree import ElementTree

import pytest

PAGE = """Before.
<!-- figures: cases -->
| Case | Work | Time, µs | Against its peer | Against CuPy |
|---|---|---|---|---|
| `transpose_u8` | Bytes | 1 | 2 | 3 |
| `absent` | Nothing | 1 | 2 | 3 |
<!-- end of figures -->
<!-- figures: squares -->
<!-- end of figures -->
After.
"""
README = """<!-- figures: machine -->
<!-- end of figures -->
<!-- figures: headlines -->
<!-- end of figures -->
"""
CASES = {
    "transpose_u8": {"label": "peer: NPP", "vs_plain": 9.2},
    "transpose_u16": {"label": "peer: NPP", "of_copy": 0.5},
    "transpose_f32": {"label": "peer: NPP", "vs_peer": 1.5},
    "squares/16": {"vs_peer": 1.0},
    "squares/17": {"vs_peer": 0.5},
}
FAILED = {"transpose_u8": {"error_occurred": True, "error_message": "wrong pixel"}}


@pytest.fixture
def publish(run, output, tmp_path):
    """Runs the script on a small project, which has published CASES."""
    (tmp_path / "docs/plots").mkdir(parents=True)
    (tmp_path / "bench").mkdir()
    (tmp_path / "docs/performance.md").write_text(PAGE)
    (tmp_path / "README.md").write_text(README)
    cupy = {"context": {"device": "A <card>", "cupy": "14"}, "cupy": {"transpose_u8": 200.0}}
    (tmp_path / "cupy.json").write_text(json.dumps(cupy))
    done = run("publish_results.py", "--root=.", "--anew", output("first.json", CASES), "cupy.json")
    assert done.returncode == 0, done.stderr
    assert "not measured: absent, cliffs/" in done.stdout
    assert "in no table: transpose_f32, transpose_u16" in done.stdout
    return lambda *arguments: run("publish_results.py", "--root=.", *arguments)


def test_the_documentation_agrees_with_the_stored_results(run):
    done = run("publish_results.py", "--check")
    assert done.returncode == 0, done.stderr


def test_pages_and_charts_show_the_run(publish, tmp_path):
    page = (tmp_path / "docs/performance.md").read_text().splitlines()
    assert (page[0], page[-1]) == ("Before.", "After.")
    assert "| `transpose_u8` | Bytes | 100 | 4.00 (NPP) | 2.00 |" in page
    assert "| `absent` | Nothing | | | |" in page
    assert "| All | 2 | 0.75 | 17: 0.50, 16: 1.00 |" in page
    readme = (tmp_path / "README.md").read_text()
    assert "A <card>, Kokkos 5.0.2, CUDA 13.0, CuPy 14. A copy moves 3000 GB/s." in readme
    assert "| 0.50 to 0.92 | 1.50 to 4.00 times NPP's |" in readme
    texts = ElementTree.parse(tmp_path / "docs/plots/peers.svg").getroot().itertext()
    assert [text for text in texts if text.startswith(".")] == [".92", ".23", ".46", ".10"]
    assert publish("--check").returncode == 0


def test_the_check_finds_a_changed_page_and_changed_results(publish, tmp_path):
    for file, old, new, stale in [
        ("README.md", "0.92", "0.99", "README.md"),
        ("bench/results.json", '"vs_plain": 9.2', '"vs_plain": 2.0', "docs/plots/peers.svg"),
    ]:
        text = (tmp_path / file).read_text()
        (tmp_path / file).write_text(text.replace(old, new))
        done = publish("--check")
        assert done.returncode == 1
        assert f"disagrees with {stale};" in done.stderr
        (tmp_path / file).write_text(text)


def test_later_cases_replace_earlier_ones_even_from_a_run_cut_short(publish, output, tmp_path):
    later = output("later.json", {"transpose_u8": {"real_time": 50.0}, "transpose_u16": {"real_time": 1.0}})
    later.write_text(later.read_text()[:-40])
    done = publish(output("failed.json", FAILED), later)
    assert done.returncode == 0, done.stderr
    cases = json.loads((tmp_path / "bench/results.json").read_text())["cases"]
    assert (cases["transpose_u8"]["us"], cases["transpose_u16"]["us"]) == (50, 100)


def test_failed_cases_and_other_machines_change_nothing(publish, output, tmp_path):
    before = (tmp_path / "bench/results.json").read_text()
    for file, sentence in [
        (output("failed.json", FAILED), "transpose_u8: wrong pixel"),
        (output("other.json", CASES, kokkos="4.7.1"), "its kokkos is 4.7.1"),
    ]:
        done = publish(file)
        assert done.returncode == 1
        assert sentence in done.stderr
    assert (tmp_path / "bench/results.json").read_text() == before
