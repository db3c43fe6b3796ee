"""Seeded random calls, against SciPy in double precision."""

import inspect
import zlib

import numpy as np
import pytest
import scipy.ndimage
from kopix import ndimage
from random_arrays import CALLS, pick, random_array

MODES = ["reflect", "mirror", "nearest", "wrap", "constant", "grid-mirror", "grid-wrap", "grid-constant"]
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f4", "f8"]


def border(random):
    return {"mode": pick(random, MODES), "cval": pick(random, [0, 7])}


def origins(random, sides):
    return [int(random.integers(-(side // 2), (side + 1) // 2)) * pick(random, [0, 1]) for side in sides]


def line(random, shape):
    weights = random.normal(size=pick(random, [1, 2, 3, 8, 41])) / 4
    return {
        "weights": weights,
        "axis": pick(random, range(len(shape))),
        "origin": origins(random, weights.shape)[0],
    }


def kernel(random, shape):
    weights = random.normal(size=[pick(random, [1, 2, 3, 5, 14]) for _ in shape])
    return {"weights": weights / weights.size**0.5, "origin": origins(random, weights.shape)}


def box(random, shape):
    sides = [pick(random, [1, 2, 3, 4, 7]) for _ in shape]
    return {"size": sides, "origin": origins(random, sides)}


def box_or_footprint(random, shape):
    options = box(random, shape)
    # SciPy's ranks of a line overlook the gaps in a footprint.
    if len(shape) > 1 and random.random() < 0.5:
        options["footprint"] = random.random(options.pop("size")) < 0.6
        options["footprint"].flat[0] = True
    return options


def side(random, shape):
    size = pick(random, [1, 2, 5, 40])
    return {"size": size, "axis": pick(random, range(len(shape))), "origin": origins(random, [size])[0]}


def sigmas(random, shape):
    return {"sigma": [pick(random, [0.6, 1, 2, 9]) for _ in shape]}


def gaussian(random, shape):
    return {
        "sigma": [pick(random, [0, 1, 2.5, 9]) for _ in shape],
        "order": [pick(random, [0, 0, 1, 2, 3]) for _ in shape],
        "truncate": pick(random, [2, 4]),
    }


def spline(random, **options):
    # SciPy's own prefilter is exact only for these modes.
    order = pick(random, [0, 1, 3])
    return (
        options
        | {"order": order}
        | (
            {"mode": pick(random, ["mirror", "grid-wrap", "constant", "nearest", "grid-constant", "wrap"])}
            if order == 3
            else {}
        )
    )


def affine(random, shape):
    matrix = np.diag(random.uniform(0.5, 1.5, len(shape)))
    matrix[-2:, -2:] += random.normal(size=matrix[-2:, -2:].shape) / 4
    return spline(random, matrix=matrix, offset=random.normal(size=len(shape)))


ARGUMENTS = {
    "correlate1d convolve1d": line,
    "correlate convolve": kernel,
    "gaussian_filter": gaussian,
    "gaussian_filter1d": lambda random, shape: {"sigma": 1.7, "order": pick(random, [0, 1, 2]), "axis": 0},
    "gaussian_laplace gaussian_gradient_magnitude": sigmas,
    "uniform_filter": box,
    "uniform_filter1d minimum_filter1d maximum_filter1d": side,
    "sobel prewitt": lambda random, shape: {"axis": pick(random, range(len(shape)))},
    "laplace": lambda random, shape: {},
    "minimum_filter maximum_filter median_filter": box_or_footprint,
    "grey_erosion grey_dilation grey_opening grey_closing": box_or_footprint,
    "morphological_gradient morphological_laplace white_tophat black_tophat": box_or_footprint,
    "percentile_filter": lambda random, shape: (
        box_or_footprint(random, shape) | {"percentile": random.uniform(-100, 100)}
    ),
    "rank_filter": lambda random, shape: {"size": 3, "rank": pick(random, [0, 1, -2, -1])},
    "shift": lambda random, shape: spline(random, shift=3 * random.normal(size=len(shape))),
    "zoom": lambda random, shape: (
        spline(random, zoom=random.uniform(0.6, 2, len(shape)))
        | {"order": pick(random, [1, 3]), "mode": "mirror", "grid_mode": pick(random, [False, True])}
    ),
    # The middle pixel may lie just between two, where order 0 may take either.
    "rotate": lambda random, shape: (
        spline(
            random,
            angle=random.uniform(-400, 400),
            axes=random.permutation(len(shape))[:2].tolist(),
            reshape=pick(random, [False, True]),
        )
        | {"order": pick(random, [1, 3]), "mode": pick(random, ["mirror", "constant"])}
    ),
    "affine_transform": affine,
    "map_coordinates": lambda random, shape: spline(
        random, coordinates=random.uniform(-9, 40, (len(shape), 5, 7))
    ),
}
FUNCTIONS = {name: make for names, make in ARGUMENTS.items() for name in names.split()}
RANKS = {"rotate": [2, 3], "map_coordinates": [1, 2]}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_random_calls(place, name):
    for number in range(CALLS):
        random = np.random.default_rng([zlib.crc32(name.encode()), number])
        # SciPy reads outside an array that is much shorter than a window which is not separable.
        shape = [pick(random, [8, 9, 16, 23]) for _ in range(pick(random, RANKS.get(name, [1, 2, 2, 3])))]
        source = random_array(random, shape, pick(random, TYPES))
        options = border(random) | FUNCTIONS[name](random, shape)
        dtype = np.dtype(pick(random, [source.dtype, source.dtype, "f4", "f8"]))
        expected = getattr(scipy.ndimage, name)(source.astype("f8"), **options)
        if "coordinates" in options:
            options["coordinates"] = place.put(options["coordinates"])
        given = place.put(random_array(random, expected.shape, dtype)) if number % 3 == 0 else dtype
        found = getattr(ndimage, name)(place.put(source), output=given, **options)
        assert found is given or given is dtype
        assert (found.shape, found.dtype) == (expected.shape, dtype)
        # SciPy cuts a spline off 12 pixels outside the array.
        tolerance = 2e-3 if dtype != "f8" else 1e-4 if "order" in options else 1e-8
        if dtype.kind != "f":
            expected, tolerance = expected.clip(np.iinfo(dtype).min, np.iinfo(dtype).max), 0.502
        error = abs(place.get(found) - expected).max()
        assert error <= tolerance, (number, shape, source.dtype, dtype, options)


def test_the_arguments_are_scipys():
    for name in ndimage.__all__:
        ours, theirs = (
            inspect.signature(getattr(module, name)).parameters for module in (ndimage, scipy.ndimage)
        )
        assert [(each.name, each.kind) for each in ours.values()] == [
            (each.name, each.kind) for each in theirs.values()
        ], name
        assert [each.default for each in ours.values()] == [each.default for each in theirs.values()], name


def test_a_mode_for_each_axis_and_some_axes(place):
    source = random_array(np.random.default_rng(1), (7, 9, 11), "f8")
    options = {"mode": ["wrap", "constant"], "cval": 3, "axes": (2, 0)}
    for name, size in ("gaussian_filter", (1, 2)), ("uniform_filter", (3, 4)), ("maximum_filter", (2, 5)):
        found = getattr(ndimage, name)(place.put(source), size, **options)
        np.testing.assert_allclose(place.get(found), getattr(scipy.ndimage, name)(source, size, **options))


def test_axes_out_of_order():
    random = np.random.default_rng(1)
    source = random_array(random, (7, 9, 11), "f8")
    for name, window in (
        ("convolve", random.random((2, 3))),
        ("median_filter", (1, 4)),
        ("minimum_filter", (1, 4)),
    ):
        expected = getattr(scipy.ndimage, name)(source, window, axes=(2, 0))
        np.testing.assert_allclose(getattr(ndimage, name)(source, window, axes=(2, 0)), expected)
    with pytest.raises(ValueError, match="rising order"):
        ndimage.grey_dilation(source, footprint=np.ones((1, 3)), axes=(2, 0))


@pytest.mark.parametrize("sides", [(21, 22), (1, 450), (450, 1), (3, 150)])
def test_a_bright_pixel_under_a_large_kernel_stays_local(place, sides):
    source = np.zeros((460, 470), "f4")
    source[230, 235] = 1e30
    found = place.get(ndimage.convolve(place.put(source), np.ones(sides), mode="constant"))
    assert np.count_nonzero(found) == np.count_nonzero(found == source.max()) == np.prod(sides)


def test_a_zoom_of_labels_takes_the_later_pixel_at_a_tie(place):
    found = ndimage.zoom(place.put(np.arange(1, 5, dtype="u1")), 1.5, order=0, grid_mode=True, mode="nearest")
    assert found.tolist() == [1, 2, 2, 3, 4, 4]


def test_a_derivative_of_the_callers(place):
    source = random_array(np.random.default_rng(1), (9, 11), "f8")
    found = ndimage.generic_gradient_magnitude(place.put(source), ndimage.sobel)
    np.testing.assert_allclose(
        place.get(found), scipy.ndimage.generic_gradient_magnitude(source, scipy.ndimage.sobel)
    )


def test_complex_values(place):
    source = random_array(np.random.default_rng(1), (9, 11), "c16")
    for name, amount in ("gaussian_filter", 1.5), ("shift", 0.3):
        found = getattr(ndimage, name)(place.put(source), amount, mode="constant", cval=2j)
        expected = getattr(scipy.ndimage, name)(source, amount, mode="constant", cval=2j)
        np.testing.assert_allclose(place.get(found), expected)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_complex_weights(place, dtype):
    random = np.random.default_rng(1)
    source, weights = random_array(random, (9, 11), dtype), random_array(random, (3, 4), "c16")
    for name, some in ("correlate", weights), ("convolve", weights), ("convolve1d", weights[0]):
        found = getattr(ndimage, name)(place.put(source), some, mode="constant", cval=2)
        np.testing.assert_allclose(
            place.get(found), getattr(scipy.ndimage, name)(source, some, mode="constant", cval=2)
        )


def test_integers_round_once_and_saturate(place):
    source = place.put(np.array([0, 1, 1, 200], "u1"))
    assert ndimage.uniform_filter(source, 3).tolist() == [0, 1, 67, 134]
    assert ndimage.correlate1d(source, [-2, 0, 2]).tolist() == [2, 2, 255, 255]


def test_medians_skip_nan(place):
    assert ndimage.median_filter(place.put(np.array([1, np.nan, 1, 5, 9], "f4")), 3).tolist() == [
        1,
        1,
        3,
        5,
        9,
    ]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda a: ndimage.gaussian_filter(a, 1, mode="edge")),
        (ValueError, lambda a: ndimage.gaussian_filter(a, (1, 2, 3))),
        (ValueError, lambda a: ndimage.gaussian_filter(a, np.nan)),
        (ValueError, lambda a: ndimage.median_filter(a, 0)),
        (ValueError, lambda a: ndimage.median_filter(a, 3, origin=2)),
        (ValueError, lambda a: ndimage.median_filter(a, 3, output=np.empty((2, 2)))),
        (ValueError, lambda a: ndimage.correlate(a, np.ones((0, 3)))),
        (ValueError, lambda a: ndimage.affine_transform(a, np.full((2, 2), np.inf))),
        (ValueError, lambda a: ndimage.zoom(a, -1)),
        (TypeError, lambda a: ndimage.median_filter(a + 1j, 3)),
        (TypeError, lambda a: ndimage.median_filter(a, "3")),
        (TypeError, lambda a: ndimage.gaussian_filter(a.astype(object), 1)),
        (MemoryError, lambda a: ndimage.zoom(a, 1e7)),
        (MemoryError, lambda a: ndimage.zoom(a, 1e10)),
        (MemoryError, lambda a: ndimage.zoom(a, 1e30)),
        (MemoryError, lambda a: ndimage.affine_transform(a, np.eye(2), output_shape=(2**40, 2**40))),
        (NotImplementedError, lambda a: ndimage.gaussian_filter(a[None, None], 1)),
        (NotImplementedError, lambda a: ndimage.gaussian_filter(a, 1e12)),
        (NotImplementedError, lambda a: ndimage.shift(a, 1, order=5)),
        (NotImplementedError, lambda a: ndimage.label(a)),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error):
        call(np.ones((5, 6), "f4"))


@pytest.mark.parametrize("mode", MODES)
def test_a_spline_without_its_prefilter(place, mode):
    source = random_array(np.random.default_rng(1), (9, 11), "f8")
    options = {"mode": mode, "cval": 7, "prefilter": False}
    found = ndimage.rotate(place.put(source), 20, **options)
    np.testing.assert_allclose(place.get(found), scipy.ndimage.rotate(source, 20, **options))
