"""What people who know NumPy, SciPy and pandas write without thinking."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_cells

import fibril as fb
from fibril._interop.counterparts import COUNTERPARTS

CELLS = np.array([[1.0, 0, 2], [0, 3, 0], [4, 5, 0]])
CSR = fb.asarray(CELLS, format="csr")


@pytest.mark.parametrize("format", ["csr", "csc"])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: x / x.sum(axis=1, keepdims=True),
        lambda x: x * x.sum(axis=0),
        lambda x: x + x.T,
        lambda x: x - fb.eye(3),
        lambda x: x @ x.T,
        lambda x: fb.diags([1.0, 2, 3]) @ x,
        lambda x: fb.einsum("ij,kj->ik", x, x),
        lambda x: fb.kron(x, x),
        fb.tril,
    ],
)
def test_a_compressed_matrix_stays_so(call, format):
    assert call(CSR.asformat(format)).format == format


def test_formats_that_would_waste_memory_are_not_kept():
    hashed = fb.from_coords([[0, 1], [5, 2**40]], 2.0, (2, 2**41), format="csr")
    assert (hashed.T @ hashed).format == "coo"
    x = fb.random((200, 100), density=0.08, seed=0, dtype="float32", format="csr")
    standardized = (x - x.mean(axis=0)) / x.std(axis=0)
    assert (standardized.format, standardized.nbytes) == ("dense", 4 * x.size)


@pytest.mark.parametrize("format", ["coo", "csr", "csc", "bsr(1,3)"])
def test_to_scipy_takes_a_format(format):
    matrix = CSR.T.to_scipy(format=format)
    assert matrix.format == format[:3]
    assert_array_equal(matrix.toarray(), CELLS.T)


def test_each_of_scipys_attributes_exists_or_names_its_counterpart():
    kinds = [getattr(scipy.sparse, f"{kind}_array") for kind in ("coo", "csr", "csc")]
    names = {name for kind in kinds for name in dir(kind((1, 1))) if not name.startswith("_")}
    absent = [name for name in names - {"maxprint"} if not hasattr(CSR, name)]
    assert "toarray" in absent
    for name in absent:
        with pytest.raises(AttributeError, match="in its place use"):
            getattr(CSR, name)


def test_the_manual_prints_the_table_of_counterparts():
    manual = (Path(__file__).parents[2] / "docs/migrating.md").read_text()
    for names, counterpart in COUNTERPARTS.items():
        assert f"| `{names.replace(' ', '`, `')}` | {counterpart} |" in manual


def test_setting_an_attribute_names_its_counterpart():
    with pytest.raises(AttributeError, match=re.escape("t.with_values(data)")):
        CSR.data = 2 * CSR.data


@pytest.mark.parametrize(
    "call",
    [
        lambda v: np.argpartition(v, 1)[2],
        lambda v: np.digitize(v, [4]),
        lambda v: np.convolve(v, v),
        lambda v: v.tolist(),
        lambda v: scipy.sparse.diags_array(v).toarray(),
    ],
)
def test_a_row_sum_acts_as_a_vector(call):
    assert_array_equal(call(CSR.sum(axis=1)), call(CELLS.sum(axis=1)))


def test_a_matrix_is_never_densified_and_a_vector_never_written():
    vector = CSR.sum(axis=1)
    for call in (
        lambda: np.digitize(CSR, [4]),
        CSR.tolist,
        lambda: np.put(vector, 0, 1),
        lambda: np.copyto(vector, 1),
        lambda: np.add.at(vector, 0, 1),
    ):
        with pytest.raises(TypeError):
            call()


def test_groups_may_be_categories():
    kinds = pd.Categorical(["t", "b", "t"], ["b", "nk", "t"])
    for keys in kinds, pd.Series(kinds), pd.CategoricalIndex(kinds):
        assert_cells(fb.reduce_by(CSR, keys, 0), np.array([CELLS[1], [0] * 3, CELLS[0] + CELLS[2]]))
    with pytest.raises(ValueError, match="no category"):
        fb.reduce_by(CSR, pd.Categorical(["t", None, "t"]), 0)


@pytest.mark.parametrize("how", ["var", "std"])
@pytest.mark.parametrize("fill", [0, 3])
def test_groups_have_variances(how, fill):
    result = fb.reduce_by(fb.asarray(CELLS, fill_value=fill), [0, 1, 0], 0, how=how)
    assert_allclose(result.todense(), [getattr(CELLS[[0, 2]], how)(0), [0, 0, 0]])


def test_vdot_conjugates_and_flattens():
    assert np.vdot(fb.asarray([0, 1j, 2]), fb.asarray([0, 1j, 2])) == 5
    assert np.vdot(CSR + 1, CELLS.ravel()) == np.vdot(CELLS + 1, CELLS)


def test_einsum_has_a_label_for_each_of_64_axes():
    state, axes = fb.from_coords(np.zeros((64, 1), int), [1.0], (2,) * 64), list(range(64))
    flipped = fb.einsum(fb.asarray([[0.0, 1], [1, 0]]), [64, 63], state, axes, [*axes[:-1], 64])
    assert (flipped.nnz, flipped[(0,) * 63 + (1,)]) == (1, 1)


def test_the_advice_about_a_fill_keeps_the_cells():
    with pytest.raises(ValueError, match="dense") as refusal:
        (fb.eye(2) + 1).to_scipy()
    assert "with_fill" not in str(refusal.value)


def test_an_empty_boolean_mask_selects_nothing():
    assert CSR[np.zeros(0, bool)].shape == CELLS[np.zeros(0, bool)].shape
