"""The pool of threads, beside forks, exit, caps on memory and other libraries."""

import os
import subprocess
import sys
import textwrap

import pytest
import threadpoolctl

import fibril as fb

SETUP = """
import contextlib, resource, signal, threading, time
import numpy as np
import fibril as fb

def workers():
    count = 0
    for task in os.listdir("/proc/self/task"):
        with contextlib.suppress(OSError):  # The thread has just ended.
            count += open(f"/proc/self/task/{task}/comm").read().strip() == "fibril"
    return count

coords = np.random.default_rng(0).integers(0, 10_000, (2, 300_000))
def build():
    return fb.from_coords(coords, 1.0, (10_000, 10_000))
"""


def run(code, first="", **environment):
    """In a process of its own, where `first` comes before any library is imported."""
    program = "\n".join(["import os, sys", first, SETUP, textwrap.dedent(code)])
    command = [sys.executable, "-W", "ignore", "-c", program]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_workers_start_only_for_large_jobs_and_are_kept():
    code = """
        fb.set_num_threads(3)
        fb.eye(100).sum()
        print(workers())
        for _ in range(5):
            build()
        print(workers())
    """
    assert run(code).split() == ["0", "2"]


def test_many_callers_share_the_workers():
    code = """
        from concurrent.futures import ThreadPoolExecutor
        fb.set_num_threads(3)
        with ThreadPoolExecutor(8) as callers:
            sums = set(callers.map(lambda _: float(build().sum()), range(32)))
        print(sums, workers() <= 2)
    """
    assert run(code) == "{300000.0} True"


@pytest.mark.parametrize(
    "call",
    [
        "t.sum()",
        "np.sin(t)",
        "np.sin(small)",
        "fb.write(os.environ['FILE'], t, progress=lambda share: time.sleep(0))",
    ],
)
def test_exit_while_daemon_threads_compute(tmp_path, call):
    code = f"""
        fb.set_num_threads(4)
        t, small, going = build(), fb.eye(600), threading.Barrier(4, timeout=60)

        def work():
            {call}
            going.wait()
            while True:
                {call}

        class Lingers:  # Gives the threads time to ask for the GIL during the exit.
            def __del__(self, sleep=time.sleep):
                sleep(0.15)

        sys.modules["lingers"] = Lingers()
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        going.wait()
        time.sleep(0.02)
        print("leaving")
    """
    assert run(code, FILE=str(tmp_path / "t.tns")) == "leaving"


def test_a_finalizer_may_compute_during_exit():
    code = """
        class Computes:
            def __del__(self, t=build(), fabs=np.fabs, write=os.write, done=sys.is_finalizing):
                write(1, f"{done()} {fabs(t).nnz == t.nnz}".encode())

        np.fabs(build())
        sys.modules["computes"] = Computes()
    """
    assert run(code) == "True True"


def test_a_child_forked_while_another_thread_computes_has_workers():
    code = """
        fb.set_num_threads(3)
        expected = build().data.tobytes()

        def work():
            while True:
                build()

        threading.Thread(target=work, daemon=True).start()
        for _ in range(5):
            if os.fork() == 0:
                signal.alarm(60)
                os._exit(build().data.tobytes() != expected or workers() != 2)
            print(os.wait()[1], end="")
    """
    assert run(code) == "00000"


def test_no_room_for_a_thread_or_its_variables_does_not_end_the_process():
    """The cap rises a page at a time past the point at which a thread's stack just fits."""
    code = """
        fb.set_num_threads(1)
        t = build()
        expected = t.sum()
        fb.set_num_threads(2)
        page, outcomes = resource.getpagesize(), set()
        stack = resource.getrlimit(resource.RLIMIT_STACK)[0]
        stack = 2**21 if stack == resource.RLIM_INFINITY else stack
        for room in [0, *range(stack, stack + 40 * page, page), stack + 2**22]:
            if os.fork() == 0:
                used = int(open("/proc/self/statm").read().split()[0]) * page
                resource.setrlimit(resource.RLIMIT_AS, (used + room, resource.RLIM_INFINITY))
                try:
                    is_right = t.sum() == expected
                except MemoryError:
                    is_right = True
                resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
                os._exit(10 + workers() if is_right else 1)
            outcomes.add(os.waitstatus_to_exitcode(os.wait()[1]))
        print(sorted(outcomes))
    """
    # The child would reuse the stacks of any threads that BLAS had started.
    assert run(code, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1") == "[10, 11]"


@pytest.mark.parametrize(("variable", "count"), [("3", "3"), ("4,2", "4"), ("many", "1")])
def test_the_default_count_is_the_environments_or_else_the_cores(variable, count):
    first = f"os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])"
    assert run("print(fb.get_num_threads())", first, OMP_NUM_THREADS=variable) == count


@pytest.mark.usefixtures("restore_threads")
def test_threadpoolctl_sees_the_pool_and_limits_it_for_a_while():
    fb.set_num_threads(3)
    [info] = threadpoolctl.ThreadpoolController().select(user_api="fibril").info()
    assert (info["num_threads"], info["version"]) == (3, fb.__version__)
    for api, count in {None: 1, "fibril": 1, "blas": 3}.items():
        with threadpoolctl.threadpool_limits(1, api):
            assert fb.get_num_threads() == count
        assert fb.get_num_threads() == 3


@pytest.mark.parametrize("first", ["", "import threadpoolctl"])
def test_threadpoolctl_may_be_imported_before_or_after(first):
    code = """
        import threadpoolctl
        with threadpoolctl.threadpool_limits(1):
            build()
        print(workers(), fb.get_num_threads())
    """
    assert run(code, first, OMP_NUM_THREADS="3") == "0 3"


def test_threadpoolctl_is_not_needed():
    first = "sys.modules['threadpoolctl'] = None"
    assert run("print(fb.eye(3).sum())", first) == "3.0"
