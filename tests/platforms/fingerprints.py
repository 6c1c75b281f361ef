"""Prints a digest of each of some seeded results, which must be the same on every platform."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np

import fibril as fb


def bytes_of(result):
    if isinstance(result, tuple):
        return b"".join(map(bytes_of, result))
    if isinstance(result, fb.Tensor):
        arrays = (*result.coords, result.data, result.fill_value)
        return repr((result.shape, str(result.format))).encode() + bytes_of(arrays)
    return result if isinstance(result, bytes) else np.asarray(result).tobytes()


def written(tensor, name):
    with tempfile.TemporaryDirectory() as folder:
        fb.write(path := Path(folder, name), tensor)
        return path.read_bytes(), fb.read(path)


def results(dtype):
    a, b = (fb.random((3000, 3000), 200_000, seed=k, dtype=dtype, format="csr") for k in (1, 2))
    cube = fb.random((400, 300, 200), 300_000, seed=3, dtype=dtype)
    vast = fb.random((2**40, 2**30, 2**20), 1000, seed=4, dtype=dtype)
    x = fb.random((3000, 8), 24_000, seed=5, dtype=dtype).todense()
    yield "random", (a, cube, vast)
    yield "reshape", (cube.reshape(600, -1, format="csr"), vast.reshape(2**45, 2**45))
    yield "transpose", (cube.transpose(2, 0, 1, format="csf"), a.asformat("bsr(4,4)"))
    yield "arithmetic", (a + b, a * b, a / 3 - 1, a.astype("complex64"))
    yield "reductions", (cube.sum(), cube.sum(0), a.mean(1), a.var(0), a.argmax(1), a.cumsum(1)[:9])
    yield "products", (a @ x, a.T @ x[:, 0], a @ b, fb.prepare(a) @ x)
    yield "MTTKRP", fb.einsum("ijk,jr,kr->ir", cube, x[:300], x[:200])
    yield "masked", fb.matmul(x, x.T, mask=a)
    yield "files", (written(a, "a.mtx"), written(cube, "cube.tns"), written(cube, "cube.fib"))
    if np.dtype(dtype).kind == "f":
        symmetric = a + a.T + 200 * fb.eye(3000, dtype=dtype)
        yield (
            "ranking",
            (fb.matmul(a, b, keep=5), fb.median(a.with_fill(0.5), 1), fb.normalize(a, 1)),
        )
        yield "solvers", (fb.linalg.cg(symmetric, x[:, 0]), fb.linalg.eigsh(symmetric, 3))
        yield "PCA", fb.linalg.svds(a, 3, center=True)


for dtype in ("float64", "float32", "complex128"):
    for name, result in results(dtype):
        print(dtype, name, hashlib.sha256(bytes_of(result)).hexdigest()[:16])
