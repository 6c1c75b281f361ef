"""The hosts' COO-like and CSR-like formats, with leading batch axes and trailing dense axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fibril._adapt.arrays import Array
from fibril._ops.create import assemble
from fibril._types.format import Format, from_levels, listed_kinds
from fibril._typing import Tensor


def listed_format(ndim: int, batch: int = 0, dense: int = 0) -> Format:
    kinds = ["dense"] * batch + listed_kinds(ndim - batch - dense) + ["dense"] * dense
    return from_levels(range(ndim), kinds)


def from_fibers(shape: Sequence[int], coords: Sequence[Array], fibers: Array) -> Tensor:
    """`fibers[n]` is the dense subarray of entry n. Its coordinate on axis k is `coords[k][n]`."""
    if len(coords) == 0:
        stacked = from_fibers([1, *shape], [np.zeros(len(fibers), np.int32)], fibers)
        return stacked.reshape(shape, format="dense")
    format = listed_format(len(shape), dense=len(shape) - len(coords))
    positions = {0: [0, len(fibers)]}
    return assemble(shape, format, positions, dict(enumerate(coords)), fibers.reshape(-1))


def index_dtype(tensor: Tensor) -> type[np.signedinteger]:
    """One dtype that fits both positions and coordinates, for hosts that use the same for both."""
    return np.int32 if max(*tensor.shape, tensor.nnz, 0) < 2**31 else np.int64


def compressed_arrays(tensor: Tensor, index: DTypeLike, level: int = 1) -> tuple[Array, Array]:
    """The positions and coordinates of a level that is compressed."""
    positions, coordinates = tensor.storage.positions(level), tensor.storage.coordinates(level)
    assert positions is not None
    assert coordinates is not None
    return positions.astype(index, copy=False), coordinates.astype(index, copy=False)


@dataclass(frozen=True)
class Compressed:
    """CSR, CSC, BSR or BSC."""

    batch: int = 0
    dense: int = 0
    by_columns: bool = False
    block: tuple[int, ...] = ()

    @staticmethod
    def of(tensor: Tensor) -> "Compressed | None":
        return Compressed._of_format(tensor.format, tensor.ndim)

    @staticmethod
    @lru_cache
    def _of_format(format: Format, ndim: int) -> "Compressed | None":
        levels = format.levels
        batch = next((k for k, level in enumerate(levels) if level.kind != "dense"), 0) - 1
        if not 0 <= batch <= ndim - 2:
            return None
        block = tuple(level.block for level in levels if level.part == "mod")
        guess = Compressed(batch, ndim - batch - 2, levels[batch].axis != batch, block)
        return guess if len(block) in (0, 2) and guess.format == format else None

    @property
    def name(self) -> str:
        return f"{'b' if self.block else 'c'}s{'c' if self.by_columns else 'r'}"

    def divides(self, shape: Sequence[int]) -> bool:
        """Whether the blocks divide the shape evenly, as every host requires."""
        return not any(n % size for n, size in zip(shape[self.batch :], self.block, strict=False))

    @property
    @lru_cache  # noqa: B019, since there are only a few kinds
    def format(self) -> Format:
        names = [f"d{axis}" for axis in range(self.batch + 2 + self.dense)]
        pair = names[self.batch : self.batch + 2]
        inner = [f"{name} mod {size}" for name, size in zip(pair, self.block, strict=False)]
        outer = [part.replace("mod", "floordiv") for part in inner] or pair
        major, minor = outer[::-1] if self.by_columns else outer
        levels = [*names[: self.batch], major, minor, *inner, *names[self.batch + 2 :]]
        kinds = [f"{level} : {'compressed' if level == minor else 'dense'}" for level in levels]
        return Format(f"({', '.join(names)}) -> ({', '.join(kinds)})")

    def load(self, shape: Sequence[int], starts: Array, indices: Array, values: Array) -> Tensor:
        """Each batch has its own row of each array. `indices` and `values` may have spare room."""
        if self.batch > 0:
            counts, room = starts[..., -1:], indices.shape[-1]
            if starts[..., 0].any() or (counts > room).any():
                raise ValueError(
                    f"asarray: each batch's positions must run from 0 to at most {room}"
                )
            used = np.arange(room) < counts
            starts = np.append(0, np.diff(starts).cumsum())
            indices, values = indices[used], values[used]
        count, level = int(starts[-1]), self.batch + 1
        stored = values[:count].reshape(-1)
        return assemble(shape, self.format, {level: starts}, {level: indices[:count]}, stored)


def arrays_on_gpu(tensor: Tensor, take: Callable[[Any], Any]) -> tuple[str, Any, list[Any]]:
    """The format's name, the values and the index arrays, sharing the tensor's memory.

    The index arrays are positions and coordinates for "csr" and "csc". Any other format gives "coo"
    and one array per axis. `take` is the host's `from_dlpack`.
    """
    kind = Compressed.of(tensor)
    if kind is None or kind.batch or kind.dense or kind.block:
        listed = tensor.asformat("coo")
        return "coo", take(listed.data), list(map(take, listed.coords))
    storage = tensor.asformat(kind.format).storage  # This drops any fixed index widths.
    indices = storage.positions(1), storage.coordinates(1)
    return kind.name, take(storage.values), list(map(take, indices))
