"""MRC files, checked against the mrcfile package."""

import io
import struct
from pathlib import Path

import mrcfile
import numpy as np
import pytest


def save(name, array, *, volume=False, size=1.5, **fields):
    with mrcfile.new(name, array, overwrite=True) as file:
        if array.ndim == 3 and not volume:
            file.set_image_stack()
        file.voxel_size = size
        for key, value in fields.items():
            file.header[key] = value


def patch(name, offset, form, *values):
    with open(name, "r+b") as file:
        file.seek(offset)
        file.write(struct.pack(form, *values))


def opened(name):
    report = io.StringIO()
    assert mrcfile.validate(name, report), report.getvalue()
    return mrcfile.open(name)


@pytest.mark.parametrize("dtype", ["i1", "i2", "u2", "f2", "f4", "c8", ">i2", ">f4", ">c8"])
@pytest.mark.parametrize("shape", [(5, 7), (3, 5, 4)])
def test_each_mode_is_read(kopix, pixels, dtype, shape):
    array = (pixels(shape, "f4") + 2j if "c" in dtype else pixels(shape, dtype)).astype(dtype)
    save("in.mrc", array)
    assert np.array_equal(kopix.result("in.mrc"), array)
    # As in files from before the stamps.
    patch("in.mrc", 208, "8s", bytes(8))
    assert np.array_equal(kopix.result("in.mrc"), array)


def test_a_file_is_known_by_its_stamp(kopix, pixels):
    save("tilt.preali", stack := pixels((2, 4, 5)))
    assert np.array_equal(kopix.result("tilt.preali"), stack)
    kopix.refuses("info", "tilt.preali", "--axes", "hwc", status=2, saying=["contradicts"])


def test_unsigned_bytes(kopix):
    counts = np.array([[0, 100, 200]], "u1")
    save("old.mrc", counts.view("i1"), dmin=0, dmax=200)
    assert np.array_equal(kopix.result("old.mrc"), counts)
    for flags, expected in {0: counts, 1: counts.view("i1")}.items():
        save("imod.mrc", counts.view("i1"))
        patch("imod.mrc", 152, "<2i", 1146047817, flags)
        assert np.array_equal(kopix.result("imod.mrc"), expected)


def test_four_bit_movies(kopix, pixels):
    counts = pixels((3, 4, 6), "u1") % 16
    save("in.mrc", (counts[..., ::2] | counts[..., 1::2] << 4).view("i1"), nx=5, mode=101)
    assert np.array_equal(kopix.result("in.mrc"), counts[..., :5])


@pytest.mark.parametrize(
    ("dtype", "stored"),
    [("u1", "u2"), ("u2", "u2"), ("i2", "i2"), ("f4", "f4"), ("i4", "f4"), ("f8", "f4"), ("c8", "c8")],
)
def test_each_type_is_written(kopix, pixels, dtype, stored):
    np.save("in.npy", stack := pixels((3, 5, 7), "u1").astype(dtype))
    kopix.succeeds("run", "in.npy", "out.mrc")
    with opened("out.mrc") as file:
        assert file.data.dtype == stored
        assert np.array_equal(file.data, stack)
        assert file.is_image_stack()
        assert file.voxel_size.x == 0
        if dtype != "c8":
            np.testing.assert_allclose(
                [file.header.dmean, file.header.rms], [stack.mean(), stack.std()], rtol=1e-5
            )


def test_what_it_cannot_hold(kopix, pixels):
    np.save("fine.npy", np.full((2, 2), 2**24 + 1, "u4"))
    np.save("colour.npy", pixels((2, 5, 6, 3)))
    kopix.refuses("run", "fine.npy", "out.mrc", saying=["16777217", "convert --type f32"])
    kopix.refuses("run", "colour.npy", "out.mrc", saying=["--channels"])


def test_nan_leaves_the_statistics_unknown(kopix):
    np.save("in.npy", np.array([[1, np.nan]], "f4"))
    kopix.succeeds("run", "in.npy", "out.mrc")
    with mrcfile.open("out.mrc") as file:
        assert file.header.dmean < file.header.dmax < file.header.dmin
        assert file.header.rms < 0


def test_voxels_keep_their_size_and_place(kopix, pixels):
    save("in.mrc", pixels((8, 12, 16), "f4"), volume=True, size=(1, 2, 3), nxstart=-4, nzstart=2)
    kopix.succeeds(
        "run", "in.mrc", "out.mrc", "crop", "--frames", "1::2", "--cols", "6:", "bin", "--factor", "2"
    )
    with opened("out.mrc") as file:
        assert file.is_volume()
        assert file.voxel_size.item() == (2, 4, 6)
        assert file.header.origin.item() == (2.5, 1, 9)
        assert "bin --factor 2" in "".join(file.get_labels())
    kopix.succeeds("run", "in.mrc", "out.mrc", "transpose")
    with opened("out.mrc") as file:
        assert file.voxel_size.item() == (2, 1, 3)
    kopix.succeeds("run", "in.mrc", "out.mrc", "spectrum")
    with opened("out.mrc") as file:
        assert file.voxel_size.x == 0


def test_a_sheared_map_keeps_its_cell(kopix, pixels):
    save("in.mrc", pixels((4, 5, 6)), volume=True, mapc=3, mapr=1, maps=2, cellb=(90, 94, 90), nzstart=-21)
    kopix.refuses("run", "in.mrc", "in.mrc", "flip", "--vertical", saying=["origin, cell"])
    kopix.succeeds("run", "in.mrc", "in.mrc", "crop", "--frames", "1:")
    with opened("in.mrc") as file:
        assert (file.header.mapc, file.header.cellb.beta, file.header.nzstart) == (3, 94, -20)


def test_the_extended_header_stays_while_it_is_true(kopix, pixels):
    save("in.mrc", stack := pixels((3, 4, 5)), exttyp=b"SERI")
    with mrcfile.open("in.mrc", "r+") as file:
        file.set_extended_header(np.frombuffer(b"angles..", "V1"))
    kopix.refuses("run", "in.mrc", "in.mrc", "crop", "--frames", "1:", saying=["extended header"])
    kopix.refuses("align", "in.mrc", "in.mrc", "--skip-bad", saying=["extended header"])
    kopix.succeeds("run", "in.mrc", "in.mrc", "convert", "--type", "f32")
    with opened("in.mrc") as file:
        assert file.extended_header.tobytes() == b"angles.."
        assert np.array_equal(file.data, stack)


def test_any_name_stays_text_in_the_labels(kopix, pixels):
    np.save(name := "é\n" + "x" * 200 + ".npy", pixels((4, 5)))
    kopix.succeeds("run", *[name] * 5, "-o", "out.mrc", "transpose")
    with opened("out.mrc") as file:
        assert file.get_labels()[0].startswith(r"kopix run '\xc3\xa9\x0ax")
        assert "".join(file.get_labels()).rstrip().endswith("transpose")


@pytest.mark.parametrize(
    ("offset", "value", "words"),
    [(8, 4, "cut off"), (8, 2, "bytes more"), (0, -5, "damaged"), (12, 3, "mode 3"), (92, 2**30, "cut off")],
)
def test_damaged_headers(kopix, pixels, offset, value, words):
    save("in.mrc", pixels((3, 4, 5)))
    patch("in.mrc", offset, "<i", value)
    kopix.refuses("run", "in.mrc", "out.npy", saying=["in.mrc", words])


def test_a_file_cut_in_its_header(kopix, pixels):
    save("in.mrc", pixels((4, 5)))
    Path("in.mrc").write_bytes(Path("in.mrc").read_bytes()[:500])
    kopix.refuses("info", "in.mrc", saying=["cut off"])


def test_a_real_map(kopix, data):
    kopix.succeeds("run", data / "mrc/EMD-3197.map", "out.map")
    with mrcfile.open(data / "mrc/EMD-3197.map") as before, opened("out.map") as after:
        assert np.array_equal(before.data, after.data)
        assert (before.voxel_size, before.nstart) == (after.voxel_size, after.nstart)


def test_four_bit_movies_in_the_mode_of_bytes(kopix, pixels):
    counts = pixels((3, 4, 6), "u1") % 16
    save("in.mrc", (counts[..., ::2] | counts[..., 1::2] << 4).view("i1"))
    patch("in.mrc", 152, "<2i", 1146047817, 16)
    kopix.succeeds("run", "in.mrc", "out.mrc")
    with mrcfile.open("out.mrc") as file:
        assert np.array_equal(file.data, counts)
        assert file.voxel_size.x == 1.5


@pytest.mark.parametrize(
    ("shape", "labels", "is_packed"),
    [
        ((4, 3), 1, None),
        ((4, 3), 2, False),
        ((7420, 3838), 2, True),
        ((7420, 7676), 1, False),
    ],
)
def test_four_bit_movies_that_only_a_label_marks(kopix, shape, labels, is_packed):
    stored = np.zeros(shape, "i1")
    stored[0, :3] = 0x21, 0x03, 0x70
    save("in.mrc", stored, nlabl=labels)
    patch(
        "in.mrc", 224, "80s80s", b"SerialEMCCD: Dose fractionation image, 4 bits packed", b"Another program"
    )
    if is_packed is None:
        kopix.refuses("run", "in.mrc", "out.npy", saying=["4 bits packed", "does not tell"])
        return
    found = kopix.result("in.mrc", "crop", "--rows", ":1")[0]
    expected = [1, 2, 3, 0, 0, 7] if is_packed else [0x21, 0x03, 0x70]
    assert found.tolist() == expected + [0] * (shape[1] * (1 + is_packed) - len(expected))


@pytest.mark.parametrize(("name", "depth"), [("in.mrc", 3), ("in.mrcs", 1.5)])
def test_relions_maps_are_volumes(kopix, pixels, name, depth):
    save(name, pixels((8, 8, 8), "f4"), volume=True, ispg=0)
    patch(name, 224, "6s", b"Relion")
    kopix.succeeds("run", name, "out.mrc", "bin", "--factor", "2x2x2")
    with opened("out.mrc") as file:
        assert file.voxel_size.item() == (3, 3, depth)


def test_a_stack_of_volumes_does_not_become_one(kopix, pixels):
    save("in.mrc", pixels((3, 4, 6, 6), "f4"))
    kopix.succeeds("run", "in.mrc", "out.mrc", "bin", "--factor", "2")
    with opened("out.mrc") as file:
        assert file.is_image_stack()


def test_a_cropped_map_keeps_its_place_by_its_starts(kopix, pixels):
    save("in.mrc", pixels((8, 8, 8), "f4"), volume=True, nxstart=10, nystart=20, nzstart=30)
    kopix.succeeds("run", "in.mrc", "out.mrc", "crop", "--frames", "1:", "--cols", "2:")
    with opened("out.mrc") as file:
        assert (file.nstart.item(), file.header.origin.item()) == ((12, 20, 31), (0, 0, 0))


@pytest.mark.parametrize("steps", [[], ["bin", "--factor", "2"]])
@pytest.mark.parametrize(
    "marks", [{"exttyp": b"FEI1", "nversion": 20140}, {"exttyp": b"FEI2", "nversion": 20141}, {"mapr": -2}]
)
def test_the_marks_of_the_rows_direction_stay(kopix, pixels, marks, steps):
    save("in.mrc", pixels((2, 4, 6), "i2"), **marks)
    kopix.succeeds("run", "in.mrc", "out.mrc", *steps)
    with mrcfile.open("out.mrc") as file:
        assert {key: file.header[key] for key in marks} == marks


def test_half_a_pixel_moves_the_origin(kopix, pixels):
    save("in.mrc", pixels((4, 8, 8), "f4"), volume=True, size=2, nxstart=5, nystart=6, nzstart=7)
    kopix.succeeds("run", "in.mrc", "out.mrc", "warp", "--matrix", "1,0,0.5,0,1,0", "--border", "nearest")
    with opened("out.mrc") as file:
        assert file.header.origin.item() == (10, 13, 14)
