"""Arrays that another thread refills during a call: any mix of their values, or an error."""

import pickle
import threading
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from support import assert_canonical

import fibril as fb

SIDE, COUNT, CALLS = 1000, 150_000, 25
SHAPE = (SIDE, SIDE)


@contextmanager
def refilled(*batches):
    """An array that a thread keeps overwriting with each batch in turn."""
    buffer, done = batches[0].copy(), threading.Event()

    def refill():
        while not done.is_set():
            for batch in batches:
                buffer[...] = batch

    thread = threading.Thread(target=refill)
    thread.start()
    try:
        yield buffer
    finally:
        done.set()
        thread.join()


def results_of(call):
    for _ in range(CALLS):
        with suppress(ValueError):
            yield call()


def listed(order, dtype=np.int32):
    random = np.random.default_rng(0)
    coords = np.array(np.divmod(random.choice(SIDE**2, COUNT, replace=False), SIDE), dtype)
    keys = {"sorted": coords[::-1], "by row": coords[:1], "unsorted": [np.arange(COUNT)]}
    return np.ascontiguousarray(coords[:, np.lexsort(keys[order])])


@pytest.mark.parametrize("format", ["coo", "csr", "csf"])
@pytest.mark.parametrize("order", ["sorted", "by row", "unsorted"])
@pytest.mark.parametrize("other", ["zeros", "reversed", "outside"])
def test_from_coords(format, order, other):
    coords = listed(order, np.int64 if format == "csf" else np.int32)
    second = {"zeros": 0, "reversed": coords[:, ::-1].copy(), "outside": 2**31 - 1}[other]
    with refilled(coords, coords, second) as buffer:
        for tensor in results_of(lambda: fb.from_coords(buffer, 1.0, SHAPE, format=format)):
            assert_canonical(tensor)
            assert tensor.data.sum() == COUNT


def test_from_coords_without_a_shape():
    coords = listed("sorted")
    with refilled(coords // 2, coords) as buffer:
        for tensor in results_of(lambda: fb.from_coords(buffer, 1.0, format="csr")):
            assert_canonical(tensor)
            assert tensor.data.sum() == COUNT


def test_a_builder_takes_in_no_coordinate_outside_its_shape():
    coords = listed("unsorted")

    def extended():
        builder = fb.Builder(SHAPE)
        builder.extend(buffer, np.ones(COUNT))
        return builder

    with refilled(coords, coords, -1) as buffer:
        for builder in results_of(extended):
            assert builder.finish().data.sum() == COUNT


@pytest.mark.parametrize("member", ["indptr", "indices"])
@pytest.mark.parametrize("other", [0, 2**31 - 1])
def test_assemble(member, other):
    storage = fb.from_coords(listed("sorted"), 1.0, SHAPE, format="csr").storage
    arrays = {"indptr": storage.positions(1), "indices": storage.coordinates(1)}

    def assembled():
        levels = {1: arrays["indptr"]}, {1: arrays["indices"]}
        return fb.assemble(SHAPE, "csr", *levels, storage.values)

    with refilled(arrays[member], arrays[member], other) as arrays[member]:
        for tensor in results_of(assembled):
            assert_canonical(tensor)
            assert tensor.data.sum() == COUNT


@pytest.mark.parametrize("format", ["coo", "csc", "csf", "bsr(2,2)"])
def test_a_dense_array(format):
    with refilled(np.ones((400, 400)), np.eye(400), 0) as buffer:
        for _ in range(CALLS):
            tensor = fb.asarray(buffer, format=format)
            assert_canonical(tensor)
            assert not np.shares_memory(tensor.storage.values, buffer)


def test_a_pickles_buffer():
    tensor, buffers = fb.from_coords(listed("sorted"), 1.0, SHAPE, format="csr"), []
    stream = pickle.dumps(tensor, 5, buffer_callback=buffers.append)
    place = [len(buffer.raw()) for buffer in buffers].index(4 * tensor.nnz)  # The columns.
    before, saved, after = (
        buffers[:place],
        np.frombuffer(buffers[place], "u1"),
        buffers[place + 1 :],
    )
    with refilled(saved, saved, saved, 255) as buffer:
        for back in results_of(lambda: pickle.loads(stream, buffers=[*before, buffer, *after])):
            np.testing.assert_array_equal(back.coords, tensor.coords)
