"""HDF5 files, against h5py."""

import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def save(name, datasets, **options):
    with h5py.File(name, "w") as file:
        for path, array in datasets.items():
            file.create_dataset(path, data=array, **options)


def load(name, path="data"):
    with h5py.File(name) as file:
        return file[path][()]


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "i4", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("shape", [(5, 7), (1, 5, 7), (2, 5, 7, 3)])
def test_reads_and_writes(kopix, pixels, dtype, shape):
    image = (
        (pixels(shape, "f4") + 1j * pixels(shape, "f4")).astype(dtype)
        if dtype[0] == "c"
        else pixels(shape, dtype)
    )
    save("in.h5", {"image": image})
    assert_array_equal(kopix.result("in.h5"), image, strict=True)
    kopix.succeeds("run", "in.h5", "out.h5")
    assert_array_equal(load("out.h5"), image, strict=True)


@pytest.mark.parametrize(
    ("dtype", "read_as"),
    [(">u2", "u2"), (">f8", "f8"), ("i1", "i2"), ("i8", "f8"), ("f2", "f4"), ("?", "u1")],
)
def test_other_samples(kopix, pixels, dtype, read_as):
    image = (pixels((5, 7), "i1") // 2).astype(dtype)
    save("in.h5", {"image": image})
    assert_array_equal(kopix.result("in.h5"), image.astype(read_as), strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {"chunks": (1, 40, 50)},
        {"chunks": (4, 16, 7), "compression": "gzip", "shuffle": True, "fletcher32": True},
        {"maxshape": (None, 40, 50)},
    ],
)
def test_chunks_and_compression(kopix, pixels, options):
    image = pixels((9, 40, 50))
    save("in.h5", {"image": image}, **options)
    assert_array_equal(kopix.result("in.h5", "crop", "--frames", "3:"), image[3:], strict=True)


def test_axes_and_a_user_block(kopix, pixels):
    image = pixels((2, 3, 5, 7))
    with h5py.File("in.mat", "w", userblock_size=1024) as file:
        file["image"] = image
    assert_array_equal(kopix.result("in.mat", "--axes", "nchw"), image.transpose(0, 2, 3, 1), strict=True)


def test_a_stack_of_several_blocks(kopix, pixels):
    stack = pixels((35, 1000, 1000))
    np.save("in.npy", stack)
    kopix.succeeds("run", "in.npy", "out.h5")
    kopix.succeeds("run", "out.h5", "out.fits")
    assert_array_equal(kopix.result("out.fits"), stack, strict=True)


def test_the_only_image_is_found_among_links_and_metadata(kopix, pixels):
    image = pixels((2, 5, 7))
    with h5py.File("in.nxs", "w") as file:
        file["entry/detector/data"] = image
        file["entry/data/data"] = file["entry/detector/data"]
        file["entry/latest"] = h5py.SoftLink("/entry/data/data")
        file["entry/angles"] = [0.0, 1.0]
        file["entry/labels"] = np.full((2, 2), b"x")
    assert_array_equal(kopix.result("in.nxs"), image)
    assert_array_equal(kopix.result("in.nxs:entry/latest"), image)
    kopix.refuses("info", "in.nxs:/entry/labels", saying=["no numbers"])
    kopix.refuses("info", "in.nxs:/entry/angles", saying=["rank 1"])


def test_several_images_are_listed(kopix, pixels):
    data, dark = pixels((2, 5, 7)), pixels((5, 7))
    save("in.h5", {"exchange/data": data, "exchange/dark": dark})
    save("none.h5", {"angles": [1, 2]})
    kopix.refuses("stats", "in.h5", status=2, saying=["/exchange/dark, /exchange/data"])
    listed = kopix.succeeds("info", "in.h5")
    assert all(words in listed for words in ("/exchange/dark", "/exchange/data", "2 x 5 x 7, u16"))
    kopix.refuses("info", "in.h5:/exchange", saying=["no dataset /exchange", "/exchange/dark"])
    kopix.refuses("info", "none.h5", saying=["no image"])
    kopix.succeeds("run", "in.h5:/exchange/data", "out.h5:/a/b", "correct", "--dark", "in.h5:/exchange/dark")
    assert_array_equal(load("out.h5", "a/b"), data - dark.astype("f4"))


def test_other_datasets_are_never_overwritten(kopix, pixels):
    save("in.h5", {"raw": pixels((5, 7))})
    kopix.refuses("run", "in.h5:/raw", "in.h5:/clean", saying=["would lose", "/raw"])
    kopix.succeeds("run", "in.h5:/raw", "in.h5:/raw", "transpose")
    assert load("in.h5", "raw").shape == (7, 5)
    np.save("in.npy", pixels((5, 7)))
    with h5py.File("in.h5", "a"):
        kopix.refuses("run", "in.npy", "in.h5", saying=["in.h5", "what it would lose"])


def test_a_missing_filter_is_named(kopix):
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset(
            "image", (4, 4), "u2", chunks=(4, 4), compression=400, allow_unknown_filter=True
        )
        dataset.id.write_direct_chunk((0, 0), bytes(9))
    kopix.refuses("info", "in.h5", saying=["in.h5", "plug-in 400", "HDF5_PLUGIN_PATH"])


def test_data_in_other_files(kopix, pixels):
    image = pixels((2, 5, 7))
    Path("scan").mkdir()
    save("scan/part.h5", {"data": image})
    layout = h5py.VirtualLayout(image.shape, image.dtype)
    layout[:] = h5py.VirtualSource("part.h5", "data", image.shape)
    with h5py.File("scan/master.h5", "w") as file:
        file["linked"] = h5py.ExternalLink("part.h5", "data")
        file.create_virtual_dataset("virtual", layout)
    for name in ("linked", "virtual"):
        assert_array_equal(kopix.result(f"scan/master.h5:/{name}"), image)
    Path("scan/part.h5").unlink()
    kopix.refuses("info", "scan/master.h5:/linked", saying=["another file"])
    kopix.refuses("info", "scan/master.h5:/virtual", saying=["part.h5", "missing"])


def save_virtual(name, parts, shape, dtype="u2", dataset="data"):
    """One source for each of the first axis's indices."""
    layout = h5py.VirtualLayout((len(parts), *shape), dtype)
    for index, part in enumerate(parts):
        layout[index] = h5py.VirtualSource(part, dataset, shape)
    with h5py.File(name, "a") as file:
        file.create_virtual_dataset("virtual", layout, fillvalue=7)


def test_a_broken_source_is_never_read_as_fill_values(kopix, pixels):
    image = pixels((40, 50))
    save("50%.h5", {"data": image})
    whole = Path("50%.h5").read_bytes()
    save_virtual("master.h5", ["50%%.h5"], image.shape)
    assert_array_equal(kopix.result("master.h5")[0], image)
    for damaged in (whole[:-100], b"text"):
        Path("50%.h5").write_bytes(damaged)
        kopix.refuses("run", "master.h5", "out.npy", saying=["master.h5", "50%.h5", "cannot be opened"])
    save("50%.h5", {"other": image})
    kopix.refuses("run", "master.h5", "out.npy", saying=["50%.h5:data", "cannot be opened"])
    save("50%.h5", {"data": image[:20]})
    kopix.refuses("run", "master.h5", "out.npy", saying=["master.h5", "50%.h5:data", "more pixels"])
    with h5py.File("linked.h5", "w") as file:
        file["data"] = h5py.ExternalLink("absent.h5", "data")
    save_virtual("linked.h5", ["."], image.shape)
    kopix.refuses("info", "linked.h5:/virtual", saying=["cannot be opened"])
    save_virtual("loop.h5", ["."], image.shape, dataset="virtual")
    kopix.refuses("info", "loop.h5", saying=["virtual datasets"])


def test_a_source_that_stopped_early(kopix, pixels):
    stack = pixels((3, 5, 6))
    save("part.h5", {"data": stack}, maxshape=(None, 5, 6))
    with h5py.File("master.h5", "w") as file:
        for name, end in [("whole", 3), ("beyond", 4), ("endless", h5py.h5s.UNLIMITED)]:
            sizes = {"shape": (min(end, 4), 5, 6), "maxshape": (None, 5, 6)}
            layout = h5py.VirtualLayout(dtype="u2", **sizes)
            layout[:end] = h5py.VirtualSource("part.h5", "data", **sizes)[:end]
            file.create_virtual_dataset(name, layout)
    assert_array_equal(kopix.result("master.h5:/whole"), stack)
    assert_array_equal(kopix.result("master.h5:/endless"), stack)
    kopix.refuses("info", "master.h5:/beyond", saying=["part.h5:data", "more pixels"])


def test_more_sources_than_may_be_open(kopix, pixels):
    stack = pixels((150, 5, 7))
    for index, frame in enumerate(stack):
        save(f"{index}.h5", {"data": frame})
    save_virtual("master.h5", [f"{index}.h5" for index in range(len(stack))], stack.shape[1:])
    done = kopix(
        "run", "master.h5", "out.npy", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    )
    assert done.returncode == 0, done.stderr
    assert_array_equal(np.load("out.npy"), stack)


def test_pixels_in_a_raw_file(kopix, pixels):
    image = pixels((5, 7))
    save("in.h5", {"image": image}, external=[("pixels.bin", 10, h5py.h5f.UNLIMITED)])
    assert_array_equal(kopix.result("in.h5"), image)
    Path("pixels.bin").write_bytes(Path("pixels.bin").read_bytes()[:-1])
    kopix.refuses("info", "in.h5", saying=["pixels.bin", "truncated"])


def test_chunks_never_written_are_zeros(kopix, pixels):
    stack = np.zeros((6, 600, 900), "u2")
    stack[:3] = pixels((3, 600, 900))
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("image", stack.shape, "u2", chunks=(1, 600, 900), fill_time="never")[:3] = stack[
            :3
        ]
    assert_array_equal(kopix.result("in.h5", "--memory", "1"), stack)


@pytest.mark.parametrize(
    ("shape", "chunks", "axes"),
    [
        ((23, 500, 700), (10, 64, 96), "nhw"),
        ((50, 130, 1100), (50, 128, 16), "nhw"),
        ((21, 300, 401, 3), (20, 290, 200, 2), "nhwc"),
        ((21, 3, 300, 401), (9, 2, 64, 64), "nchw"),
    ],
)
def test_chunks_that_span_frames(kopix, pixels, shape, chunks, axes):
    stack = pixels(shape)
    save("in.h5", {"image": stack}, chunks=chunks)
    expected = (np.moveaxis(stack, 1, -1) if axes == "nchw" else stack)[4:]
    for cap in ("1", "1G"):
        result = kopix.result("in.h5", "--axes", axes, "--memory", cap, "crop", "--frames", "4:")
        assert_array_equal(result, expected)


@pytest.mark.parametrize(
    ("shape", "chunks"),
    [((3001, 5, 7), (1, 5, 7)), ((3, 201, 301), (1, 4, 7)), ((9, 61, 83), (7, 2, 1)), ((5, 9001), (2, 3))],
)
def test_many_small_chunks(kopix, pixels, shape, chunks):
    image = pixels(shape)
    save("in.h5", {"data": image}, chunks=chunks)
    assert_array_equal(kopix.result("in.h5:/data", "crop", "--rows", "1:"), image[..., 1:, :])
    save_virtual("master.h5", ["in.h5"] * 2, shape)
    assert_array_equal(kopix.result("master.h5"), [image] * 2)


def test_a_chunk_beyond_the_end_is_not_read_as_zeros(kopix, pixels):
    save("in.h5", {"image": pixels((3, 40, 50))}, chunks=(1, 40, 50))
    with h5py.File("in.h5") as file:
        offset = file["image"].id.get_chunk_info(1).byte_offset
    right, wrong = (place.to_bytes(8, "little") for place in (offset, offset + 2**24))
    Path("in.h5").write_bytes(Path("in.h5").read_bytes().replace(right, wrong))
    kopix.refuses("run", "in.h5", "out.npy", saying=["in.h5", "frame 1"])


def test_damage_names_the_frame(kopix, pixels):
    save("in.h5", {"image": pixels((5, 40, 50))}, chunks=(1, 40, 50), compression="gzip")
    with h5py.File("in.h5") as file:
        offset = file["image"].id.get_chunk_info(3).byte_offset
    damaged = bytearray(Path("in.h5").read_bytes())
    damaged[offset : offset + 20] = bytes(20)
    Path("in.h5").write_bytes(damaged)
    Path("short.h5").write_bytes(damaged[:3000])
    kopix.refuses("run", "in.h5", "out.fits", "crop", "--frames", "1:", saying=["in.h5", "frame 3"])
    kopix.refuses("info", "short.h5", saying=["short.h5", "truncated"])
