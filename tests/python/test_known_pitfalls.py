"""Small inputs of the kinds that users of other sparse libraries reported as going wrong."""

import pickle

import numpy as np
import pytest
from support import assert_cells, assert_same, entries

import fibril as fb

FOUR_BY_SIX = [((0, 1), 1), ((1, 0), 2), ((2, 5), 3), ((3, 2), 4)]


def tensor(shape, listing, format="coo", dtype="float32", index="int32"):
    """`listing` has pairs of a cell and a value. A cell may come twice."""
    coords = np.array([cell for cell, _ in listing], index).reshape(len(listing), len(shape))
    values = np.array([value for _, value in listing], dtype)
    return fb.from_coords(coords.T, values, shape, format=format)


def assert_holds(result, shape, wanted, dtype="float32"):
    assert (result.shape, result.dtype, result.fill_value) == (shape, dtype, 0)
    assert entries(result) == wanted


def assert_number(result, wanted):
    np.testing.assert_array_equal(result, np.float32(wanted), strict=True)


def test_reshaping_more_cells_than_int32_counts():
    x = tensor((3_000_000, 1500), [((0, 7), 1), ((1_500_000, 3), 2), ((2_999_999, 1499), 3)])
    shape = (1500, 3_000_000)
    assert_holds(x.reshape(shape), shape, {(0, 7): 1, (750, 3): 2, (1499, 2_999_999): 3})


def test_reshaping_cells_whose_flat_positions_agree_in_64_bits():
    x = tensor((2**40, 2**40), [((0, 5), 1), ((2**24, 5), 2), ((2**30 + 1, 9), 4)], index="int64")
    shape = (2**41, 2**39)
    assert_holds(x.reshape(shape), shape, {(0, 5): 1, (2**25, 5): 2, (2**31 + 2, 9): 4})


def test_cells_whose_flat_positions_agree_in_64_bits_are_not_duplicates():
    first, twice, last = (0, 0, 0, 3), (16, 0, 0, 3), (900_000, 1, 2, 3)
    x = tensor((2**20,) * 4, [(twice, 1), (first, 2), (twice, 4), (last, 8)], index="int64")
    assert_holds(x, (2**20,) * 4, {first: 2, twice: 5, last: 8})


def test_the_size_may_pass_64_bits():
    assert tensor((10**7,) * 3, [((1, 2, 3), 1)], index="int64").size == 10**21


def test_reshaping_in_column_major_order():
    result = tensor((4, 6), FOUR_BY_SIX).reshape((2, 3, 4), order="F")
    assert_holds(result, (2, 3, 4), {(0, 2, 0): 1, (0, 2, 3): 3, (1, 0, 0): 2, (1, 2, 1): 4})


@pytest.mark.parametrize(("old", "new"), [((0, 4), (-1, 0)), ((4, 6), (5, 5))])
def test_a_reshape_without_one_answer_is_refused(old, new):
    x = fb.zeros(old)
    with pytest.raises(ValueError, match=r"^reshape: "):
        x.reshape(new)


def test_reshaping_by_way_of_rank_zero():
    result = tensor((1, 1), [((0, 0), 7)]).reshape(()).reshape((1, 1, 1))
    assert_holds(result, (1, 1, 1), {(0, 0, 0): 7})


def test_csc_is_reshaped_in_row_major_order():
    result = tensor((4, 6), FOUR_BY_SIX, "csc").reshape((8, 3))
    assert_holds(result, (8, 3), {(0, 1): 1, (2, 0): 2, (5, 2): 3, (6, 2): 4})


def test_multiplying_after_a_transpose():
    x = tensor((3, 3), [((0, 1), 1), ((0, 2), 2), ((1, 0), 3), ((2, 0), 4), ((2, 1), 5)])
    product = x.T @ np.float32([[1, 0], [0, 10], [100, 1000]])
    np.testing.assert_array_equal(
        product, np.float32([[400, 4030], [501, 5000], [2, 0]]), strict=True
    )


def test_duplicates_are_summed_before_they_are_squared():
    x = tensor((2, 3), [((1, 2), 2), ((0, 0), 1), ((1, 2), 3), ((0, 1), 7), ((0, 0), -4)])
    assert_holds(x * x, (2, 3), {(0, 0): 9, (0, 1): 49, (1, 2): 25})


def test_duplicates_of_rank_zero_are_summed_before_a_broadcast():
    x = tensor((), [((), 1), ((), 2), ((), -6)])
    assert_cells(abs(np.broadcast_to(x, (2, 2))), np.full((2, 2), 3, "float32"))


def test_blocks_are_stored_in_order():
    x = tensor((2, 6), [((0, 4), 1), ((1, 0), 2), ((1, 3), 3)], "csr")
    assert x.asformat("bsr(2,2)").storage.coordinates(1).tolist() == [0, 1, 2]


def test_stored_and_unstored_zeros_tie_in_argmax():
    cells = [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2), (2, 0), (2, 3)]
    x = tensor((3, 4), list(zip(cells, [0, -2, -5, 0, -1, -1, 0], strict=True)))
    assert_cells(x.argmax(axis=1), np.int64([0, 1, 1]))


def test_nan_reaches_only_stored_cells_of_a_product():
    x = tensor((2, 2), [((0, 0), np.nan), ((0, 1), 2), ((1, 1), 3)])
    y = tensor((2, 3), [((0, 0), 1), ((1, 2), 5)])
    assert_cells(x @ y, np.float32([[np.nan, 0, 10], [0, 0, 15]]))


def test_scaling_by_infinity_reaches_unstored_cells():
    x = tensor((2, 2), [((0, 1), -2)])
    with pytest.warns(RuntimeWarning):
        scaled = x * float("inf")
    assert_cells(scaled, np.float32([[np.nan, -np.inf], [np.nan, np.nan]]))


def test_joining_fills_of_zero_and_minus_zero():
    x, y = tensor((1, 3), [((0, 0), 2)]), tensor((1, 3), [((0, 2), 5)])
    assert_cells(np.concatenate([x, -y], axis=1), np.float32([[2, 0, 0, 0, 0, -5]]))


def test_summing_no_cells():
    assert_number(tensor((0, 0), []).sum(), 0)


def test_a_coordinate_equal_to_the_extent_is_refused():
    with pytest.raises(ValueError, match=r"^from_coords: "):
        tensor((3, 4), [((0, 0), 1), ((1, 4), 9)])


def test_a_raw_column_far_outside_the_shape_is_refused():
    starts, columns = np.int32([0, 1, 2]), np.int32([1, 2_000_000_000])
    with pytest.raises(ValueError, match=r"^assemble: "):
        fb.assemble((2, 3), "csr", {1: starts}, {1: columns}, np.float32([1, 9]))


def test_values_are_widened_before_duplicates_are_summed():
    x = fb.from_coords([[1, 1, 0], [1, 1, 1]], np.uint8([200, 100, 3]), (2, 2), dtype="int32")
    assert_holds(x, (2, 2), {(0, 1): 3, (1, 1): 300}, "int32")


def test_a_sum_of_booleans_counts_them():
    x = tensor((2, 3), [(cell, True) for cell in [(0, 0), (0, 1), (0, 2), (1, 1)]], dtype=bool)
    assert_cells(x.sum(axis=1), np.int64([3, 1]))


def test_narrow_coordinates_from_more_cells_than_they_count():
    cells = np.zeros((20, 30), "float32")
    cells[0, 1], cells[19, 29] = 1, 2
    assert_holds(fb.asarray(cells, format="coo, crdWidth = 8"), (20, 30), {(0, 1): 1, (19, 29): 2})


def test_reshaping_more_cells_than_the_given_indices_count():
    x = tensor((300, 200), [((0, 1), 1), ((170, 3), 2), ((299, 199), 3)], index="int16")
    assert_holds(x.reshape((200, 300)), (200, 300), {(0, 1): 1, (113, 103): 2, (199, 299): 3})


def test_joining_more_rows_than_the_given_indices_count():
    x = tensor((200, 2), [((199, 0), 1)], index="uint8")
    y = tensor((200, 2), [((100, 1), 2)], index="uint8")
    assert_holds(np.concatenate([x, y], axis=0), (400, 2), {(199, 0): 1, (300, 1): 2})


def test_slicing_the_columns_of_a_product():
    x = tensor((2, 3), [((0, 0), 1), ((0, 1), 2), ((0, 2), 3), ((1, 1), 4)], "csr")
    y = tensor((3, 5), [((0, 3), 1), ((1, 0), 2), ((1, 4), 3), ((2, 1), 4), ((2, 2), 5)], "csr")
    assert_holds((x @ y)[:, 1:4], (2, 3), {(0, 0): 12, (0, 1): 15, (0, 2): 1})


def test_unstored_cells_count_in_the_maximum_of_a_long_vector():
    assert_number(tensor((2**33,), [((3,), -4), ((2**32 + 1,), -1)], index="int64").max(), 0)


def test_densifying_many_entries():
    x = tensor((100, 300), [((n % 100, n // 100 * 3), 1 + n % 7) for n in range(10_000)])
    assert_number(x.todense().sum(), 39_994)


def test_duplicate_booleans_are_true_if_any_is():
    cells = [(0, 1), (0, 1), (1, 0), (1, 0), (1, 1), (1, 1)]
    x = tensor((2, 2), list(zip(cells, [1, 0, 0, 1, 1, 1], strict=True)), dtype=bool)
    assert_cells(x, np.array([[False, True], [True, True]]))


def test_a_product_needs_no_room_for_every_pair_of_entries():
    size = 60_000
    diagonal = tensor((size, size), [((n, n), 2) for n in range(size)])
    shift = tensor((size, size), [((n, (n + 1) % size), 3) for n in range(size)])
    assert_number((diagonal @ shift).sum(), 6 * size)


def test_a_product_needs_no_room_for_every_row():
    x = tensor((10**10, 3), [((5, 0), 2), ((10**10 - 1, 2), 3)], index="int64")
    y = tensor((3, 2), [((0, 1), 5), ((2, 0), 7)], index="int64")
    assert_holds(x @ y, (10**10, 2), {(5, 1): 10, (10**10 - 1, 0): 21})


def test_pickling_csc():
    x = tensor((4, 6), FOUR_BY_SIX, "csc")
    assert_holds(pickle.loads(pickle.dumps(x)), (4, 6), dict(FOUR_BY_SIX))


@pytest.mark.parametrize(
    ("name", "shape", "listing", "format", "dtype"),
    [
        ("rows.npz", (4, 6), FOUR_BY_SIX, "csr", "float32"),
        ("cube.npz", (2, 3, 4), [((0, 2, 3), 1), ((1, 0, 1), 2)], "coo", "float32"),
        ("digits.mtx", (2, 3), [((0, 1), 0.1), ((1, 0), 1 / 3), ((1, 2), -2e-7 / 3)], "coo", float),
    ],
)
def test_a_file_keeps_every_bit(name, shape, listing, format, dtype, tmp_path):
    x = tensor(shape, listing, format, dtype)
    fb.write(tmp_path / name, x)
    assert_same(fb.read(tmp_path / name), x)
