"""Writes the fuzzers' first inputs into a folder for each, under FOLDER."""

import itertools
import sys
from pathlib import Path

import h5py
import hdf5plugin
import mrcfile
import numpy as np
import tifffile

TEXTS = [
    "100,22,26",
    "3x4x5x2",
    "0:10",
    ":7",
    "-5::-2",
    "uint16",
    "1,-2.5,1e3",
    " +4 ",
    "256M",
    "1.5GiB",
    "9223372036854775807",
]

arrays, texts = (Path(sys.argv[1], name) for name in ["array_file", "option_text"])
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
for dtype in ["i1", ">i2", "f2", "c8"]:
    mrcfile.write(
        arrays / f"seed{dtype[-2:]}.mrc", np.arange(30).reshape(2, 3, 5).astype(dtype), overwrite=True
    )

chunks = Path(sys.argv[1], "packed_chunk")
chunks.mkdir(exist_ok=True)
FILTERS = {
    (0, 2, 2): hdf5plugin.Bitshuffle(nelems=64),
    (0, 2, 3): hdf5plugin.Bitshuffle(cname="zstd"),
    (1, 2, 0): hdf5plugin.LZ4(nbytes=100),
    (3, 2, 0): {"fletcher32": True},
}
with h5py.File("unsaved", "w", driver="core", backing_store=False) as file:
    for number, (choice, options) in enumerate(FILTERS.items()):
        data = file.create_dataset(
            str(number), data=np.arange(203, dtype="u2") // 9, chunks=(203,), **options
        )
        (chunks / f"seed{number}").write_bytes(bytes(choice) + data.id.read_direct_chunk((0,))[1])

labels = Path(sys.argv[1], "hdf5_text")
labels.mkdir(exist_ok=True)
for number, label in enumerate(
    [b"theta:y:x", b"ZYX", b"PixelSize_x", b"\xb5m", "\u00b5\u212b\U0001f52c".encode()]
):
    (labels / f"seed{number}").write_bytes(label)
(labels / "heap").write_bytes(b"GCOL\1\0\0\0" + np.array([64, 1, 3, 0x756461, 0, 24, 0], "<u8").tobytes())

FITS_CARDS = [
    "CTYPE1='RA---TAN-SIP';CTYPE2='DEC--TAN-SIP';CD1_1=1;CD2_2=2;A_ORDER=2;A_2_0=1E-3;B_ORDER=2;AP_ORDER=1",
    "WCSAXES=4;CTYPE1='GLON-TPV';CTYPE2='GLAT-TPV';CROTA2=9;CTYPE3='FREQ';CDELT3=2;CTYPE4='STOKES';PC1_3A=1",
    "AMDX1=1;CNPIX1=8;PC001002=1;LTV1=3;LTM2_2=0.5;WAT1_001='wtype=tnx';CPDIS1='TPD';PV2_1=1",
    "BAYERPAT='RGGB';XBAYROFF=1;ROWORDER='BOTTOM-UP';CCDSUM='1 2';XPIXSZ=3;YORGSUBF=4;DATASEC='[1:2,1:3]'",
    "DATE-OBS='11/03/76';UT='17:38:00';MJD-OBS=5E4;EXPTIME=3 / [ms];NCOMBINE=2;BZERO=32768;BSCALE=2;BLANK=1",
    "BUNIT='a&';CONTINUE  'b';HIERARCH ESO DET WIN1 BINX = 2;CTYPE3='RGB';DATE-OBS='2024-03-01T01:00'",
]
headers = Path(sys.argv[1], "fits_header")
headers.mkdir(exist_ok=True)
for number, cards in enumerate(FITS_CARDS):
    lines = f"SIMPLE=T;BITPIX=16;NAXIS=3;NAXIS1=4;NAXIS2=5;NAXIS3=3;{cards};END".split(";")
    (headers / f"seed{number}").write_text("".join(line.ljust(80) for line in lines))
tiffs = Path(sys.argv[1], "tiff_description")
tiffs.mkdir(exist_ok=True)
notes = {
    "axes": "TCYX",
    "unit": "um",
    "spacing": 2,
    "finterval": 3,
    "Labels": list("abab"),
    "PhysicalSizeX": 2,
}
for number, options in enumerate([{"imagej": True, "byteorder": ">"}, {"ome": True}, {"bigtiff": True}]):
    tifffile.imwrite(tiffs / f"file{number}", np.zeros((2, 2, 1, 5), "u1"), metadata=notes, **options)
    (tiffs / f"text{number}").write_text(tifffile.tiffcomment(tiffs / f"file{number}"))
