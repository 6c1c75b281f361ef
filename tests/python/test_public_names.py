"""public_names.txt pins every public name, signature and flag. Only ever add to it."""

import inspect
from pathlib import Path

import pytest

import fibril as fb
import fibril.dask as fbd
import fibril.xarray as fbx
from fibril._cli.parser import build_parser


def signature(function, is_method=True):
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    plain = [p.replace(annotation=p.empty) for p in parameters]
    return str(inspect.Signature(plain))


def members(owner, names, prefix):
    for name in sorted(names):
        member = getattr(owner, name)
        yield (
            prefix
            + name
            + (signature(member, inspect.isclass(owner)) if inspect.isfunction(member) else "")
        )


def public_interface():
    yield from members(fb, fb.__all__, "fb.")
    yield from members(fb.linalg, fb.linalg.__all__, "fb.linalg.")
    yield from members(fbd, fbd.__all__, "fbd.")
    yield from members(fbx, fbx.__all__, "fbx.")
    for kind in (fb.Tensor, fb.Builder, fb.Format, fb.Storage, fb.Prepared, fb.DeviceArray):
        if kind in (fb.Builder, fb.Format):
            yield kind.__name__ + signature(kind.__init__)
        names = [name for name in dir(kind) if not name.startswith("_")]
        yield from members(kind, names, f"{kind.__name__}.")
    for kind in (fb.Level, fb.Plan):
        names = [name for name in kind.__dataclass_fields__ if not name.startswith("_")]
        yield from (f"{kind.__name__}.{name}" for name in names)
    for name, command in build_parser()._subparsers._group_actions[0].choices.items():
        words = [
            " ".join(action.option_strings) or action.dest.upper() for action in command._actions
        ]
        yield f"fibril {name} {' '.join(words)}"


FRAMEWORKS = {"fbt.": "torch", "fbj.": "jax"}


def reference():
    return sorted(Path(__file__).with_name("public_names.txt").read_text().splitlines())


def test_the_reference_pins_every_public_name_signature_and_flag():
    listed = [line for line in reference() if not line.startswith(tuple(FRAMEWORKS))]
    assert listed == sorted(public_interface())


@pytest.mark.parametrize(("prefix", "framework"), FRAMEWORKS.items())
def test_the_reference_pins_each_frameworks_functions(prefix, framework):
    module = pytest.importorskip(f"fibril.{framework}")
    listed = [line for line in reference() if line.startswith(prefix)]
    assert listed == list(members(module, module.__all__, prefix))
