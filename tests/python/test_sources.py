"""Files that are compressed, misnamed or already open."""

import bz2
import gzip
import io
import lzma
import tarfile

import pytest
from support import assert_same

import fibril as fb

TENSOR = fb.asarray([[0, 0.5], [2, 0]])
PACKERS = {"gz": gzip, "bz2": bz2, "xz": lzma}


@pytest.mark.parametrize("ending", PACKERS)
def test_text_may_be_compressed(tmp_path, ending):
    path = tmp_path / f"m.mm.{ending}"
    fb.write(path, TENSOR)
    assert PACKERS[ending].decompress(path.read_bytes()).startswith(b"%%MatrixMarket")
    assert_same(fb.read(path), TENSOR)
    with path.open("rb") as packed, PACKERS[ending].open(path, "rt") as plain:
        assert_same(fb.read(packed), TENSOR)
        assert_same(fb.read(plain, filetype="mtx"), TENSOR)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(fb.ParseError, match=path.name):
        fb.read(path)


@pytest.mark.parametrize("kind", ["mtx", "fib", "npz", "h5", "parquet"])
def test_a_member_of_an_archive_or_a_misnamed_file_is_read(tmp_path, kind):
    fb.write(path := tmp_path / f"m.{kind}", TENSOR)
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        archive.add(path, path.name)
    with tarfile.open(tmp_path / "all.tar.gz") as archive:
        assert_same(fb.read(archive.extractfile(path.name), filetype=kind), TENSOR)
    assert_same(fb.read(path.rename(tmp_path / "download"), filetype=f".{kind}"), TENSOR)


def test_errors_name_the_source_and_not_its_copy(tmp_path):
    with pytest.raises(fb.ParseError, match=r"^the open file, line 2"):
        fb.read(io.StringIO("1 5\n0 5\n"), filetype="tns")
    with pytest.raises(ValueError, match="filetype="):
        fb.read(io.BytesIO())
    with pytest.raises(FileNotFoundError, match=r"missing\.mtx\.xz"):
        fb.read(tmp_path / "missing.mtx.xz")
