"""Turns, fused steps and --explain."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

TURNS = {
    "transpose": lambda stack: stack.swapaxes(1, 2),
    "flip --horizontal": lambda stack: stack[:, :, ::-1],
    "flip --vertical": lambda stack: stack[:, ::-1],
    "flip --vertical --horizontal": lambda stack: stack[:, ::-1, ::-1],
    "rotate --degrees 90": lambda stack: np.rot90(stack, 1, (1, 2)),
    "rotate --degrees 180": lambda stack: np.rot90(stack, 2, (1, 2)),
    "rotate --degrees 270": lambda stack: np.rot90(stack, 3, (1, 2)),
}
CORRECT = "correct --dark dark.npy --flat flat.npy --fill 0.5"


@pytest.fixture
def raw(kopix, pixels):
    stack = pixels((3, 70, 70)) // 4
    np.save("in.npy", stack)
    np.save("dark.npy", pixels((70, 70)) // 64)
    np.save("flat.npy", pixels((70, 70)) // 4)
    return stack


def explain(kopix, steps):
    lines = kopix.succeeds("run", "in.npy", "result.npy", "--explain", *steps.split()).splitlines()[:-1]
    return [tuple(line.split(": ")) for line in lines]


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize(("shape", "dtype"), [((2, 67, 131, 3), "u1"), ((3, 40, 50), "f8")])
def test_turns_keep_every_value_and_the_type(kopix, pixels, turn, shape, dtype):
    stack = pixels(shape, dtype)
    np.save("in.npy", stack)
    assert_array_equal(kopix.result("in.npy", *turn.split()), TURNS[turn](stack), strict=True)


def test_repeated_turns_keep_their_own_options(kopix, raw):
    steps = "flip --horizontal rotate --degrees 90 crop --rows 3:60 flip --vertical rotate --degrees 180"
    expected = np.rot90(raw[:, :, ::-1], 1, (1, 2))[:, 3:60, ::-1]
    assert_array_equal(kopix.result("in.npy", *steps.split()), expected, strict=True)


def test_a_dark_fits_the_image_as_a_bin_leaves_it(kopix, pixels):
    image, darks = pixels((12, 18)), np.stack([pixels((6, 9))] * 9)
    np.save("in.npy", image)
    np.save("darks.npy", darks)
    binned = ["bin", "--factor", 2, "--sum"]
    result = kopix.result("in.npy", *binned, "crop", "--rows", "1:", "correct", "--dark", "darks.npy")
    assert_array_equal(result, (kopix.result("in.npy", *binned) - darks[0])[1:], strict=True)
    image.tofile("dark.raw")
    command = ["run", "in.npy", "out.npy", *binned, "correct", "--dark", "dark.raw"]
    kopix.refuses(*command, saying=["dark.raw", "put correct before bin"])


@pytest.mark.parametrize(
    ("steps", "passes"),
    [
        (f"{CORRECT}|gaussian --sigma 2|convert --type u8 --scale 99", ["correct + gaussian + convert"]),
        ("correct --dark dark.npy|box --size 4 --border constant --border-value 9", ["correct + box"]),
        ("box --size 5|convert --type i16 --offset -9.5 --truncate", ["box + convert"]),
        ("crop --cols 3:|correct --dark dark.npy|filter --vertical 1,-2", ["crop", "correct + filter"]),
        (
            f"convert --type f64|{CORRECT}|box --size 3|convert --type i32",
            ["convert + correct + box + convert"],
        ),
        ("box --size 3|convert --type f64 --scale 0.1", ["box", "convert"]),
        (f"{CORRECT}|gaussian --sigma 9|convert --type u8", ["correct", "gaussian", "convert"]),
        ("box --size 3|box --size 2|convert --type u16", ["box", "box + convert"]),
        ("transpose|filter --horizontal 1,3", ["transpose", "(turned rows)", "filter"]),
        (
            f"{CORRECT}|flip --vertical|convert --type f64|box --size 3",
            ["correct", "flip", "(turned rows)", "convert + box"],
        ),
        ("rotate --degrees 90|convert --type f32", ["rotate", "convert"]),
        (f"{CORRECT}|convert --type u8 --scale 99", ["correct + convert"]),
        (
            f"{CORRECT}|minus-log|clip --high 3|multiply --by 50|convert --type u8",
            ["correct + minus-log + clip + multiply + convert"],
        ),
        (
            "clip --low 900.5|subtract --by dark.npy|divide --by flat.npy|add --by dark.npy",
            ["clip + subtract + divide", "add"],
        ),
        (
            "subtract --by dark.npy|minus-log|box --size 3|add --by 2|divide --by flat.npy",
            ["subtract + minus-log + box + add", "divide"],
        ),
        (
            "subtract --by dark.npy|box --size 3 --border wrap|threshold --above 7000",
            ["subtract", "box + threshold"],
        ),
        ("add --by 1|" * 9 + "clip --low 0", [" + ".join(["add"] * 8), "add + clip"]),
    ],
)
def test_a_chain_equals_its_steps_one_by_one(kopix, raw, steps, passes):
    assert [name for name, _ in explain(kopix, steps.replace("|", " "))] == passes
    together = np.load("result.npy")
    if steps.startswith("crop"):
        np.save("dark.npy", np.load("dark.npy")[:, 3:])
    for step in steps.split("|"):
        np.save("in.npy", kopix.result("in.npy", *step.split()))
    apart = np.load("in.npy")
    assert together.dtype == apart.dtype
    if apart.dtype.kind == "f":
        assert_allclose(together, apart, rtol=0, atol=1e-6 * np.abs(apart[np.isfinite(apart)]).max())
    else:
        assert np.abs(together.astype("i8") - apart).max() <= 1
        assert np.mean(together != apart) < 1e-3


@pytest.mark.usefixtures("raw")
def test_explain_names_each_kernel_and_path(kopix):
    assert explain(kopix, f"{CORRECT} gaussian --sigma 1 convert --type u8 transpose") == [
        ("correct + gaussian + convert", "kopix::pipeline::rows"),
        ("transpose", "no kernel"),
        ("(turned rows)", "kopix::copy::transposing"),
    ]
    assert explain(kopix, "") == [("(no steps)", "no kernel")]
    last = kopix.succeeds("run", "in.npy", "out.npy", "box", "--size", 3, "--explain", "transpose")
    assert last.startswith("box: kopix::filter::")
