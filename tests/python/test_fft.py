import kopix
import numpy as np
import pytest
import scipy.fft
from random_arrays import CALLS, pick, random_array


@pytest.mark.parametrize("kind", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize("suffix", ["", "2", "n"])
def test_random_calls(place, kind, suffix):
    for number in range(CALLS):
        random = np.random.default_rng(number)
        count = {"": 1, "2": 2}.get(suffix) or pick(random, [1, 2, 3])
        shape = [pick(random, [2, 5, 8, 17]) for _ in range(random.integers(count, 5))]
        source = random_array(
            random, shape, pick(random, ["u2", "f4", "f8"] + ["c8", "c16"] * (kind != "rfft"))
        )
        axes = random.permutation(len(shape))[:count].tolist()
        lengths = pick(random, [None, [pick(random, [3, 8, 20]) for _ in axes]])
        arguments = (lengths, axes) if suffix else (lengths and lengths[0], axes[0])
        norm = pick(random, [None, "backward", "ortho", "forward"])
        expected = getattr(scipy.fft, kind + suffix)(source, *arguments, norm)
        found = place.get(getattr(kopix.fft, kind + suffix)(place.put(source), *arguments, norm))
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        assert abs(found - expected).max() <= 30 * np.finfo(found.dtype).eps * abs(expected).max(), number


def test_shifts(place):
    source = np.arange(20).reshape(4, 5)
    assert (place.get(kopix.fft.fftshift(place.put(source))) == np.fft.fftshift(source)).all()
    assert (place.get(kopix.fft.ifftshift(place.put(source), 1)) == np.fft.ifftshift(source, 1)).all()


@pytest.mark.parametrize("options", [{"n": 0}, {"axis": 2}, {"norm": "unit"}])
def test_refusals(options):
    with pytest.raises(ValueError, match=r"must|needs"):
        kopix.fft.fft(np.ones((3, 4)), **options)
