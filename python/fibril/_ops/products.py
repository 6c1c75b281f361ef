"""Products of any mix of sparse and dense operands.

The result is a tensor if all operands are sparse, a NumPy array if any is dense, and a scalar if no
axis is left. With `format` or `mask`, the result is always a tensor.
"""

# A tensor is array-like too, so the overloads for sparse operands come first.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

import string
from collections.abc import Callable, Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypedDict, Unpack, overload

import numpy as np

from fibril import _core
from fibril._adapt.arguments import (
    Integers,
    as_axes,
    as_axis,
    as_precision,
    integer,
    integers,
    refuse_out,
)
from fibril._adapt.arrays import Array, Number, as_dtype, is_on_gpu
from fibril._adapt.devices import GpuOperand, handed_over, write_cells
from fibril._adapt.operands import as_tensor, borrowed, operand, tensor_or_scalar
from fibril._types.format import FormatLike, core_format, maybe_format
from fibril._types.prepared import Prepared, multiply_prepared
from fibril._typing import MaybeDtype, Sparse, Tensor, TensorLike

__all__ = ["dot", "einsum", "matmul", "tensordot"]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_LABEL_COUNT = 64 * 64  # Enough for every axis of every operand.

_Product: TypeAlias = Callable[[list[Tensor], _core.Format | None], Tensor]


class _Options(TypedDict, total=False):
    precision: str
    keep: SupportsIndex | None
    threshold: float | None


class _EinsumOptions(TypedDict, total=False):
    precision: str
    dtype: MaybeDtype
    optimize: object


def _check_out(name: str, out: object, format: FormatLike | None) -> None:
    is_writable = out.flags.writeable if isinstance(out, np.ndarray) else is_on_gpu(out)
    if not is_writable or isinstance(out, Tensor):
        raise TypeError(f"{name}: out must be a writable NumPy array; tensors are immutable")
    if format is not None:
        raise ValueError(f"{name}: out takes a dense result, and format asks for a tensor")


def _multiply_into(name: str, out: Array, product: _Product, operands: Sequence[Any]) -> Array:
    """`out` is written last, so that an error leaves it untouched."""
    if is_on_gpu(out) or any(isinstance(x, GpuOperand) or is_on_gpu(x) for x in operands):
        write_cells(name, run_product(name, product, operands, "dense"), out)
        return out
    if any(
        np.shares_memory(out, x.storage.values if isinstance(x, Tensor) else x) for x in operands
    ):
        raise ValueError(f"{name}: out overlaps an operand; use another array")
    result = run_product(name, product, operands, "dense")
    if (out.shape, out.dtype) != (result.shape, result.dtype):
        raise ValueError(
            f"{name}: the product is {result.dtype} of shape {result.shape}, "
            f"but out is {out.dtype} of shape {out.shape}"
        )
    out[...] = result.storage.values.reshape(out.shape)
    return out


def run_product(
    name: str,
    product: _Product,
    operands: Sequence[Any],
    format: FormatLike | None,
    out: Array | None = None,
    *,
    gives_tensor: bool = False,
) -> Any:
    """Gives the product as the kind of result that its operands and options ask for."""
    if out is not None:
        _check_out(name, out, format)
        return _multiply_into(name, out, product, operands)
    tensors = [x if isinstance(x, Tensor) else borrowed(x) for x in operands]
    if gives_tensor or format is not None:
        return product(tensors, maybe_format(format))
    if all(isinstance(x, Tensor) for x in operands):
        return tensor_or_scalar(product(tensors, None))
    result = product(tensors, core_format("dense"))
    return handed_over(_core.values_of(result), result.shape) if result.ndim > 0 else result[()]


# fmt: off
@overload
def matmul(a: TensorLike, b: TensorLike, *, out: Array, mask: TensorLike | None = ...,
           **options: Unpack[_Options]) -> Array: ...
@overload
def matmul(a: TensorLike, b: TensorLike, *, format: FormatLike, mask: TensorLike | None = ...,
           **options: Unpack[_Options]) -> Tensor: ...
@overload
def matmul(a: TensorLike, b: TensorLike, *, mask: TensorLike,
           **options: Unpack[_Options]) -> Tensor: ...
@overload
def matmul(a: TensorLike, b: TensorLike, *, keep: SupportsIndex, threshold: float | None = ...,
           precision: str = ...) -> Tensor: ...
@overload
def matmul(a: TensorLike, b: TensorLike, *, threshold: float, precision: str = ...) -> Tensor: ...
@overload
def matmul(a: Sparse, b: Sparse, *, format: None = ..., out: None = ..., mask: None = ...,
           precision: str = ...) -> Tensor: ...
@overload
def matmul(a: TensorLike | Prepared, b: TensorLike | Prepared, *, format: None = ...,
           out: Array | None = ..., mask: None = ..., precision: str = ...) -> Array: ...
# fmt: on
def matmul(
    a: Any,
    b: Any,
    *,
    format: FormatLike | None = None,
    out: Array | None = None,
    mask: TensorLike | None = None,
    precision: str = "exact",
    keep: SupportsIndex | None = None,
    threshold: float | None = None,
) -> Any:
    """`a @ b`. Axes before the last two are batches, and broadcast.

    The result is a tensor if both operands are sparse, a NumPy array if either is dense, and a
    scalar if no axis is left. With `format`, `mask`, `keep` or `threshold`, the result is a tensor.

    Args:
        a: A tensor, a prepared matrix, or anything that `asarray` takes.
        b: A tensor, a prepared matrix, or anything that `asarray` takes.
        format: How to store the result.
        out: A NumPy array of the result's shape and dtype, which is written and returned.
        mask: A tensor of the result's shape that selects the cells to compute: the true cells of a
            boolean mask, or the stored entries of any other. The other cells are zero, in `out`
            too.
        precision: "exact", or "fast", which lets float32 be summed in float32.
        keep: How many of its largest cells each row keeps, as `keep_largest` would choose them. The
            whole product is never held in memory.
        threshold: Keep only the cells that are at least this large.

    Raises:
        ValueError: The shapes do not fit, or `out` has another dtype, overlaps an operand or comes
            with `format`. Or `keep` is negative, or the cells to rank are complex.
        TypeError: `out` is not a writable array.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.matmul(t, np.ones(3))
        array([2., 5.])
        >>> fb.matmul(t, t.T, mask=fb.eye(2)).data
        array([ 4, 17])
        >>> fb.matmul(t.T, t, keep=1).todense()
        array([[ 0,  0,  4],
               [ 0,  4,  0],
               [ 0,  0, 16]])
    """
    rounding = as_precision(precision)
    is_whole = mask is None and keep is None and threshold is None
    if out is not None:
        _check_out("matmul", out, format)
    if isinstance(a, Prepared) or isinstance(b, Prepared):
        if not is_whole or format is not None or precision != "exact":
            raise TypeError("matmul: a prepared matrix takes only out; give precision to prepare")
        return multiply_prepared(a, b, out)
    a, b = operand(a), operand(b)
    if out is not None:
        if is_whole and _core.direct_matmul_into(a, b, out, rounding):
            return out
    elif format is None and is_whole:
        direct = _core.direct_matmul(a, b, rounding)
        if direct is not NotImplemented:
            return direct
    cells = None if mask is None else as_tensor(mask)
    count = None if keep is None else integer(keep, "keep")
    least = None if threshold is None else float(threshold)

    def product(pair: list[Tensor], format: _core.Format | None) -> Tensor:
        return _core.matmul(pair[0], pair[1], format, cells, rounding, count, least)

    return run_product("matmul", product, (a, b), format, out, gives_tensor=not is_whole)


# fmt: off
@overload
def tensordot(a: TensorLike, b: TensorLike, axes: SupportsIndex | Iterable[Integers] = ..., *,
              format: FormatLike) -> Tensor: ...
@overload
def tensordot(a: Sparse, b: Sparse, axes: SupportsIndex | Iterable[Integers] = ..., *,
              format: None = ...) -> Tensor: ...
@overload
def tensordot(a: TensorLike, b: TensorLike, axes: SupportsIndex | Iterable[Integers] = ..., *,
              format: None = ...) -> Array: ...
# fmt: on
def tensordot(
    a: TensorLike,
    b: TensorLike,
    axes: SupportsIndex | Iterable[Integers] = 2,
    *,
    format: FormatLike | None = None,
) -> Any:
    """Sums the products of `a` and `b` over pairs of axes. The result's type is as in `matmul`.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: A tensor, or anything that `asarray` takes.
        axes: How many of the last axes of `a` pair with the first of `b`, or two lists of axes.
        format: How to store the result.

    Raises:
        ValueError: Paired axes differ in extent, or are out of range.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.tensordot(t, t, ([1], [1])).todense()
        array([[ 4,  0],
               [ 0, 17]])
    """
    if not np.iterable(axes):
        if (count := as_axis(axes)) < 0:
            raise ValueError(f"tensordot: cannot sum over {count} axes")
        axes = range(-count, 0), range(count)
    if len(sides := list(map(as_axes, axes))) != 2:
        raise ValueError(f"tensordot: axes must be a number, or a list for each operand: {sides}")

    def product(pair: list[Tensor], format: _core.Format | None) -> Tensor:
        return _core.tensordot(pair[0], pair[1], sides[0], sides[1], format)

    return run_product("tensordot", product, (operand(a), operand(b)), format)


# fmt: off
@overload
def dot(a: Sparse, b: Sparse | Number, out: None = ...) -> Tensor: ...
@overload
def dot(a: Number, b: Sparse, out: None = ...) -> Tensor: ...
@overload
def dot(a: TensorLike, b: TensorLike, out: Array | None = ...) -> Array: ...
# fmt: on
def dot(a: TensorLike, b: TensorLike, out: Array | None = None) -> Any:
    """Sums products over the last axis of `a` and the second to last (or only) axis of `b`.

    The result's type is as in `matmul`. A number scales the other operand.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: A tensor, or anything that `asarray` takes.
        out: A NumPy array for the result, if `b` is a vector or a matrix.

    Raises:
        ValueError: The two axes differ in extent.
        TypeError: `out` is not a writable array, or is given when `a` is a number or `b` is neither
            a vector nor a matrix.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.dot(t, np.array([1, 1, 1]))
        array([2, 5])
    """
    x: Any = operand(a)
    y: Any = operand(b)
    if x.ndim > 0 and y.ndim in (1, 2):
        return matmul(x, y, out=out)
    refuse_out("dot", out)
    return x * y if x.ndim == 0 or y.ndim == 0 else tensordot(x, y, (-1, -2))


# fmt: off
@overload
def einsum(*arguments: object, out: Array, mask: TensorLike | None = ...,
           **options: Unpack[_EinsumOptions]) -> Array: ...
@overload
def einsum(*arguments: object, format: FormatLike, mask: TensorLike | None = ...,
           **options: Unpack[_EinsumOptions]) -> Tensor: ...
@overload
def einsum(*arguments: object, mask: TensorLike, **options: Unpack[_EinsumOptions]) -> Tensor: ...
@overload
def einsum(subscripts: str, /, *operands: Sparse, **options: Unpack[_EinsumOptions]) -> Tensor: ...
@overload
def einsum(subscripts: str, /, *operands: TensorLike,
           **options: Unpack[_EinsumOptions]) -> Array: ...
@overload
def einsum(*arguments: object, format: FormatLike | None = ..., out: Array | None = ...,
           mask: TensorLike | None = ..., **options: Unpack[_EinsumOptions]) -> Any: ...
# fmt: on
def einsum(
    *arguments: Any,
    format: FormatLike | None = None,
    out: Array | None = None,
    mask: TensorLike | None = None,
    precision: str = "exact",
    dtype: MaybeDtype = None,
    optimize: object = True,
) -> Any:
    """A sum of products of any number of operands, in Einstein's notation.

    The result's type, `format`, `out`, `mask` and `precision` are as in `matmul`.

    Args:
        *arguments: The subscripts and then the operands, or NumPy's form with a list of integer
            labels after each operand. Integer labels run from 0 to 4095.
        dtype: A dtype to cast the operands to.
        optimize: A path such as `np.einsum_path` gives, which orders the multiplications. Fibril
            chooses the order if this is not a path, or if there is a mask or a nonzero fill.

    Raises:
        ValueError: The subscripts are malformed, or do not fit the operands.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.einsum("ij,i,j->j", t, np.array([1, 10]), np.ones(3))
        array([10.,  2., 40.])
    """
    if arguments and isinstance(arguments[0], str):
        subscripts, *given = arguments
    else:
        given = list(arguments[:-1:2])
        subscripts = ",".join(map(_spelled, arguments[1::2]))
        subscripts += f"->{_spelled(arguments[-1])}" if len(arguments) % 2 else ""
    operands = list(map(operand, given))
    if dtype is not None:
        operands = [x.astype(as_dtype(dtype)) for x in operands]
    rounding = as_precision(precision)
    cells = None if mask is None else as_tensor(mask)

    def product(each: list[Tensor], format: _core.Format | None) -> Tensor:
        return _core.einsum(subscripts, each, format, cells, rounding, _path(optimize))

    return run_product("einsum", product, operands, format, out, gives_tensor=mask is not None)


def _path(optimize: object) -> list[list[int]]:
    """The steps of an explicit path. NumPy's other values of `optimize` give no steps."""
    steps = optimize if isinstance(optimize, (list, tuple)) else ()
    return [
        integers(step, "einsum: the path", bits=32)
        for step in steps
        if isinstance(step, (list, tuple))
    ]


def _spelled(labels: Sequence[Any]) -> str:
    """Spells integer labels as subscripts. The core takes any non-ASCII character as a letter."""
    if strays := [x for x in labels if x is not ... and x not in range(_LABEL_COUNT)]:
        raise ValueError(f"einsum: labels run from 0 to {_LABEL_COUNT - 1}, unlike {strays[0]!r}")
    return "".join(
        "..." if label is ... else _LETTERS[label] if label < len(_LETTERS) else chr(0x100 + label)
        for label in labels
    )
