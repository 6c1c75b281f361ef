"""Primitives for products, softmax and totals along an axis.

Their derivatives and vmap rules use no other kernels than these three.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jax.sharding import NamedSharding, PartitionSpec

from fibril import Tensor
from fibril._adapt.arrays import Array
from fibril._interop.frameworks import kernels
from fibril._interop.frameworks.product import Product, Shape


class Pattern:
    """A tensor as a primitive's parameter, which must be hashable. It equals only itself."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __hash__(self) -> int:
        return id(self.tensor)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pattern) and other.tensor is self.tensor

    def __repr__(self) -> str:
        return f"Pattern({self.tensor.shape}, nnz={self.tensor.nnz})"


def _refuse_device(name: str, *_: Any, **__: Any) -> None:
    raise ValueError(
        f"{name}: this runs on the CPU only; move the arrays there with "
        "jax.device_put(x, jax.devices('cpu')[0])"
    )


def _place_beside(operands: Sequence[Any]) -> Any:
    """The sharding for a result: replicated on the devices of the first committed operand.

    None if no operand is committed, which leaves JAX free to move the result.
    """
    for x in operands:
        if isinstance(x, jax.Array) and x.committed:
            is_on_mesh = isinstance(x.sharding, NamedSharding)
            return NamedSharding(x.sharding.mesh, PartitionSpec()) if is_on_mesh else x.sharding
    return None


def _result_type(shape: Shape, dtype: Any, operands: Sequence[Any]) -> Any:
    """The result's abstract type. Under shard_map, it varies over the operands' mesh axes."""
    if not operands:
        return jax.core.ShapedArray(shape, dtype)
    whole = operands[0].sharding.update(spec=PartitionSpec())
    return operands[0].update(shape=shape, dtype=dtype, weak_type=False, sharding=whole)


def _define(name: str, describe: Callable[..., Any], run: Callable[..., Array]) -> Any:
    """`describe` gives the result's type. `run(arrays, out)` computes it, into `out` if given."""
    primitive = Primitive(f"fibril_{name}")
    primitive.def_abstract_eval(describe)

    def eagerly(*operands: Any, **params: Any) -> Any:
        # Compiling each call would keep its pattern alive in JAX's caches.
        devices = [device for x in operands if isinstance(x, jax.Array) for device in x.devices()]
        if any(device.platform != "cpu" for device in devices):
            _refuse_device(name)
        result = run([np.asarray(x) for x in operands], None, **params)
        return jax.device_put(result, _place_beside(operands), may_alias=True)

    def compiled(*operands: Any, **params: Any) -> Any:
        def callback(_: Any, out: Any, *buffers: Any) -> None:
            run([np.asarray(x) for x in buffers], np.asarray(out), **params)

        return buffer_callback(callback, describe(*map(jax.typeof, operands), **params))(*operands)

    primitive.def_impl(eagerly)
    mlir.register_lowering(primitive, partial(_refuse_device, name))
    mlir.register_lowering(primitive, mlir.lower_fun(compiled, multiple_results=False), "cpu")
    batching.primitive_batchers[primitive] = partial(_batch_by_loop, primitive)
    return primitive


def _batch_by_loop(
    primitive: Any, operands: Sequence[Any], axes: Sequence[int | None], **params: Any
) -> tuple[Any, int]:
    def one(slices: dict[int, Any]) -> Any:
        return primitive.bind(*(slices.get(k, x) for k, x in enumerate(operands)), **params)

    varying = {k: axis for k, axis in enumerate(axes) if axis is not None}
    leading = {k: jax.numpy.moveaxis(operands[k], axis, 0) for k, axis in varying.items()}
    return jax.lax.map(one, leading), 0


def _describe_product(*operands: Any, product: Product, pattern: Pattern, dtype: Any) -> Any:
    shapes = [x.shape for x in operands]
    shape = product.result_shape(pattern.tensor.shape, pattern.tensor.nnz, shapes)
    return _result_type(shape, dtype, operands)


def _run_product(
    arrays: list[Array], out: Array | None, *, product: Product, pattern: Pattern, dtype: Any
) -> Array:
    result: Array = kernels.multiply(product, pattern.tensor, arrays, dtype, out)
    return result


def _product_jvp(operands: Sequence[Any], tangents: Sequence[Any], **params: Any) -> Any:
    result = product_p.bind(*operands, **params)
    terms = [
        product_p.bind(*operands[:k], tangent, *operands[k + 1 :], **params)
        for k, tangent in enumerate(tangents)
        if not isinstance(tangent, ad.Zero)
    ]
    if not terms:
        return result, ad.Zero(jax.typeof(result).to_tangent_aval())
    return result, reduce(jax.lax.add, terms)


def _product_transpose(cotangent: Any, *operands: Any, product: Product, **params: Any) -> Any:
    (k,) = (k for k, x in enumerate(operands) if ad.is_undefined_primal(x))
    cotangents: list[Any] = [None] * len(operands)
    if not isinstance(cotangent, ad.Zero):
        swapped = (*operands[:k], cotangent, *operands[k + 1 :])
        cotangents[k] = product_p.bind(*swapped, product=product.transposed(k), **params)
    return cotangents


def _batch_product(
    operands: Sequence[Any], axes: Sequence[int | None], *, product: Product, **params: Any
) -> tuple[Any, int]:
    if (wider := product.batched(axes)) is None:
        return _batch_by_loop(product_p, operands, axes, product=product, **params)
    return product_p.bind(*operands, product=wider, **params), len(product.result)


product_p = _define("product", _describe_product, _run_product)
ad.primitive_jvps[product_p] = _product_jvp
ad.primitive_transposes[product_p] = _product_transpose
batching.primitive_batchers[product_p] = _batch_product


def _define_along_axis(name: str, kernel: Callable[[Tensor, Array, int, Array], None]) -> Any:
    def run(arrays: list[Array], out: Array | None, *, pattern: Pattern, axis: int) -> Array:
        (values,) = arrays
        result = np.empty(values.shape, values.dtype) if out is None else out
        kernel(pattern.tensor, values, axis, result)
        return result

    return _define(name, lambda x, **_: _result_type(x.shape, x.dtype, [x]), run)


def _softmax_jvp(tangent: Any, weights: Any, _: Any, **params: Any) -> Any:
    return weights * (tangent - _fiber_totals_p.bind(weights * tangent, **params))


_fiber_totals_p = _define_along_axis("fiber_totals", kernels.fiber_totals)
ad.deflinear2(_fiber_totals_p, lambda cotangent, _, **kw: [_fiber_totals_p.bind(cotangent, **kw)])

softmax_p = _define_along_axis("softmax", kernels.softmax)
ad.defjvp2(softmax_p, _softmax_jvp)
