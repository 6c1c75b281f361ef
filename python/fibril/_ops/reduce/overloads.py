"""The overloads that reductions share: an axis or `keepdims` gives a tensor, and else a scalar.

The first three overloads know the options of all reductions. A call that fits none of them is
checked against the function's own parameters.
"""

from collections.abc import Callable
from typing import (
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    Protocol,
    TypedDict,
    TypeVar,
    Unpack,
    overload,
)

import numpy as np

from fibril._adapt.arguments import Integers
from fibril._adapt.arrays import Number
from fibril._typing import Axes, MaybeDtype, Scalar, Tensor, TensorLike, TensorOrScalar

Own = ParamSpec("Own")
"""A reduction's parameters after the tensor."""
Whole = TypeVar("Whole", covariant=True)
"""The type of the result when every axis is reduced."""
Model = TypeVar("Model")


class _Options(TypedDict, total=False):
    where: TensorLike
    initial: Number | None
    ddof: float
    correction: float | None
    weights: TensorLike | None


# fmt: off
class Method(Protocol[Own, Whole]):
    @overload
    def __call__(self, axis: None = ..., dtype: MaybeDtype = ..., *, keepdims: Literal[False] = ...,
                 **options: Unpack[_Options]) -> Whole: ...
    @overload
    def __call__(self, axis: Integers, dtype: MaybeDtype = ..., *, keepdims: bool = ...,
                 **options: Unpack[_Options]) -> Tensor: ...
    @overload
    def __call__(self, axis: Axes = ..., dtype: MaybeDtype = ..., *, keepdims: Literal[True],
                 **options: Unpack[_Options]) -> Tensor: ...
    @overload
    def __call__(self, *args: Own.args, **kwargs: Own.kwargs) -> TensorOrScalar: ...


class Function(Protocol[Own, Whole]):
    @overload
    def __call__(self, a: TensorLike, axis: None = ..., dtype: MaybeDtype = ..., *,
                 keepdims: Literal[False] = ..., **options: Unpack[_Options]) -> Whole: ...
    @overload
    def __call__(self, a: TensorLike, axis: Integers, dtype: MaybeDtype = ..., *,
                 keepdims: bool = ..., **options: Unpack[_Options]) -> Tensor: ...
    @overload
    def __call__(self, a: TensorLike, axis: Axes = ..., dtype: MaybeDtype = ..., *,
                 keepdims: Literal[True], **options: Unpack[_Options]) -> Tensor: ...
    @overload
    def __call__(self, a: TensorLike, *args: Own.args, **kwargs: Own.kwargs) -> TensorOrScalar: ...
    def __get__(self, tensor: object, owner: type | None = ...) -> Method[Own, Whole]: ...
# fmt: on


class _Decorator(Protocol[Whole]):
    def __call__(
        self, function: Callable[Concatenate[TensorLike, Own], Any]
    ) -> Function[Own, Whole]: ...


def _unchanged(function: Any) -> Any:
    return function


# These decorators give a function the overloads above. They differ in the scalar's type.
reduces_to_number: _Decorator[Scalar] = _unchanged
reduces_to_integer: _Decorator[np.int64] = _unchanged
reduces_to_truth: _Decorator[np.bool] = _unchanged


def typed_like(model: Model) -> Callable[[object], Model]:
    """Gives a function the overloads of another that has the same signature."""
    return _unchanged
