"""Writes the fuzzers' first inputs into FOLDER/npy_file and FOLDER/option_text."""

import itertools
import sys
from pathlib import Path

import numpy as np

TEXTS = [
    "100,22,26",
    "3x4x5x2",
    "0:10",
    ":7",
    "5:",
    "1,-2.5,1e3",
    " +4 ",
    "256M",
    "1.5GiB",
    "9223372036854775807",
]

arrays, texts = (Path(sys.argv[1], name) for name in ["npy_file", "option_text"])
arrays.mkdir(parents=True, exist_ok=True)
texts.mkdir(exist_ok=True)
for number, text in enumerate(TEXTS):
    (texts / f"seed{number}").write_text(text)
forms = itertools.product(
    ["?", "i1", ">u2", "<i8", "f4", ">c8"], [(2, 3), (2, 1, 5), (2, 3, 2), (2, 2, 1, 3)], "CF"
)
for number, (dtype, shape, order) in enumerate(forms):
    array = np.arange(np.prod(shape)).reshape(shape).astype(dtype, order=order)
    with (arrays / f"seed{number}").open("wb") as file:
        np.lib.format.write_array(file, array, version=(number % 3 + 1, 0))
