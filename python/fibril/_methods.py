"""The operators and methods that a tensor has in common with a NumPy array."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

import fibril

if TYPE_CHECKING:
    from fibril._indexing import At
    from fibril._tensor import Tensor


def _binary(ufunc: np.ufunc, *, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def operator(self: Any, other: Any) -> Any:
        operands = (other, self) if reflected else (self, other)
        return fibril._protocols.array_ufunc(ufunc, "__call__", *operands)

    return operator


def _comparison(ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
    return lambda self, other: fibril._protocols.compare(ufunc, self, other)


def _in_place(ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
    return lambda self, other: fibril._protocols.in_place(ufunc, self, other)


def _unary(ufunc: np.ufunc) -> Callable[[Any], Tensor]:
    return lambda self: ufunc(self)


def _method(name: str) -> Callable[..., Any]:
    """The package's function of that name, which is defined in terms of this class."""

    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(fibril, name)(self, *args, **kwargs)

    method.__name__, method.__doc__ = name, f"See `fibril.{name}`."
    return method


class ArrayMethods:
    """`t += x` makes a new tensor, as it makes a new tuple."""

    __slots__ = ()

    __array_priority__ = 12.0  # Dask picks an implementation by it.

    @property
    def __pandas_priority__(self: Any) -> int:
        """A series takes a vector, and keeps its labels. pandas leaves any other rank to us."""
        return 0 if self.ndim <= 1 else 5000

    __add__, __radd__ = _binary(np.add), _binary(np.add, reflected=True)
    __sub__, __rsub__ = _binary(np.subtract), _binary(np.subtract, reflected=True)
    __mul__, __rmul__ = _binary(np.multiply), _binary(np.multiply, reflected=True)
    __truediv__, __rtruediv__ = _binary(np.divide), _binary(np.divide, reflected=True)
    __floordiv__, __rfloordiv__ = _binary(np.floor_divide), _binary(np.floor_divide, reflected=True)
    __mod__, __rmod__ = _binary(np.remainder), _binary(np.remainder, reflected=True)
    __divmod__, __rdivmod__ = _binary(np.divmod), _binary(np.divmod, reflected=True)
    __pow__, __rpow__ = _binary(np.power), _binary(np.power, reflected=True)
    __lshift__, __rlshift__ = _binary(np.left_shift), _binary(np.left_shift, reflected=True)
    __rshift__, __rrshift__ = _binary(np.right_shift), _binary(np.right_shift, reflected=True)
    __and__, __rand__ = _binary(np.bitwise_and), _binary(np.bitwise_and, reflected=True)
    __or__, __ror__ = _binary(np.bitwise_or), _binary(np.bitwise_or, reflected=True)
    __xor__, __rxor__ = _binary(np.bitwise_xor), _binary(np.bitwise_xor, reflected=True)
    __matmul__, __rmatmul__ = _binary(np.matmul), _binary(np.matmul, reflected=True)
    __iadd__, __isub__ = _in_place(np.add), _in_place(np.subtract)
    __imul__, __itruediv__ = _in_place(np.multiply), _in_place(np.divide)
    __ifloordiv__, __imod__ = _in_place(np.floor_divide), _in_place(np.remainder)
    __ilshift__, __irshift__ = _in_place(np.left_shift), _in_place(np.right_shift)
    __iand__, __ior__ = _in_place(np.bitwise_and), _in_place(np.bitwise_or)
    __ixor__, __ipow__ = _in_place(np.bitwise_xor), _in_place(np.power)
    __imatmul__ = _in_place(np.matmul)
    __eq__, __ne__ = _comparison(np.equal), _comparison(np.not_equal)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)

    all, any = _method("all"), _method("any")
    argmax, argmin = _method("argmax"), _method("argmin")
    max, min = _method("max"), _method("min")
    sum, prod = _method("sum"), _method("prod")
    mean, std, var = _method("mean"), _method("std"), _method("var")
    clip, round = _method("clip"), _method("round")
    diagonal, nonzero, take = _method("diagonal"), _method("nonzero"), _method("take")
    squeeze, swapaxes = _method("squeeze"), _method("swapaxes")
    ravel = flatten = _method("ravel")
    dot = _method("dot")
    real, imag = property(_method("real")), property(_method("imag"))

    def conj(self: Any) -> Tensor:
        return fibril._elementwise.apply("conj", np.ndarray.conj, self)

    conjugate = conj

    @property
    def mT(self) -> Tensor:
        """A view with the last two axes swapped."""
        return fibril.swapaxes(self, -1, -2)

    def copy(self: Any) -> Any:
        """The tensor itself, which cannot change."""
        return self

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return fibril._protocols.array_ufunc(ufunc, method, *inputs, **options)

    def __array_function__(
        self, function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
    ) -> Any:
        return fibril._protocols.array_function(function, types, args, kwargs)

    # What SciPy's solvers ask of a linear operator

    def matvec(self, x: Any) -> Any:
        return fibril.matmul(self, x)

    def rmatvec(self, x: Any) -> Any:
        """The conjugate transpose times `x`."""
        return fibril.matmul(self.mT, np.conj(x)).conj()

    matmat, rmatmat = matvec, rmatvec

    # Indexing

    def __getitem__(self: Any, key: Any) -> Any:
        return fibril._indexing.get(self, key)

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError("a tensor is immutable; t.at[index].set(value) gives a changed one")

    @property
    def at(self: Any) -> At:
        """`t.at[index].set(value)` gives a changed tensor."""
        return fibril._indexing.At(self)

    def __len__(self: Any) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor of rank 0 has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool(fibril.any(self == value))

    # As one number

    def item(self: Any) -> Any:
        """The only cell, as a Python number."""
        if self.size != 1:
            raise ValueError(f"a tensor of shape {self.shape} is not one value; use any() or all()")
        return self[(0,) * self.ndim].item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self: Any) -> int:
        if self.ndim > 0 or self.dtype.kind not in "iu":
            raise TypeError("only a tensor of rank 0 that holds an integer is an index")
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())
