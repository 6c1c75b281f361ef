"""Real libraries' arrays on a real GPU. scripts/gpu-check runs these."""

import numpy as np
import pytest

import fibril as fb

SHAPE = (250, 250, 60)


@pytest.fixture(params=["cupy", "torch", "jax.numpy"])
def library(request, monkeypatch):
    """Functions that send a NumPy array to the GPU, and that fetch a DeviceArray from it."""
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    module = pytest.importorskip(request.param)
    return {
        "cupy": (module.asarray, lambda x: module.from_dlpack(x).get()),
        "torch": (
            lambda x: module.asarray(x).cuda(),
            lambda x: module.from_dlpack(x).cpu().numpy(),
        ),
        "jax.numpy": (module.asarray, lambda x: np.asarray(module.from_dlpack(x))),
    }[request.param]


def test_arrays_come_and_go(library):
    send, fetch = library
    volume = fb.random(SHAPE, 100_000, seed=0, dtype="float32")
    coords, values = np.array(volume.coords)[:, ::-1].copy(), volume.data[::-1].copy()
    for tensor in (
        fb.from_coords(send(coords), send(values), SHAPE),
        fb.from_coords([send(axis) for axis in coords], send(values)),
        fb.asarray(send(volume.todense())),
        volume.to_device("cuda"),
    ):
        assert tensor.device == "cuda"
        np.testing.assert_array_equal(fetch(tensor.todense()), volume.todense(), strict=True)
        np.testing.assert_array_equal(
            fetch(tensor.reshape(-1).coords[0]), volume.reshape(-1).coords[0]
        )
        assert fb.array_equal(tensor.to_device("cpu"), volume)
    with pytest.raises(ValueError, match="CPU"):
        fb.from_coords(send(coords), values)
    with pytest.raises(ValueError, match="runs on the CPU only"):
        fb.sort(tensor)


def test_coordinates_that_come_late_from_another_stream():
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):  # The first round loads kernels, which may wait for the whole device.
            numbers = torch.full((100_000,), -1, device="cuda")
            torch.cuda._sleep(500_000_000)
            torch.arange(100_000, out=numbers)
            tensor = fb.from_coords([numbers], numbers, (100_000,))
            assert tensor.to_device("cpu").todense().tolist() == list(range(100_000))


@pytest.mark.parametrize("host", ["cupy", "torch"])
def test_asarray_takes_a_tensors_own_memory(host):
    values = pytest.importorskip(host).asarray(fb.eye(3).to_device("cuda").data)
    assert values.tolist() == [1, 1, 1]


def test_densifying_into_an_array():
    cupy = pytest.importorskip("cupy")
    out = cupy.ones((3, 3))
    assert fb.eye(3).to_device("cuda").todense(out) is out
    np.testing.assert_array_equal(out.get(), np.eye(3))


def test_running_out_of_memory():
    with pytest.raises(MemoryError):
        fb.zeros((10**6, 10**6)).to_device("cuda").todense()
    assert fb.eye(2).to_device("cuda").T.asformat("csr").nnz == 2


def test_one_value_stands_for_all():
    cupy = pytest.importorskip("cupy")
    counts = fb.from_coords([cupy.array([2, 0, 2])], 1, dtype="int16")
    np.testing.assert_array_equal(
        counts.to_device("cpu").todense(), np.int16([1, 0, 2]), strict=True
    )


def test_lazy_pytorch_tensors():
    torch = pytest.importorskip("torch")
    negated = torch.tensor([1j, 2j], device="cuda").conj().imag
    tensor = fb.from_coords([torch.arange(2, device="cuda")], negated)
    assert tensor.to_device("cpu").data.tolist() == [-1, -2]


@pytest.mark.parametrize(("transposes", "gigabytes"), [(False, 75), (True, 130)])
def test_more_entries_than_32_bits_count(transposes, gigabytes):
    cupy = pytest.importorskip("cupy")
    if cupy.cuda.runtime.memGetInfo()[1] < gigabytes * 10**9:
        pytest.skip(f"it needs a GPU of {gigabytes} GB")
    rows, columns = cupy.arange(2**16) % 100, cupy.arange(2**15 + 2**9) % 101
    cells = rows.astype("uint8")[:, None] + columns.astype("uint8")
    tensor = fb.asarray(cells, format="csr")
    assert tensor.nnz == cells.size - int((rows == 0).sum() * (columns == 0).sum()) > 2**31
    if transposes:
        tensor, cells = tensor.transpose(format="csr"), cells.T
    else:
        tensor, cells = tensor.reshape(-1, 1024, format="csr"), cells.reshape(-1, 1024)
    assert cupy.array_equal(cupy.from_dlpack(tensor.todense()), cells)


@pytest.mark.parametrize("format", ["coo", "csr", "csc"])
@pytest.mark.parametrize("host", ["cupy", "torch", "jax"])
@pytest.mark.filterwarnings("ignore:Sparse .* tensor support is in beta")
def test_sparse_arrays_come_and_go_on_the_gpu(host, format, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    pytest.importorskip(host)
    matrix = fb.random((300, 200), 5000, seed=0, dtype="float32", format=format)
    theirs = getattr(matrix.to_device("cuda"), f"to_{host}")()
    dense = theirs.to_dense() if host == "torch" else theirs.todense()
    for back in (fb.asarray(theirs), fb.asarray(dense)):
        assert back.device == "cuda"
        assert fb.array_equal(back.to_device("cpu"), matrix)


def test_gradients_in_the_current_stream():
    torch = pytest.importorskip("torch")
    fbt = pytest.importorskip("fibril.torch")
    graph = fb.random((300, 300), 5000, seed=0, format="csr")
    features = torch.rand(300, 12, dtype=torch.float64)

    def gradient(device):
        pattern, x = graph.to_device(device), features.to(device, copy=True).requires_grad_()
        if x.is_cuda:
            torch.cuda._sleep(100_000_000)
        y = 2 * x
        weights = fbt.softmax(pattern, fbt.sampled("ir,jr->ij", y, y, mask=pattern), 1)
        fbt.einsum("ij,jr->ir", pattern, y, values=weights).square().sum().backward()
        return x.grad.cpu()

    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):
            torch.testing.assert_close(gradient("cuda"), gradient("cpu"))


def test_a_result_outlives_the_stream_that_reads_it():
    cupy = pytest.importorskip("cupy")
    ones = fb.full((4000, 4000), 1.0).to_device("cuda")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        totals = [cupy.from_dlpack((k * ones).todense()).cumsum()[-1] for k in range(1, 60)]
        stream.synchronize()
    assert [float(total) for total in totals] == [k * 16e6 for k in range(1, 60)]
