"""scripts/gpu-check, on stand-ins for the programs that it runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the script is for Linux")
SCRIPT = Path(__file__).parents[2] / "scripts/gpu-check"


def check(folder, steps, **programs):
    home = folder / "tests/cuda"
    home.mkdir(parents=True)
    for name, body in programs.items():
        path = home / name.replace("sanitizer", "compute-sanitizer")
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
    environment = os.environ | {"BUILD": str(folder), "PATH": f"{home}:{os.environ['PATH']}"}
    done = subprocess.run([SCRIPT, *steps], env=environment, capture_output=True, text=True)
    rows = done.stdout.partition("Seconds\n")[2].splitlines()
    return done.returncode, {row[:10].strip(): row[11:23].strip() for row in rows}


def test_a_failure_leaves_the_other_steps_reported(tmp_path):
    steps = ["timing", "runtime", "parity", "streams"]
    status, table = check(tmp_path, steps, runtime_test="exit 3", parity="", gpu_benchmark="")
    assert status == 1
    assert list(table.items()) == [
        ("runtime", "FAILED"),
        ("parity", "passed"),
        ("streams", "not checked"),
        ("timing", "passed"),
    ]


@pytest.mark.parametrize(
    ("says", "outcome"),
    [
        ("Error: Device not supported.", (0, "not checked")),
        ("Invalid __global__ read of size 8", (1, "FAILED")),
    ],
)
def test_a_sanitizer_that_refuses_the_device_is_no_failure(tmp_path, says, outcome):
    sanitizer = f"echo '{says}'; exit 1"
    status, table = check(tmp_path, ["parity", "memory"], parity="", sanitizer=sanitizer)
    assert (status, table["memory"]) == outcome


def test_checking_nothing_is_no_pass(tmp_path):
    assert check(tmp_path, ["parity"]) == (1, {"parity": "not checked"})


def test_an_unknown_step_is_refused(tmp_path):
    assert check(tmp_path, ["party"]) == (2, {})
