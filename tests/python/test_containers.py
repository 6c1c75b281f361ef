""".fib, pickles, .npz and Binsparse."""

import json
import pickle
import struct
import zlib

import h5py
import numpy as np
import pytest
import scipy.sparse
import sparse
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


def test_a_pickle_hands_out_the_file_in_pieces_that_are_the_arrays(tmp_path):
    tensor, buffers = fb.asarray(CELLS), []
    stream = pickle.dumps(tensor, 5, buffer_callback=buffers.append)
    fb.write(tmp_path / "t.fib", tensor)
    assert b"".join(buffers) == (tmp_path / "t.fib").read_bytes()
    for array in tensor.data, *tensor.coords:
        assert any(np.shares_memory(np.frombuffer(buffer, np.uint8), array) for buffer in buffers)
    assert_same(pickle.loads(stream, buffers=buffers), tensor)


def test_the_pieces_of_a_pickle_are_validated():
    buffers = []
    stream = pickle.dumps(fb.asarray(CELLS), 5, buffer_callback=buffers.append)
    for k, piece in enumerate(map(bytes, buffers)):
        for changed in bytes([piece[0] ^ 1]) + piece[1:], piece[1:], piece + b"\0", b"":
            with pytest.raises(fb.ParseError, match="pickle"):
                pickle.loads(stream, buffers=[*buffers[:k], changed, *buffers[k + 1 :]])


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


@pytest.mark.parametrize(
    ("array", "dtype", "contents", "words"),
    [
        (1, 3, np.int32([1, 0]), "not in order"),
        (1, 3, np.int32([0, 2]), "must lie in"),
        (1, 7, np.uint32([0, 1]), "never stored as uint32"),
        (2, 0, np.uint8([1, 2]), "neither 0 nor 1"),
    ],
)
def test_a_right_checksum_does_not_excuse_wrong_contents(tmp_path, array, dtype, contents, words):
    fb.write(tmp_path / "t.fib", fb.asarray([True, True]))
    file = bytearray((tmp_path / "t.fib").read_bytes())
    [size] = struct.unpack_from("<I", file, 12)
    struct.pack_into(f"{contents.nbytes}s", file, size + 64 * array, contents.tobytes())
    struct.pack_into("<2I", file, 56 + 16 * array, dtype, zlib.crc32(contents))
    struct.pack_into("<I", file, size - 4, zlib.crc32(file[: size - 4]))
    (tmp_path / "t.fib").write_bytes(file)
    with pytest.raises(fb.ParseError, match=words):
        fb.read(tmp_path / "t.fib")


def test_npz_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", shape=[1], coords=[[0]], fill_value=0, data=np.array([{}]))
    with pytest.raises(fb.ParseError, match="pickled"):
        fb.read(tmp_path / "a.npz")


def write_binsparse(path, arrays=(), **changes):
    descriptor = {
        "version": "0.1.0",
        "format": "COO",
        "shape": [2, 2],
        "number_of_stored_values": 2,
        "data_types": {"values": "int8"},
    }
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix")
        group.attrs["binsparse"] = json.dumps({"binsparse": descriptor | changes})
        group.update({"indices_0": [0, 1], "indices_1": [0, 0], "values": [7, 8]} | dict(arrays))
    return path


def test_binsparse_iso_values_structure_and_fill(tmp_path):
    path = write_binsparse(
        tmp_path / "a.h5",
        {"values": [7], "fill_value": [-1]},
        structure="symmetric_lower",
        fill=True,
        data_types={"values": "iso[int8]", "fill_value": "int8"},
    )
    assert_cells(fb.read(path), np.array([[7, 7], [7, -1]], np.int8))


def test_a_dense_binsparse_file_stores_no_zeros(tmp_path):
    options = {"format": "DMATC", "number_of_stored_values": 4}
    tensor = fb.read(write_binsparse(tmp_path / "a.h5", {"values": [1, 2, 0, 4]}, **options))
    assert (tensor.format, tensor.data.tolist()) == ("coo", [1, 2, 4])
    assert_cells(tensor, np.int8([[1, 0], [2, 4]]))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"version": "1.0"}, "later than 0.1"),
        ({"structure": "symmetric_lower", "shape": [2, 3]}, "square"),
        ({"structure": "symmetric_lower", "arrays": {"indices_1": [1, 0]}}, "mirror image"),
        ({"format": "custom", "custom": {"level": {"level_desc": "x", "rank": 1}}}, "kind 'x'"),
        ({"structure": "skew_symmetric_lower"}, "diagonal"),
        ({"format": "CSR"}, "no 'pointers_to_1'"),
        ({"number_of_stored_values": 3}, "declares 3"),
        ({"arrays": {"values": [7, 300]}}, "cannot hold"),
    ],
)
def test_a_binsparse_file_that_contradicts_itself_is_refused(tmp_path, changes, words):
    with pytest.raises(fb.ParseError, match=f"a.h5.*{words}"):
        fb.read(write_binsparse(tmp_path / "a.h5", **changes))


def test_an_array_larger_than_its_file_is_refused(tmp_path):
    with h5py.File(write_binsparse(tmp_path / "a.h5"), "a") as file:
        del file["matrix/values"]
        file["matrix"].create_dataset("values", (10**12,), "int8", chunks=True)
    with pytest.raises(fb.ParseError, match="claims 1000000000000 bytes"):
        fb.read(tmp_path / "a.h5")


@pytest.mark.parametrize("name", ["t.fib", "t.npz", "t.h5"])
def test_a_container_takes_another_shape_and_dtype_only_if_nothing_is_lost(tmp_path, name):
    fb.write(tmp_path / name, fb.asarray([[1.0, 0, 0], [0, 300, 0]]))
    tensor = fb.read(tmp_path / name, shape=(3, 2), dtype="int16", format="csc")
    assert tensor.format == "csc"
    assert_cells(tensor, np.int16([[1, 0], [0, 300], [0, 0]]))
    for options in {"shape": (1, 3)}, {"shape": (6,)}, {"dtype": "int8"}:
        with pytest.raises(fb.ParseError, match=r"lie inside|does not fit"):
            fb.read(tmp_path / name, **options)
    fb.write(tmp_path / name, fb.full((2,), 0.5))
    with pytest.raises(fb.ParseError, match="not a whole number"):
        fb.read(tmp_path / name, dtype="int8")


@pytest.mark.parametrize(("format", "fill"), [("coo", 0), ("coo", 2), ("csr", 2), ("csc", 2)])
def test_npz_goes_to_pydata_with_a_fill_that_scipy_cannot_lose(tmp_path, format, fill):
    fb.write(tmp_path / "a.npz", fb.asarray(CELLS, format=format, fill_value=fill))
    loaded = sparse.load_npz(tmp_path / "a.npz")
    assert (loaded.fill_value, loaded.todense().tolist()) == (fill, CELLS.tolist())
    if fill != 0:
        with pytest.raises(ValueError, match="format"):
            scipy.sparse.load_npz(tmp_path / "a.npz")


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("format", ["coo", "gcxs"])
def test_npz_of_pydata_may_or_may_not_name_its_format(tmp_path, format, named):
    members = {"shape": [2, 2], "data": [5], "fill_value": 1} | (
        {"format": format} if named else {}
    )
    if format == "coo":
        members |= {"coords": [[1], [0]]}
    else:
        members |= {"indptr": [0, 1, 1], "indices": [1], "compressed_axes": [1]}
    np.savez(tmp_path / "a.npz", **members)
    assert_cells(fb.read(tmp_path / "a.npz"), np.array([[1, 1], [5, 1]]))


@pytest.mark.parametrize("cells", [CELLS.reshape(2, 4, 2), CELLS[0]])
def test_npz_comes_from_pydata(tmp_path, cells):
    sparse.save_npz(tmp_path / "a.npz", sparse.GCXS.from_numpy(cells, fill_value=2))
    assert_same(fb.read(tmp_path / "a.npz").asformat("coo"), fb.asarray(cells, fill_value=2))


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


def test_binsparse_states_its_version_in_three_parts_and_reads_two(tmp_path):
    fb.write(tmp_path / "a.h5", fb.eye(2))
    with h5py.File(tmp_path / "a.h5") as file:
        assert json.loads(file.attrs["binsparse"])["binsparse"]["version"] == "0.1.0"
    assert fb.read(write_binsparse(tmp_path / "b.h5", version="0.1")).data.tolist() == [7, 8]


@pytest.mark.parametrize("format", ["coo", "dcsc"])
def test_npz_has_the_members_that_older_scipy_reads(tmp_path, format):
    fb.write(tmp_path / "a.npz", fb.asarray(CELLS, format=format))
    with np.load(tmp_path / "a.npz") as file:
        matrix = scipy.sparse.coo_array((file["data"], (file["row"], file["col"])), file["shape"])
    assert matrix.toarray().tolist() == CELLS.tolist()


@pytest.mark.parametrize("format", ["coo", "csr", "bsr(2,2)"])
def test_scipy_loads_an_npz_whose_fill_no_cell_holds(tmp_path, format):
    tensor = fb.asarray(CELLS, format=format, fill_value=np.nan)
    fb.write(tmp_path / "a.npz", tensor)
    assert scipy.sparse.load_npz(tmp_path / "a.npz").toarray().tolist() == CELLS.tolist()
    assert_same(fb.read(tmp_path / "a.npz"), tensor)


def save_without_format(path, matrix, **more):
    scipy.sparse.save_npz(path, matrix)
    with np.load(path) as file:
        members = {name: file[name] for name in file if name != "format"}
    np.savez(path, **members, **more)
    return path


@pytest.mark.parametrize(
    ("format", "cells"),
    [
        *((format, CELLS[:3]) for format in ["csr", "csc"]),
        *((format, CELLS) for format in ["coo", "bsr", "dia"]),
        ("csc", CELLS + CELLS.T),
        ("csr", CELLS[0]),
    ],
)
def test_npz_need_not_name_a_format_that_its_members_tell(tmp_path, format, cells):
    matrix = scipy.sparse.coo_array(cells).asformat(format)
    assert_cells(fb.read(save_without_format(tmp_path / "a.npz", matrix)), cells)


def test_npz_must_say_which_way_a_square_matrix_is_compressed(tmp_path):
    path, matrix = tmp_path / "a.npz", scipy.sparse.csc_array(CELLS)
    with pytest.raises(fb.ParseError, match="format='csr' or 'csc'"):
        fb.read(save_without_format(path, matrix))
    assert_cells(fb.read(save_without_format(path, matrix, compressed_axes=[1])), CELLS)


def test_npz_may_hold_binsparse_or_bare_triples(tmp_path):
    descriptor = {"version": "0.1.0", "format": "CVEC", "shape": [3], "number_of_stored_values": 1}
    header = json.dumps({"binsparse": descriptor | {"data_types": {"values": "int8"}}})
    np.savez(tmp_path / "a.npz", binsparse=header, indices_0=[1], values=[2])
    assert_cells(fb.read(tmp_path / "a.npz"), np.int8([0, 2, 0]))
    np.savez(tmp_path / "a.npz", row=[0], col=[1], data=[2], shape=[1, 3])
    assert_cells(fb.read(tmp_path / "a.npz"), np.array([[0, 2, 0]]))
