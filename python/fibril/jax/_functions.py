"""The public functions, which check and convert their arguments and bind a primitive."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex

import jax
import jax.numpy as jnp
import numpy as np

from fibril import Tensor, _core
from fibril._adapt.arrays import as_array
from fibril._interop.frameworks import calls
from fibril._interop.hosts import is_sparse
from fibril._typing import TensorLike
from fibril.jax._primitives import Pattern, product_p, softmax_p


def einsum(
    subscripts: str, t: Tensor, *dense: TensorLike, values: TensorLike | None = None
) -> jax.Array:
    """The dense product of a Fibril tensor and dense arrays, with gradients.

    Args:
        subscripts: As in `fibril.einsum`. The first operand's subscripts name the axes of `t`.
        t: A Fibril tensor.
        *dense: The other operands.
        values: Values to use in place of `t.data`. Their gradient also has one value per entry.

    Raises:
        TypeError: `t` is not a Fibril tensor, or another operand is sparse.
        ValueError: The subscripts do not fit the operands, an unstored cell is not zero, or there
            is not one value for each entry.

    Examples:
        >>> import jax.numpy as jnp
        >>> import fibril.jax as fbj
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]], dtype="float32")
        >>> fbj.einsum("ij,j->i", t, jnp.array([1.0, 1.0, 1.0])).tolist()
        [2.0, 5.0]
    """
    _check_pattern("einsum", t)
    arrays = [_as_jax("einsum", x) for x in dense]
    given = None if values is None else _as_jax("einsum", values)
    call = calls.plan_einsum(subscripts, t, given, arrays)
    if given is None:
        return _multiply(call, t, arrays, jnp.result_type(_dtype_in_jax(t), *arrays))
    return _multiply(call, t, [given, *arrays], jnp.result_type(given, *arrays))


def sampled(subscripts: str, *dense: Any, mask: Tensor) -> jax.Array:
    """The product of the arrays at each entry of `mask`, in the order of `mask.data`.

    Args:
        subscripts: As in `fibril.einsum`. The result's subscripts name the axes of `mask`.
        *dense: The operands.
        mask: A Fibril tensor, whose values are ignored.

    Raises:
        TypeError: `mask` is not a Fibril tensor, or an operand is sparse.
        ValueError: The subscripts do not fit the operands and the mask.

    Examples:
        >>> import jax.numpy as jnp
        >>> import fibril.jax as fbj
        >>> x = jnp.array([2.0, 3.0])
        >>> fbj.sampled("i,j->ij", x, x, mask=fb.eye(2)).tolist()
        [4.0, 9.0]
    """
    _check_pattern("sampled", mask)
    arrays = [_as_jax("sampled", x) for x in dense]
    call = calls.plan_sampled(subscripts, mask, arrays)
    return _multiply(call, mask, arrays, jnp.result_type(*arrays))


def softmax(t: Tensor, values: TensorLike, axis: SupportsIndex) -> jax.Array:
    """The softmax of `values` along an axis of `t`, over the stored entries alone.

    Args:
        t: A Fibril tensor, whose values are ignored.
        values: One value for each entry, in the order of `t.data`.
        axis: The axis along which the results sum to 1.

    Raises:
        TypeError: `t` is not a Fibril tensor, or the values are not floating-point.
        ValueError: There is not one value for each entry, or no such axis.

    Examples:
        >>> import jax.numpy as jnp
        >>> import fibril.jax as fbj
        >>> t = fb.asarray([[0, 1, 0], [1, 0, 1]])
        >>> fbj.softmax(t, jnp.array([7.0, 3.0, 3.0]), axis=1).tolist()
        [1.0, 0.5, 0.5]
    """
    _check_pattern("softmax", t)
    scores = _as_jax("softmax", values)
    along = calls.softmax_axis(t, scores, axis)
    if not jnp.issubdtype(scores.dtype, jnp.floating):
        raise TypeError(f"softmax: the values are {scores.dtype}; convert them with astype(float)")
    weights = softmax_p.bind(scores.astype(_computed(scores.dtype)), pattern=Pattern(t), axis=along)
    return weights.astype(scores.dtype)


def _check_pattern(name: str, pattern: Tensor) -> None:
    if isinstance(pattern, jax.core.Tracer):
        raise TypeError(
            f"{name}: the pattern is being traced; let the function close over a fibril.Tensor, "
            "and not take it as an argument"
        )
    calls.check_is_pattern(name, pattern)
    if pattern.device != "cpu":
        raise ValueError(f"{name}: this runs on the CPU; call the pattern's to_device('cpu') first")


def _dtype_in_jax(t: Tensor) -> Any:
    """With x64 off, floats are rounded as JAX would round them, but no integer wraps."""
    dtype = jax.dtypes.canonicalize_dtype(t.dtype)
    if dtype != t.dtype and dtype.kind in "iu" and (t.data.astype(dtype) != t.data).any():
        raise OverflowError(
            f"einsum: the pattern's values do not fit {dtype}; turn on jax_enable_x64, or call its "
            "astype(float)"
        )
    return dtype


def _as_jax(name: str, x: Any) -> jax.Array:
    if is_sparse(x):
        raise TypeError(
            f"{name}: only the pattern may be sparse, but an operand is a {type(x).__name__}; "
            "pass a dense array, or the entries' values"
        )
    if not isinstance(x, jax.Array):
        is_plain = isinstance(x, int | float | complex | list | tuple)
        return jnp.asarray(x if is_plain else as_array(x))
    if x.dtype.name not in _core.Dtype.__members__:
        raise TypeError(f"{name}: no kernel takes {x.dtype}; convert it with astype('float32')")
    sharding = jax.typeof(x).sharding
    if not any(sharding.spec):
        return x
    # The kernels need the whole array on each device. On a mesh with explicit axes, the resharding
    # must be explicit for the gradient's sake.
    return jax.sharding.reshard(x, sharding.update(spec=jax.sharding.PartitionSpec()))


def _computed(dtype: Any) -> Any:
    return np.dtype("float32") if dtype in (jnp.float16, jnp.bfloat16) else dtype


def _varying_alike(operands: Sequence[jax.Array]) -> list[jax.Array]:
    """Under shard_map, marks all operands as varying over the same mesh axes. The gradient of an
    operand that the devices share is then summed over those devices."""
    axes = [jax.typeof(x).manual_axis_type.varying for x in operands]
    missing = [tuple(frozenset().union(*axes) - own) for own in axes]
    pairs = zip(operands, missing, strict=True)
    return [jax.lax.pcast(x, more, to="varying") if more else x for x, more in pairs]


def _multiply(call: calls.Call, t: Tensor, arrays: Sequence[jax.Array], dtype: Any) -> jax.Array:
    computed = _computed(dtype)
    operands = []
    for x, reduction in zip(arrays, call.reductions, strict=True):
        cast = x.astype(computed)
        operands.append(cast if reduction is None else jnp.einsum(reduction, cast).astype(computed))
    operands = _varying_alike(operands)
    result = product_p.bind(*operands, product=call.product, pattern=Pattern(t), dtype=computed)
    return result.astype(dtype)
