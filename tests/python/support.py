"""Hypothesis strategies for tensors, and ways to compare them."""

import math

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

import fibril as fb

NUMPY_DTYPES = [np.dtype(code) for code in "?bhilBHILefdFD"]
DTYPES = [*NUMPY_DTYPES, np.dtype(ml_dtypes.bfloat16)]
MATRIX_FORMATS = ["coo", "csr", "csc", "dcsr", "dcsc", "bsr(2,3)", "bsc(2,2)", "dense"]

shapes = st.lists(st.sampled_from([1, 2, 2, 3, 3, 4, 5, 0]), max_size=4).map(tuple)


@st.composite
def formats(draw, ndim, padded=True):
    """Any kinds of level in any order, with blocks. Without `padded`, no level is dense."""
    if ndim == 0 or draw(st.integers(0, 2)) == 0:
        return draw(st.sampled_from(["coo", "csf"]))
    parts = []
    for axis in range(ndim):
        block = draw(st.sampled_from([1, 1, 1, 1, 2, 3]))
        parts += (
            [f"d{axis}"] if block == 1 else [f"d{axis} {op} {block}" for op in ("floordiv", "mod")]
        )
    kinds = ["compressed", "loose_compressed", *["dense"] * padded]
    levels, listing = [], False
    for depth, part in enumerate(draw(st.permutations(parts)), 1):
        kind = "singleton" if listing else draw(st.sampled_from(kinds))
        listing = kind != "dense" and depth < len(parts) and draw(st.booleans())
        levels.append(f"{part} : {kind}{'(nonunique)' * listing}")
    return f"({', '.join(f'd{axis}' for axis in range(ndim))}) -> ({', '.join(levels)})"


@st.composite
def arrays(draw, shape, dtype, fill=0, special=False):
    """Small whole numbers, which every dtype holds and sums exactly, among fills."""
    dtype, count = np.dtype(dtype), math.prod(shape)
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    numbers = [0, 1, 2, 3] if dtype.kind in "bu" else [-3, -1, 0, 1, 2, 4]
    if special and dtype.kind == "f":
        numbers += [np.nan, np.inf, -np.inf]
    cells = rng.choice(numbers, count).astype(dtype)
    if dtype.kind == "c":
        cells += 1j * rng.choice([0, 0, 1, -2], count)
    cells[rng.random(count) >= draw(st.sampled_from([0.4, 0.4, 0.1, 0, 1]))] = fill
    return cells.reshape(shape)


@st.composite
def tensors(draw, shape=shapes, dtype=None, zero_fill=False, special=False):
    """Tensors in any format, with some stored fills. `shape` and `dtype` may be strategies."""
    dtype = st.sampled_from(NUMPY_DTYPES) if dtype is None else dtype
    shape, dtype = (draw(x) if isinstance(x, st.SearchStrategy) else x for x in (shape, dtype))
    dtype = np.dtype(dtype)
    fills = [0, 0, 1, *[np.nan] * (special and dtype.kind == "f")]
    fill = dtype.type(0 if zero_fill else draw(st.sampled_from(fills)))
    cells = draw(arrays(shape, dtype, fill, special))
    # Choosing the entries by another fill leaves some that equal this one.
    stored = fb.asarray((cells != fill) & (cells == cells if fill != fill else True))
    if shape and draw(st.booleans()):
        stored = fb.asarray(stored.todense() | (np.indices(shape).sum(0) % 3 == 0))
    values = cells[stored.coords] if shape else cells.reshape(1)[: stored.nnz]
    format = draw(formats(len(shape)))
    return fb.from_coords(stored.coords, values, shape, format=format, fill_value=fill)


def entries(tensor):
    """The stored entries as a dict, in Python's own numbers."""
    cells = zip(*(axis.tolist() for axis in tensor.coords), strict=True) if tensor.ndim else [()]
    return dict(zip(cells, tensor.data.tolist(), strict=False))


def assert_same(actual, expected):
    """The same shape, dtype, fill and entries, bit for bit, in whatever format."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert actual.fill_value.tobytes() == expected.fill_value.tobytes()
    actual, expected = actual.asformat("coo"), expected.asformat("coo")
    assert [axis.tolist() for axis in actual.coords] == [axis.tolist() for axis in expected.coords]
    assert actual.data.tobytes() == expected.data.tobytes()


def assert_cells(tensor, expected):
    np.testing.assert_array_equal(tensor.todense(), expected, strict=True)
