#!/usr/bin/env python3
"""Reads llvm-objdump's listing of HIP kernels, and names those that keep values in memory, not in registers.

It fails if one of them is a main kernel.
"""

import re
import sys
from collections.abc import Iterable

#: These index small arrays at run time: medians along one axis at a border, sigma clipping of long
#: stacks, the last merge of the places of extremes, and three steps of alignment.
#: Clang does not inline the kernel of large boxes into Kokkos's launcher, so it saves registers for the call.
MAY_USE_MEMORY = re.compile(
    "LineMedian|CountingKernel.*ClippedMean|MergeKernel.*Position|MakeGrey|SearchTiles|FitPeaks|BoxTiles"
)
FUNCTION = re.compile(r"<(\w+)>:$")
#: A lane's own memory is reached with buffer instructions up to gfx90a, and with scratch instructions after.
PRIVATE_ACCESS = re.compile(r"\s+(buffer|scratch)_(load|store)")


def private_accesses(listing: Iterable[str]) -> dict[str, int]:
    """How many instructions of each of kopix's kernels do so, by its mangled name."""
    counts: dict[str, int] = {}
    name = ""
    for line in listing:
        if start := FUNCTION.search(line):
            name = start[1]
            counts[name] = 0
        elif PRIVATE_ACCESS.match(line):
            counts[name] += 1
    return {name: count for name, count in counts.items() if "kopix" in name}


def main() -> None:
    kernels = private_accesses(sys.stdin)
    if not kernels:
        sys.exit("the listing has no kernel of kopix")
    in_memory = {name: count for name, count in kernels.items() if count > 0}
    for name, count in in_memory.items():
        print(f"{count} loads and stores: {name}")
    print(f"{len(kernels) - len(in_memory)} of {len(kernels)} kernels use only registers")
    if spilling := [name for name in in_memory if not MAY_USE_MEMORY.search(name)]:
        sys.exit("\n  ".join(["these main kernels spill:", *spilling]))


if __name__ == "__main__":
    main()
