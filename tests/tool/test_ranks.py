"""Under mpirun, on this machine's loopback alone."""

import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

LAUNCHER = ["mpirun", "--oversubscribe", "--bind-to", "none", "--host", "localhost"]
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_odls_base_sigkill_timeout": "1",
    "OMP_NUM_THREADS": "1",
    # Open MPI keeps memory to the end.
    "LSAN_OPTIONS": "detect_leaks=0",
}


def start(ranks, *command):
    return subprocess.Popen(
        [*LAUNCHER, "-n", str(ranks), *command],
        env=os.environ | ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(job):
    try:
        printed, complaints = job.communicate(timeout=100)
    finally:
        job.terminate()
    return job.returncode, printed, [line for line in complaints.splitlines() if line.startswith("kopix")]


def mpirun(ranks, *command):
    """The status, the output, and the tool's own messages."""
    return finish(start(ranks, *command))


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def equals_one_process(kopix, ranks, command):
    inputs = files()
    printed = kopix.succeeds(*command.split())
    expected = files()
    for name in expected.keys() - inputs.keys():
        Path(name).unlink()
    status, shared, complaints = mpirun(ranks, kopix.program, *command.split())
    assert (status, shared.split("time:")[0], complaints) == (0, printed.split("time:")[0], [])
    assert files() == expected


@pytest.mark.parametrize(
    ("ranks", "shape"), [(1, (7, 20, 33)), (2, (37, 41, 33)), (3, (19, 20, 33)), (3, (2, 2, 33))]
)
@pytest.mark.parametrize(
    "command",
    [
        "run in.npy out.raw",
        "run in.npy out.npy --memory 30K --explain correct --dark in.npy gaussian --sigma 1 transpose",
        "run in.npy out.npy box --size 2 convert --auto crop --frames 1:",
        "run in.npy out.tif crop --frames 1: median --size 3",
        "stats in.npy",
        "stats in.npy --json --memory 1",
        "combine in.npy out.npy --method sum",
        "combine in.npy out.tif --method median --memory 9K",
        "combine in.npy out.npy --method sigma-clip",
        "align in.npy out.tif --shifts shifts.csv --min-quality 0",
    ],
)
def test_the_result_equals_one_process(kopix, pixels, ranks, shape, command):
    np.save("in.npy", pixels(shape, "f4") * np.float32(10) ** (pixels(shape, "u1") % 12))
    equals_one_process(kopix, ranks, command)


@pytest.mark.parametrize(("ranks", "shape"), [(2, (37, 41, 33)), (3, (4, 2, 33))])
@pytest.mark.parametrize(
    "command",
    [
        "run in.npy out.h5 minus-log destripe gaussian --sigma 1 sinograms",
        "run in.npy out.tif --memory 1 destripe sinograms box --size 3x1x1 convert --auto",
        "combine in.npy out.npy --normalise median",
    ],
)
def test_ranks_change_direction_together(kopix, pixels, ranks, shape, command):
    np.save("in.npy", pixels(shape))
    equals_one_process(kopix, ranks, command)


@pytest.mark.parametrize(
    ("shape", "chunks", "options"),
    [
        ((37, 41, 33), (1, 41, 33), "--method sum"),
        ((37, 41, 33), (1, 8, 33), "--method median --memory 9K"),
        ((37, 41, 33), (5, 16, 16), "--method sigma-clip"),
        ((5, 2, 33), (1, 2, 33), "--method mean"),
        ((2, 1300, 1000), (1, 90, 1000), "--method max --memory 3M"),
    ],
)
def test_ranks_share_the_unpacking_for_combine(kopix, pixels, shape, chunks, options):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", data=pixels(shape, "f4"), chunks=chunks, compression="lzf")
    equals_one_process(kopix, 3, f"combine in.h5 out.npy {options}")


@pytest.mark.parametrize(
    "output", ["out.h5", "out.h5 --compress zstd", "out.tif --compress deflate", "s%02d.mrc"]
)
def test_ranks_write_the_same_file(kopix, pixels, output):
    np.save("in.npy", pixels((7, 20, 33)))
    equals_one_process(kopix, 2, f"run in.npy {output} flip --vertical")


@pytest.mark.parametrize("output", ["out.npy", "out.tif"])
def test_frames_that_do_not_match(kopix, pixels, output):
    scene = pixels((80, 64))
    stack = np.array([scene[n : n + 64] for n in range(8)])
    stack[[0, 1, 6]] = 0
    np.save("in.npy", stack)
    command = ["align", "in.npy", output, "--reference", "4", "--shifts", "-"]
    stops_with("frame 0 (quality 0), frame 1 (quality 0), frame 6", kopix.program, *command)
    alone = kopix(*command, "--skip-bad")
    expected = Path(output).read_bytes()
    Path(output).unlink()
    assert mpirun(3, kopix.program, *command, "--skip-bad") == (0, alone.stdout, alone.stderr.splitlines())
    assert Path(output).read_bytes() == expected


def test_fits_and_hdf5(kopix, pixels):
    np.save("in.npy", pixels((5, 20, 33)))
    for source, output in [("in.npy", "a.h5"), ("a.h5", "b.fits"), ("b.fits", "c.npy")]:
        assert mpirun(3, kopix.program, "run", source, output, "flip", "--vertical") == (0, "", [])
    assert np.array_equal(np.load("c.npy"), np.load("in.npy")[:, ::-1])


@pytest.mark.parametrize("command", ["info in.npy", "--version", "run in.npy out.png"])
def test_one_frame_and_one_answer(kopix, pixels, command):
    np.save("in.npy", pixels((20, 33)))
    equals_one_process(kopix, 3, command)


def stops_with(words, *command, status=1):
    Path("out.npy").write_text("the old output")
    before = files()
    found, printed, messages = mpirun(3, *command)
    assert (found, printed, len(messages)) == (status, "", 1), messages
    assert words in messages[0]
    assert files() == before


@pytest.mark.parametrize("frame", [0, 17, 29])
@pytest.mark.parametrize(
    "command",
    [
        "run in.npy out.npy --memory 1 box --size 3",
        "run in.npy out.tif",
        "stats in.npy",
        "align in.npy out.npy",
    ],
)
def test_a_bad_frame_on_one_rank(kopix, command, frame):
    stack = np.zeros((30, 8, 8), "i8")
    stack[frame, 7, 7] = 2**53 + 1
    np.save("in.npy", stack)
    stops_with(f"(in frame {frame})", kopix.program, *command.split())


def test_a_bad_band_on_the_last_rank(kopix):
    stack = np.zeros((5, 9, 600), "i8")
    stack[3, 8, 0] = 2**53 + 1
    np.save("in.npy", stack)
    stops_with("(in frame 3)", kopix.program, "combine", "in.npy", "out.npy", "--method", "median")


def test_failures_of_all_and_of_the_first(kopix, pixels):
    np.save("in.npy", pixels((5, 20, 33)))
    stops_with("absent.npy", kopix.program, "stats", "absent.npy")
    stops_with("--sigma", kopix.program, "run", "in.npy", "out.npy", "gaussian", status=2)
    stops_with("PNG holds one frame", kopix.program, "run", "in.npy", "out.png")
    stops_with("cannot write", kopix.program, "align", "in.npy", "out.npy", "--shifts", "absent/shifts.csv")


def test_a_disk_that_fills_on_one_rank(kopix):
    np.save("in.npy", np.zeros((30, 1000, 1000), "u1"))
    command = f"{shlex.quote(kopix.program)} run in.npy out.npy"
    script = f'[ "$OMPI_COMM_WORLD_RANK" = 2 ] && ulimit -f 22000; exec {command}'
    stops_with("out.npy: cannot write it", "bash", "-c", script)


def test_an_interrupt_leaves_nothing(kopix):
    np.save("in.npy", np.zeros((400, 300, 300), "u1"))
    job = start(2, kopix.program, "run", "in.npy", "out.fits", *["median", "--size", "99"] * 20)
    while len(list(Path().glob(".kopix*"))) < 2:
        assert job.poll() is None
        time.sleep(0.01)
    job.send_signal(signal.SIGINT)
    assert finish(job)[0] != 0
    assert files().keys() == {"in.npy"}


@pytest.mark.parametrize("runs", [1, 2])
def test_ranks_with_commands_of_their_own_work_alone(kopix, pixels, runs):
    for rank in range(2):
        np.save(f"in{rank}.npy", pixels((4, 5, 6)))
    command = f"{shlex.quote(kopix.program)} run in$OMPI_COMM_WORLD_RANK.npy out$OMPI_COMM_WORLD_RANK.npy;"
    assert mpirun(2, "bash", "-ec", ("export KOPIX_MPI=off;" if runs > 1 else "") + command * runs) == (
        0,
        "",
        [],
    )
    for rank in range(2):
        assert np.array_equal(np.load(f"out{rank}.npy"), np.load(f"in{rank}.npy"))


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_the_halo_example(ranks):
    if "KOPIX_HALO_EXAMPLE" not in os.environ:
        pytest.skip("the examples were not built")
    status, printed, _ = mpirun(ranks, os.environ["KOPIX_HALO_EXAMPLE"])
    assert (status, printed) == (0, f"{ranks} ranks: 0 pixels differ from the undivided result\n")


def test_srun_without_pmi_names_the_cure(kopix, pixels):
    np.save("in.npy", pixels((4, 5, 6)))
    variables = os.environ | {"SLURM_STEP_NUM_TASKS": "4"}
    kopix.refuses("run", "in.npy", "out.npy", saying=["PMI plug-in", "--mpi=pmix"], env=variables)


def test_the_launcher_of_another_mpi_is_refused(kopix, pixels):
    """Open MPI takes each task of MPICH's launcher for a job of one rank."""
    np.save("in.npy", pixels((4, 5, 6)))
    variables = (
        os.environ | ENVIRONMENT | {"PMI_SIZE": "4", "PMI_RANK": "0", "OMPI_MCA_ess_singleton_isolated": "1"}
    )
    kopix.refuses(
        "run", "in.npy", "out.npy", saying=["4 tasks", "does not understand this launcher"], env=variables
    )


@pytest.mark.parametrize(
    "steps",
    [
        "gaussian --sigma 2x1x1 median --size 3x3x3",
        "open --size 3x3x3 --border wrap",
        "laplace --volume bin --factor 4x1x1 erode --size 3x1x1",
    ],
)
def test_ranks_read_the_halos_of_a_volume(kopix, pixels, steps):
    np.save("in.npy", pixels((23, 20, 33)))
    equals_one_process(kopix, 3, f"run in.npy out.npy {steps}")
