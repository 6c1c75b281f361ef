"""MATLAB's .mat files."""

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from support import assert_cells

import fibril as fb

CELLS = np.array([[4.0, 0], [0, 7], [1, 0]])
CLASSES = {"float64": "double", "complex128": "double", "bool": "logical", "int16": "int16"}


def stored(values):
    if values.dtype.kind == "c":
        return np.rec.fromarrays([values.real, values.imag], names="real,imag")
    return values.astype("uint8") if values.dtype == bool else values


def add_variables(group, variables):
    for name, value in variables.items():
        if isinstance(value, dict):
            add_variables(group.create_group(name), value)
            continue
        if sp.issparse(value):
            group[f"{name}/jc"] = value.indptr.astype("uint64")
            group[name].attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
            if value.nnz:
                group[name].update(ir=value.indices.astype("uint64"), data=stored(value.data))
        else:
            group[name] = stored(value.T)
        group[name].attrs["MATLAB_class"] = np.bytes_(CLASSES[value.dtype.name])


def save_as_hdf5(path, variables):
    """As version 7.3 is laid out."""
    with h5py.File(path, "w", userblock_size=512) as file:
        add_variables(file, variables)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.fixture(params=[scipy.io.savemat, save_as_hdf5], ids=["classic", "hdf5"])
def saved(request, tmp_path):
    def saved(**variables):
        request.param(tmp_path / "m.mat", variables)
        return tmp_path / "m.mat"

    return saved


@pytest.mark.parametrize("kind", [sp.csc_array, np.array])
@pytest.mark.parametrize("cells", [CELLS, 0 * CELLS, CELLS * (1 + 2j), CELLS > 1])
def test_the_only_variable_is_read(saved, kind, cells):
    assert_cells(fb.read(saved(A=kind(cells))), cells)


def test_a_dense_array_keeps_its_axes_and_type(saved):
    cube = np.arange(24, dtype="int16").reshape(2, 3, 4)
    assert_cells(fb.read(saved(cube=cube, z=1j * CELLS), values="cube"), cube)


def test_the_only_sparse_matrix_may_be_in_a_struct(saved):
    path = saved(Problem={"A": sp.csc_array(CELLS), "b": CELLS[:, :1]})
    assert_cells(fb.read(path), CELLS)
    assert_cells(fb.read(path, values="Problem.b"), CELLS[:, :1])


def test_one_of_several_matrices_must_be_named(saved):
    path = saved(A=sp.csc_array(CELLS), B=sp.csc_array(2 * CELLS))
    assert_cells(fb.read(path, values="B"), 2 * CELLS)
    for name in None, "C":
        with pytest.raises(fb.ParseError, match=r"\['A', 'B'\]; name one with values="):
            fb.read(path, values=name)


def test_a_file_that_is_cut_short_is_refused(saved):
    path = saved(A=sp.csc_array(CELLS))
    whole = path.read_bytes()
    for size in 0, 100, len(whole) - 9:
        path.write_bytes(whole[:size])
        with pytest.raises(fb.ParseError, match=r"m\.mat"):
            fb.read(path)
