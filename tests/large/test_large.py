"""More than 2^31 entries, in about 14 GB of memory. `make test-large` runs this."""

import numpy as np

import fibril as fb

ROWS, WIDTH = 33_600, 2**16


def test_more_entries_than_an_int32_counts():
    columns = np.flatnonzero(np.arange(WIDTH) % 61).astype(np.uint16)
    scales = np.arange(ROWS) % 7 + 1
    pattern = (columns % 13 + 1).astype(np.int8)
    values = np.outer(scales.astype(np.int8), pattern).reshape(-1)
    positions = np.arange(ROWS + 1) * len(columns)
    tensor = fb.assemble(
        (ROWS, WIDTH), "csr", {1: positions}, {1: np.tile(columns, ROWS)}, values, copy=False
    )
    assert tensor.nnz == len(values) > 2**31
    assert tensor[-1, -1] == values[-1]

    halves = tensor.reshape(2 * ROWS, -1, format="csr, crdWidth = 16")
    assert halves.storage.positions(1).dtype == np.int64
    row = np.zeros(WIDTH, np.int8)
    row[columns] = pattern
    expected = np.outer(scales, row.reshape(2, -1).sum(axis=1)).reshape(-1)
    np.testing.assert_array_equal(halves.sum(axis=1).todense(), expected)
    np.testing.assert_array_equal(tensor.sum(axis=0).todense(), scales.sum() * row.astype(int))

    cells = halves.todense().reshape(ROWS, WIDTH)
    for scale in range(1, 8):
        assert (cells[scale - 1 :: 7] == scale * row).all()
