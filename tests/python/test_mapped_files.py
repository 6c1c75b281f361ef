"""`mmap=True`. Labels give even a small file the checksums of blocks that a large one has."""

import contextlib
import copy
import os
import pickle
import struct
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same, tensors

import fibril as fb

KEYS = [3, slice(5, 9), slice(None, None, -70), [150, 2, 150], ([1, 0], [2, 1]), (4, 5), slice(0)]

changes_a_mapped_file = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows refuses to cut a file while it is mapped"
)


def saved(folder, tensor, blocks=True):
    fb.write(folder / "t.fib", tensor, labels=[None] * tensor.ndim if blocks else None)
    return folder / "t.fib"


def flip_byte(path, at):
    with path.open("r+b") as file:
        file.seek(at)
        [byte] = file.read(1)
        file.seek(at)
        file.write(bytes([byte ^ 1]))


def assert_same_selection(mapped, tensor, key):
    actual, expected = mapped[key], tensor[key]
    if isinstance(expected, fb.Tensor):
        assert actual.format == expected.format
        assert_same(actual, expected)
    else:
        assert actual.tobytes() == expected.tobytes()


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("format", ["coo", "csr", "dcsc", "bsr(2,4)", "bsr(3,3)", "dense"])
def test_a_mapped_file_is_sliced_like_its_tensor(tmp_path, format, turned):
    tensor = fb.random((200, 200), 9000, seed=0, format=format)
    tensor = tensor.T if turned else tensor
    path = saved(tmp_path, tensor)
    for key in [*KEYS, (slice(None), 7), (..., [9, 8])]:
        assert_same_selection(fb.read(path, mmap=True), tensor, key)


@given(tensors(special=True), st.booleans(), st.data())
def test_any_tensor_can_be_mapped(tmp_path, tensor, blocks, data):
    path = saved(tmp_path, tensor, blocks)
    key = tuple(
        data.draw(st.slices(n) | st.integers(0, n - 1) if n else st.slices(0)) for n in tensor.shape
    )
    mapped = fb.read(path, mmap=True)
    assert (mapped.nnz, mapped.nbytes, mapped.format) == (tensor.nnz, tensor.nbytes, tensor.format)
    assert_same_selection(mapped, tensor, key)
    assert_same(pickle.loads(pickle.dumps(mapped)), tensor)


def test_a_slice_reads_only_its_own_blocks(tmp_path):
    tensor = fb.random((1000, 1000), 100_000, seed=0, format="csr")
    path = saved(tmp_path, tensor)
    flip_byte(path, path.read_bytes().index(tensor.data[-2:].tobytes()))
    mapped, x = fb.read(path, mmap=True), np.ones(1000)
    assert "nnz=100000" in repr(mapped)
    for key in slice(5, 9), [700, 3], (4, 5):
        assert_same_selection(mapped, tensor, key)
    uses = [lambda: mapped[-1], lambda: mapped[-1, 0], lambda: mapped @ x, lambda: mapped.T]
    for use in [*uses, lambda: mapped.data, mapped.sum, mapped.to_scipy]:
        with pytest.raises(fb.ParseError, match=r"t\.fib: the block at byte \d+ is damaged"):
            use()


@pytest.mark.parametrize("blocks", [False, True])
def test_damage_anywhere_is_an_error_or_harmless(tmp_path, blocks):
    tensor = fb.random((9, 3, 3), 20, seed=0, format="csf")
    path, refusals = saved(tmp_path, tensor, blocks), 0
    for at in range(0, path.stat().st_size, 3):
        flip_byte(path, at)
        with pytest.raises(fb.ParseError):
            fb.read(path)
        try:
            assert_same(fb.read(path, mmap=True)[2], tensor[2])
        except fb.ParseError:
            refusals += 1
        flip_byte(path, at)
    assert refusals > 100


@pytest.mark.parametrize(
    ("array", "contents"),
    [(0, [0, 9, *range(2, 9)]), (0, [0, -1, *range(2, 9)]), (1, [8, *range(1, 8)])],
)
def test_a_right_checksum_does_not_excuse_a_wrong_slice(tmp_path, array, contents):
    path = saved(tmp_path, fb.eye(8, format="csr"), blocks=False)
    file, contents = bytearray(path.read_bytes()), np.int32(contents)
    [size] = struct.unpack_from("<I", file, 12)
    struct.pack_into(f"{contents.nbytes}s", file, size + 64 * array, contents.tobytes())
    struct.pack_into("<I", file, 68 + 16 * array, zlib.crc32(contents))
    struct.pack_into("<I", file, size - 4, zlib.crc32(file[: size - 4]))
    path.write_bytes(file)
    with pytest.raises(fb.ParseError, match=r"out of order|must lie in"):
        fb.read(path, mmap=True)[0]


@changes_a_mapped_file
def test_a_mapped_file_may_be_replaced_but_not_cut(tmp_path):
    tensor = fb.random((100, 100), 5000, seed=0)
    mapped = fb.read(saved(tmp_path, tensor), mmap=True)
    other = fb.read(path := saved(tmp_path, 2 * tensor), mmap=True)
    assert_same(mapped, tensor)
    assert other.sum() == 2 * tensor.sum()
    os.truncate(path, 100)
    for use in other.sum, lambda: other[3]:
        with pytest.raises(fb.ParseError, match="changed since it was mapped"):
            use()


COMPUTED = [
    copy.copy,
    copy.deepcopy,
    fb.Tensor.copy,
    np.abs,
    np.real,
    np.conj,
    np.positive,
    fb.triu,
    lambda t: t * 2,
    lambda t: t.T * 2,
    lambda t: t + t,
    lambda t: t * np.arange(1, 41),
    lambda t: np.sqrt(t, where=t.pattern),
    lambda t: t.astype("f"),
    lambda t: t.astype(t.dtype),
    lambda t: t.with_values(np.ones(t.nnz)),
    lambda t: t.keep_largest(99, 1),
    lambda t: fb.normalize(t, 1),
    lambda t: fb.softmax(t, 1),
    lambda t: fb.matmul(t, t, mask=t),
    lambda t: fb.matrix_power(t, 1),
    lambda t: fb.einsum("ij->ji", t),
    lambda t: fb.concatenate([t]),
    lambda t: t.sum(axis=()),
    lambda t: t.at[:0].set(1),
    lambda t: t.to_scipy(),
    lambda t: t.to_pydata(),
]
VIEWS = [
    lambda t: t.T,
    lambda t: t.pattern,
    lambda t: t.with_fill(1),
    lambda t: t.asformat(t.format),
    lambda t: t.reshape(t.shape),
    lambda t: t.with_shape((50, 50)),
    lambda t: t[:],
    lambda t: t[None],
    lambda t: t.prune(),
    lambda t: fb.swapaxes(t, 0, 1),
    lambda t: fb.broadcast_to(t, t.shape),
]


@changes_a_mapped_file
@pytest.mark.parametrize("format", ["coo", "csr", "dense"])
def test_nothing_goes_wrong_silently_when_a_mapped_file_is_overwritten(tmp_path, format):
    tensor = fb.random((40, 40), 300, seed=0, format=format)
    mapped = fb.read(path := saved(tmp_path, tensor), mmap=True)
    results, views = ([call(mapped) for call in calls] for calls in (COMPUTED, VIEWS))
    path.write_bytes(bytes(path.stat().st_size + 1))
    for call, result in zip(COMPUTED, results, strict=True):
        assert_same(fb.asarray(result), fb.asarray(call(tensor)))
    for call, view in zip(VIEWS, views, strict=True):
        with contextlib.suppress(fb.ParseError):
            assert_same(view, call(tensor))
    with pytest.raises(fb.ParseError, match="changed since it was mapped"):
        views[0].sum()


def test_version_3_is_laid_out_as_specified(tmp_path):
    values = np.arange(1.0, 10_001)
    fb.write(tmp_path / "t.fib", fb.asarray(values, format="dense"), labels={"x": None})
    file = (tmp_path / "t.fib").read_bytes()
    version, size, _, count = struct.unpack_from("<4I", file, 8)
    appendix = file[size + values.nbytes :]
    assert (version, count) == (3, 3)
    assert struct.unpack_from("<2I", appendix) == (
        zlib.crc32(values[:8192]),
        zlib.crc32(values[8192:]),
    )
    assert appendix[64:].rstrip(b"\0") == b'[{"name":"x","type":"none"}]'


def test_only_fib_is_mapped(tmp_path):
    fb.write(tmp_path / "t.npz", fb.eye(2))
    with pytest.raises(ValueError, match=r"only a \.fib file"):
        fb.read(tmp_path / "t.npz", mmap=True)
