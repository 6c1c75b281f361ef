"""The type `Tensor`, and the shape of the package around it."""

import ast
import copy
import gc
import graphlib
import pickle
import re
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from support import assert_cells, assert_like_numpy

import fibril as fb

CELLS = np.array([[0.0, 2, 0], [1, 0, 4], [0, 3, 0]])


def python_calls(function):
    calls = []
    gc.disable()  # A collection would call Hypothesis back.
    sys.setprofile(lambda frame, event, _: calls.append(frame) if event == "call" else None)
    try:
        function()
    finally:
        sys.setprofile(None)
        gc.enable()
    return len(calls) - 1


def test_an_operator_or_an_index_runs_no_python():
    a, x, rows = fb.asarray(CELLS, format="csr"), np.ones(3), np.array([2, 0])
    for call in (
        lambda: (a @ x, a.T @ x, a @ a),
        lambda: (a + a, 2 * a, a > 1.5, a / x, -a, abs(a)),
        lambda: (a[1, 2], a[1], a[rows], a[x > 0, ::2], a[rows, rows], a[None, ...]),
    ):
        call()
        assert python_calls(call) == 0


@pytest.mark.parametrize(
    "vector",
    [
        np.arange(6.0)[::2],
        np.arange(3.0).astype(">f8"),
        np.frombuffer(bytes(1) + np.arange(3.0).tobytes(), offset=1),
        np.broadcast_to(2.0, 3),
        np.array([0, 255, 1], np.uint8).view(bool),
        np.arange(3, dtype=np.uint8),
        np.float32(2),
    ],
)
def test_arrays_of_any_layout_are_operands(vector):
    a = fb.asarray(CELLS, format="csr")
    assert_like_numpy(lambda x: x * vector, a)
    if np.ndim(vector) == 1:
        assert_cells(fb.asarray(a @ vector), CELLS @ vector.astype(float))


def test_a_tensor_has_weak_references_and_no_hash():
    tensor = fb.eye(2)
    reference = weakref.ref(tensor)
    assert reference() is copy.deepcopy(tensor)
    with pytest.raises(TypeError, match="unhashable"):
        hash(tensor)
    del tensor
    assert reference() is None


def test_a_subclass_can_be_made_and_used():
    class Named(fb.Tensor):
        def __init__(self, tensor, name):
            self.__setstate__(tensor.__reduce_ex__(4)[2])
            self.name = name

    class Slim(fb.Tensor):
        __slots__ = ()

    named = Named(fb.asarray(CELLS), "cells")
    assert (named.name, named[1, 2], (named @ np.ones(3)).sum(), named.sum()) == (
        "cells",
        4,
        10,
        10,
    )
    assert_cells(pickle.loads(pickle.dumps(named + named)), 2 * CELLS)
    slim = fb.eye(2)
    slim.__class__ = Slim
    assert (type(slim), slim.nnz) == (Slim, 2)


def is_for_type_checkers(node):
    return isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"


def test_the_package_has_no_import_cycle():
    root = Path(fb.__file__).parent
    files = {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in root.rglob("*.py")
    }
    imports = {name: set() for name in files}
    for name, path in files.items():
        module = ast.parse(path.read_text())
        module.body = [node for node in module.body if not is_for_type_checkers(node)]
        for node in ast.walk(module):
            if isinstance(node, ast.Import):
                imports[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                parts = (f"{node.module}.{alias.name}" for alias in node.names)
                imports[name] |= {
                    x if x in (*files, "fibril._core") else node.module for x in parts
                }
    assert "fibril._types.tensor" in graphlib.TopologicalSorter(imports).static_order()


def test_operations_reach_a_device_only_through_the_back_end():
    operations = list((Path(__file__).parents[2] / "src/ops").iterdir())
    assert len(operations) > 20
    past_the_seam = re.compile(r'"(cpu|cuda)/|\b(cpu|cuda|fibers)::')
    assert [path.name for path in operations if past_the_seam.search(path.read_text())] == []
