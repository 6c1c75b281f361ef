"""Tensors on a GPU, from Python. Translated kernels run these too: they need no other library."""

import inspect
import operator
import pickle
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest

import fibril as fb
from fibril._interop.frameworks import kernels
from fibril._interop.frameworks.product import Product

A = (fb.random((30, 20), 150, seed=0, format="csr") - 0.25).with_fill(0)
B = fb.random((30, 20), 100, seed=1, format="csr")
CUBE = fb.random((30, 20, 7), 200, seed=2)
X, Y = (np.random.default_rng(0).random((n, 5)) for n in (20, 30))


def send(x):
    """A tensor, or a NumPy array, on the GPU."""
    if isinstance(x, np.ndarray):
        return fb.asarray(x, format="dense").to_device("cuda").todense()
    return x.to_device("cuda") if isinstance(x, fb.Tensor) else x


def fetch(x):
    return fb.asarray(x).to_device("cpu").todense()


def assert_same(found, wanted, **tolerance):
    if isinstance(wanted, tuple | list):
        for pair in zip(found, wanted, strict=True):
            assert_same(*pair, **tolerance)
        return
    if isinstance(wanted, fb.Tensor):
        assert (found.device, found.format, found.nnz) == ("cuda", wanted.format, wanted.nnz)
        np.testing.assert_allclose(float(abs(found.fill_value)), float(abs(wanted.fill_value)))
        found, wanted = fetch(found), wanted.todense()
    elif isinstance(found, fb.DeviceArray):
        found = fetch(found)
    if tolerance:
        np.testing.assert_allclose(found, wanted, **tolerance, strict=True)
    else:
        np.testing.assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize(
    ("call", "operands"),
    [
        (operator.add, (A, B)),
        (operator.mul, (A, Y[:, :1].copy())),
        (operator.mul, (A * 1j, B)),
        (operator.gt, (A > 0, B > 0.5)),
        (lambda a: 2 * a.astype("complex64") + 1.5, (A,)),
        (lambda a: a.astype("f") * np.float64(3), (A,)),
        (lambda a, b: ((a > 0) & (b > 0)) | ~(a < 0.5), (A, B)),
        (lambda a: (a**2, abs(a) ** 0.5, np.sqrt(a * a), np.isnan(a / a), +a, -a), (A,)),
        (lambda a: a / a.sum(axis=1, keepdims=True), (A,)),
        (lambda a, b: fb.where(a > 0, a, b), (A, B)),
        (lambda a: (a.sum(), a.mean(0), a.max(1), a.std(0), a.argmax(1), a.any(0)), (A,)),
        (lambda a: (a[3], a[2:20:3, ::-1], a[[4, 4, -1]], a[:, [0, 5]], a[7, 3]), (A,)),
        (lambda a, rows: (a[rows], fb.take(a, rows, 0)), (A, np.array([5, 0, -2]))),
        (lambda a, rows: a[rows], (A, Y[:, 0] > 0.5)),
        (lambda a: (a[a > 0.5], a.nonzero()), (A,)),
        (lambda a, b: (fb.concatenate([a, b], 1), fb.stack([a, b]), fb.triu(a)), (A, B)),
        (lambda a: (fb.normalize(a, 1), fb.normalize(a, 0, 1), fb.softmax(a, 0)), (A,)),
        (lambda a, values: a.with_values(values), (A, np.arange(150))),
        (operator.matmul, (A, X)),
        (operator.matmul, (A, X[:, 0].copy())),
        (lambda a, y: a.T @ y, (A, Y)),
        (lambda a, y, x: fb.einsum("ir,jr->ij", y, x, mask=a), (A, Y, X)),
        (lambda t, y, x: fb.einsum("ijk,ir,jr->kr", t, y, x), (CUBE, Y, X)),
        (lambda t, x: fb.tensordot(t, x, (1, 0), format="coo"), (CUBE, X)),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value encountered in divide")
def test_results_are_the_cpus_and_stay_on_the_gpu(call, operands):
    assert_same(call(*map(send, operands)), call(*operands), rtol=1e-13)


RULES = {
    "a fill from a dense operand": lambda a, b, x, y: a[:, :5] < y,
    "where": lambda a, b, x, y: np.divide(a, a.sum(1, keepdims=True), where=a.pattern),
    "where, with a fill": lambda a, b, x, y: np.add(a, 1.0, where=~b.pattern),
    "where in a reduction": lambda a, b, x, y: a.sum(1, where=b.pattern),
    "a mask of true cells": lambda a, b, x, y: fb.einsum("ir,jr->ij", y, x, mask=b > 0.5),
    "a mask that leaves out": lambda a, b, x, y: fb.einsum("ir,jr->ij", y, x, mask=~b.pattern),
    "CSR stays": lambda a, b, x, y: (a[:20] + a[:20].T, fb.tril(a), a * b.sum(0)),
    "a dense result": lambda a, b, x, y: a - a.mean(axis=0),
    "softmax": lambda a, b, x, y: fb.softmax(a.with_fill(-np.inf), 1),
    "keep": lambda a, b, x, y: fb.matmul(a, x, keep=2),
    "topk": lambda a, b, x, y: fb.topk(a, 2),
    "compact": lambda a, b, x, y: fb.compact(a, 0),
    "prepare": lambda a, b, x, y: fb.prepare(a).shape,
    "svds": lambda a, b, x, y: fb.linalg.svds(a, 2)[1],
}


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_holds_or_is_refused_by_name(rule):
    wanted = RULES[rule](A, B, X, Y)
    try:
        found = RULES[rule](*map(send, (A, B, X, Y)))
    except ValueError as error:
        message = str(error)
    else:
        assert_same(found, wanted, rtol=1e-13)
        return
    assert "runs on the CPU only" in message


def test_the_fills_are_checked_there_too():
    with pytest.raises(ValueError, match="fill"):
        fb.softmax(send(A + 1), 1)
    with pytest.warns(RuntimeWarning, match="invalid value"):
        send(A) / send(B)


def test_a_long_row_is_folded_in_pieces():
    row = fb.random((1, 10**6), 30_000, seed=3, format="csr") - 0.5
    for call in (fb.sum, fb.var, fb.argmin, fb.max, fb.normalize):
        assert_same(call(send(row), 1), call(row, 1), rtol=1e-11)


@pytest.mark.parametrize("ufunc", [np.exp, np.log, np.expm1, np.log1p, np.sin, np.cos, np.tanh])
def test_transcendental_functions_come_close(ufunc):
    assert_same(ufunc(send(B)), ufunc(B), rtol=1e-14)


def works_on_the_cpu(function, more):
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            function(A, *more)
    except Exception:
        return False
    return True


def public_calls():
    """Every function and method that takes one matrix, or two, or one and an axis."""
    functions = [getattr(fb, name) for name in fb.__all__]
    methods = [getattr(fb.Tensor, name) for name in dir(fb.Tensor) if name[0] != "_"]
    for function in filter(inspect.isfunction, functions + methods):
        for more in ((), (B,), (1,), (1, 1)):
            name = function.__name__
            is_left_out = name in ("set_threads", "threads", "write") or name.startswith("to_")
            if not is_left_out and works_on_the_cpu(function, more):
                yield pytest.param(function, more, id=f"{name}-{len(more)}")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("function", "more"), list(public_calls()))
def test_a_call_is_right_or_says_that_it_needs_the_cpu(function, more):
    wanted = function(A, *more)
    try:
        found = function(send(A), *map(send, more))
    except (ValueError, TypeError) as error:
        message = str(error)
    else:
        if isinstance(wanted, fb.Tensor | np.ndarray | np.generic):
            assert_same(found, wanted, rtol=1e-12)
        return
    assert "GPU" in message


def test_nothing_changes_its_device_unasked():
    for call in (operator.add, operator.mul, lambda a, b: fb.concatenate([a, b])):
        for pair in ((send(A), B), (A, send(B)), (send(A), B.todense()), (A, send(B.todense()))):
            with pytest.raises(ValueError, match="on the CPU and another on the GPU"):
                call(*pair)
    for pair in ((send(A), X), (A, send(X))):
        with pytest.raises(ValueError, match="on the CPU and another on the GPU"):
            operator.matmul(*pair)
    for call in (np.arctan, pickle.dumps, fb.Tensor.to_scipy, lambda a: a @ a.T, lambda a: a**3):
        with pytest.raises(ValueError, match="CPU"):
            call(send(A))
    with pytest.raises(ValueError, match="there is no GPU 99"):
        A.to_device("cuda:99")


class Interface:
    """An array that offers only the CUDA Array Interface."""

    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


class Producer:
    """One that offers only DLPack, and perhaps only its old form."""

    def __init__(self, array, kind=2, knows_versions=True):
        self.array, self.kind, self.knows_versions = array, kind, knows_versions

    def __dlpack_device__(self):
        return self.kind, 0

    def __dlpack__(self, stream, **newer):
        if newer and not self.knows_versions:
            raise TypeError("unexpected keyword argument")
        assert stream == 1
        return self.array.__dlpack__(stream=stream, **newer)


def test_arrays_come_in_by_either_protocol():
    cells = send(X)
    managed, old = Producer(cells, kind=13), Producer(cells, knows_versions=False)
    for given in (Interface(cells), Interface(cells, stream=1), Producer(cells), managed, old):
        assert_same(send(A) @ given, A @ X)
    assert_same(fb.asarray(Interface(cells, shape=(5, 20), strides=(8, 40))), fb.asarray(X.T))
    with pytest.raises(ValueError, match="host's memory"):
        fb.asarray(Interface(cells, data=(X.ctypes.data, False)))
    with pytest.raises(TypeError, match="not a plain array"):
        fb.asarray(Interface(cells, mask=cells))


def test_a_tensors_own_memory_is_read_only():
    tensor = send(A)
    assert "dltensor_versioned" in repr(tensor.data.__dlpack__(max_version=(1, 0)))
    assert "versioned" not in repr(tensor.data.__dlpack__())
    address, is_marked = tensor.data.__cuda_array_interface__["data"]
    assert not is_marked  # PyTorch would refuse it.
    ones = send(fb.full(150, 1.0))
    for out in (tensor.data, Interface(tensor.data, data=(address, True))):
        with pytest.raises(ValueError, match="writable"):
            ones.todense(out)
    out = send(np.zeros((30, 5)))
    assert fb.matmul(tensor, send(X), out=out) is out
    assert_same(out, A @ X)
    assert_same(tensor, A)


def test_raw_levels_are_checked_and_sorted_there():
    def assembled(columns):
        values = send(np.arange(1.0, 5))
        return fb.assemble((2, 9), "csr", {1: [0, 3, 4]}, {1: send(np.array(columns))}, values)

    wanted = fb.from_coords([[0, 0, 1], [2, 7, 0]], [2.0, 4, 4], (2, 9), format="csr")
    assert_same(assembled([7, 2, 7, 0]), wanted)
    with pytest.raises(ValueError, match="element 2 is 9"):
        assembled([7, 2, 9, 0])


def test_a_stand_in_for_cupy_gets_the_arrays_where_they_lie(monkeypatch):
    """test_libraries.py has the same with CuPy itself."""

    class Matrix(SimpleNamespace):
        def tocoo(self):
            return self

    def coo_matrix(arrays, shape, copy):
        return Matrix(format="coo", shape=shape, data=arrays[0], row=arrays[1][0], col=arrays[1][1])

    sparse = SimpleNamespace(issparse=lambda x: isinstance(x, Matrix), coo_matrix=coo_matrix)
    cuda = SimpleNamespace(Device=lambda _: np.errstate())
    monkeypatch.setitem(sys.modules, "cupyx.scipy.sparse", sparse)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(from_dlpack=Interface, cuda=cuda))
    assert_same(fb.asarray(send(A.asformat("coo")).to_cupy()), A.asformat("coo"))
    with pytest.raises(ValueError, match="CuPy holds matrices"):
        send(CUBE).to_cupy()


@pytest.mark.parametrize("text", ["ij:*,jr,ir", "ij:ir,jr,*", "ij:*,ir,jr", "ij:i,*", "ij:*,i,j,"])
def test_the_frameworks_products_in_a_queued_stream(text):
    arrays = {"*": A.data, "ir": Y, "jr": X, "i": Y[:, 0].copy(), "j": X[:, 0].copy()}
    product = Product.parse(text)
    operands = [arrays[term] for term in product.operands]
    pattern, sent, out = send(A), list(map(send, operands)), send(np.zeros(A.nnz))
    with fb._core.QueuedStream(0):
        found = kernels.multiply(product, pattern, sent, A.dtype)
        kernels.softmax(pattern, pattern.data, 1, out)
    assert_same(found, kernels.multiply(product, A, operands, A.dtype))
    assert_same(out, fb.softmax(A, 1).data)
