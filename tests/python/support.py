"""Hypothesis strategies for tensors, and ways to compare them."""

import math
import warnings

import ml_dtypes
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st

import fibril as fb

NUMPY_DTYPES = [np.dtype(code) for code in "?bhilBHILefdFD"]
DTYPES = [*NUMPY_DTYPES, np.dtype(ml_dtypes.bfloat16)]
MATRIX_FORMATS = ["coo", "csr", "csc", "dcsr", "dcsc", "bsr(2,3)", "bsc(2,2)", "dense"]

shapes = st.lists(st.sampled_from([1, 2, 2, 3, 3, 4, 5, 0]), max_size=4).map(tuple)
lines = shapes.filter(len)
"""Shapes that have an axis."""
reals = st.sampled_from([dtype for dtype in NUMPY_DTYPES if dtype.kind in "iuf"])


briefly = settings(max_examples=settings().max_examples // 3)
"""For a property that makes many calls on each example."""


def axis_of(tensor):
    return st.integers(-tensor.ndim, tensor.ndim - 1)


def axes_of(tensor):
    if tensor.ndim == 0:
        return st.none()
    several = st.lists(st.integers(0, tensor.ndim - 1), min_size=1, unique=True).map(tuple)
    return st.one_of(axis_of(tensor), several, st.none())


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
    if shape and (period := draw(st.sampled_from([0, 0, 3, 3, 1]))):  # 1 stores every cell.
        stored = fb.asarray(stored.todense() | (np.indices(shape).sum(0) % period == 0))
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


def dense(x):
    return x.todense() if isinstance(x, fb.Tensor) else x


def assert_like_numpy(function, *operands, close=False):
    """The same cells and dtype as on the dense equivalents, or the same kind of error.

    A warning of an invalid value is allowed only where NumPy has one.

    Returns the result, which is None after an error.
    """
    invalid = []
    try:
        with (
            np.errstate(all="ignore", invalid="call", call=lambda kind, _: invalid.append(kind)),
            warnings.catch_warnings(action="ignore"),
        ):
            expected = function(*map(dense, operands))
    except (IndexError, OverflowError, TypeError, ValueError) as error:
        kinds = [kind for kind in type(error).__mro__ if kind.__module__ == "builtins"]
        with pytest.raises(ValueError if isinstance(error, ValueError) else kinds[0]):
            function(*operands)
        return None
    with np.errstate(invalid="ignore" if invalid else None):
        actual = function(*operands)
    if not isinstance(expected, tuple):
        return _assert_like(actual, expected, close)
    return [_assert_like(*pair, close) for pair in zip(actual, expected, strict=True)]


def assert_each_like_numpy(functions, *operands):
    for function in functions:
        assert_like_numpy(function, *operands, close=True)


def _assert_like(actual, expected, close):
    cells, expected = np.asarray(dense(actual)), np.asarray(expected)
    if close and expected.dtype.kind in "fc":
        tolerance = 50 * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(cells, expected, tolerance, tolerance, strict=True)
    else:
        np.testing.assert_array_equal(cells, expected, strict=True)
    if isinstance(actual, fb.Tensor):
        assert_canonical(actual)
    return actual


def assert_canonical(tensor):
    """Borrowing the arrays is refused unless they are sorted, unique and in range."""
    levels, storage = range(len(tensor.format.levels)), tensor.storage
    positions = {level: storage.positions(level) for level in levels}
    coordinates = {level: storage.coordinates(level) for level in levels}
    fb.assemble(tensor.shape, tensor.format, positions, coordinates, storage.values, copy=False)


def assert_pruned(tensor):
    assert tensor.prune().nnz == tensor.nnz


def kept_format(ndim, *tensors):
    """That of a slice, an assignment or a concatenation."""
    first = tensors[0].format
    return first if all(t.ndim == ndim and t.format == first for t in tensors) else "coo"


def compressed_format(shape, *tensors):
    """That of a product, a triangle or a `kron`."""
    deciding = [t.format for t in tensors if len(shape) == 2 and t.format in ("csr", "csc")]
    return deciding[0] if deciding else "coo"


def elementwise_format(shape, *tensors):
    """That of an element-wise result, unless it is dense by nature."""
    whole = [t for t in tensors if t.shape == shape]
    compressed = compressed_format(shape, *whole)
    return compressed if compressed != "coo" or not whole else kept_format(len(shape), *whole)


@st.composite
def shapes_within(draw, shape):
    """Shapes that broadcast to this one."""
    kept = shape[draw(st.sampled_from([0, 0, *range(len(shape) + 1)])) :]
    return tuple(draw(st.sampled_from([n, n, 1])) for n in kept)
