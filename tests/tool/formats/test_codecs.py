"""HDF5's filters, which kopix undoes itself, and --compress."""

import zlib
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest
import tifffile

CODECS = {
    "deflate": {"compression": "gzip"},
    "shuffle deflate checksum": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "checksum": {"fletcher32": True},
    "lzf": {"compression": "lzf", "shuffle": True},
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle lz4": hdf5plugin.Bitshuffle(cname="lz4"),
    "bitshuffle zstd": hdf5plugin.Bitshuffle(nelems=72, cname="zstd"),
    "lz4": hdf5plugin.LZ4(nbytes=1000),
    "zstd": hdf5plugin.Zstd(),
    "blosc": hdf5plugin.Blosc(cname="zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
}
for_each_codec = pytest.mark.parametrize("codec", CODECS)


@pytest.fixture(autouse=True)
def no_plug_ins(monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PRELOAD", "::")


def counts(shape, dtype):
    return np.random.default_rng(4).poisson(3, shape).astype(dtype)


def save(name, stack, codec, **options):
    with h5py.File(name, "w") as file:
        file.create_dataset("data", data=stack, **CODECS[codec], **options)


@for_each_codec
def test_each_codec_in_each_size_of_sample(kopix, pixels, codec):
    # Noise leaves some codecs nothing to gain, and the library then skips them. f2 goes through the library.
    for dtype, chunks in {
        "u1": (1, 61, 67),
        ">u2": (2, 20, 30),
        "u4": (1, 61, 67),
        "f8": (1, 5, 1),
        "f2": (1, 61, 67),
    }.items():
        stack = np.concatenate([counts((2, 61, 67), dtype), pixels((1, 61, 67), dtype)]).astype(dtype)
        save("in.h5", stack, codec, chunks=chunks)
        assert np.array_equal(kopix.result("in.h5"), stack)


@pytest.mark.parametrize("codec", ["bitshuffle", "bitshuffle lz4", "bitshuffle zstd"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f8"])
def test_chunks_larger_than_a_cache_at_odd_addresses(kopix, codec, dtype):
    stack = counts((3, 1501, 1499), dtype)
    save("in.h5", stack, codec, chunks=(1, 1501, 1499))
    assert np.array_equal(kopix.result("in.h5"), stack)


@for_each_codec
@pytest.mark.parametrize("dtype", ["u2", "f2"])
def test_a_damaged_chunk_names_its_frame(kopix, codec, dtype):
    save("in.h5", counts((9, 40, 50), dtype), codec, chunks=(1, 40, 50))
    with h5py.File("in.h5", "r+") as file:
        chunk = file["data"].id.read_direct_chunk((6, 0, 0))[1]
        file["data"].id.write_direct_chunk((6, 0, 0), chunk[: len(chunk) // 2])
    kopix.refuses("run", "in.h5", "out.npy", "--threads", 4, saying=["in.h5", "in frame 6"])


def test_checksums_are_checked(kopix):
    for codec in ("checksum", "deflate"):
        save("in.h5", counts((3, 40, 50), "u2"), codec, chunks=(1, 40, 50))
        with h5py.File("in.h5") as file:
            chunk = file["data"].id.get_chunk_info(1)
        damaged = bytearray(Path("in.h5").read_bytes())
        damaged[chunk.byte_offset + chunk.size - 1] ^= 1
        Path("in.h5").write_bytes(damaged)
        kopix.refuses("run", "in.h5", "out.npy", saying=["in frame 1"])


@pytest.mark.parametrize(
    ("codec", "chunk"),
    [
        ("deflate", zlib.compress(bytes(10**7))),
        ("lz4", (2**40).to_bytes(8) + bytes([1] * 20)),
        ("bitshuffle lz4", (2**40).to_bytes(8) + bytes(20)),
    ],
    ids=["deflate", "lz4", "bitshuffle"],
)
def test_a_chunk_unpacks_to_no_more_than_its_size(kopix, codec, chunk):
    save("in.h5", counts((1, 40, 50), "u2"), codec, chunks=(1, 40, 50))
    with h5py.File("in.h5", "r+") as file:
        file["data"].id.write_direct_chunk((0, 0, 0), chunk)
    kopix.refuses("run", "in.h5", "out.npy", saying=["cannot read a chunk of /data"])


@pytest.mark.parametrize("options", [{}, {"userblock_size": 512}, {"libver": "v110"}])
@pytest.mark.parametrize("greatest", [None, (None, 200, 90), (7, None, 90), (None, None, None)])
def test_chunks_are_found_in_any_index(kopix, options, greatest):
    stack = counts((7, 200, 90), "u4")
    stack[2, :120] = 5
    with h5py.File("in.h5", "w", **options) as file:
        data = file.create_dataset(
            "data",
            stack.shape,
            "u4",
            chunks=(1, 120, 90),
            maxshape=greatest,
            fillvalue=5,
            **CODECS["bitshuffle lz4"],
        )
        data[:2], data[3:], data[2, 120:] = stack[:2], stack[3:], stack[2, 120:]
        file["plain"] = stack
    assert np.array_equal(kopix.result("in.h5:/data"), stack)
    assert np.array_equal(kopix.result("in.h5:/plain"), stack)


@pytest.mark.parametrize("places", [(slice(0, 4), slice(4, 8)), (slice(0, 8, 2), slice(1, 8, 2))])
def test_packed_sources_of_a_virtual_dataset(kopix, places):
    stack = counts((10, 30, 40), "u2")
    layout = h5py.VirtualLayout((8, 30, 40), "u2")
    expected = np.empty(layout.shape)
    for number, place in enumerate(places):
        save(f"{number}.h5", stack[5 * number :][:5], "bitshuffle zstd", chunks=(1, 30, 40))
        layout[place] = h5py.VirtualSource(f"{number}.h5", "data", (5, 30, 40))[1:]
        expected[place] = stack[5 * number :][1:5]
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("data", layout)
    assert np.array_equal(kopix.result("in.h5"), expected)


@pytest.mark.parametrize("codec", ["deflate", "zstd"])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((3, 700, 901), "u2"), ((5, 7), "f4"), ((2, 9, 8, 3), "u1"), ((6, 5), "i4")]
)
def test_packed_outputs(kopix, codec, shape, dtype):
    np.save("in.npy", stack := counts(shape, dtype))
    for name in ("out.h5", "out.tif"):
        kopix.succeeds("run", "in.npy", name, "--compress", codec)
        assert np.array_equal(kopix.result(name), stack)
        assert stack.size < 1000 or Path(name).stat().st_size < stack.nbytes / 2
    with h5py.File("out.h5") as file:
        assert np.array_equal(file["data"], stack)
    with tifffile.TiffFile("out.tif") as file:
        assert file.pages[0].compression == {"deflate": 8, "zstd": 50000}[codec]
        # tifffile needs another package for zstd. libtiff has read it above.
        assert codec == "zstd" or np.array_equal(file.asarray(), stack)


def test_a_packed_hyperstack(kopix):
    movie = counts((3, 2, 600, 500), "u2")
    tifffile.imwrite("in.tif", movie, imagej=True, metadata={"axes": "TCYX"})
    kopix.succeeds("run", "in.tif", "out.tif", "convert", "--type", "u16", "--compress", "deflate")
    assert np.array_equal(tifffile.imread("out.tif"), movie)
    kopix.refuses("run", "in.tif", "out.npy", "--compress", "zstd", status=2, saying=["TIFF and HDF5"])
