def sweep(element_type, **speeds):
    return {f"cliffs/box/{element_type}/{name}": {"of_copy": speed} for name, speed in speeds.items()}


def test_the_worst_type_is_listed_and_taps_are_no_cliff(script):
    cases = sweep("u8", plain=0.4, left=0.3, tall=0.1, radius1=0.5, radius13=0.1, radius40=0.01)
    done = script("find_cliffs.py", cases | sweep("f32", plain=0.8, left=0.8, tall=0.1))
    assert done.stdout.splitlines() == [
        "| Operation | u8 | f32 | Under half of its neighbour |",
        "|---|---|---|---|",
        "| box | 0.40 | 0.80 | tall 0.12, radius40 0.30 |",
    ]


def test_results_without_a_sweep_are_refused(script):
    done = script("find_cliffs.py", {"transpose_u8": {}})
    assert done.returncode == 1
    assert "--benchmark_filter=cliffs/" in done.stderr
