def sweep(operation, element_type, **speeds):
    return {f"cliffs/{operation}/{element_type}/{name}": {"of_copy": speed} for name, speed in speeds.items()}


def test_the_worst_type_is_listed_and_taps_are_no_cliff(script):
    cases = sweep("box", "u8", plain=0.4, left=0.3, tall=0.1, size3=0.5, size27=0.1, size81=0.01)
    done = script("find_cliffs.py", cases | sweep("box", "f32", plain=0.8, left=0.8, tall=0.04))
    assert done.stdout.splitlines()[:3] == [
        "| Operation | u8 | f32 | Under half of its neighbour |",
        "|---|---|---|---|",
        "| box | 0.40 | 0.80 | tall 0.050, size81 0.30 |",
    ]


def test_speeds_are_listed_by_size_and_by_frames(script):
    cases = sweep("median", "u16", plain=0.5, size15=0.004, size5=0.2)
    done = script("find_cliffs.py", cases | sweep("combine_median", "u16", plain=0.4, frames200=0.15))
    assert done.stdout.splitlines()[-2:] == [
        "| median | u16 | size | 3: 0.50, 5: 0.20, 15: 0.0040 |",
        "| combine_median | u16 | frames | 16: 0.40, 200: 0.15 |",
    ]


def test_results_without_a_sweep_are_refused(script):
    done = script("find_cliffs.py", {"transpose_u8": {}})
    assert done.returncode == 1
    assert "--benchmark_filter=cliffs/" in done.stderr
