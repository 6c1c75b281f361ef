"""Conjugate gradients, eigenpairs and singular triplets, against dense LAPACK."""

import signal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import briefly

import fibril as fb
from fibril.linalg import cg, eigsh, svds

sizes = st.sampled_from([1, 2, 9, 40, 150, 260])
dtypes = st.sampled_from(["f8", "f8", "c16", "f4", "c8"])


def accuracy(dtype):
    return 1e-11 if dtype in ("f8", "c16") else 2e-5


@st.composite
def spectra(draw, size):
    """Values that are spread out, but for some that repeat, that cluster or that are zero."""
    values = np.linspace(-1, 2, size)
    for _ in range(draw(st.integers(0, 3))):
        places = np.random.default_rng(draw(st.integers(0, 9))).permutation(size)
        group = places[: draw(st.sampled_from([2, 3, 5, 9, size]))]
        middle, gap = (
            draw(st.sampled_from([3, 2.5, 0, -4])),
            draw(st.sampled_from([0, 0, 1e-9, 1e-4])),
        )
        values[group] = middle + gap * np.arange(len(group))
    return values


def with_spectrum(values, shape, dtype):
    """A matrix with those eigenvalues if it is square, and else with those singular values."""

    def basis(rows):
        cells = np.random.default_rng(rows).normal(size=(2, rows, len(values)))
        return np.linalg.qr(cells[0] + 1j * cells[1] if dtype[0] == "c" else cells[0])[0]

    return ((basis(shape[0]) * values) @ basis(shape[1]).conj().T).astype(dtype)


def assert_orthonormal(columns, tolerance):
    gram = columns.conj().T @ columns
    np.testing.assert_allclose(gram, np.eye(len(gram)), atol=tolerance)


def grid(side):
    line = fb.diags([-1.0, 2, -1], [-1, 0, 1], (side, side), format="csr")
    return fb.kron(line, fb.eye(side)) + fb.kron(fb.eye(side), line)


@given(sizes, dtypes, st.sampled_from(["LM", "LA", "SA"]), st.data())
def test_eigsh_agrees_with_lapack(size, dtype, which, data):
    cells = with_spectrum(data.draw(spectra(size)), (size, size), dtype)
    k, tolerance = data.draw(st.integers(1, min(size, 12))), accuracy(dtype)
    every = np.linalg.eigvalsh(cells.astype("c16"))
    values, vectors = eigsh(fb.asarray(cells), k, which=which)

    assert (values.dtype, vectors.dtype) == (cells.real.dtype, cells.dtype)
    assert (np.diff(values) >= 0).all()
    key = {"LM": np.abs, "LA": np.positive, "SA": np.negative}[which]
    np.testing.assert_allclose(np.sort(key(values)), np.sort(key(every))[-k:], atol=tolerance)
    assert_orthonormal(vectors, tolerance)
    np.testing.assert_allclose(cells @ vectors, vectors * values, atol=tolerance)


@given(sizes, st.sampled_from([(0, 0), (30, 0), (0, 30)]), dtypes, st.booleans(), st.data())
def test_svds_agrees_with_lapack(size, extra, dtype, center, data):
    cells = with_spectrum(abs(data.draw(spectra(size))), np.add(extra, size), dtype)
    k, tolerance = data.draw(st.integers(1, min(size, 12))), max(accuracy(dtype), 1e-7)
    u, s, vt = svds(fb.asarray(cells), k, center=center)

    assert (u.dtype, s.dtype, vt.dtype) == (cells.dtype, cells.real.dtype, cells.dtype)
    cells = cells.astype("c16") - center * cells.astype("c16").mean(axis=0)
    np.testing.assert_allclose(s, np.linalg.svd(cells, compute_uv=False)[:k], atol=tolerance)
    assert_orthonormal(u, accuracy(dtype))
    assert_orthonormal(vt.T, accuracy(dtype))
    np.testing.assert_allclose(cells @ vt.conj().T, u * s, atol=tolerance)
    np.testing.assert_allclose(u.conj().T @ cells, s[:, None] * vt, atol=tolerance)


@briefly
@given(
    sizes, dtypes, st.sampled_from([None, "diagonal", "full"]), st.sampled_from([1, -1]), st.data()
)
def test_cg_agrees_with_lapack(size, dtype, preconditioner, sign, data):
    cells = with_spectrum(sign * (abs(data.draw(spectra(size))) + 0.1), (size, size), dtype)
    b = np.cos(np.arange(size)).astype(dtype)
    inverses = {"diagonal": fb.diags(1 / cells.diagonal().real), "full": np.linalg.inv(cells)}
    x, info = cg(fb.asarray(cells), b, rtol=1e-13, M=inverses.get(preconditioner))
    assert (info, x.dtype) == (0, cells.dtype)
    np.testing.assert_allclose(x, np.linalg.solve(cells.astype("c16"), b), atol=accuracy(dtype))


@pytest.mark.parametrize("gap", [1e-7, 1e-11])
def test_a_tight_cluster_of_more_values_than_are_wanted(gap):
    cluster = 2.5 + gap * np.arange(20)
    values, _ = eigsh(fb.diags(np.r_[cluster, np.linspace(-1, 2, 2000)]), 2, maxiter=200)
    np.testing.assert_allclose(values, cluster[-2:], rtol=0, atol=1e-13)


def test_every_component_of_a_graph_gives_a_zero():
    path = fb.diags([-1.0, [1, *[2] * 38, 1], -1], [-1, 0, 1], (40, 40))
    values, _ = eigsh(fb.kron(fb.eye(11), path), 13, which="SA")
    np.testing.assert_allclose(values, [0] * 11 + [2 - 2 * np.cos(np.pi / 40)] * 2, atol=1e-12)


@pytest.mark.parametrize("matrix", [fb.zeros((300, 300)), fb.eye(300), fb.eye(300, dtype=bool)])
def test_a_matrix_with_one_value(matrix):
    for values, vectors in (eigsh(matrix, 7), svds(matrix, 7)[1::-1]):
        np.testing.assert_allclose(values, float(matrix[0, 0]), atol=1e-14)
        assert_orthonormal(vectors, 1e-13)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_no_square_overflows(scale):
    a = grid(12)
    np.testing.assert_allclose(eigsh(a * scale, 2)[0], eigsh(a, 2)[0] * scale, rtol=1e-12)
    np.testing.assert_allclose(svds(a * scale, 2)[1], svds(a, 2)[1] * scale, rtol=1e-12)
    np.testing.assert_allclose(
        cg(a, np.full(144, scale))[0], cg(a, np.ones(144))[0] * scale, rtol=1e-4
    )


def test_a_start_is_used():
    a, b = grid(12), np.arange(144.0)
    x, _ = cg(a, b, rtol=1e-12)
    np.testing.assert_array_equal(cg(fb.prepare(a), b[:, None], x, maxiter=1)[0], x)
    assert not cg(a, 0 * b, x)[0].any()
    # A start that is an unwanted eigenvector must not end the search.
    lowest = eigsh(a, 1, which="SA")[1]
    np.testing.assert_allclose(eigsh(a, 1, v0=lowest)[0], eigsh(a, 1)[0])


def test_a_real_matrix_takes_a_complex_right_side():
    a, b = grid(9), np.arange(81) * (1 - 2j)
    np.testing.assert_allclose(a @ cg(a, b, rtol=1e-12)[0], b, atol=1e-8)


def test_not_converging_is_never_silent():
    a = grid(40)
    with pytest.warns(RuntimeWarning, match="after 5 iterations"):
        assert cg(a, np.ones(1600), maxiter=5)[1] == 5
    with pytest.warns(RuntimeWarning, match="not converged"):
        assert 0 < cg(a, np.cos(np.arange(1600)), rtol=1e-30)[1] < 16_000
    for solver in (eigsh, svds):
        with pytest.raises(fb.ConvergenceError, match="maxiter"):
            solver(a, 4, maxiter=1)


SOLVERS = {
    "cg": lambda a, **options: cg(a, np.ones(a.shape[0]), rtol=1e-12, **options),
    "eigsh": lambda a, **options: eigsh(a, 2, **options),
    "svds": lambda a, **options: svds(a, 2, **options),
}


@pytest.mark.parametrize("name", SOLVERS)
def test_progress_rises_to_one(name):
    shares = []
    SOLVERS[name](grid(30), progress=shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    assert len(set(shares)) > 3


@pytest.mark.skipif(not hasattr(signal, "SIGVTALRM"), reason="Windows has no such timer")
@pytest.mark.parametrize("name", SOLVERS)
def test_a_signal_stops_a_solve(name):
    def stop(*_):
        raise KeyboardInterrupt

    line = fb.diags([-1.0, 2, -1], [-1, 0, 1], (400_000, 400_000))
    usual = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            SOLVERS[name](line)
    finally:
        signal.signal(signal.SIGVTALRM, usual)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda a: cg(a[:5], np.ones(5)), "must be square"),
        (lambda a: eigsh(a[:5], 1), "must be square"),
        (lambda a: svds(a[0], 1), "must be a matrix"),
        (lambda a: cg(a.at[3, 9].set(1e-6), np.ones(100)), "not symmetric"),
        (lambda a: eigsh(fb.prepare(fb.tril(a)), 1), "not symmetric"),
        (lambda a: eigsh(a * 1j, 1), "not Hermitian"),
        (lambda a: cg(a, np.ones(100), M=fb.tril(a)), "preconditioner is not symmetric"),
        (lambda a: svds(a.at[3, 3].set(np.nan), 1), "NaN"),
        (lambda a: eigsh(a.at[3, 3].set(np.inf), 1), "infinity"),
        (lambda a: cg(a, np.full(100, np.nan)), "b holds a NaN"),
        (lambda a: cg(a, np.ones(99)), "100 cells"),
        (lambda a: cg(a - 4 * fb.eye(100), np.arange(100)), "not positive definite"),
        (lambda a: cg(a, np.ones(100), rtol=-1), "rtol"),
        (lambda a: eigsh(a, 101), "from 1 to 100"),
        (lambda a: svds(a, 0), "from 1 to 100"),
        (lambda a: eigsh(a, which="SM"), "which"),
    ],
)
def test_a_refusal_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call(grid(10))


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("large", [[1e7], [1e11, 1e11, 1e6]])
def test_singular_values_far_below_the_largest_are_resolved(large, dtype):
    values = np.r_[large, np.linspace(2, 1, 200 - len(large))]
    u, s, vt = svds(with_spectrum(values, (230, 200), dtype), 6)
    np.testing.assert_allclose(s, values[:6], rtol=1e-12, atol=1e-14 * large[0])
    for vectors in u, vt.T:
        np.testing.assert_allclose(vectors.conj().T @ vectors, np.eye(6), atol=1e-12)


def test_a_large_float32_eigenvalue_does_not_blur_the_others():
    penalised = fb.diags(np.float32(np.r_[1e8, 1:200]))
    np.testing.assert_allclose(eigsh(penalised, 3, which="SA")[0], [1, 2, 3], rtol=1e-6)
    np.testing.assert_allclose(eigsh(penalised, 3)[0], [198, 199, 1e8], rtol=1e-6)


def test_overflow_is_an_error():
    chain = fb.diags([-1.0, 2, -1], [-1, 0, 1], (90, 90))
    for matrix in chain * 1e306, fb.diags([1e308, 5e307]):
        with pytest.raises(ValueError, match="overflow"):
            svds(matrix, 1)
    with pytest.raises(ValueError, match=r"the solution .* overflow"):
        fb.linalg.cg(chain * 1e-200, np.full(90, 1e200))


def test_a_complex_cluster_in_a_matrix_of_low_rank():
    """The search widens here, and most vectors of a wide block depend on the others."""
    draw = np.random.default_rng(3)
    for k in draw.integers(2, 6, 10):
        values, places = np.zeros(150), draw.permutation(150)
        values[places[:18]] = np.r_[3 + 1e-9 * np.arange(9), 1e-4 * np.arange(9)]
        cells = with_spectrum(values, (150, 180), "c16")
        u, s, vt = svds(cells, k, center=True)
        cells -= cells.mean(axis=0)
        np.testing.assert_allclose(s, np.linalg.svd(cells, compute_uv=False)[:k], rtol=1e-12)
        np.testing.assert_allclose(cells @ vt.conj().T, u * s, atol=1e-12)
