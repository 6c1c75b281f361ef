"""Products of any mix of sparse and dense operands.

All sparse gives a tensor, a dense operand gives a NumPy array, and no axis left gives a scalar.
`format` asks for a tensor regardless.
"""

import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fibril import _core
from fibril._arguments import as_axes, as_axis
from fibril._arrays import as_dtype
from fibril._core import Tensor
from fibril._format import FormatLike, core_format, maybe_format
from fibril._operands import borrowed, refuse_out, tensor_or_array, tensor_or_scalar

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _multiply(
    product: Callable[[list[Tensor], _core.Format | None], Tensor],
    operands: Sequence[Tensor | Any],
    format: FormatLike | None,
) -> Any:
    tensors = [x if isinstance(x, Tensor) else borrowed(x) for x in operands]
    wants_array = format is None and not all(isinstance(x, Tensor) for x in operands)
    result = product(tensors, core_format("dense") if wants_array else maybe_format(format))
    if wants_array and result.ndim > 0:
        return _core.values_of(result).own(result.shape)
    return tensor_or_scalar(result) if format is None else result


def matmul(a: Any, b: Any, *, format: FormatLike | None = None) -> Any:
    """`a @ b`. Axes before the last two are batches, and broadcast."""
    if format is None and (product := _core.try_matmul(a, b)) is not NotImplemented:
        return product
    operands = tensor_or_array(a), tensor_or_array(b)
    return _multiply(lambda pair, format: _core.matmul(pair[0], pair[1], format), operands, format)


def tensordot(a: Any, b: Any, axes: Any = 2, *, format: FormatLike | None = None) -> Any:
    """Sums over the last few axes of `a` and the first of `b`, or over two lists of axes."""
    if not np.iterable(axes):
        if (count := as_axis(axes)) < 0:
            raise ValueError(f"tensordot: cannot sum over {count} axes")
        axes = range(-count, 0), range(count)
    a_axes, b_axes = map(as_axes, axes)
    return _multiply(
        lambda pair, format: _core.tensordot(pair[0], pair[1], a_axes, b_axes, format),
        (tensor_or_array(a), tensor_or_array(b)),
        format,
    )


def dot(a: Any, b: Any, out: None = None) -> Any:
    """As NumPy's: the last axis of `a` with the second to last of `b`, or its only one."""
    refuse_out("dot", out)
    a, b = tensor_or_array(a), tensor_or_array(b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return matmul(a, b) if b.ndim <= 2 else tensordot(a, b, (-1, -2))


def einsum(
    *arguments: Any,
    format: FormatLike | None = None,
    dtype: DTypeLike | None = None,
    optimize: Any = True,
) -> Any:
    """`einsum("ijk,jr,kr->ir", t, b, c)`, or NumPy's form with a list of numbers for each operand.

    Fibril always chooses the order of the multiplications, whatever `optimize` says.
    """
    if arguments and isinstance(arguments[0], str):
        subscripts, *given = arguments
    else:
        given = list(arguments[:-1:2])
        subscripts = ",".join(map(_spelled, arguments[1::2]))
        subscripts += f"->{_spelled(arguments[-1])}" if len(arguments) % 2 else ""
    operands = list(map(tensor_or_array, given))
    if dtype is not None:
        operands = [x.astype(as_dtype(dtype)) for x in operands]
    return _multiply(lambda each, format: _core.einsum(subscripts, each, format), operands, format)


def _spelled(labels: Sequence[Any]) -> str:
    if strays := [x for x in labels if x is not ... and x not in range(len(_LETTERS))]:
        raise ValueError(f"einsum: labels run from 0 to {len(_LETTERS) - 1}, unlike {strays[0]!r}")
    return "".join("..." if label is ... else _LETTERS[label] for label in labels)
