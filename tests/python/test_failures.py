"""Threads, forks, signals, a full disk and a cap on memory."""

import gzip
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fibril as fb


def run(code, *arguments):
    """In a process of its own, which the code may cripple."""
    if sys.platform != "linux":
        pytest.skip("it takes Linux's signals and limits to cripple a process")
    program = "import os, pickle, resource, signal, sys\nimport fibril as fb\n" + textwrap.dedent(
        code
    )
    command = [sys.executable, "-W", "ignore", "-c", program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def fingerprint(tensor):
    results = [
        tensor.transpose(2, 0, 1, format="csf"),
        tensor.reshape(-1, 777, format="csc"),
        fb.from_coords(tensor.coords[::-2], tensor.data),
        tensor * tensor[::-1],
        tensor.var(axis=1),
    ]
    return [(result.data.tobytes(), result.coords[0].tobytes()) for result in results]


@pytest.mark.usefixtures("restore_threads")
def test_any_number_of_threads_of_either_kind_gives_the_same_bits():
    tensor = fb.random((777, 100, 90), 2_200_000, seed=0)
    expected = fingerprint(tensor)
    for count in (1, 7, 64):
        fb.set_num_threads(count)
        assert fingerprint(tensor) == expected
    fb.set_num_threads(2)
    with ThreadPoolExecutor(6) as pool:
        assert all(found == expected for found in pool.map(fingerprint, [tensor] * 6))


def test_threads_share_a_builder():
    builder = fb.Builder((8, 4000), "int64")

    def work(row):
        for start in range(0, 4000, 100):
            builder.extend([[row] * 99, range(start, start + 99)], [1] * 99)
            builder.append((row, start + 99), 1)
            builder.sort() if row % 2 else builder.finish()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    np.testing.assert_array_equal(builder.finish().todense(), np.ones((8, 4000)))


def test_a_forked_child_computes_on_threads():
    code = """
        fb.set_num_threads(4)
        t = fb.random((999, 999), 300_000, seed=0)
        expected = t.asformat("csc").data.tobytes()
        if os.fork() == 0:
            os._exit(t.asformat("csc").data.tobytes() != expected)
        print(os.wait()[1])
    """
    assert run(code) == "0"


def test_ctrl_c_stops_hours_of_work():
    code = """
        import numpy as np
        t, x = fb.random((1000,) * 4, 10**6, seed=0), np.ones((1000, 300))
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        try:
            fb.einsum("ijkl,jr,ks,lt->rst", t, x, x, x)
        except KeyboardInterrupt:
            print("stopped", t.sum() > 0)
    """
    assert run(code) == "stopped True"


@pytest.mark.parametrize("name", ["t.fib", "t.tns", "t.mtx.gz", "t.npz", "t.h5"])
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    fb.write(tmp_path / name, fb.eye(3))
    old = (tmp_path / name).read_bytes()
    code = """
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        try:
            fb.write(sys.argv[1], fb.random((999, 999), 100_000, seed=0))
        except OSError:
            print("refused")
    """
    assert run(code, tmp_path / name) == "refused"
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


def test_a_command_that_is_terminated_while_it_writes_leaves_no_draft(tmp_path):
    fb.write(tmp_path / "in.fib", fb.eye(3))
    code = """
        import numpy as np
        from fibril._cli import main
        np.savez = lambda *arguments, **members: signal.raise_signal(signal.SIGTERM)
        try:
            main(["convert", *sys.argv[1:]])
        except SystemExit as exit:
            print(exit.code)
    """
    assert run(code, tmp_path / "in.fib", tmp_path / "out.npz") == "143"
    assert [path.name for path in tmp_path.iterdir()] == ["in.fib"]


@pytest.mark.parametrize(
    ("name", "text", "repeated", "words"),
    [
        ("line.tns.gz", "1 1 ", "1" * 999, "longer than the limit"),
        ("notes.tns.gz", "", "# fibril {}: " + "x" * 999 + "\n", "no entries"),
        ("rank.tns.gz", "1 " * 99 + "\n", "1 1\n" * 250, "rank must be"),
        (
            "count.mtx.gz",
            "%%MatrixMarket matrix array real general\n99999999 99999999\n",
            "\n" * 999,
            "declares",
        ),
    ],
    ids=["line", "notes", "rank", "count"],
)
def test_input_past_a_limit_is_refused_in_little_memory(tmp_path, name, text, repeated, words):
    with gzip.open(tmp_path / name, "wt", compresslevel=1) as file:
        file.write(text)
        file.writelines(repeated.format(k) for k in range(60_000))
    code = """
        fb.set_num_threads(1)
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + 2**25,) * 2)
        try:
            fb.read(sys.argv[1])
        except fb.ParseError as error:
            print(error)
    """
    assert words in run(code, tmp_path / name)
