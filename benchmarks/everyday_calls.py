"""The calls of the everyday race, by the names that its table gives them.

A and B are CSR. In the second list, K is CSC, C is COO and R is BSR.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from everyday_inputs import Operands

import fibril as fb

Spelling = Callable[[Operands], Any]


class Call(NamedTuple):
    fibril: Spelling
    scipy: Spelling


def alike(spelling: Spelling) -> Call:
    return Call(spelling, spelling)


def to_array(spelling: Spelling) -> Call:
    """SciPy answers with a NumPy array, so Fibril's time includes making one."""
    return Call(lambda o: spelling(o).todense(), spelling)


CSR = {
    # Products
    "A @ x": alike(lambda o: o.a @ o.x),
    "A.T @ x": alike(lambda o: o.a.T @ o.x),
    "x @ A": alike(lambda o: o.x @ o.a),
    "coo @ x": alike(lambda o: o.coo @ o.x),
    "A @ X8": alike(lambda o: o.a @ o.x8),
    "A @ X64": alike(lambda o: o.a @ o.x64),
    "A.T @ X8": alike(lambda o: o.a.T @ o.x8),
    "A @ groups": alike(lambda o: o.a @ o.groups),
    "groups.T @ A": alike(lambda o: o.groups.T @ o.a),
    "csc @ frontier": alike(lambda o: o.csc @ o.frontier),
    "kron(I, A)": Call(
        lambda o: fb.kron(o.identity, o.a), lambda o: sp.kron(o.identity, o.a, "csr")
    ),
    # Element-wise operations
    "A + B": alike(lambda o: o.a + o.b),
    "A * B": alike(lambda o: o.a * o.b),
    "A + A.T": alike(lambda o: o.a + o.a.T),
    "A * 2": alike(lambda o: o.a * 2),
    "A > 1": alike(lambda o: o.a > 1),
    "abs(A)": alike(lambda o: abs(o.a)),
    "log1p(A)": Call(lambda o: np.log1p(o.a), lambda o: o.a.log1p()),
    "A * x": alike(lambda o: o.a * o.x),
    "A * x[:, None]": alike(lambda o: o.a * o.x[:, None]),
    # Reductions
    "A.sum()": alike(lambda o: o.a.sum()),
    "A.sum(0)": to_array(lambda o: o.a.sum(axis=0)),
    "A.sum(1)": to_array(lambda o: o.a.sum(axis=1)),
    "A.mean(0)": to_array(lambda o: o.a.mean(axis=0)),
    "A.max(1)": alike(lambda o: o.a.max(axis=1)),
    "count_nonzero(A, 1)": Call(
        lambda o: fb.count_nonzero(o.a, axis=1).todense(), lambda o: o.a.count_nonzero(axis=1)
    ),
    "A.diagonal()": to_array(lambda o: o.a.diagonal()),
    # Indexing
    "A[i, i]": alike(lambda o: o.a[o.half, o.half]),
    "A[i]": alike(lambda o: o.a[o.half]),
    "A[:i]": alike(lambda o: o.a[: o.half]),
    "A[:, :i]": alike(lambda o: o.a[:, : o.half]),
    "A[rows]": alike(lambda o: o.a[o.rows]),
    "A[order]": alike(lambda o: o.a[o.order]),
    "A[mask]": alike(lambda o: o.a[o.mask]),
    "A[:, columns]": alike(lambda o: o.a[:, o.columns]),
    "A[:, mask]": alike(lambda o: o.a[:, o.mask]),
    "A[:, few]": alike(lambda o: o.a[:, o.few]),
    "A[few, 1:]": alike(lambda o: o.a[o.few, 1:]),
    "A[order][:, order]": alike(lambda o: o.a[o.order][:, o.order]),
    "A[rows, columns]": to_array(lambda o: o.a[o.rows, o.columns]),
    # Joins and conversions
    "vstack([A, B])": alike(lambda o: o.lib.vstack([o.a, o.b])),
    "hstack([A, B])": alike(lambda o: o.lib.hstack([o.a, o.b])),
    "tril(A)": alike(lambda o: o.lib.tril(o.a)),
    "A to csc": alike(lambda o: o.a.asformat("csc")),
    "A to coo": alike(lambda o: o.a.asformat("coo")),
    "coo to csr": alike(lambda o: o.coo.asformat("csr")),
    "A.astype": alike(lambda o: o.a.astype(o.other_dtype)),
    "A to dense": alike(lambda o: o.densify(o.a)),
    "dense to csr": Call(
        lambda o: fb.asarray(o.cells, format="csr"), lambda o: sp.csr_array(o.cells)
    ),
    "entries to csr": Call(
        lambda o: fb.from_coords(o.coords, o.values, o.shape, format="csr"),
        lambda o: sp.csr_array((o.values, o.coords), o.shape),
    ),
}

# The same kinds of call, which a kernel written for the first list alone would lose.
GENERAL = {
    # Products
    "K @ x": alike(lambda o: o.csc @ o.x),
    "x @ K": alike(lambda o: o.x @ o.csc),
    "K @ X8": alike(lambda o: o.csc @ o.x8),
    "K @ groups": alike(lambda o: o.csc @ o.csc_groups),
    "C.T @ x": alike(lambda o: o.coo.T @ o.x),
    "C @ X8": alike(lambda o: o.coo @ o.x8),
    "R @ x": alike(lambda o: o.bsr @ o.x),
    "K @ mask": alike(lambda o: o.csc @ o.mask),
    "R @ X8": alike(lambda o: o.bsr @ o.x8),
    "kron(C, I)": Call(
        lambda o: fb.kron(o.coo, o.identity), lambda o: sp.kron(o.coo, o.identity, "coo")
    ),
    # Element-wise operations
    "K + K2": alike(lambda o: o.csc + o.csc_b),
    "K * K2": alike(lambda o: o.csc * o.csc_b),
    "K - B": alike(lambda o: o.csc - o.b),
    "C + C2": alike(lambda o: o.coo + o.coo_b),
    "R + R2": alike(lambda o: o.bsr + o.bsr_b),
    "K > 1": alike(lambda o: o.csc > 1),
    "C * 2": alike(lambda o: o.coo * 2),
    "K * 1j": alike(lambda o: o.csc * 1j),
    "K ** 0.5": alike(lambda o: o.csc**0.5),
    "abs(R)": alike(lambda o: abs(o.bsr)),
    "K * x": alike(lambda o: o.csc * o.x),
    "C * x[:, None]": alike(lambda o: o.coo * o.x[:, None]),
    # Reductions
    "K.sum(0)": to_array(lambda o: o.csc.sum(axis=0)),
    "K.sum(1)": to_array(lambda o: o.csc.sum(axis=1)),
    "C.sum(0)": to_array(lambda o: o.coo.sum(axis=0)),
    "C.mean(1)": to_array(lambda o: o.coo.mean(axis=1)),
    "R.sum(1)": to_array(lambda o: o.bsr.sum(axis=1)),
    "K.max(1)": alike(lambda o: o.csc.max(axis=1)),
    "K.max(0)": alike(lambda o: o.csc.max(axis=0)),
    "count_nonzero(K, 0)": Call(
        lambda o: fb.count_nonzero(o.csc, axis=0).todense(), lambda o: o.csc.count_nonzero(axis=0)
    ),
    "K.diagonal(1)": to_array(lambda o: o.csc.diagonal(1)),
    "C.diagonal()": to_array(lambda o: o.coo.diagonal()),
    "R.diagonal()": to_array(lambda o: o.bsr.diagonal()),
    # Indexing
    "A[::2]": alike(lambda o: o.a[::2]),
    "A[::-1]": alike(lambda o: o.a[::-1]),
    "A[:, ::3]": alike(lambda o: o.a[:, ::3]),
    "A[1::2, ::2]": alike(lambda o: o.a[1::2, ::2]),
    "A[mask][:, mask]": alike(lambda o: o.a[o.mask][:, o.mask]),
    "A[ix_(rows, columns)]": alike(lambda o: o.a[np.ix_(o.rows, o.columns)]),
    "A[ix_(mask, mask)]": alike(lambda o: o.a[np.ix_(o.mask, o.mask)]),
    "K[ix_(few, few)]": alike(lambda o: o.csc[np.ix_(o.few, o.few)]),
    "K[i, i]": alike(lambda o: o.csc[o.half, o.half]),
    "K[:, i]": alike(lambda o: o.csc[:, o.half]),
    "K[:i]": alike(lambda o: o.csc[: o.half]),
    "K[:, ::2]": alike(lambda o: o.csc[:, ::2]),
    "K[:, columns]": alike(lambda o: o.csc[:, o.columns]),
    "K[rows]": alike(lambda o: o.csc[o.rows]),
    "K[mask]": alike(lambda o: o.csc[o.mask]),
    "K[rows, columns]": to_array(lambda o: o.csc[o.rows, o.columns]),
    # SciPy indexes these two formats slowly or not at all, so its users go by way of CSR.
    "C[:i]": Call(lambda o: o.coo[: o.half], lambda o: o.coo.tocsr()[: o.half]),
    "C[mask]": Call(lambda o: o.coo[o.mask], lambda o: o.coo.tocsr()[o.mask]),
    "R[:i]": Call(lambda o: o.bsr[: o.half], lambda o: o.bsr.tocsr()[: o.half]),
    # Joins and conversions
    "hstack([K, K2])": alike(lambda o: o.lib.hstack([o.csc, o.csc_b])),
    "vstack([K, K2])": alike(lambda o: o.lib.vstack([o.csc, o.csc_b])),
    "vstack([C, C2])": alike(lambda o: o.lib.vstack([o.coo, o.coo_b])),
    "triu(K, 1)": alike(lambda o: o.lib.triu(o.csc, k=1)),
    "tril(C)": alike(lambda o: o.lib.tril(o.coo)),
    "K to csr": alike(lambda o: o.csc.asformat("csr")),
    "C to csc": alike(lambda o: o.coo.asformat("csc")),
    "R to csr": alike(lambda o: o.bsr.asformat("csr")),
    "A to bsr": Call(lambda o: o.a.asformat("bsr(2,2)"), lambda o: o.a.tobsr((2, 2))),
    "K to dense": alike(lambda o: o.densify(o.csc)),
    "entries to csc": Call(
        lambda o: fb.from_coords(o.coords, o.values, o.shape, format="csc"),
        lambda o: sp.csc_array((o.values, o.coords), o.shape),
    ),
}

LISTS = {"csr": CSR, "general": GENERAL}
