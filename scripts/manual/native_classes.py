"""Shows mkdocstrings the classes that it cannot learn from the sources alone.

It reads the package without importing it, and so needs neither PyTorch nor JAX. But the errors
and the base of `Tensor` are the extension's.
"""

import inspect
import re

import griffe

import fibril
from fibril._ops.indexing import At


class NativeClasses(griffe.Extension):
    def on_package(self, *, pkg, **_):
        for kind in (
            fibril.Tensor,
            At,
            fibril.CapacityError,
            fibril.ConvergenceError,
            fibril.ParseError,
        ):
            described = griffe.Class(kind.__name__, docstring=docstring(kind.__doc__))
            pkg.set_member(kind.__name__, described)
            inherited = vars(kind.__base__) if kind is fibril.Tensor else {}
            for name, member in {**inherited, **vars(kind)}.items():
                if not name.startswith("_"):
                    described.set_member(name, described_member(name, member))
        for name in ("DeviceArray", "Prepared"):  # Only Fibril makes these.
            pkg[name].final_target.del_member("__init__")


def docstring(text):
    options = {"warn_missing_types": False}
    return griffe.Docstring(text, parser="google", parser_options=options) if text else None


def described_member(name, member):
    if not inspect.isfunction(member):
        # Where there is no docstring, nanobind puts the getter's signature.
        text = re.sub(r"^\w*\(self\).*", "", member.__doc__ or "")
        attribute = griffe.Attribute(name, docstring=docstring(text))
        attribute.labels.add("property")
        return attribute
    text = inspect.getdoc(member) or ""
    if vars(fibril).get(member.__name__) is member:  # It is described in full as a function.
        summary = text.partition("\n\n")[0]
        text = f"{summary} See [`fibril.{member.__name__}`][]."
    parameters = [
        griffe.Parameter(
            x.name,
            kind=griffe.ParameterKind[x.kind.name.lower()],
            default=None if x.default is x.empty else repr(x.default),
        )
        for x in list(inspect.signature(member).parameters.values())[1:]
    ]
    return griffe.Function(
        name, parameters=griffe.Parameters(*parameters), docstring=docstring(text)
    )
