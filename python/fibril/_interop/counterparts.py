"""What to use in place of each attribute of SciPy's sparse arrays, as in docs/migrating.md.

The attributes themselves stay absent, because other libraries densify whatever has `toarray`.
"""

COUNTERPARTS = {
    "toarray": "`t.todense()`",
    "tocsr tocsc tocoo tobsr": '`t.asformat(f)`, where `f` is "csr", "csc", "coo" or "bsr(2,2)"',
    "todia todok tolil": "`t.to_scipy()`, or a `Builder` to collect entries one by one",
    "row col": "`t.coords`",
    "indptr": "`t.storage.positions(1)`",
    "indices": "`t.storage.coordinates(1)`",
    "getformat blocksize": "`t.format`",
    "get_shape": "`t.shape`",
    "set_shape": "`t.reshape(shape)`",
    "resize": "`t.with_shape(shape)`",
    "getnnz": "`t.nnz`, or `t.pattern.sum(axis)`",
    "getrow getcol getrowview": "`t[[i]]` or `t[:, [j]]`",
    "getH": "`t.conj().T`",
    "asfptype": "`t.astype(float)`",
    "setdiag": "`t.at[np.arange(n), np.arange(n)].set(v)`",
    "eliminate_zeros": "`t.prune()`",
    "multiply": "`a * b`",
    "power": "`t ** n`",
    "count_nonzero maximum minimum nanmax nanmin tensordot": "NumPy's function of that name",
    "arcsin arcsinh arctan arctanh ceil deg2rad expm1 floor log1p rad2deg rint sign sin sinh sqrt "
    "tan tanh trunc": "NumPy's ufunc of that name",
    "sum_duplicates sort_indices sorted_indices check_format has_canonical_format "
    "has_sorted_indices": "nothing, since a tensor is always sorted and free of duplicates",
}

_BY_NAME = {name: use for names, use in COUNTERPARTS.items() for name in names.split()}

_FOR_ASSIGNMENT = {
    "data": "t.with_values(data)",
    "shape": "t.reshape(shape)",
    "dtype": "t.astype(dtype)",
    "format": "t.asformat(format)",
    "fill_value": "t.with_fill(value)",
    **dict.fromkeys(("coords", "row", "col"), "fibril.from_coords(coords, t.data, t.shape)"),
    **dict.fromkeys(("indptr", "indices"), "fibril.assemble"),
}


def missing_attribute(name: str) -> AttributeError:
    if name in _BY_NAME:
        return AttributeError(
            f"a tensor has no attribute {name!r}; in its place use {_BY_NAME[name]}"
        )
    return AttributeError(f"'Tensor' object has no attribute {name!r}")


def refuse_assignment(name: str) -> None:
    """Raises for the attributes that programs set on SciPy's arrays."""
    if name in _FOR_ASSIGNMENT:
        raise AttributeError(
            f"a tensor is immutable, so {name!r} cannot be set; "
            f"{_FOR_ASSIGNMENT[name]} gives a changed one"
        )
