"""Small inputs of the kinds that users of other sparse libraries reported as going wrong."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import entries

import fibril as fb

CASES = json.loads(Path(__file__).with_name("reports.json").read_text())


def listed(item):
    """Long inputs are written as an expression that makes them."""
    return eval(item) if isinstance(item, str) else item


def operand(spec):
    values = np.array(
        [float(v) if isinstance(v, str) else v for v in listed(spec["values"])], spec["dtype"]
    )
    shape, index = tuple(spec["shape"]), spec["index_dtype"]
    if "indptr" in spec:
        return fb.assemble(
            shape,
            "csr",
            {1: np.array(spec["indptr"], index)},
            {1: np.array(spec["indices"], index)},
            values,
        )
    coords = np.array(listed(spec["coords"]), index).reshape(len(values), len(shape)).T
    if spec["format"] == "dense":
        dense = np.zeros(shape, values.dtype)
        dense[tuple(coords)] = values
        return dense
    return fb.from_coords(
        coords, values, shape, format=spec["format"], fill_value=float(spec.get("fill_value", 0))
    )


def nonzero_cells(result):
    if isinstance(result, fb.Tensor) and result.size > 10**6:
        assert result.fill_value == 0
        return sorted((list(c), v) for c, v in entries(result).items() if v != 0)
    dense = result.todense() if isinstance(result, fb.Tensor) else np.asarray(result)
    return [(list(c), v.item()) for c, v in np.ndenumerate(dense) if v != 0]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reported_case(case, tmp_path):
    def saved(t, name):
        fb.write(tmp_path / name, t)
        return fb.read(tmp_path / name)

    def run():
        operands = {name: operand(spec) for name, spec in case["input"].items()}
        return eval(
            case["expression"], {"fb": fb, "np": np, "pickle": pickle, "saved": saved} | operands
        )

    want = case["expect"]
    if "error" in want:
        with pytest.raises(ValueError, match=r"^(reshape|from_coords|assemble): "):
            run()
        return
    result = run()
    if "value" in want:
        assert result == want["value"]
        return
    assert (list(result.shape), str(result.dtype)) == (want["shape"], want["dtype"])
    cells = nonzero_cells(result)
    assert [c for c, _ in cells] == want["coords"]
    values = [complex(*v) if isinstance(v, list) else float(v) for v in want["values"]]
    np.testing.assert_array_equal([v for _, v in cells], values)
