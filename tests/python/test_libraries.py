"""CuPy, PyTorch and JAX in one process. Each test skips where its library or a GPU is missing."""

import os
from concurrent.futures import ThreadPoolExecutor

import kopix
import numpy as np
import pytest
import scipy.ndimage
from kopix import ndimage

# JAX would take most of the GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

DEVICES = ["cpu", "cuda"] if kopix.backend() == "cuda" else ["cpu"]
VALUES = np.random.default_rng(1).integers(0, 100, (40, 50)).astype("f4")
needs_cuda = pytest.mark.skipif(kopix.backend() != "cuda", reason="this kopix was built without CUDA")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "int8", "int64", "uint8"])
def test_tensors(device, dtype):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(VALUES, device=device).to(getattr(torch, dtype)).T[::2]
    found = ndimage.median_filter(tensor, 4, origin=1)
    assert (found.dtype, found.device) == (tensor.dtype, tensor.device)
    assert (found.float().cpu().numpy() == scipy.ndimage.median_filter(VALUES.T[::2], 4, origin=1)).all()


@pytest.mark.parametrize("device", DEVICES)
def test_tensors_that_are_more_than_their_memory(device):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(VALUES * 1j, device=device)
    np.testing.assert_allclose(kopix.fft.fft(tensor.conj()).cpu(), np.fft.fft(VALUES * -1j), atol=0.01)
    output = torch.zeros_like(tensor)
    ndimage.uniform_filter(tensor, 1, output=output.conj())
    assert (output == -tensor).all()
    with pytest.raises(TypeError, match="detach"):
        kopix.transpose(tensor.requires_grad_())


@pytest.mark.parametrize("device", DEVICES)
def test_jax(device):
    jax = pytest.importorskip("jax")
    array = jax.device_put(VALUES, jax.devices(device)[0])
    for scale in 1, 2:
        found = ndimage.grey_opening(array * scale, 3)
        assert found.device == array.device
        assert (np.asarray(found) == scale * scipy.ndimage.grey_opening(VALUES, 3)).all()
    with pytest.raises(TypeError, match="cannot be changed"):
        ndimage.grey_opening(array, 3, output=array)
    with pytest.raises(TypeError, match="jit"):
        jax.jit(kopix.transpose)(array)


def sees_a_slow_fill(stream, zeros):
    """Out of order, the filter would read the array before it is 7, or the comparison its result."""
    with stream:
        for _ in range(3):
            array = zeros()
            for _ in range(56):
                array += 0.125
            if not (ndimage.grey_opening(array, 3) == 7).all():
                return False
    return True


@needs_cuda
def test_each_librarys_current_stream():
    cupy, torch, jax = (pytest.importorskip(name) for name in ("cupy", "torch", "jax"))
    shape = (4096, 8192)
    runs = [
        (cupy.cuda.Stream(non_blocking=True), lambda: cupy.zeros(shape, "f4")),
        (cupy.cuda.Stream.ptds, lambda: cupy.zeros(shape, "f4")),
        (cupy.cuda.Stream.null, lambda: cupy.zeros(shape, "f4")),
        (torch.cuda.stream(torch.cuda.Stream()), lambda: torch.zeros(shape, device="cuda")),
        (jax.default_device(jax.devices("cuda")[0]), lambda: jax.numpy.zeros(shape)),
    ]
    with ThreadPoolExecutor(len(runs)) as pool:
        assert list(pool.map(lambda run: sees_a_slow_fill(*run), runs)) == [True] * len(runs)


@needs_cuda
def test_a_borrowed_stream_may_end():
    cupy, torch = (pytest.importorskip(name) for name in ("cupy", "torch"))
    owner = cupy.cuda.Stream(non_blocking=True)
    for stream, zeros in (
        (
            torch.cuda.stream(torch.cuda.ExternalStream(owner.ptr)),
            lambda: torch.zeros((4096, 8192), device="cuda"),
        ),
        (cupy.cuda.ExternalStream(owner.ptr), lambda: cupy.zeros((4096, 8192), "f4")),
    ):
        assert sees_a_slow_fill(stream, zeros)
        with stream:
            ndimage.shift(zeros(), 0.5)
    del owner
    kopix.clear_cache()
    assert kopix.cache_info().bytes == 0


@needs_cuda
def test_more_streams_than_kopix_keeps():
    cupy = pytest.importorskip("cupy")
    for value in range(80):
        with cupy.cuda.Stream(non_blocking=True):
            assert abs(ndimage.shift(cupy.full((50, 50), value, "f4"), 0.5)[9, 9] - value) < 1e-3


@needs_cuda
def test_nothing_crosses_the_bus_unasked():
    cupy = pytest.importorskip("cupy")
    with pytest.raises(TypeError, match="same device"):
        kopix.subtract(cupy.asarray(VALUES), by=VALUES)
    with pytest.raises(TypeError, match="same device"):
        ndimage.sobel(VALUES, output=cupy.asarray(VALUES))


@needs_cuda
def test_too_little_memory_on_the_gpu():
    cupy = pytest.importorskip("cupy")
    huge = cupy.broadcast_to(cupy.ones((), "f4"), (400_000, 400_000))
    with pytest.raises(MemoryError):
        ndimage.affine_transform(huge, np.eye(2), output_shape=(4, 4))
    assert float(ndimage.shift(huge[:9, :9], 0.5)[4, 4]) == pytest.approx(1)
