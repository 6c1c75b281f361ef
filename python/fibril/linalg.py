"""Iterative solvers that run wholly in the core: conjugate gradients, eigenpairs and the SVD.

The arguments mean what SciPy's do. Each solver computes in double precision, and gives the same
bits on any number of threads. Its results are float32 or complex64 only if its operands are.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from numbers import Real
from typing import SupportsIndex

from fibril import _core
from fibril._adapt.arguments import choose, integer
from fibril._adapt.arrays import Array, view
from fibril._adapt.operands import dense_argument
from fibril._types.prepared import Prepared, core_matrix
from fibril._typing import TensorLike

__all__ = ["cg", "eigsh", "svds"]


def _vector(x: TensorLike, name: str) -> _core.View:
    """As in SciPy, a matrix of one column is a vector too."""
    cells = dense_argument(x)
    return view(cells[:, 0] if cells.shape[1:] == (1,) else cells, f"the cells of {name}")


def _tolerance(number: float, name: str) -> float:
    if not isinstance(number, Real):
        raise TypeError(f"{name} must be a real number, not {number!r}")
    return float(number)


def _limit(maxiter: SupportsIndex | None) -> int | None:
    return None if maxiter is None else integer(maxiter, "maxiter")


def cg(
    a: TensorLike | Prepared,
    b: TensorLike,
    x0: TensorLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0,
    maxiter: SupportsIndex | None = None,
    M: TensorLike | Prepared | None = None,
    progress: Callable[[float], None] | None = None,
) -> tuple[Array, int]:
    """Solves `a @ x = b` by conjugate gradients. Returns `(x, 0)` if the solver has converged.

    Otherwise it issues a `RuntimeWarning`, and returns the number of iterations in place of the 0.

    Args:
        a: A symmetric or Hermitian positive definite matrix, as a tensor or a prepared one.
        b: A vector.
        x0: The first guess. By default, zero.
        rtol: The solver stops once `norm(b - a @ x) <= max(rtol * norm(b), atol)`.
        atol: The absolute tolerance in that test.
        maxiter: The most iterations. By default, ten for each row.
        M: A preconditioner, which approximates the inverse of `a`. A diagonal one costs least.
        progress: A function that is called with the progress towards the tolerance, from 0 to 1.

    Raises:
        ValueError: The shapes do not fit, an operand holds a NaN or an infinity, or `a` or `M` is
            not symmetric or proves not to be definite.

    Examples:
        >>> fb.linalg.cg(fb.asarray([[4, 1], [1, 3]]), [6, 7])
        (array([1., 2.]), 0)
    """
    if callable(M):
        raise TypeError("cg: M must be a matrix; for a function, use SciPy's cg with this tensor")
    start = None if x0 is None else _vector(x0, "x0")
    tolerances = _tolerance(rtol, "rtol"), _tolerance(atol, "atol")
    options = *tolerances, _limit(maxiter), None if M is None else core_matrix(M), progress
    x, has_converged, iterations, residual = _core.cg(
        core_matrix(a), _vector(b, "b"), start, *options
    )
    if not has_converged:
        warnings.warn(
            f"cg: it has not converged after {iterations} iterations, and the residual's norm is "
            f"{residual:.3g}; raise maxiter or the tolerance, or give a preconditioner M",
            RuntimeWarning,
            stacklevel=2,
        )
    return x.own([x.size]), 0 if has_converged else max(iterations, 1)


def eigsh(
    a: TensorLike | Prepared,
    k: SupportsIndex = 6,
    *,
    which: str = "LM",
    tol: float = 0,
    maxiter: SupportsIndex | None = None,
    v0: TensorLike | None = None,
    progress: Callable[[float], None] | None = None,
) -> tuple[Array, Array]:
    """`k` eigenvalues in ascending order, and a matrix with their eigenvectors as its columns.

    A repeated eigenvalue appears as often as its multiplicity.

    Args:
        a: A symmetric or Hermitian matrix, as a tensor or a prepared one.
        k: How many eigenvalues to find, from 1 to the number of rows.
        which: "LM" for the largest magnitudes, "LA" for the largest values, "SA" for the smallest.
        tol: The relative accuracy of the values. 0 asks for the full precision of the dtype.
        maxiter: The most restarts. By default, ten for each row.
        v0: One of the vectors to start from.
        progress: A function that is called with the progress towards the tolerance, from 0 to 1.

    Raises:
        ValueError: `a` is not square or not symmetric, or holds a NaN or an infinity, or `k` or
            `which` is out of range.
        fibril.ConvergenceError: The solver did not converge within `maxiter` restarts.

    Examples:
        >>> values, vectors = fb.linalg.eigsh(fb.diags([3.0, 1, 4, 1, 5]), 3, which="SA")
        >>> values, vectors.shape
        (array([1., 1., 3.]), (5, 3))
    """
    end, count = choose(_core.Which.__members__, which, "eigsh: which"), integer(k, "k")
    start = None if v0 is None else _vector(v0, "v0")
    tol = _tolerance(tol, "tol")
    values, vectors = _core.eigsh(core_matrix(a), count, end, tol, _limit(maxiter), start, progress)
    return values.own([count]), vectors.own([count, vectors.size // count]).T


def svds(
    a: TensorLike | Prepared,
    k: SupportsIndex = 6,
    *,
    center: bool = False,
    tol: float = 0,
    maxiter: SupportsIndex | None = None,
    progress: Callable[[float], None] | None = None,
) -> tuple[Array, Array, Array]:
    """The `k` largest singular values `s`, in descending order, and their vectors: `u, s, vt`.

    Values below about 1e-13 of the largest are not told apart from zero.

    Args:
        a: A matrix, as a tensor or a prepared one.
        k: How many singular values to find, from 1 to the smaller extent.
        center: Subtract each column's mean, without forming the centred matrix. This is PCA:
            `u * s` are the scores, and the rows of `vt` the components.
        tol: The relative accuracy of the values. 0 asks for the full precision of the dtype.
        maxiter: The most restarts. By default, ten times the smaller extent.
        progress: A function that is called with the progress towards the tolerance, from 0 to 1.

    Raises:
        ValueError: `a` is not a matrix, or holds a NaN or an infinity, or `k` is out of range.
        fibril.ConvergenceError: The solver did not converge within `maxiter` restarts.

    Examples:
        >>> u, s, vt = fb.linalg.svds(fb.asarray([[0, 2, 0], [3, 0, 4]]), 1)
        >>> u.shape, s, vt.shape
        ((2, 1), array([5.]), (1, 3))
    """
    count, tol = integer(k, "k"), _tolerance(tol, "tol")
    u, s, vt = _core.svds(core_matrix(a), count, bool(center), tol, _limit(maxiter), progress)
    return u.own([count, u.size // count]).T, s.own([count]), vt.own([count, vt.size // count])
