"""No output takes the place of what the user still needs, and no input changes unnoticed."""

import errno
import fcntl
import os
import shutil
import stat
import struct
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import png
import pytest
import tifffile
from astropy.io import fits
from numpy.testing import assert_array_equal

FORMATS = ["npy", "tif", "fits", "h5"]
TABLE = "frame,row_shift,col_shift,quality\n"


@pytest.fixture(autouse=True)
def stack(kopix, pixels):
    scene = pixels((70, 64))
    frames = np.array([scene[n : n + 64] for n in range(5)])
    np.save("in.npy", frames)
    np.save("frame.npy", frames[0])
    return frames


@pytest.mark.parametrize("option", ["--bias", "--dark", "--flat", "--master-flat", "--bad-pixels"])
def test_the_output_is_no_calibration_file_under_any_name(kopix, option):
    os.link("frame.npy", "hard.npy")
    os.symlink("frame.npy", "soft.npy")
    for output in ("./frame.npy", "hard.npy", "soft.npy"):
        kopix.refuses("run", "in.npy", output, "correct", option, "frame.npy", status=2, saying=["overwrite"])
    kopix.refuses(
        "run", "frame.npy", "frame.npy", "correct", option, "soft.npy", status=2, saying=["soft.npy"]
    )


def save_linked(stack):
    """Each of the master's datasets has its pixels in another file."""
    with h5py.File("block.h5", "w") as file:
        file["data"] = stack
    layout = h5py.VirtualLayout(stack.shape, stack.dtype)
    layout[:] = h5py.VirtualSource("block.h5", "data", stack.shape)
    stack.tofile("block.raw")
    with h5py.File("master.h5", "w") as file:
        file["link"] = h5py.ExternalLink("block.h5", "data")
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("external", stack.shape, stack.dtype, external="block.raw")
    return {
        "master.h5:/link": "block.h5",
        "master.h5:/virtual": "block.h5",
        "master.h5:/external": "block.raw",
    }


def test_the_output_is_no_file_that_an_input_links_to(kopix, stack):
    for source, behind in save_linked(stack).items():
        kopix.refuses("run", source, behind, "transpose", status=2, saying=[behind, source])
        kopix.refuses("run", "in.npy", behind, "correct", "--dark", source, status=2, saying=[behind, "dark"])


@pytest.mark.parametrize("extension", [*FORMATS, "raw"])
def test_combine_replaces_its_own_result_but_no_stack(kopix, extension):
    output = f"out.{extension}"
    kopix.succeeds("combine", "in.npy", output)
    kopix.succeeds("combine", "in.npy", output, "--method", "median")
    for command in ("combine", "align"):
        kopix.refuses(command, "frame.npy", output, status=2, saying=[output, "one frame", "quotes"])
    kopix.succeeds("run", "in.npy", output)
    kopix.refuses("combine", "in.npy", output, status=2, saying=[output, "stack"])
    kopix.refuses("combine", "in.npy", "in.npy", status=2, saying=["in.npy"])


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("channels", [3, 6])
def test_channels_are_not_taken_for_a_stack(kopix, pixels, extension, channels):
    np.save("in.npy", pixels((4, 7, 8, channels)))
    for _ in range(2):
        kopix.succeeds("combine", "in.npy", f"out.{extension}", "--axes", "nhwc")


def test_combine_replaces_no_image_that_it_cannot_read(kopix):
    Path("out.npy").write_bytes(Path("in.npy").read_bytes()[:-1])
    kopix.refuses("combine", "in.npy", "out.npy", status=2, saying=["out.npy", "cannot tell"])
    Path("out.npy").write_bytes(b"")
    kopix.succeeds("combine", "frame.npy", "out.npy")


@pytest.mark.parametrize("extension", [*FORMATS, "png"])
def test_a_file_of_nothing_but_pixels_may_be_replaced_by_its_result(kopix, stack, extension):
    name = f"own.{extension}"
    kopix.succeeds("run", "frame.npy", name)
    kopix.succeeds("run", name, name, "flip", "--vertical")
    assert_array_equal(kopix.result(name), stack[0, ::-1])
    tifffile.imwrite("plain.tif", stack, compression="zlib")
    kopix.succeeds("run", "plain.tif", "plain.tif", "flip", "--vertical")


def hdf5_with(change, **options):
    def save(image):
        with h5py.File("in.h5", "w", **options) as file:
            file["data"] = image
            change(file)

    return "in.h5", save


def tiff_with(**options):
    return "in.tif", lambda image: tifffile.imwrite("in.tif", image, **options)


def tiff_with_a_preview(image):
    with tifffile.TiffWriter("in.tif") as file:
        file.write(image)
        file.write(image[::2], subfiletype=1)


def png_with_gamma(image):
    with open("in.png", "wb") as file:
        png.Writer(64, 64, greyscale=True, bitdepth=16, gamma=0.45).write(file, image.tolist())


def fits_with_a_second_header(image):
    fits.HDUList([fits.PrimaryHDU(image), fits.ImageHDU(name="NOTES")]).writeto("in.fits")


@pytest.mark.parametrize(
    ("name", "save", "lost"),
    [
        (*hdf5_with(lambda file: file.create_group("meta")), "groups"),
        (*hdf5_with(lambda file: file.attrs.create("energy", 20)), "attributes of /"),
        (*hdf5_with(lambda file: file["data"].attrs.create("origin", 3)), "attributes of /data"),
        (*hdf5_with(lambda file: file.update(alias=h5py.SoftLink("/data"))), "links"),
        (*hdf5_with(lambda _: None, userblock_size=512), "user block"),
        (*tiff_with(ome=True), "ImageDescription"),
        (*tiff_with(metadata={"sample": "rock"}), "ImageDescription"),
        (*tiff_with(datetime=True), "DateTime"),
        (*tiff_with(extratags=[(65000, "s", 0, "private", False)]), "tag 65000"),
        ("in.tif", tiff_with_a_preview, "SubfileType"),
        ("in.png", png_with_gamma, "gAMA"),
        ("in.fits", lambda image: fits.writeto("in.fits", image, fits.Header({"CO1_1": 3})), "coordinates"),
        ("in.fits", fits_with_a_second_header, "extensions"),
    ],
)
def test_an_input_that_holds_more_is_not_replaced(kopix, stack, name, save, lost):
    save(stack[0])
    kopix.refuses("run", name, name, "flip", "--vertical", saying=[name, lost])


def test_a_misnamed_input_is_not_replaced_in_another_format(kopix, stack):
    fits.writeto("named.npy", stack, fits.Header({"OBJECT": "M 13"}))
    kopix.refuses("run", "named.npy", "named.npy", status=2, saying=["a fits file"])


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/stderr", "/dev/fd/5", "job.log"])
def test_shifts_go_on_where_a_stream_stands(kopix, name):
    script = f'exec >job.log 2>&1 5>&1; echo before; "$0" align in.npy out.npy --shifts {name}; echo after'
    subprocess.run(["bash", "-ec", script, kopix.program], check=True, timeout=120)
    lines = Path("job.log").read_text().splitlines(keepends=True)
    assert (lines[:2], lines[-1], len(lines)) == (["before\n", TABLE], "after\n", 8)


def test_shifts_into_a_pipe_or_over_an_earlier_table(kopix):
    os.mkfifo("pipe")
    with subprocess.Popen([kopix.program, "align", "in.npy", "out.npy", "--shifts", "pipe"]):
        assert Path("pipe").read_text().startswith(TABLE)
    for name, earlier in {
        "shifts.csv": "any text",
        "shifts": "frame,row_shift,col_shift\n",
        "empty": "",
    }.items():
        Path(name).write_text(earlier)
        kopix.succeeds("align", "in.npy", "out.npy", "--shifts", name)
        assert Path(name).read_text().startswith(TABLE)


def test_shifts_replace_no_image(kopix, stack):
    fits.writeto("header.txt", stack)
    stack.tofile("frames.dat")
    Path("plain.pgm").write_text("P2 2 1 255 0 255")
    os.symlink("out.npy", "link.csv")
    for name in ("frame.npy", "new.tif", "header.txt", "frames.dat", "plain.pgm", "link.csv"):
        kopix.refuses("align", "in.npy", "out.npy", "--shifts", name, status=2, saying=[name, "overwrite"])


def test_an_image_does_not_replace_a_log_through_a_link(kopix):
    os.symlink("/dev/stdout", "out.npy")
    Path("job.log").write_text("before\n")
    with open("job.log", "a") as log:
        done = subprocess.run([kopix.program, "run", "in.npy", "out.npy"], stdout=log, check=False)
    assert (done.returncode, Path("job.log").read_text()) == (1, "before\n")


def set_access_list(path, kind, group):
    """The owner and one group may read and write, and nobody else."""
    anyone = 2**32 - 1
    entries = [(0x01, 6, anyone), (0x04, 0, anyone), (0x08, 6, group), (0x10, 6, anyone), (0x20, 0, anyone)]
    try:
        packed = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
        os.setxattr(path, f"system.posix_acl_{kind}", packed)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        pytest.skip("this file system has no access lists")


def access_to(path):
    found = os.stat(path)
    lists = {name: os.getxattr(path, name) for name in os.listxattr(path) if name.startswith("system.")}
    return stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid, lists


@pytest.mark.parametrize("extension", [*FORMATS, "png"])
def test_a_new_file_has_the_access_of_the_shells_and_a_replaced_one_its_own(kopix, extension):
    os.mkdir("team")
    Path(f"team/old.{extension}").touch(0o600)
    set_access_list("team", "default", 4321)
    Path("team/touched").touch()
    Path(f"team/listed.{extension}").touch()
    set_access_list(f"team/listed.{extension}", "access", 1234)
    for name, like in {"new": "touched", "old": f"old.{extension}", "listed": f"listed.{extension}"}.items():
        expected = access_to(f"team/{like}")
        kopix.succeeds("run", "frame.npy", f"team/{name}.{extension}")
        assert access_to(f"team/{name}.{extension}") == expected


@pytest.mark.skipif(os.getuid() != 0, reason="only root may give a file away")
def test_a_replaced_file_keeps_its_owner_and_group(kopix):
    shutil.copy("frame.npy", "out.npy")
    os.chown("out.npy", 1234, 4321)
    os.chmod("out.npy", 0o660)
    expected = access_to("out.npy")
    kopix.succeeds("run", "in.npy", "out.npy")
    assert access_to("out.npy") == expected


def fails_if_changed(kopix, command, change, name):
    """The run waits for its standard output, which is a full pipe, while the file changes."""
    ours, theirs = os.pipe()
    os.write(theirs, bytes(fcntl.fcntl(theirs, fcntl.F_GETPIPE_SZ)))
    with subprocess.Popen([kopix.program, *command], stdout=theirs, stderr=subprocess.PIPE, text=True) as job:
        os.close(theirs)
        while not list(Path().glob(".kopix*")):
            assert job.poll() is None
            time.sleep(0.005)
        change(name)
        with open(ours, "rb") as pipe:
            pipe.read()
        assert f"{name}: it changed during the run" in job.stderr.read()
    assert (job.returncode, list(Path().glob("out*")), list(Path().glob(".kopix*"))) == (1, [], [])


@pytest.mark.parametrize(
    "change", [lambda name: os.truncate(name, 9000), lambda name: os.utime(name, (1, 1)), os.remove]
)
def test_a_file_that_changes_during_the_run(kopix, stack, change):
    save_linked(stack)
    fails_if_changed(kopix, ["run", "block.h5", "out.npy", "--explain"], change, "block.h5")
    save_linked(stack)
    fails_if_changed(kopix, ["align", "master.h5:/external", "out.npy", "--shifts", "-"], change, "block.raw")
    command = ["run", "frame.npy", "out.npy", "--explain", "correct", "--dark", "in.npy"]
    fails_if_changed(kopix, command, change, "in.npy")
