""".fib, pickles, .npz and Binsparse."""

import json
import pickle
import struct
import zlib

import h5py
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, assert_cells, assert_same, tensors

import fibril as fb

CELLS = np.array([[1.0, 0, 2, 0], [0, 0, 0, 0], [0, 3, 0, 4], [5, 0, 0, 0]])


@given(tensors(dtype=st.sampled_from(DTYPES), special=True), st.sampled_from([2, 5]))
def test_fib_files_and_pickles_keep_everything(tmp_path, tensor, protocol):
    fb.write(tmp_path / "t.fib", tensor)
    for back in fb.read(tmp_path / "t.fib"), pickle.loads(pickle.dumps(tensor, protocol)):
        assert back.format == tensor.format
        assert_same(back, tensor)


def test_a_pickle_holds_the_file_out_of_band(tmp_path):
    tensor, buffers = fb.asarray(CELLS), []
    stream = pickle.dumps(tensor, 5, buffer_callback=buffers.append)
    fb.write(tmp_path / "t.fib", tensor)
    assert [bytes(buffer) for buffer in buffers] == [(tmp_path / "t.fib").read_bytes()]
    assert_same(pickle.loads(stream, buffers=buffers), tensor)


def test_a_fib_file_is_laid_out_as_specified(tmp_path):
    fb.write(tmp_path / "t.fib", fb.asarray(CELLS, format="csr"))
    file = (tmp_path / "t.fib").read_bytes()
    magic, version, size, rank, count, text_size = struct.unpack_from("<8s4IQ", file)
    assert (magic, version, rank, count) == (b"\x89FIB\r\n\x1a\n", 1, 2, 3)
    assert struct.unpack_from("<2q", file, 48) == (4, 4)
    assert file[64 + 3 * 16 :][:text_size] == b"csr"
    assert struct.unpack_from("<I", file, size - 4) == (zlib.crc32(file[: size - 4]),)
    values = file[size + 128 :][:40]
    assert struct.unpack_from("<IIq", file, 96) == (12, zlib.crc32(values), 5)
    assert np.frombuffer(values).tolist() == [1, 2, 3, 4, 5]

    (tmp_path / "t.fib").write_bytes(file[:8] + b"\x07" + file[9:])
    with pytest.raises(fb.ParseError, match="version 7"):
        fb.read(tmp_path / "t.fib")


@pytest.mark.parametrize("name", ["t.npz", "t.h5"])
@given(tensor=tensors(dtype=st.sampled_from("?bHlfD"), special=True))
def test_containers_read_back_the_same(tmp_path, name, tensor):
    fb.write(tmp_path / name, tensor)
    assert_same(fb.read(tmp_path / name), tensor)


@pytest.mark.parametrize("format", ["coo", "csr", "csc", "bsr", "dia"])
def test_npz_goes_both_ways_with_scipy(tmp_path, format):
    scipy.sparse.save_npz(tmp_path / "a.npz", scipy.sparse.coo_array(CELLS).asformat(format))
    tensor = fb.read(tmp_path / "a.npz")
    assert_cells(tensor, CELLS)
    fb.write(tmp_path / "b.npz", tensor)
    back = scipy.sparse.load_npz(tmp_path / "b.npz")
    assert back.format == format.replace("dia", "coo")
    assert back.toarray().tolist() == CELLS.tolist()


def test_npz_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", shape=[1], coords=[[0]], fill_value=0, data=np.array([{}]))
    with pytest.raises(fb.ParseError, match="pickled"):
        fb.read(tmp_path / "a.npz")


def test_binsparse_iso_values_structure_and_fill(tmp_path):
    descriptor = {
        "version": "0.1.0",
        "format": "COO",
        "shape": [2, 2],
        "number_of_stored_values": 2,
        "structure": "symmetric_lower",
        "fill": True,
        "data_types": {"values": "iso[int8]", "fill_value": "int8"},
    }
    with h5py.File(tmp_path / "a.h5", "w") as file:
        group = file.create_group("matrix")
        group.attrs["binsparse"] = json.dumps({"binsparse": descriptor})
        group.update(indices_0=[0, 1], indices_1=[0, 0], values=[7], fill_value=[-1])
    assert_cells(fb.read(tmp_path / "a.h5"), np.array([[7, 7], [7, -1]], np.int8))


@pytest.mark.parametrize("name", ["t.fib", "t.npz", "t.h5"])
def test_a_cut_or_missing_file_is_an_error(tmp_path, name):
    with pytest.raises(FileNotFoundError):
        fb.read(tmp_path / name)
    fb.write(tmp_path / name, fb.asarray(CELLS))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-30])
    with pytest.raises(fb.ParseError, match=name):
        fb.read(tmp_path / name)


@pytest.mark.parametrize(("name", "dtype"), [("t.h5", "float16"), ("t.npz", "bfloat16")])
def test_a_dtype_that_the_container_lacks_is_refused(tmp_path, name, dtype):
    with pytest.raises(ValueError, match=dtype):
        fb.write(tmp_path / name, fb.eye(2, dtype=dtype))
    assert not list(tmp_path.iterdir())
