"""The features that depend on the name of a caller in Dask or xarray, and what a rename does."""

import pkgutil
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
import xarray as xr

import fibril as fb
from fibril._interop import workarounds

CELLS = np.array([[[0, 2.0], [1, 0]], [[3, 0], [0, 5]]])


def labelled():
    return xr.DataArray(fb.asarray(CELLS), {"x": [10, 20]}, ("x", "y", "z"))


def chunks_of_two_fills():
    parts = [da.from_array(fb.full((1, 5000), fill), -1) for fill in (1.0, 2.0)]
    return da.concatenate(parts).rechunk(-1)


FEATURES = {
    "labels": lambda: labelled().idxmax("x"),
    "lazy labels": lambda: labelled().chunk(y=1).idxmax("x").compute(),
    "offsets": lambda: da.from_array(fb.asarray(CELLS), 1)[da.arange(2)].compute(),
    "join": lambda: chunks_of_two_fills().compute(),
    "shard": lambda: pkgutil.resolve_name(SHARD_SIZE)([fb.eye(2)]),
}
SHARD_SIZE = workarounds.CALLERS["shard"]


@pytest.mark.parametrize("name", [*workarounds.CALLERS.values(), *workarounds.XARRAY_PACKAGES])
def test_the_name_is_still_in_use_upstream(name):
    found = pkgutil.resolve_name(name)
    module, _, function = name.partition(":")
    assert not function or (found.__module__, found.__qualname__) == (module, function)


@pytest.mark.parametrize("caller", workarounds.CALLERS)
def test_a_new_name_gives_an_error(caller, monkeypatch):
    if caller == "shard" and sys.version_info < (3, 12):
        pytest.skip("Python reads __buffer__ from 3.12 on")
    chunks_of_two_fills()
    FEATURES[caller]()
    monkeypatch.setitem(workarounds.CALLERS, caller, workarounds.CALLERS[caller] + "_of_old")
    with pytest.raises((TypeError, RuntimeError)):
        FEATURES[caller]()


def test_xarray_under_a_new_name_gives_an_error(monkeypatch):
    monkeypatch.setattr(workarounds, "XARRAY_PACKAGES", ("another",))
    with pytest.raises(TypeError):
        FEATURES["labels"]()


def test_importing_installs_no_hook():
    program = "import sys, numpy; f = sys.meta_path[:]; import fibril; assert sys.meta_path == f"
    subprocess.run([sys.executable, "-c", program], check=True)
