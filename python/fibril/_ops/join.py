"""Joining tensors, and taking them apart."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from fibril import _core
from fibril._adapt.arguments import Integers, as_axis, integers, refuse_out
from fibril._adapt.operands import as_tensor
from fibril._interop.hosts import asarray, is_sparse
from fibril._ops.shapes import ravel
from fibril._typing import Axis, MaybeDtype, Tensor, TensorLike

__all__ = [
    "append",
    "block",
    "block_diag",
    "concatenate",
    "hstack",
    "split",
    "stack",
    "unstack",
    "vstack",
]


def _parts(arrays: Iterable[TensorLike], dtype: MaybeDtype) -> list[Tensor]:
    """The parts as tensors. A join has a fill of zero if its first part does, but a dense first
    part has no fill of its own, so then all the parts get the majority's fill."""
    given = list(arrays)
    tensors = [asarray(x, dtype=dtype) for x in given]
    if not given or is_sparse(given[0]) or all(x.fill_value == 0 for x in tensors):
        return tensors
    fill = _core.majority_fill(tensors)
    return [_core.refill(x, fill) for x in tensors]


def concatenate(
    arrays: Iterable[TensorLike], axis: Axis = 0, out: None = None, *, dtype: MaybeDtype = None
) -> Tensor:
    """Joins tensors along an axis.

    The result's fill is zero if the first tensor's is. Otherwise it is the value of most unstored
    cells, or zero if no value has a majority.

    Args:
        arrays: Tensors or arrays, whose shapes agree except along `axis`.
        axis: The axis to join along. With None, they are flattened first.
        out: Must be None, since tensors are immutable.
        dtype: By default, the dtype that the arrays' dtypes are promoted to.

    Raises:
        ValueError: `arrays` is empty, the shapes do not fit, or the axis is out of range.

    Examples:
        >>> fb.concatenate([fb.asarray([1, 0]), fb.asarray([0, 2])]).todense()
        array([1, 0, 0, 2])
    """
    refuse_out("concatenate", out)
    tensors = _parts(arrays, dtype)
    if axis is None:
        tensors, axis = list(map(ravel, tensors)), 0
    return _core.concatenate(tensors, as_axis(axis))


def stack(
    arrays: Iterable[TensorLike],
    axis: SupportsIndex = 0,
    out: None = None,
    *,
    dtype: MaybeDtype = None,
) -> Tensor:
    """Joins tensors of one shape along a new axis, which is `axis` of the result.

    The fill, the other arguments and the errors are as in `concatenate`.

    Examples:
        >>> fb.stack([fb.asarray([1, 0]), fb.asarray([3, 2])], axis=1).todense()
        array([[1, 3],
               [0, 2]])
    """
    refuse_out("stack", out)
    return _core.stack(_parts(arrays, dtype), as_axis(axis))


def vstack(tup: Iterable[TensorLike], *, dtype: MaybeDtype = None) -> Tensor:
    """Joins the tensors in `tup` along the first axis. A vector is one row.

    The arguments and errors are as in `concatenate`.

    Examples:
        >>> fb.vstack([fb.eye(2), [5, 0]]).todense()
        array([[1., 0.],
               [0., 1.],
               [5., 0.]])
    """
    return _core.vstack(_parts(tup, dtype))


def hstack(tup: Iterable[TensorLike], *, dtype: MaybeDtype = None) -> Tensor:
    """Joins the tensors in `tup` along the second axis, or vectors end to end.

    The arguments and errors are as in `concatenate`.

    Examples:
        >>> fb.hstack([fb.eye(2), fb.eye(2)]).todense()
        array([[1., 0., 1., 0.],
               [0., 1., 0., 1.]])
    """
    return _core.hstack(_parts(tup, dtype))


def append(arr: TensorLike, values: TensorLike, axis: Axis = None) -> Tensor:
    """Joins `values` to the end of `arr`. Without an axis, both are flattened first.

    The arguments and errors are as in `concatenate`.

    Examples:
        >>> fb.append(fb.asarray([1, 0]), [0, 2]).todense()
        array([1, 0, 0, 2])
    """
    return concatenate([arr, values], axis)


def block(arrays: TensorLike | list[Any]) -> Tensor:
    """Joins nested lists of tensors: the innermost along the last axis, and so on outwards.

    Args:
        arrays: The lists. In a list of rows of matrices, None is a block of zeros.

    Raises:
        ValueError: A list is empty, the lists differ in depth, or the shapes do not fit.
        TypeError: A tuple stands in the place of a list.

    Examples:
        >>> fb.block([[fb.eye(1), None], [None, 2 * fb.eye(2)]]).todense()
        array([[1., 0., 0.],
               [0., 2., 0.],
               [0., 0., 2.]])
    """
    depth, first = 0, arrays
    while isinstance(first, list) and first:
        depth, first = depth + 1, first[0]
    rank = depth

    def convert(item: Any, level: int) -> Any:
        nonlocal rank
        if isinstance(item, tuple):
            raise TypeError("block: only lists arrange blocks, and a tuple is not one")
        if isinstance(item, list) != (level < depth) or (level < depth and not item):
            raise ValueError(f"block: the lists must all be {depth} deep, and none may be empty")
        if level < depth:
            return [convert(inner, level + 1) for inner in item]
        if item is None and depth == 2:
            return None
        tensor = asarray(item)
        rank = max(rank, tensor.ndim)
        return tensor

    def join(item: Any, level: int) -> Tensor:
        if level < depth:
            return concatenate([join(inner, level + 1) for inner in item], level - depth)
        tensor: Tensor = item
        missing = (1,) * (rank - tensor.ndim)
        return tensor.reshape(missing + tensor.shape) if missing else tensor

    tensors = convert(arrays, 0)
    return _core.block(tensors) if depth == 2 else join(tensors, 0)


def block_diag(blocks: Iterable[TensorLike]) -> Tensor:
    """A COO matrix with these matrices along its diagonal, and zero elsewhere.

    Args:
        blocks: Tensors or arrays. A vector is one row.

    Raises:
        ValueError: `blocks` is empty, or a block has more than two axes.

    Examples:
        >>> fb.block_diag([[[1, 2]], [[3]]]).todense()
        array([[1, 2, 0],
               [0, 0, 3]])
    """
    return _core.block_diag(list(map(as_tensor, blocks)))


def split(ary: TensorLike, indices_or_sections: Integers, axis: SupportsIndex = 0) -> list[Tensor]:
    """Cuts a tensor into parts along an axis.

    Args:
        ary: A tensor, or anything that `asarray` takes.
        indices_or_sections: The indices to cut at, or a number of equal parts.
        axis: The axis to cut.

    Raises:
        ValueError: The axis is out of range, or does not divide into that many equal parts.

    Examples:
        >>> [part.shape for part in fb.split(fb.eye(5), [2])]
        [(2, 5), (3, 5)]
    """
    tensor = asarray(ary)
    place = normalize_axis_index(as_axis(axis), tensor.ndim)
    cuts = integers(indices_or_sections, "the cuts")
    if np.ndim(indices_or_sections) == 0:  # type: ignore[arg-type]
        parts, extent = cuts[0], tensor.shape[place]
        if parts <= 0 or extent % parts:
            raise ValueError(f"split: an axis of extent {extent} has no {parts} equal parts")
        cuts = [extent // parts * k for k in range(1, parts)]
    return _core.split(tensor, cuts, place)


def unstack(x: TensorLike, *, axis: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """The slices along an axis, each without that axis. It is the inverse of `stack`.

    Args:
        x: A tensor, or anything that `asarray` takes.
        axis: The axis to take apart.

    Raises:
        ValueError: There is no such axis.

    Examples:
        >>> [row.todense() for row in fb.unstack(fb.eye(2))]
        [array([1., 0.]), array([0., 1.])]
    """
    return tuple(_core.unstack(as_tensor(x), as_axis(axis)))
