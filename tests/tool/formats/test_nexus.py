"""What an HDF5 file gives when no dataset is named: NeXus, master files, scans, and growing files."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

DETECTOR = "entry/instrument/detector"


def save(name, datasets, attributes=None):
    with h5py.File(name, "w") as file:
        file.update(datasets)
        for path, values in (attributes or {}).items():
            file[path].attrs.update(values)


@pytest.mark.parametrize("spell", [str, np.bytes_, lambda name: np.array([name], "S20"), lambda name: [name]])
def test_default_and_signal(kopix, pixels, spell):
    stack = pixels((2, 5, 7))
    images = {"a/plot/other": pixels((5, 7)), "b/plot/counts": stack, "b/mask": pixels((5, 7))}
    chain = {
        "a/plot": {"signal": spell("other")},
        "b": {"default": spell("plot")},
        "b/plot": {"signal": spell("counts")},
    }
    save("in.nx", images, chain | {"/": {"default": spell("b")}})
    assert_array_equal(kopix.result("in.nx"), stack, strict=True)
    assert_array_equal(kopix.result("in.nx:/a"), images["a/plot/other"])
    save("in.nx", images, chain | {"a": {"default": "plot"}})
    kopix.refuses("run", "in.nx", "out.npy", status=2, saying=["in.nx:/a.", "/b/plot/counts"])


@pytest.mark.parametrize("mark", [1, "1"])
def test_an_old_signal(kopix, pixels, mark):
    stack = pixels((2, 5, 7))
    save(
        "in.hdf",
        {"entry/data/counts": stack, "entry/mask": stack[0]},
        {"entry/data/counts": {"signal": mark}},
    )
    assert_array_equal(kopix.result("in.hdf"), stack)


@pytest.mark.parametrize("default", ["monitor", "absent", ".", "..", 7])
def test_a_default_that_leads_to_no_image(kopix, pixels, default):
    stack = pixels((2, 5, 7))
    datasets = {"entry/monitor/counts": [1, 2], "entry/frames": stack}
    save(
        "in.nxs",
        datasets,
        {"/": {"default": "entry"}, "entry": {"default": default}, "entry/monitor": {"signal": "counts"}},
    )
    assert_array_equal(kopix.result("in.nxs"), stack)


def test_no_mask_stands_in_for_a_signal_that_is_missing(kopix, pixels):
    datasets = {"entry/data/data": h5py.ExternalLink("gone.h5", "/data"), "entry/mask": pixels((5, 7))}
    save("in.nxs", datasets, {"entry/data": {"signal": "data"}})
    kopix.refuses("run", "in.nxs", "out.npy", saying=["gone.h5", "missing"])


def save_master(frames, fields, *, virtual=False, links=3):
    """Blocks of three frames. A virtual dataset has room for all the links' frames."""
    layout = h5py.VirtualLayout((3 * links, *frames.shape[1:]), frames.dtype)
    datasets = {f"{DETECTOR}/{name}": value for name, value in fields.items()}
    for block in range(links):
        name = f"data_{block + 1:06}"
        if 3 * block < len(frames):
            save(f"{name}.h5", {"data": frames[3 * block :][:3]}, {"data": {"image_nr_low": 3 * block + 1}})
        layout[3 * block : 3 * block + 3] = h5py.VirtualSource(f"{name}.h5", "data", (3, *frames.shape[1:]))
        if not virtual:
            datasets[f"entry/data/{name}"] = h5py.ExternalLink(f"{name}.h5", "data")
    save("master.h5", datasets | {"entry/definition": "NXmx"})
    if virtual:
        with h5py.File("master.h5", "a") as file:
            file.create_virtual_dataset("entry/data/data", layout)


@pytest.mark.parametrize("virtual", [False, True])
@pytest.mark.parametrize(
    ("dtype", "marker", "mask_name", "limit_name"),
    [
        (
            "u4",
            2**32 - 1,
            "detectorSpecific/pixel_mask",
            "detectorSpecific/countrate_correction_count_cutoff",
        ),
        ("u2", 2**16 - 1, "pixel_mask", "saturation_value"),
        ("i4", -2, "pixel_mask_2", "saturation_value"),
    ],
)
def test_a_master_file(kopix, pixels, virtual, dtype, marker, mask_name, limit_name):
    frames = pixels((9, 5, 4), "u1").astype(dtype)
    frames[4, 1, :3] = marker, 1001, 1000
    mask = np.zeros((5, 4), "u4")
    mask[3] = 1, 1 << 8, 1 << 31, 1 << 31 | 2
    save_master(
        frames, {mask_name: mask.astype("i4" if dtype == "i4" else "u4"), limit_name: 1000}, virtual=virtual
    )
    expected = frames.astype("f4")
    expected[4, 1, :2] = expected[:, 3, [0, 1, 3]] = np.nan
    assert_array_equal(kopix.result("master.h5"), expected, strict=True)
    name, stored = ("data", frames) if virtual else ("data_000002", frames[3:6])
    assert_array_equal(kopix.result(f"master.h5:/entry/data/{name}", "--axes", "nhw"), stored, strict=True)
    kopix.refuses("run", "master.h5", "data_000003.h5", status=2, saying=["data_000003.h5"])


@pytest.mark.parametrize("virtual", [False, True])
def test_a_block_may_be_missing_only_beyond_the_stated_images(kopix, pixels, virtual):
    frames = pixels((6, 5, 7), "u1").astype("u2")
    save_master(frames, {"detectorSpecific/nimages": 3, "detectorSpecific/ntrigger": 2}, virtual=virtual)
    assert_array_equal(kopix.result("master.h5"), frames)
    for fields in ({}, {"detectorSpecific/nimages": 7}):
        save_master(frames, fields, virtual=virtual)
        kopix.refuses("run", "master.h5", "out.npy", saying=["data_000003.h5", "missing"])


def test_a_damaged_master_file(kopix, pixels):
    frames = pixels((8, 5, 7))
    save_master(frames, {"pixel_mask": np.zeros((7, 5), "u4")})
    kopix.refuses("run", "master.h5", "out.npy", saying=["pixel_mask", "7 rows"])
    save_master(frames, {"pixel_mask": h5py.ExternalLink("meta.h5", "mask")})
    kopix.refuses("run", "master.h5", "out.npy", saying=["meta.h5", "missing"])
    save_master(frames, {})
    second = Path("data_000002.h5")
    second.write_bytes(second.read_bytes()[:-9])
    kopix.refuses("run", "master.h5", "out.npy", saying=[second, "truncated"])
    save(second, {"data": frames[:, 1:]})
    kopix.refuses("run", "master.h5", "out.npy", saying=["data_000002", "4 rows"])
    with h5py.File("master.h5", "a") as file:
        del file["entry/data/data_000002"]
    kopix.refuses("run", "master.h5", "out.npy", saying=["block 2 is missing"])


def test_each_threshold_has_its_mask(kopix, pixels):
    frames = pixels((2, 2, 5, 7), "u1").astype("u2")
    mask = np.eye(5, 7, dtype="u4")
    datasets = {
        "entry/data/data": frames,
        "entry/data/channel": ["low", "high"],
        f"{DETECTOR}/high_channel/pixel_mask": mask,
    }
    save("in.h5", datasets, {"entry/data": {"signal": "data", "axes": ["image_id", "channel", ".", "."]}})
    assert_array_equal(
        kopix.result("in.h5"), np.stack([frames[:, 0], np.where(mask, np.nan, frames[:, 1])], -1)
    )


KEYS = np.array([2, 2, 1, 0, 0, 3, 0, 1, 0])


def save_scan(pixels, kind):
    """Returns the projections, darks, flats and angles."""
    frames = pixels((9, 5, 7), "u1") + np.array([500, 2000, 0, 9], "u2")[KEYS, None, None]
    angles = np.arange(9) * 20.0
    control = np.where(np.arange(9) == 8, -1, KEYS)
    parts = frames[control == 0], frames[KEYS == 2], frames[KEYS == 1], angles[control == 0]
    if kind == "exchange":
        names = (f"exchange/{name}" for name in ("data", "data_dark", "data_white", "theta"))
        save("scan.nxs", dict(zip(names, parts, strict=True)), {"exchange/data": {"axes": "theta:y:x"}})
        return parts
    fields = {"data": frames, "image_key_control": control} | ({"image_key": KEYS} if kind == "both" else {})
    datasets = {f"{DETECTOR}/{name}": value for name, value in fields.items()}
    datasets["entry/sample/rotation_angle"] = np.radians(angles)
    datasets["entry/data/data"] = h5py.SoftLink(f"/{DETECTOR}/data")
    save(
        "scan.nxs",
        datasets,
        {"entry/data": {"signal": "data"}, "entry/sample/rotation_angle": {"units": "rad"}},
    )
    return parts


@pytest.mark.parametrize("kind", ["exchange", "both", "control"])
def test_a_scan_is_its_projections(kopix, pixels, kind):
    raw, darks, flats, angles = save_scan(pixels, kind)
    assert_array_equal(kopix.result("scan.nxs"), raw, strict=True)
    np.save("raw.npy", raw)
    corrected = kopix.result("raw.npy", "correct", "--dark", "scan.nxs", "--flat", "scan.nxs")
    assert_allclose(corrected, (raw - darks.mean(0)) / (flats.mean(0) - darks.mean(0)), rtol=1e-5)
    for source, output, part in [("scan.nxs", "a.h5", "1:"), ("a.h5", "b.nxs", ":"), ("b.nxs", "c.h5", ":")]:
        kopix.succeeds("run", source, output, "crop", "--frames", part)
    with h5py.File("c.h5") as file:
        assert_allclose(file["data"].dims[0][0], angles[1:])
        assert file["rotation_angle"].attrs["units"] == "degree"


@pytest.mark.parametrize(
    ("kind", "name"), [("exchange", "exchange/data_white"), ("both", f"{DETECTOR}/image_key")]
)
def test_a_scan_without_flats(kopix, pixels, kind, name):
    save_scan(pixels, kind)
    with h5py.File("scan.nxs", "a") as file:
        del file[name]
        if kind == "both":
            file[name] = np.where(KEYS == 1, 3, KEYS)
    kopix.refuses(
        "run",
        "scan.nxs",
        "out.npy",
        "correct",
        "--flat",
        "scan.nxs",
        status=2,
        saying=["no flats", name, "--flat"],
    )


def test_keys_that_do_not_fit_and_a_scan_of_darks(kopix, pixels):
    frames = pixels((4, 5, 7))
    save("in.nxs", {f"{DETECTOR}/data": frames, f"{DETECTOR}/image_key": [2, 0, 0]})
    kopix.refuses("run", "in.nxs", "out.npy", saying=["3 keys for 4 frames"])
    assert_array_equal(kopix.result(f"in.nxs:/{DETECTOR}/data"), frames)
    save("in.nxs", {f"{DETECTOR}/data": frames, f"{DETECTOR}/image_key": [2] * 4})
    assert_array_equal(kopix.result("in.nxs"), frames)


def test_a_beamline_scan(kopix, data):
    path = data / "xray-diad/k11-18014.nxs"
    kopix.succeeds("run", path, "out.nxs")
    with h5py.File(path) as scan, h5py.File("out.nxs") as file:
        chosen = scan["entry/instrument/imaging/image_key"][:] == 0
        assert_array_equal(file["entry/data/data"], scan["entry/imaging/data"][:][chosen])
        assert_array_equal(
            file["entry/data/rotation_angle"], scan["entry/imaging/gts_theta_value"][:][chosen]
        )


@pytest.mark.parametrize("room", [3, 6])
def test_the_frames_so_far(kopix, pixels, room):
    stack = pixels((3, 5, 7))
    sizes = {"shape": (6, 5, 7), "maxshape": (None, 5, 7)}
    with h5py.File("master.h5", "w") as master:
        master["linked"] = h5py.ExternalLink("live.h5", "data")
        for name, end in [("whole", None), ("part", 5), ("endless", h5py.h5s.UNLIMITED)]:
            layout = h5py.VirtualLayout(dtype="u2", **sizes)
            source = h5py.VirtualSource("live.h5", "data", **sizes)
            layout[:end] = source[:end] if end else source
            master.create_virtual_dataset(name, layout)
    with h5py.File("live.h5", "w", libver=("v110", "v110")) as file:
        dataset = file.create_dataset("data", (room, 5, 7), "u2", maxshape=(None, 5, 7), chunks=(1, 5, 7))
        file.swmr_mode = True
        kopix.refuses("run", "live.h5", "out.npy", saying=["no frame yet"])
        dataset[:3] = stack
        dataset.flush()
        for name in ["live.h5", *(f"master.h5:/{part}" for part in ("linked", "whole", "part", "endless"))]:
            assert_array_equal(kopix.result(name), stack, strict=True, err_msg=name)
        kopix.refuses("run", "result.npy", "live.h5", saying=["still writing"])


def test_why_a_file_cannot_be_opened(kopix, pixels, allowing_leak):
    save("link.h5", {"data": h5py.ExternalLink("in.h5", "data")})
    with h5py.File("in.h5", "w", libver=("v110", "v110")) as file:
        file["data"] = pixels((50, 70))
        file.flush()
        Path("unclosed.h5").write_bytes(Path("in.h5").read_bytes())
        for name in ("in.h5", "link.h5"):
            kopix.refuses("run", name, "out.npy", saying=["in.h5", "locked"])
    kopix.refuses("run", "unclosed.h5", "out.npy", saying=["h5clear"])
    whole = Path("in.h5").read_bytes()
    Path("in.h5").write_bytes(whole[:-1])
    kopix.refuses("run", "link.h5", "out.npy", saying=["in.h5", "truncated"])
    at = whole.rindex(b"OHDR") + 12
    Path("in.h5").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    # HDF5 1.10 allocates an object's header before it checks the sum, and does not free it if that is wrong.
    kopix.refuses("run", "in.h5", "out.npy", saying=["checksum"], env=allowing_leak("H5O_protect"))
    Path("old.hdf").write_bytes(b"\x0e\x03\x13\x01" + bytes(99))
    kopix.refuses("run", "old.hdf", "out.npy", saying=["HDF4"])
    np.save("in.npy", pixels((5, 7)))
    kopix.refuses("run", "in.npy", "old.hdf", saying=["HDF4"])


def test_markers_have_the_type_of_the_blocks(kopix):
    save("block.h5", {"data": np.tile(np.array([5, 65535, 7], "u2"), (2, 3, 2))})
    layout = h5py.VirtualLayout((2, 3, 6), "i8")
    layout[:] = h5py.VirtualSource("block.h5", "data", (2, 3, 6))
    save("in.nxs", {"entry/definition": "NXmx", f"{DETECTOR}/saturation_value": 65535})
    with h5py.File("in.nxs", "a") as file:
        file.create_virtual_dataset("entry/data/data", layout)
    assert_array_equal(kopix.result("in.nxs")[0, 0, :3], [5, np.nan, 7])


def test_a_scan_is_found_by_its_name_in_the_nxtomo_entry(kopix, pixels):
    keys, angles = np.zeros(4, int), [0.0, 10, 20, 30]
    tomo = "entry1/tomo_entry"
    fields = {"entry1/camera/data": pixels((4, 5, 7)), "entry1/camera/image_key": keys}
    fields |= {f"{tomo}/definition": "NXtomo", f"{tomo}/sample/rotation_angle": angles}
    fields |= {f"{tomo}/instrument/detector/image_key": keys}
    save("in.nxs", fields, {"entry1": {"NX_class": "NXentry"}, tomo: {"NX_class": "NXsubentry"}})
    with h5py.File("in.nxs", "a") as file:
        file[f"{tomo}/instrument/detector/data"] = file["entry1/camera/data"]
    kopix.succeeds("run", "in.nxs", "out.h5")
    with h5py.File("out.h5") as file:
        assert list(file["rotation_angle"]) == angles
