#!/usr/bin/env python3
"""Adds new runs to bench/results.json, and makes the documentation's figures and charts from that file.

In a page, it rewrites what stands between the lines <!-- figures: KIND --> and <!-- end of figures -->.
"""

import argparse
import hashlib
import json
import re
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import charts
from figures import save
from find_cliffs import cliff_table, growth_table, sweep_of
from markdown_tables import figure, read_table, table
from results import Results, add_output, read_output

RESULTS = "bench/results.json"
PAGES = ["README.md", "docs/performance.md"]
BLOCK = re.compile(r"(?<=<!-- figures: )(\w+) -->\n(.*?)(?=<!-- end of figures -->)", re.DOTALL)

#: The README's claims, and the cases that bear each out.
HEADLINES = {
    "Convert u8 to f32 and back, 8192²": ["convert_u8_f32", "convert_f32_u8", "convert_u8_f32_left"],
    "Dark and flat, u16 or u32 to f32, 16 to 32 frames of 4 to 6 megapixels": [
        "correct_u16_f32",
        "correct_u16_own_type",
        "correct_u32_f32",
    ],
    "Transpose u8, u16 or f32, 8192²": ["transpose_u8", "transpose_u16", "transpose_f32"],
    "Gaussian of sigma 2, f32, 8192²": ["gaussian17_f32"],
    "The same on a `LayoutLeft` stack, 96 frames of 700²": ["gaussian17_stack_left"],
    "3 x 3 median, u16 or f32, 8192²": ["median3_u16", "median3_f32"],
    "Kernels of 3 x 3 to 7 x 7, f32, 8192²": ["correlate3_f32", "correlate5_f32", "correlate7_f32"],
    "Your own stencil: Sobel in f32 on 8192², or a Laplacian in f64 on 512³": [
        "gradient_f32",
        "laplace_volume_f64",
    ],
    "Linear warp by 10 degrees, f32, 8192²": ["warp_linear_f32"],
    "Complex f32 FFT, stacks of 256², 512² or 1024²": ["fft_c2c_256", "fft_c2c_512", "fft_c2c_1024"],
    "The same, of 170², 300², 509² or 1000²": ["fft_c2c_170", "fft_c2c_300", "fft_c2c_509", "fft_c2c_1000"],
    "Fourier filter, u16 to f32, 32 frames of 1024²": ["fft_filter_1024"],
}


def against(case: dict[str, Any], key: str) -> str:
    return figure(case[key]) if key in case else ""


def cells_of(results: Results, name: str) -> dict[str, str]:
    """What a case has under each heading that a table may use."""
    case = results.cases[name]
    return {
        "Time, µs": f"{case['us']:.1f}" if case["us"] < 20 else f"{case['us']:.0f}",
        "Of copy": figure(case["of_copy"]),
        "Against its peer": f"{figure(case['vs_peer'])} ({case['peer']})" if "peer" in case else "",
        "Against plain Kokkos": against(case, "vs_plain"),
        "Against CuPy": figure(results.cupy[name] / case["us"]) if name in results.cupy else "",
    }


def case_table(results: Results, old: str) -> str:
    """The page's author writes the headings, and the first two columns: a case's name, and its work."""
    headings, rows = read_table(old)
    for row in rows:
        name = row[0].strip("`")
        cells = cells_of(results, name) if name in results.cases else dict.fromkeys(headings, "")
        row[2:] = [cells[heading] for heading in headings[2:]]
    return table(headings, rows)


def span(values: list[float]) -> str:
    return " to ".join(dict.fromkeys([figure(min(values)), figure(max(values))]))


def headline_table(results: Results) -> str:
    rows = []
    for work, names in HEADLINES.items():
        if not all(name in results.cases for name in names):
            continue
        cases = [results.cases[name] for name in names]
        peers = {case.get("peer") for case in cases}
        has_one_peer = len(peers) == 1 and None not in peers
        peer = f"{span([case['vs_peer'] for case in cases])} times {peers.pop()}'s" if has_one_peer else ""
        rows.append([work, span([case["of_copy"] for case in cases]), peer])
    return table(["Work", "Of copy speed", "Speed against a peer"], rows)


def machine(results: Results) -> str:
    context = results.context
    cupy = f", CuPy {context['cupy']}" if "cupy" in context else ""
    return f"{context['device']}, Kokkos {context['kokkos']}, CUDA {context['cuda']}{cupy}"


def squares_table(results: Results) -> str:
    ratios = {side: case["vs_peer"] for side, case in charts.squares_of(results).items()}
    groups = {
        "All": list(ratios),
        "With no prime factor above 13": [side for side in ratios if charts.has_small_factors(side)],
        "The others": [side for side in ratios if not charts.has_small_factors(side)],
    }
    rows = []
    for name, sides in groups.items():
        slowest = sorted(sides, key=ratios.__getitem__)[:3]
        if slowest:
            median = figure(statistics.median(ratios[side] for side in sides))
            rows.append(
                [name, str(len(sides)), median, ", ".join(f"{n}: {figure(ratios[n])}" for n in slowest)]
            )
    return table(["Sides", "Count", "Median against cuFFT", "Slowest sides"], rows)


def filled(page: str, results: Results) -> str:
    sweep = sweep_of(results.series("cliffs"))
    makers: dict[str, Callable[[str], str]] = {
        "cases": lambda old: case_table(results, old),
        "headlines": lambda _: headline_table(results),
        "machine": lambda _: f"{machine(results)}. A copy moves {results.context['copy_GB_per_s']} GB/s.",
        "squares": lambda _: squares_table(results),
        "cliffs": lambda _: cliff_table(sweep),
        "growth": lambda _: growth_table(sweep),
    }
    # Markdown needs an empty line between a table and a comment.
    return BLOCK.sub(lambda block: f"{block[1]} -->\n\n{makers[block[1]](block[2].strip())}\n\n", page)


def publish(root: Path, results: Results, write: bool) -> list[str]:
    """Returns the files that disagreed with the results."""
    pages = {name: filled((root / name).read_text(), results) for name in PAGES}
    stale = [name for name, page in pages.items() if page != (root / name).read_text()]
    for name in stale if write else []:
        (root / name).write_text(pages[name])
    plots: dict[str, tuple[Callable[[Any], Any], Any]] = {
        "docs/plots/peers.svg": (charts.draw_peers, charts.peer_speeds(results)),
        "docs/plots/squares.svg": (charts.draw_squares, charts.squares_of(results)),
    }
    for name, (draw, data) in plots.items():
        # Versions of Matplotlib draw differently, so a chart is known by a digest of what it shows.
        digest = hashlib.sha256(json.dumps([machine(results), data]).encode()).hexdigest()
        if not (root / name).exists() or digest not in (root / name).read_text():
            stale.append(name)
        if write:
            save(draw(data), root / name, machine(results), digest)
    return stale


def gaps(root: Path, results: Results) -> list[str]:
    pages = "".join((root / name).read_text() for name in PAGES)
    tables = [read_table(text.strip())[1] for kind, text in BLOCK.findall(pages) if kind == "cases"]
    listed = {row[0].strip("`") for rows in tables for row in rows}
    measured = {name for name in results.cases if "/" not in name}
    missing = sorted(listed - measured) + [
        f"{name}/" for name in ("squares", "cliffs") if not results.series(name)
    ]
    found = {
        "not measured": missing + ([] if results.cupy else ["CuPy"]),
        "in no table": sorted(measured - listed),
    }
    return [f"{gap}: {', '.join(names)}" for gap, names in found.items() if names]


def gather(stored: Path | None, outputs: list[Path]) -> Results:
    results = Results(**json.loads(stored.read_text())) if stored else Results()
    for file in outputs:
        try:
            add_output(results, read_output(file))
        except (ValueError, KeyError) as error:
            raise ValueError(f"cannot use {file}: {error}") from error
    if failed := [f"{name}: {case['error']}" for name, case in results.cases.items() if "error" in case]:
        raise ValueError("\n  ".join(["these cases failed; add a later run of them:", *failed]))
    if not results.cases:
        raise ValueError("there are no cases; give the output of scripts/dev bench")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "outputs",
        nargs="*",
        type=Path,
        help="of scripts/dev bench and bench/peer_cupy.py; later cases replace earlier",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--anew", action="store_true", help="forget the stored results first")
    mode.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a page or chart would change"
    )
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="the project's folder")
    arguments = parser.parse_args()
    root, write = arguments.root, not arguments.check
    try:
        results = gather(None if arguments.anew else root / RESULTS, arguments.outputs)
        stale = publish(root, results, write)
        if write:
            (root / RESULTS).write_text(results.as_text())
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    except KeyError as error:
        parser.exit(1, f"the results or a page lack {error}\n")
    for gap in gaps(root, results):
        print(gap)
    if stale and not write:
        parser.exit(1, f"{RESULTS} disagrees with {', '.join(stale)}; run scripts/publish_results.py\n")


if __name__ == "__main__":
    main()
