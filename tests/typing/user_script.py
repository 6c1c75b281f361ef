"""A user's program. It must run, and pass `mypy --strict` and pyright with no cast or ignore."""

import math
import tempfile
from pathlib import Path
from typing import Any, TypeAlias, assert_type

import numpy as np
from numpy.typing import ArrayLike, NDArray

import fibril as fb
from fibril import Tensor

Array: TypeAlias = NDArray[Any]
Scalar: TypeAlias = np.number[Any]


def expect(kind: type, *results: object) -> None:
    """`assert_type` does nothing at run time. This holds the results to what it was told."""
    assert [type(x) for x in results if not isinstance(x, kind)] == []


def build_ratings(users: ArrayLike, films: ArrayLike, stars: ArrayLike) -> Tensor:
    ratings, places = fb.from_coords([users, films], stars, (4, 4), return_inverse=True)
    expect(np.ndarray, assert_type(places, Array), assert_type(ratings.data, Array))

    builder = fb.Builder(ratings.shape)
    builder.extend(ratings.coords, ratings.data)
    builder.append((3, 3), 2.0)
    return assert_type(builder.finish("csr"), Tensor)


def summarise(t: Tensor, axis: int | None, keepdims: bool) -> float:
    expect(
        np.number,
        assert_type(t.sum(), Scalar),
        assert_type(t.mean(where=t.pattern), Scalar),
        assert_type(t.max(axis=None), Scalar),
        assert_type(t.std(ddof=1), Scalar),
        assert_type(fb.nanmin(t), Scalar),
        assert_type(fb.norm(t), Scalar),
        assert_type(fb.median(t), Scalar),
        assert_type(fb.quantile(t, 0.9), Scalar),
        assert_type(fb.average(t, weights=np.ones((4, 4))), Scalar),
        assert_type(t.fill_value, Scalar),
    )
    expect(np.bool, assert_type((t > 4).any(), np.bool))
    expect(np.int64, assert_type(t.argmax(), np.int64), assert_type(fb.count_nonzero(t), np.int64))
    expect(
        Tensor,
        assert_type(t.sum(axis=0), Tensor),
        assert_type(t.sum(1, np.float32, where=np.ones(4, bool)), Tensor),
        assert_type(t.sum(keepdims=True), Tensor),
        assert_type(t.var((0, 1), keepdims=True), Tensor),
        assert_type(t.min(axis=0, keepdims=keepdims), Tensor),
        assert_type(t.all(axis=1), Tensor),
        assert_type(t.argmin(axis=1), Tensor),
        assert_type(fb.sum(np.eye(2), axis=0), Tensor),
        assert_type(fb.norm(t, axis=1), Tensor),
        assert_type(fb.percentile(t, [50, 90]), Tensor),
        assert_type(fb.nanquantile(t, 0.5, axis=0), Tensor),
    )
    print(t.sum(axis, keepdims=keepdims))
    spread = t.max() - t.min()
    return math.sqrt(t.var()) / float(spread) if spread > 0 else 0.0


def centre(t: Tensor) -> Tensor:
    means = t.sum(axis=1, keepdims=True) / t.pattern.sum(axis=1, keepdims=True)
    centred = assert_type((t - means) * t.pattern, Tensor)
    centred *= 0.5
    centred //= 0.25
    quotient, _ = assert_type(divmod(t, 2), tuple[Tensor, Tensor])
    expect(
        Tensor,
        quotient,
        assert_type(centred, Tensor),
        assert_type(1 - 2.0 * t**2 % 3, Tensor),
        assert_type(2**t, Tensor),
        assert_type(t * np.arange(4) + [1, 0, 0, 0], Tensor),
        assert_type(t / t.sum(), Tensor),
        assert_type(abs(-t).real, Tensor),
        assert_type(t == 0, Tensor),
        assert_type(~(t < 1) & (t != 5) | (t >= t.T), Tensor),
        assert_type(fb.where(t > 3, t, 0), Tensor),
    )
    expect(tuple, assert_type(fb.where(t > 3), tuple[Array, ...]))
    return centred


def multiply(t: Tensor, factors: NDArray[np.float64], out: Array | None) -> None:
    expect(
        Tensor,
        assert_type(t @ t.T, Tensor),
        assert_type(t.dot(t), Tensor),
        assert_type(fb.dot(t, 2), Tensor),
        assert_type(fb.matmul(t, t), Tensor),
        assert_type(fb.matmul(t, factors, format="csr"), Tensor),
        assert_type(fb.matmul(factors, factors.T, mask=t), Tensor),
        assert_type(fb.tensordot(t, t, 1), Tensor),
        assert_type(fb.tensordot(t, factors, ([1], [0]), format="coo"), Tensor),
        assert_type(fb.einsum("ij,kj->ik", t, t), Tensor),
        assert_type(fb.einsum("ij,jr->ir", t, factors, format="coo"), Tensor),
        assert_type(fb.einsum("ir,jr->ij", factors, factors, mask=t), Tensor),
        fb.einsum(t, [0, 1], [1, 0]),
    )
    expect(
        np.ndarray,
        assert_type(t @ factors, Array),
        assert_type(t @ [1, 2, 3, 4], Array),
        assert_type([1, 2, 3, 4] @ t, Array),
        assert_type(t.dot(factors), Array),
        assert_type(t.matvec(np.ones(4)), Array),
        assert_type(fb.matmul(factors.T, t), Array),
        assert_type(fb.matmul(t, t, out=np.empty((4, 4))), Array),
        assert_type(fb.matmul(t, factors, out=out), Array),
        assert_type(fb.tensordot(t, factors, 1), Array),
        assert_type(fb.einsum("ij,jr->ir", t, factors), Array),
        assert_type(fb.einsum("ij->j", t, out=np.empty(4)), Array),
        assert_type(fb.cov(t), Array),
    )


def select(t: Tensor, rows: NDArray[np.int64]) -> float:
    expect(
        Tensor,
        assert_type(t[1:3], Tensor),
        assert_type(t[0, 1:], Tensor),
        assert_type(t[:, 0], Tensor),
        assert_type(t[..., None], Tensor),
        assert_type(t[rows], Tensor),
        assert_type(t[[0, 1], rows], Tensor),
        assert_type(t[t > 3], Tensor),
        assert_type(t[np.ix_(rows, rows)], Tensor),
        assert_type(fb.asarray([[0, 0.5], [2, 0]]), Tensor),
        assert_type(t.take(rows, axis=0), Tensor),
        assert_type(t.at[0, :2].add(1).copy(), Tensor),
        assert_type(t.keep_largest(1, axis=1), Tensor),
        assert_type(fb.vstack([t, np.eye(4)]).reshape(2, -1), Tensor),
        assert_type(fb.unique_inverse(t).inverse_indices, Tensor),
    )
    values, counts = assert_type(fb.unique(t, return_counts=True), tuple[Array, Array])
    expect(np.ndarray, values, counts, assert_type(fb.unique_counts(t).counts, Array))
    # The rank decides what integers give, so a checker lets either through.
    row: Tensor = t[0]
    cell: float = t[0, 1]
    return cell + row.nnz


def main() -> None:
    ratings = build_ratings([0, 0, 1, 2], np.array([1, 2, 0, 2]), [5.0, 3.0, 4.0, 1.0])
    with tempfile.TemporaryDirectory() as folder:
        fb.write(Path(folder, "ratings.fib"), ratings)
        assert assert_type(fb.array_equal(fb.read(Path(folder, "ratings.fib")), ratings), bool)
    print(summarise(ratings, None, False), select(ratings, np.array([2, 0])))
    multiply(centre(ratings), np.random.default_rng(0).random((4, 2)), None)


if __name__ == "__main__":
    main()
