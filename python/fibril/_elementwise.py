"""Element-wise operations. The core finds the cells and lines up their values for NumPy."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from fibril import _core
from fibril._arrays import Array, core_scalar, shared_array, view, without_repeats
from fibril._create import from_dense
from fibril._hosts import asarray
from fibril._operands import borrowed, refuse_out, tensor_or_array
from fibril._tensor import Tensor, wrap

# The core computes these as it merges, which spares lining the values up in memory.
_MERGED = {
    getattr(np, name): getattr(_core, name)
    for name in (
        *("add", "subtract", "multiply", "divide", "minimum", "maximum"),
        *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
    )
}


def apply(name: str, function: Callable[..., Any], *operands: Any) -> Tensor:
    """`function` works on NumPy arrays, cell by cell. Numbers and None reach it as they are."""
    given = [x if x is None or np.isscalar(x) else tensor_or_array(x) for x in operands]
    if not any(isinstance(x, Tensor) for x in given):
        return asarray(function(*given))
    sparse = {k: x for k, x in enumerate(given) if isinstance(x, Tensor)}
    dense = {k: x for k, x in enumerate(given) if isinstance(x, np.ndarray) and x.ndim > 0}

    def call(arrays: list[Array]) -> Array:
        lined_up = dict(zip([*sparse, *dense], arrays, strict=True))
        # A fill that no cell holds must not cause a warning.
        with np.errstate(all="ignore"):
            return np.asarray(function(*(lined_up.get(k, x) for k, x in enumerate(given))))

    def call_from_core(arrays: Sequence[_core.Array]) -> _core.View:
        return view(np.ascontiguousarray(call(list(map(shared_array, arrays)))))

    arrays = list(map(without_repeats, dense.values()))
    background = None
    if dense:
        fills = [np.asarray(tensor.fill_value) for tensor in sparse.values()]
        shape = np.broadcast_shapes(*(array.shape for array in dense.values()))
        background = _core.broadcast_to(_as_background(call(fills + arrays)), shape)
    handles = [tensor._handle for tensor in sparse.values()]
    return wrap(_core.apply(name, call_from_core, handles, list(map(borrowed, arrays)), background))


def _as_background(cells: Array) -> _core.Tensor:
    """Its fill is the value that all the cells hold, if there is one, and else 0."""
    if cells.size > 0:
        first = cells.flat[0]
        if not np.any(cells == cells if first != first else cells != first):
            fill = core_scalar(first)
            return _core.full(cells.shape, fill, fill.dtype, _core.Format("coo"))
    return from_dense(cells, "coo", None, 0)._handle


def call_ufunc(ufunc: np.ufunc, *operands: Any, **options: Any) -> Any:
    name = ufunc.__name__
    refuse_out(name, options.pop("out", None))
    if options.pop("where", True) is not True:
        raise TypeError(f"{name}: a tensor takes no where; use fibril.where on the result")
    are_real = all(isinstance(x, Tensor) and x.dtype.kind in "iuf" for x in operands)
    if are_real and ufunc in _MERGED and not options:
        return wrap(_MERGED[ufunc](*(x._handle for x in operands)))
    function = partial(ufunc, **options)
    if ufunc.nout == 1:
        return apply(name, function, *operands)

    def output(index: int, *arrays: Any) -> Any:
        return function(*arrays)[index]

    return tuple(apply(name, partial(output, k), *operands) for k in range(ufunc.nout))


def choose_by(condition: Any, x: Any, y: Any) -> Tensor:
    return apply("where", np.where, condition, x, y)


def clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: None = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Tensor:
    """Limits each cell to a range. Either end may be None, a number, an array or a tensor."""
    refuse_out("clip", out)
    return apply(
        "clip", np.clip, a, min if a_min is None else a_min, max if a_max is None else a_max
    )


def round(a: Any, decimals: int = 0, out: None = None) -> Tensor:
    """Rounds halves to even."""
    refuse_out("round", out)
    return apply("round", partial(np.round, decimals=decimals), a)


def real(val: Any) -> Tensor:
    return apply("real", np.real, val)


def imag(val: Any) -> Tensor:
    return apply("imag", np.imag, val)


def angle(z: Any, deg: bool = False) -> Tensor:
    return apply("angle", partial(np.angle, deg=deg), z)


def nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Tensor:
    """Replaces NaN and the infinities. The result is a new tensor, whatever `copy` says."""
    return apply("nan_to_num", partial(np.nan_to_num, nan=nan, posinf=posinf, neginf=neginf), x)


def isclose(
    a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    return apply("isclose", partial(np.isclose, rtol=rtol, atol=atol, equal_nan=equal_nan), a, b)
