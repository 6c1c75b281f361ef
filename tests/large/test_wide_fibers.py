"""A CSR matrix of more than 2^31 entries, in about 16 GB of memory. `make test-large` runs this."""

import numpy as np
from numpy.testing import assert_array_equal

import fibril as fb

ROWS, WIDTH = 33_600, 2**16


def test_indexing_sums_and_products_past_an_int32():
    columns = np.flatnonzero(np.arange(WIDTH) % 61).astype(np.int32)
    scales, pattern = (np.arange(ROWS) % 7 + 1).astype(np.int8), (columns % 13 + 1).astype(np.int8)
    positions, values = np.arange(ROWS + 1) * len(columns), np.outer(scales, pattern).reshape(-1)
    matrix = fb.assemble(
        (ROWS, WIDTH), "csr", {1: positions}, {1: np.tile(columns, ROWS)}, values, copy=False
    )
    assert matrix.nnz > 2**31
    assert "kernel    fibers" in str(matrix.plan(format="dcsr"))
    row = np.zeros(WIDTH, np.int8)
    row[columns] = pattern

    last = [ROWS - 1, 5, ROWS - 2]
    assert_array_equal(matrix[last].todense(), np.outer(scales[last], row))
    assert_array_equal(matrix[:, 60:64].todense(), np.outer(scales, row[60:64]))
    assert_array_equal(matrix[:, [WIDTH - 1, 3]].todense(), np.outer(scales, row[[-1, 3]]))
    assert_array_equal(matrix[last, [1, 2, 61]].todense(), scales[last] * row[[1, 2, 61]])

    assert_array_equal(matrix.sum(axis=1).todense(), scales.astype(int) * row.sum())
    assert_array_equal(matrix.sum(axis=0).todense(), scales.sum() * row.astype(int))

    x, y = np.arange(WIDTH) % 5.0, np.arange(ROWS) % 3.0
    assert_array_equal(matrix @ x, scales * (row @ x))
    assert_array_equal(y @ matrix, (y @ scales) * row.astype(float))
