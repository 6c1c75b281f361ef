"""What systems and builds of Python differ in: paths, replacing files, and the GIL."""

import errno
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import pytest

import fibril as fb


@pytest.mark.parametrize("extension", ["fib", "mtx", "tns.gz", "npz"])
def test_a_path_may_have_any_letters(tmp_path, extension):
    folder = tmp_path / "données 数据 🧬"
    folder.mkdir()
    path = folder / f"Ω.{extension}"
    for size in (2, 3):
        fb.write(path, fb.eye(size))
        assert fb.array_equal(fb.read(path), fb.eye(size))
    assert [entry.name for entry in folder.iterdir()] == [path.name]


def test_errors_spell_the_path_as_it_is(tmp_path):
    path = tmp_path / "数据.mtx"
    with pytest.raises(FileNotFoundError) as missing:
        fb.read(path)
    assert (missing.value.errno, missing.value.filename) == (errno.ENOENT, str(path))
    with pytest.raises(FileNotFoundError) as missing:
        fb.write(path / "Ω.fib", fb.eye(2))
    assert missing.value.filename == str(path / "Ω.fib")
    path.write_text("no banner")
    with pytest.raises(fb.ParseError, match="数据"):
        fb.read(path)


def test_line_breaks_are_written_as_they_are(tmp_path):
    fb.write(tmp_path / "a.tns", fb.eye(2))
    assert b"\r" not in (tmp_path / "a.tns").read_bytes()


def test_the_command_line_converts_such_files(tmp_path):
    fb.write(tmp_path / "Ω.mtx", fb.eye(3))
    main = "import sys; from fibril._cli import main; sys.exit(main())"
    command = [sys.executable, "-c", main, "convert", tmp_path / "Ω.mtx", tmp_path / "数.fib"]
    subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    assert fb.array_equal(fb.read(tmp_path / "数.fib"), fb.eye(3))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="it has a GIL")
def test_importing_leaves_the_gil_off():
    assert not sys._is_gil_enabled()


FIRST_CALLS = """
import threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np
import fibril as fb

shared = fb.random((300, 300), 40_000, seed=0)  # Its table of rows is found on first use.
builder, start = fb.Builder((16, 200)), threading.Barrier(16)
DTYPES = ["f8", "f4", "c16", "i8", "i2", "u1", "f2", "?"]

def work(k):
    t = (shared * 9).astype(DTYPES[k % 8])
    results = t.sum(axis=1), t[::2].T, shared @ np.ones(300), shared @ shared, np.sqrt(shared)
    return [np.asarray(x.todense() if isinstance(x, fb.Tensor) else x).tobytes() for x in results]

def race(k):
    start.wait()
    found = [work(k) for _ in range(5)]
    for column in range(200):
        builder.append((k, column), 1.0)
    return found

with ThreadPoolExecutor(16) as pool:
    for k, found in enumerate(list(pool.map(race, range(16)))):
        assert found == [work(k)] * 5
assert builder.finish().sum() == 3200
"""


def test_sixteen_threads_make_their_first_calls_at_once():
    done = subprocess.run(
        [sys.executable, "-c", FIRST_CALLS], capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stderr


def test_sixteen_threads_write_one_file(tmp_path):
    if sys.platform == "win32":
        pytest.skip("Windows may refuse to replace a file while another thread replaces it")
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda size: fb.write(tmp_path / "a.fib", fb.eye(size)), range(1, 17)))
    last = fb.read(tmp_path / "a.fib")
    assert fb.array_equal(last, fb.eye(last.shape[0]))
