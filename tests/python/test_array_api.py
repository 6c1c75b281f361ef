"""Where the standard's namespace differs from Fibril's own functions."""

import numpy as np
import pytest
import xarray as xr
from support import assert_cells

import fibril as fb

CELLS = np.array([[0.0, 2, 0], [1, 0, 2]])
T = fb.asarray(CELLS)
xp = T.__array_namespace__()

CALLS = {
    "arange": lambda xp, x: xp.arange(1, 7, 2, dtype=xp.int8),
    "asarray": lambda xp, x: xp.asarray([1, 0], dtype=xp.float32, device="cpu"),
    "astype": lambda xp, x: xp.astype(x, xp.int16, copy=False),
    "clip": lambda xp, x: xp.clip(x, min=0.5),
    "concat": lambda xp, x: xp.concat([x, x], axis=None),
    "eye": lambda xp, x: xp.eye(2, 3, k=1),
    "from_dlpack": lambda xp, x: xp.from_dlpack(CELLS),
    "full": lambda xp, x: xp.full((2,), fill_value=True),
    "full_like": lambda xp, x: xp.full_like(x, 3, dtype=xp.uint8),
    "linspace": lambda xp, x: xp.linspace(0, 1, 4, endpoint=False),
    "matrix_transpose": lambda xp, x: xp.matrix_transpose(x),
    "meshgrid": lambda xp, x: xp.stack(xp.meshgrid(x[0, :], x[:, 0], x[1, :])),
    "nonzero": lambda xp, x: xp.nonzero(x)[1],
    "ones": lambda xp, x: xp.ones(2) + xp.ones_like(x[:, 0]),
    "pow": lambda xp, x: xp.pow(x, 2),
    "reshape": lambda xp, x: xp.reshape(x, (-1,), copy=True),
    "std": lambda xp, x: xp.std(x, axis=0, correction=1),
    "unique_all": lambda xp, x: xp.unique_all(x).indices,
    "unique_counts": lambda xp, x: xp.unique_counts(x).counts,
    "unique_inverse": lambda xp, x: xp.unique_inverse(x).inverse_indices,
    "unique_values": lambda xp, x: xp.sort(xp.unique_values(x)),
    "where": lambda xp, x: xp.where(x > 1, x, -1),
    "zeros": lambda xp, x: xp.zeros((2, 3), dtype=xp.int8) + xp.zeros_like(x),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_function_gives_a_tensor_of_numpys_cells(name):
    assert_cells(CALLS[name](xp, T), CALLS[name](np, CELLS))


def test_inspection():
    info = xp.__array_namespace_info__()
    assert info.default_device() in info.devices()
    assert info.capabilities()["max dimensions"] == 64
    assert info.default_dtypes()["indexing"] == xp.nonzero(T)[0].dtype
    assert list(info.dtypes(kind="real floating")) == ["float32", "float64"]
    assert (xp.finfo(T).eps, xp.iinfo(xp.int8).max) == (2.0**-52, 127)
    assert xp.broadcast_shapes((2**62, 1), (2**62,)) == (2**62, 2**62)
    assert T.__array_namespace__(api_version="2023.12") is xp
    with pytest.raises(ValueError, match="not '2019"):
        T.__array_namespace__(api_version="2019.01")


def test_a_function_that_takes_no_tensors_is_absent():
    assert hasattr(xp, "nansum")
    assert not any(hasattr(xp, name) for name in ("fft", "linalg", "array", "__path__"))


def test_no_copy_is_made_unasked():
    assert xp.asarray(T, copy=False) is T
    with pytest.raises(ValueError, match="takes a copy"):
        xp.asarray(CELLS, copy=False)
    with pytest.raises(BufferError, match="todense"):
        np.from_dlpack(T)
    assert np.from_dlpack(T, copy=True).tolist() == CELLS.tolist()
    assert np.from_dlpack(T[0]).tolist() == CELLS[0].tolist()


@pytest.mark.parametrize(
    "call",
    [
        lambda a: a.cumsum("y"),
        lambda a: a.median("y"),
        lambda a: a.quantile([0.25, 1], "x"),
        lambda a: a.rolling(y=2).mean(),
        lambda a: a.diff("y"),
        lambda a: a.isin([2]),
        lambda a: a.std("y", ddof=1),
    ],
)
def test_xarray_finds_the_functions(call):
    result, expected = (call(xr.DataArray(x, dims=["x", "y"])) for x in (T, CELLS))
    np.testing.assert_allclose(result.data.todense(), expected.data)


def test_xarray_still_indexes_by_points():
    rows, columns = (xr.DataArray(places, dims="point") for places in ([1, 0, 1], [0, 1, 1]))
    picked = xr.DataArray(T, dims=["x", "y"]).isel(x=rows, y=columns)
    assert_cells(picked.data, np.array([1.0, 2, 0]))
