"""Axes and metadata in HDF5 and NeXus files, against h5py."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal


def save(image, **attributes):
    with h5py.File("in.h5", "w", libver=("v108", "v110")) as file:
        file["data"] = image
        file["data"].attrs.update(attributes)


def attributes_after(kopix, *steps, source="in.h5"):
    kopix.succeeds("run", source, "out.h5", *steps)
    with h5py.File("out.h5") as file:
        return dict(file["data"].attrs)


@pytest.mark.parametrize(
    ("shape", "chunks"),
    [
        ((3, 5, 6, 7), None),
        ((3, 5, 6, 7), (1, 2, 6, 7)),
        ((3, 5, 500, 700), (2, 3, 500, 700)),
        ((2, 9, 600, 700), (1, 7, 256, 700)),
    ],
)
def test_two_frame_axes(kopix, pixels, shape, chunks):
    scan = pixels(shape)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", data=scan, chunks=chunks)
    for cap in ("1", "1G"):
        result = kopix.result("in.h5", "--axes", "nnhw", "--memory", cap, "crop", "--frames", "2:")
        assert_array_equal(result, scan.reshape(-1, *shape[2:])[2:])


@pytest.mark.parametrize("name", ["out.h5", "out.nxs"])
@pytest.mark.parametrize(("shape", "axes"), [((4, 5, 3), "nhw"), ((4, 5, 3), "hwc"), ((4, 5, 7, 6), "nhwc")])
def test_an_output_states_its_axes(kopix, pixels, name, shape, axes):
    image = pixels(shape)
    np.save("in.npy", image)
    kopix.succeeds("run", "in.npy", name, "--axes", axes)
    assert_array_equal(kopix.result(name, "flip", "--vertical"), np.flip(image, axes.index("h")))
    other = "nchw"[-len(shape) :]
    kopix.refuses("run", name, "out.npy", "--axes", other, status=2, saying=["contradicts"])


@pytest.mark.parametrize("name", ["out.h5", "out.nxs"])
def test_axes_in_doubt_are_not_stated(kopix, pixels, name):
    scan = pixels((2, 3, 5, 7))
    np.save("in.npy", scan)
    kopix.succeeds("run", "in.npy", name)
    assert_array_equal(kopix.result(name, "--axes", "nnhw"), scan.reshape(6, 5, 7))


@pytest.mark.parametrize(
    ("attributes", "axes"),
    [
        ({"DIMENSION_LABELS": ["z", "y", "x"]}, "nhw"),
        ({"DIMENSION_LABELS": ["C", "Y", "X"]}, "chw"),
        ({"DIMENSION_LABELS": ["energy", "y", "x"]}, "nhw"),
        ({"axes": "yxc"}, "hwc"),
        ({"CLASS": np.bytes_("IMAGE"), "INTERLACE_MODE": np.bytes_("INTERLACE_PIXEL")}, "hwc"),
        ({"CLASS": "IMAGE", "INTERLACE_MODE": "INTERLACE_PLANE"}, "chw"),
        ({"CLASS": "IMAGE", "interpretation": "image"}, "nhw"),
        ({"interpretation": "rgb-image"}, "hwc"),
    ],
)
def test_an_input_states_its_axes(kopix, pixels, attributes, axes):
    image = pixels((3, 5, 3))
    save(image, **attributes)
    flipped = np.flip(image, axes.index("h"))
    expected = np.moveaxis(flipped, 0, -1) if axes == "chw" else flipped
    assert_array_equal(kopix.result("in.h5", "flip", "--vertical"), expected)


def with_fiji(file):
    file["entry/data/data"].attrs["element_size_um"] = np.array([2, 3], "f4")


def with_a_detector(file):
    for name, size in [("y_pixel_size", 2e-6), ("x_pixel_size", [3e-6])]:
        file.create_dataset(f"entry/instrument/detector/{name}", data=size).attrs["units"] = np.bytes_("m")


def with_nexus_axes(file):
    file["entry/data"].attrs.update(signal="data", axes=[".", "row", "col"])
    file.create_dataset("entry/data/row", data=np.arange(6) * -2.0).attrs["units"] = np.bytes_(b"\xb5m")
    file.create_dataset("entry/data/col", data=np.arange(9) * 3000).attrs["units"] = "nm"


def with_scales(file):
    for axis, values in [(1, np.arange(6) * 2), (2, np.arange(8) * 3)]:
        scale = file.create_dataset(f"scale{axis}", data=values)
        scale.attrs["units"] = "micron"
        scale.make_scale()
        file["entry/data/data"].dims[axis].attach_scale(scale)


@pytest.mark.parametrize("describe", [with_fiji, with_a_detector, with_nexus_axes, with_scales])
def test_pixel_sizes_follow_the_steps(kopix, pixels, describe):
    with h5py.File("in.h5", "w") as file:
        file["entry/data/data"] = pixels((2, 6, 8))
        describe(file)
    kopix.succeeds("run", "in.h5", "between.nxs", "bin", "--factor", "2")
    assert_allclose(attributes_after(kopix, "transpose", source="between.nxs")["element_size_um"], [6, 4])
    assert "element_size_um" not in attributes_after(kopix, "spectrum")


@pytest.mark.parametrize("shape", [(6, 8), (2, 6, 8)])
def test_the_depth_of_a_voxel(kopix, pixels, shape):
    save(pixels(shape), element_size_um=[5, 2, 3])
    assert_allclose(attributes_after(kopix, "bin", "--factor", "2")["element_size_um"], [5, 4, 6])


def test_coordinates_follow_the_steps(kopix, pixels):
    with h5py.File("in.h5", "w") as file:
        file.update({"e/d/data": pixels((3, 6, 8)), "e/d/energy": [1, 2, 7], "e/d/x": 10 + np.arange(8)})
        file["e/d"].attrs.update(signal="data", axes=["energy", ".", "x"])
    kopix.succeeds(
        "run", "in.h5", "out.nxs", "crop", "--frames", "1:", "--cols", "2:", "bin", "--factor", "2"
    )
    with h5py.File("out.nxs") as file:
        assert list(file["entry/data"].attrs["axes"]) == ["energy", ".", "x"]
        assert_array_equal(file["entry/data/energy"], [2, 7])
        assert_array_equal(file["entry/data/x"], [12.5, 14.5, 16.5])


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("sinograms", {"y": [5, 6, 8, 9], "energy": [1, 2, 7], "x": [10, 11, 12, 13]}),
        ("sinograms sinograms", {"energy": [1, 2, 7], "y": [5, 6, 8, 9], "x": [10, 11, 12, 13]}),
        (
            "bin --factor 2 sinograms crop --frames 1: --rows ::-2 transpose",
            {"y": [8.5], "x": [10.5, 12.5], "energy": [7, 1]},
        ),
    ],
)
def test_coordinates_follow_sinograms(kopix, pixels, steps, expected):
    with h5py.File("in.h5", "w") as file:
        plot = file.create_group("e/d")
        plot.update(data=pixels((3, 4, 4)), energy=[1, 2, 7], y=[5, 6, 8, 9], x=[10, 11, 12, 13])
        plot.attrs.update(signal="data", axes=["energy", "y", "x"])
    kopix.succeeds("run", "in.h5", "out.nxs", *steps.split())
    with h5py.File("out.nxs") as file:
        plot = file["entry/data"]
        assert [(name, list(plot[name])) for name in plot.attrs["axes"]] == list(expected.items())
    assert_array_equal(kopix.result("out.nxs"), kopix.result("in.h5", *steps.split()))


def test_attributes_are_kept_while_they_are_true(kopix, pixels):
    lasting = {
        "sample": 'a "rock"\n<é>',
        "fixed": np.bytes_("text"),
        "flag": True,
        "record": np.array((1, 2.5), "i2,f8"),
        "large": np.arange(20_000),
    }
    passing = {"units": "counts", "beam_center_x": 3, "PixelSize": 2, "stamps": [4, 5, 6], "max": 9}
    save(
        pixels((3, 6, 8)), **lasting, **passing, target="/entry/data", empty=h5py.Empty("f4"), history="made"
    )
    with h5py.File("in.h5", "a") as file:
        file["data"].attrs["reference"] = file.ref
    for steps, dropped in [
        ("", ""),
        ("crop --frames 1:", "stamps max"),
        ("flip --vertical", "beam_center_x max"),
        ("bin --factor 2", "beam_center_x PixelSize max"),
        ("convert --auto", "units max"),
    ]:
        found = attributes_after(kopix, *steps.split())
        for name, value in lasting.items():
            assert_array_equal(found[name], value, strict=True)
        assert set(passing) - set(found) == set(dropped.split())
        assert {"target", "reference", "empty"} & set(found) == {"empty"}
        assert found["history"][0] == "made"
        assert steps in found["history"][1]


@pytest.mark.parametrize("odd", ["text", -1, np.nan, [0, 0], np.ones((3, 3)), h5py.Empty("f4")], ids=str)
def test_odd_metadata_leaves_the_pixels_alone(kopix, pixels, odd):
    names = "element_size_um units axes DIMENSION_LABELS DIMENSION_LIST interpretation history channel_names"
    image = pixels((3, 6, 8))
    save(image, **dict.fromkeys(names.split(), odd))
    kopix.succeeds("run", "in.h5", "out.nxs")
    assert_array_equal(kopix.result("out.nxs"), image)


def test_a_name_stays_text_in_the_history(kopix, pixels):
    name = os.fsdecode(b"caf\xe9 \xc2\xb5.npy")
    np.save(name, pixels((5, 7)))
    assert "µ.npy" in attributes_after(kopix, source=name)["history"][0].encode().decode()


@pytest.mark.parametrize(
    "part",
    ["", "/entry", "/entry/data", "/scan/plot/x", "/entry/instrument/detector/data", "/entry/data/a/b"],
)
def test_a_nexus_output(kopix, pixels, part):
    stack = pixels((2, 6, 8))
    save(stack, element_size_um=[5, 2, 3], units="counts")
    name = f"out.nx:{part}" if part else "out.nx"
    for _ in range(2):
        kopix.succeeds("run", "in.h5", name)
    kopix.succeeds("run", name, name, "flip", "--vertical")
    with h5py.File("out.nx") as file:
        entry = file[file.attrs["default"]]
        plot = entry[entry.attrs["default"]]
        signal = plot[plot.attrs["signal"]]
        assert (entry.attrs["NX_class"], plot.attrs["NX_class"]) == ("NXentry", "NXdata")
        assert (
            file.visititems(
                lambda _, node: None if isinstance(node, h5py.Dataset) or "NX_class" in node.attrs else node
            )
            is None
        )
        assert signal == file[part or "data"]
        assert signal.attrs["units"] == "counts"
        for axis, (scale, step) in enumerate(zip(plot.attrs["axes"], [5, 2, 3], strict=True)):
            assert (plot.attrs[f"{scale}_indices"], plot[scale].attrs["units"]) == (axis, "um")
            assert_allclose(abs(np.diff(plot[scale])), [step] * (stack.shape[axis] - 1))
    assert_array_equal(kopix.result("out.nx"), stack[:, ::-1])


@pytest.mark.parametrize("name", ["out.h5", "out.nxs"])
@pytest.mark.parametrize(
    ("add", "lost"),
    [
        (lambda file: file["data"].attrs.create("note", 1), "note"),
        (lambda file: file["data"].attrs.create("units", "volts"), "units"),
        (lambda file: file.update(x=[1, 2]), "/x"),
        (lambda file: file.create_group("notes"), "/notes"),
    ],
)
def test_an_output_is_replaced_unless_it_was_added_to(kopix, pixels, name, add, lost):
    save(pixels((2, 6, 8)), element_size_um=[5, 2, 3], units="counts", sample="rock")
    np.save("other.npy", pixels((5, 7)))
    for source in ("in.h5", "other.npy", "in.h5"):
        kopix.succeeds("run", source, name)
    kopix.refuses("run", "in.h5", f"{name}:/second", saying=["would lose", "/data"])
    with h5py.File(name, "a") as file:
        add(file)
    kopix.refuses("run", "in.h5", name, saying=["would lose", lost])


def test_in_place_keeps_the_attributes(kopix, pixels):
    save(pixels((6, 8)), element_size_um=[2, 3], sample="rock", beam_center_x=3)
    kopix.refuses("run", "in.h5", "in.h5", "transpose", saying=["would lose", "beam_center_x"])
    save(pixels((6, 8)), element_size_um=[2, 3], sample="rock")
    kopix.succeeds("run", "in.h5", "in.h5", "transpose")
    with h5py.File("in.h5") as file:
        assert (file["data"].attrs["sample"], *file["data"].attrs["element_size_um"]) == ("rock", 3, 2)


def test_rows_and_columns_are_labelled_if_the_planes_are_in_doubt(kopix, pixels):
    stack = pixels((3, 16, 20))
    tifffile.imwrite("in.tif", stack, photometric="rgb", planarconfig="separate")
    assert list(attributes_after(kopix, source="in.tif")["DIMENSION_LABELS"]) == ["y", "x", ""]
    assert_array_equal(kopix.result("out.h5"), np.moveaxis(stack, 0, -1))


@pytest.mark.parametrize(("user_block", "address_bytes"), [(0, 8), (512, 8), (0, 4)])
def test_a_damaged_heap_costs_only_its_metadata(kopix, pixels, user_block, address_bytes):
    stack = pixels((6, 16, 20))
    creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    creation.set_userblock(user_block)
    creation.set_sizes(address_bytes, address_bytes)
    with h5py.File(h5py.h5f.create(b"in.h5", fcpl=creation)) as file:
        file["data"], file["time"] = stack, np.arange(6.0)
        file["data"].attrs.update(units="counts", notes=["", "dry"])
        file["data"].dims[0].attach_scale(file["time"])
    kept = attributes_after(kopix)
    assert (kept["units"], list(kept["notes"])) == ("counts", ["", "dry"])
    # The library cannot follow references of 4 bytes.
    assert "DIMENSION_LIST" in kept or address_bytes == 4
    damaged = bytearray(Path("in.h5").read_bytes())
    second_object = damaged.index(b"GCOL") + 40
    damaged[second_object : second_object + 16] = bytes(16)
    Path("in.h5").write_bytes(damaged)
    assert not {"units", "notes", "DIMENSION_LIST"} & set(attributes_after(kopix))
    assert_array_equal(kopix.result("in.h5"), stack)


def test_a_series_drops_the_attributes_that_its_files_dispute(kopix, pixels):
    for number, unit in enumerate(["counts", "mm"]):
        save(pixels((5, 7)), units=unit, exposure_time=1.0 + 9 * number, sample="rock")
        os.rename("in.h5", f"in{number}.h5")
    assert set(attributes_after(kopix, source="in?.h5")) == {"DIMENSION_LABELS", "history", "sample"}


@pytest.mark.parametrize(
    ("steps", "dropped"),
    [
        ("--valid :500", "max mean"),
        ("crop --frames ::2", "max mean fps frame_rate frame_time dt"),
        ("crop --cols 2:", "max mean nx ny beam_x"),
    ],
)
def test_rates_sizes_and_statistics_are_true_or_absent(kopix, pixels, steps, dropped):
    names = {"max", "mean", "fps", "frame_rate", "frame_time", "dt", "nx", "ny", "beam_x"}
    save(pixels((6, 16, 20), "f4"), **dict.fromkeys(names, 1.0))
    assert names - set(attributes_after(kopix, *steps.split())) == set(dropped.split())


def test_the_frames_that_align_keeps_keep_their_coordinates(kopix, pixels):
    sky = pixels((64, 64))
    save(np.array([sky, np.roll(sky, 1, 0), pixels((64, 64)), np.roll(sky, 2, 0)]))
    with h5py.File("in.h5", "r+") as file:
        file["time"] = [0.0, 1.0, 4.0, 9.0]
        file["data"].dims[0].attach_scale(file["time"])
    assert kopix("align", "in.h5", "out.h5", "--skip-bad", "--reference", 0).returncode == 0
    with h5py.File("out.h5") as file:
        assert_array_equal(file["data"].dims[0][0], [0, 1, 9])


def test_frames_on_the_last_axis_need_axes(kopix, pixels):
    save(cube := pixels((8, 9, 6)), DIMENSION_LABELS=["y", "x", "time"])
    kopix.refuses("combine", "in.h5", "out.npy", status=2, saying=["time", "--axes hwc"])
    assert_array_equal(kopix.result("in.h5", "--axes", "nhw"), cube)


@pytest.mark.parametrize("labels", [["x", "y"], ["y", "theta", "x"]])
def test_axes_in_another_order_get_no_false_names(kopix, pixels, labels):
    sizes = {"x_pixel_size": 2.0, "x_pixel_size_units": "um"}
    save(pixels((8, 9, 6)[: len(labels)]), DIMENSION_LABELS=labels, **sizes)
    assert list(attributes_after(kopix, "bin", "--factor", "2").get("DIMENSION_LABELS", labels)) == labels


@pytest.mark.parametrize(
    ("name", "description", "written"),
    [
        ("theta", "This is a netCDF dimension but not a netCDF variable.         3", []),
        ("two_theta", "", ["two_theta"]),
        ("scattering_angle", "", ["scattering_angle"]),
    ],
)
def test_coordinates_that_are_no_angles_of_a_scan(kopix, pixels, name, description, written):
    with h5py.File("in.h5", "w") as file:
        file.update({"data": pixels((3, 5, 7)), name: np.arange(3.0)})
        file[name].make_scale(description)
        file["data"].dims[0].attach_scale(file[name])
    kopix.succeeds("run", "in.h5", "out.h5")
    with h5py.File("out.h5") as file:
        assert list(file) == ["data", *written]


def test_values_with_an_offset_have_no_unit(kopix, pixels):
    save(pixels((5, 7)), units="K", add_offset=200.0)
    kopix.succeeds("run", "in.h5", "out.tif")
    assert b"vunit" not in Path("out.tif").read_bytes()


@pytest.mark.parametrize("labels", ["zxy", "xyz"])
def test_a_volume_in_another_order_keeps_its_sizes(kopix, pixels, labels):
    save(pixels((6, 8, 10)), DIMENSION_LABELS=list(labels), element_size_um=[5.0, 2, 2])
    assert list(attributes_after(kopix, "bin", "--factor", "2")["element_size_um"]) == [5, 4, 4]
