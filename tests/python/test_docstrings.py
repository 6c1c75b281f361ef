"""Every public function describes its arguments, and has an example that runs."""

import doctest
import inspect
import re
from importlib import import_module

import numpy as np
import pytest

import fibril as fb
import fibril.array_api
import fibril.dask
import fibril.xarray

CLASSES = (
    fb.Tensor,
    fb.Builder,
    fb.Format,
    fb.Storage,
    fb.Prepared,
    fb.DeviceArray,
    type(fb.eye(1).at),
)
NEEDS = {"Tensor.to_torch": "torch", "Tensor.to_jax": "jax"}


def exported(module):
    return {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}


PUBLIC = exported(fb) | exported(fb.linalg) | exported(fibril.dask) | exported(fibril.xarray)
del PUBLIC["fibril.__version__"]
PUBLIC |= {"At": CLASSES[-1]} | {
    f"{kind.__name__}.{name}": getattr(kind, name)
    for kind in CLASSES
    for name in dir(kind)
    if not name.startswith("_")
}


def undescribed_arguments(function):
    """Those without a line under `Args:`, less what "as in `other`" leaves to another function."""
    text = inspect.getdoc(function).partition("Examples:")[0]
    names = [name for name in inspect.signature(function).parameters if name != "self"]
    described = re.findall(r"^    \**(\w+): ", text, re.MULTILINE)
    prose = " ".join(text.partition("Args:")[0].split())
    for other in re.findall(r"(?:are|errors) as in `(?:fibril\.)?(\w+)`", prose):
        owner = function.__qualname__.rpartition(".")[0]
        model = PUBLIC.get(f"{owner}.{other}") or getattr(fb, other)
        # The first is the operand, under whatever name NumPy gives it.
        described += [names[0], *inspect.signature(model).parameters]
        described += re.findall(r"`(\w+)`", prose)
    return set(names) - set(described)


def check(name, member):
    text = inspect.cleandoc(member.__doc__ or "")
    assert text, f"{name} has no docstring"
    example = doctest.DocTestParser().get_doctest(text, {"np": np, "fb": fb}, name, None, None)
    if inspect.isfunction(member):
        assert "\nExamples:\n" in text, f"{name} has no example"
        assert any(step.want for step in example.examples), f"{name}'s example shows no result"
        assert undescribed_arguments(member) == set()
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    report = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert not outcome.failed, "".join(report)


@pytest.mark.usefixtures("restore_threads")
@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_described_and_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check(name, PUBLIC[name])


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_a_frameworks_functions_are_described_and_their_examples_run(framework):
    pytest.importorskip(framework)
    for name, function in exported(import_module(f"fibril.{framework}")).items():
        check(name, function)


def test_each_function_of_the_array_api_has_a_docstring():
    functions = {k: x for k, x in exported(fibril.array_api).items() if inspect.isfunction(x)}
    assert len(functions) > 50
    assert [name for name, function in functions.items() if not function.__doc__] == []
