"""Fibril's own placeholders for a tensor that is not made until it is needed."""

from numpy.typing import DTypeLike

from fibril._typing import Tensor


class Deferred:
    def tensor(self) -> Tensor:
        raise NotImplementedError


def owns(x: object) -> bool:
    return isinstance(x, Deferred)


def load(x: Deferred, dtype: DTypeLike | None) -> Tensor:
    return x.tensor()
