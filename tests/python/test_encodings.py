"""MLIR's sparse tensor encoding, as it has been spelled over the years."""

import pickle
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import assert_canonical, assert_cells, assert_same

import fibril as fb

CELLS = np.array([[0, 1, 0, 2], [0, 0, 0, 0], [3, 0, 4, 0]], np.float32)
BLOCKS = "affine_map<(r, c) -> (r floordiv 2, c floordiv 3, r mod 2, c mod 3)>"
BLOCK_TYPES = '["dense", "compressed", "dense", "dense"]'
TWO_OF_FOUR = "dense,structured[2, 4]"
PACKED = f"{TWO_OF_FOUR}, crdWidth = 2"


def encoding(body):
    return f"#sparse_tensor.encoding<{{ {body} }}>"


@pytest.mark.parametrize(
    ("body", "plain"),
    [
        ('dimLevelType = [ "dense", "compressed" ]', "csr"),
        ('lvlTypes = ["compressed-nu-no", "singleton-nu", "singleton-no"]', "coo"),
        ('lvlTypes = ["compressed_nu", "singleton"],', "coo"),
        (
            'lvlTypes = ["dense", "compressed-hi-nu", "singleton"]',
            "dense,loose_compressed(nonunique),singleton",
        ),
        ("map = (r, c) -> (r : dense, c : compressed(high))", "dense,loose_compressed"),
        ('lvlTypes = ["dense", "compressed24"]', TWO_OF_FOUR),
        ("map = (r, c) -> (r : dense, c floordiv 4 : dense, c mod 4 : block2_4)", TWO_OF_FOUR),
        (
            "dimOrdering = affine_map<(a, b, c) -> (c, a, b)>, indexBitWidth = 8 : i64, "
            'dimLevelType = ["dense", "compressed", "compressed"], pointerBitWidth = 16',
            "(a, b, c) -> (c : dense, a : compressed, b : compressed), posWidth = 16, crdWidth = 8",
        ),
        (f"lvlTypes = {BLOCK_TYPES}, dimToLvl = {BLOCKS}", "bsr(2,3)"),
        (f"dimLevelType = {BLOCK_TYPES}, higherOrdering = {BLOCKS}", "bsr(2,3)"),
        (
            f"dimLevelType = {BLOCK_TYPES}, higherOrdering = {BLOCKS}, "
            "dimOrdering = affine_map<(a, b, c, d) -> (b, a, c, d)>",
            "bsc(2,3)",
        ),
        ("NEW_SYNTAX = (r, c) -> (c : dense, r : compressed)", "csc"),
        (
            "map = {a, b, x, y} (r = a * 2 + x, c = y + 3 * b) -> (a = r floordiv 2 : dense, "
            "b = c floordiv 3 : compressed, x = r mod 2 : dense, y = c mod 3 : dense)",
            "bsr(2,3)",
        ),
        (
            "map = (a, b, r, c) -> (a : batch, b : batch, r : dense, c : compressed)",
            "dense,dense,dense,compressed",
        ),
        ("crdWidth = 0, // native\n map = (r, c) -> (r : dense, c : compressed)", "csr"),
    ],
)
def test_a_spelling_means_what_it_did_in_mlir(body, plain):
    assert str(fb.Format(encoding(body))) == str(fb.Format(plain))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            'lvlTypes = ["dense", "compressed"], dimSlices = [(1, 4, 1), (0, ?, 2)]',
            "a slice is not",
        ),
        ('dimLevelType = ["dense"], slice = [(1, 4, 1)]', "a slice is not"),
        ("map = (r : #sparse_tensor<slice(1, 4, 1)>) -> (r : dense)", "a slice is not"),
        ("map = [n](r, c) -> (n * 3 * r : dense, r : dense, c : compressed)", "ELL"),
        ('lvlTypes = ["dense"], dimToLvl = affine_map<(r)[n] -> (n * r)>', "ELL"),
        ('lvlTypes = ["dense", "sparse"]', "level type 'sparse'"),
        ('lvlTypes = ["dense', "expected"),
        (f'lvlTypes = ["dense", "dense"], dimToLvl = {BLOCKS}', "4 results, but there are 2"),
        ('lvlTypes = ["dense"], dimToLvl = affine_map<(r, c) -> (r)>', "no level"),
        (
            f"lvlTypes = {BLOCK_TYPES}, higherOrdering = {BLOCKS}, "
            "dimOrdering = affine_map<(a, b) -> (b, a)>",
            "must permute the 4",
        ),
        ('lvlTypes = ["dense"], dimLevelType = ["compressed"]', "says again"),
        ('lvlTypes = ["dense"], map = (r) -> (r : compressed)', "twice"),
        ("posWidth = 8", "needs a map"),
        ("map = {p, q} (r = q, c = p) -> (p = r : dense, q = c : dense)", "not the inverse"),
        ("map = {p, q} (r = p, c = q) -> (q = c : dense, p = r : dense)", "levels in braces"),
        ("map = {p, q} (r = p) -> (p = r : dense)", "'q' is named but not defined"),
        ("map = (r, c) -> (r : dense, c : batch)", "must come first"),
        ("map = (r) -> (r : compressed), crdWidth = 2", "structured level"),
        ("map = (r) -> (r : compressed), posWidth = 2", "8, 16, 32 or 64"),
        ("map = (r) -> (r : compressed), explicitVal = one", "expected a number"),
        ("map = (r) -> (r : compressed), colour = 1", "found 'colour'"),
    ],
)
def test_what_is_malformed_or_unsupported_is_refused_by_name(body, words):
    with pytest.raises(ValueError, match=words):
        fb.Format(encoding(body))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.000000e+00 : f32", np.float32(1)),
        ("-0.1 : f32", np.float32(-0.1)),
        ("true", np.True_),
        ("18446744073709551615 : ui64", np.uint64(2**64 - 1)),
        ("0x7FC00000 : f32", np.float32("nan")),
        ("#complex.number<:f32 1.0, -2.5> : complex<f32>", np.complex64(1 - 2.5j)),
    ],
)
@pytest.mark.parametrize("levels", ["csr", "bsr(2,2)"])
def test_an_explicit_value_is_checked_and_not_inherited(levels, text, value):
    format = pickle.loads(pickle.dumps(fb.Format(encoding(f"{levels}, explicitVal = {text}"))))
    assert format == levels
    assert hash(format) == hash(fb.Format(levels))
    cells = np.where(CELLS != 0, value, value.dtype.type(0))
    tensor = fb.asarray(cells, format=format)
    assert_cells(tensor, cells)
    assert str(tensor.format) == levels
    with pytest.raises(ValueError, match=r"explicitVal = .*, but an entry is"):
        fb.asarray(np.where(CELLS != 0, 7, 0).astype("complex64"), format=format)


def test_pinned_values_are_checked_by_every_call_that_names_the_format():
    tensor = fb.asarray(CELLS, format="csr")
    for call in (
        lambda format: tensor.asformat(format),
        lambda format: tensor.reshape(4, 3, format=format),
        lambda format: fb.fold(tensor, 0, (3, 4), format=format),
        lambda format: fb.matmul(tensor, tensor.T, format=format),
    ):
        call("csr, implicitVal = 0.0 : f32")
        with pytest.raises(ValueError, match="implicitVal = 1, but the fill is 0"):
            call("csr, implicitVal = 1.0 : f32")
        with pytest.raises(ValueError, match="explicitVal = 1,"):
            call("csr, explicitVal = 1")
    assert fb.asarray(CELLS, format="coo, implicitVal = 1", fill_value=1).nnz == 11
    with pytest.raises(ValueError, match="an entry is 0"):
        tensor.with_values([1, 1, 0, 1]).asformat("csr, explicitVal = 1")


def test_packed_coordinates_are_four_to_a_byte_from_the_lowest_bits():
    tensor = fb.asarray(CELLS, format=PACKED)
    assert tensor.storage.coordinates(2).tolist() == [0b01_00_11_01, 0b10_00]
    assert tensor.nbytes == 6 * 4 + 2
    assert tensor.T.storage.coordinates(2).size == 2


@st.composite
def structured(draw):
    """Cells, and a format that packs their coordinates."""
    bits = draw(st.sampled_from([2, 4]))
    group = draw(st.integers(1, 2**bits))
    slots = draw(st.integers(1, group))
    rows, columns = draw(st.sampled_from([0, 1, 3, 700])), draw(st.integers(0, 20))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    ranks = rng.random((rows, -(-columns // group), group)).argsort(axis=-1)
    kept = (ranks < slots) & (rng.random(ranks.shape) < 0.8)
    cells = (kept * rng.integers(1, 9, kept.shape)).reshape(rows, kept.shape[1] * group)
    return cells[:, :columns], f"dense,structured[{slots}, {group}]", bits


@given(case=structured())
def test_a_packed_tensor_acts_as_the_unpacked_one(case, tmp_path):
    cells, levels, bits = case
    format = f"{levels}, crdWidth = {bits}"
    packed, plain = fb.asarray(cells, format=format), fb.asarray(cells, format=levels)
    assert_canonical(packed)
    assert_same(packed, plain)
    assert_array_equal(plain.asformat(format).storage.coordinates(2), packed.storage.coordinates(2))
    assert_array_equal(packed.asformat(levels).storage.coordinates(2), plain.storage.coordinates(2))
    assert_same(packed.asformat(f"{levels}, crdWidth = 4"), plain)
    assert_cells(packed + packed, 2 * cells)
    assert_cells(packed[1:, 2::3], cells[1:, 2::3])
    assert_cells(packed.sum(axis=0), cells.sum(axis=0))
    assert_array_equal(packed @ np.arange(cells.shape[1]), cells @ np.arange(cells.shape[1]))
    if cells.size:
        assert [packed[-1, k] for k in range(cells.shape[1])] == cells[-1].tolist()
    fb.write(tmp_path / "t.fib", packed)
    for back in (fb.read(tmp_path / "t.fib"), pickle.loads(pickle.dumps(packed))):
        assert_same(back, plain)
        assert (str(back.format), back.nbytes) == (str(packed.format), packed.nbytes)


@pytest.mark.parametrize(
    "call",
    [
        lambda t: t.T.asformat("csr"),
        lambda t: t.reshape(2, 6),
        lambda t: t[[2, 0], [2, 3]],
        lambda t: t[:, [3, 1]],
        lambda t: t[t > 1],
        lambda t: t.diagonal(1),
        lambda t: t.argmax(axis=1),
        lambda t: t * t[:1],
        lambda t: t @ t.T,
        lambda t: t.with_values(np.arange(t.nnz)),
        lambda t: fb.triu(t),
        lambda t: fb.concatenate([t, t], axis=1),
        lambda t: fb.kron(t, t),
        lambda t: fb.softmax(t, 0),
        lambda t: fb.matmul(np.ones((3, 4)), np.eye(4), mask=t),
        lambda t: fb.asarray(t.to_scipy()),
    ],
)
def test_no_kernel_takes_packed_bytes_for_coordinates(call):
    assert_same(*(call(fb.asarray(CELLS, format=format)) for format in (PACKED, TWO_OF_FOUR)))


def test_only_a_packed_file_needs_version_2(tmp_path):
    for format, version in ((PACKED, 2), (TWO_OF_FOUR, 1), ("batch,compressed, implicitVal=0", 1)):
        fb.write(tmp_path / "t.fib", fb.asarray(CELLS, format=format))
        assert struct.unpack_from("<I", (tmp_path / "t.fib").read_bytes(), 8) == (version,)


def test_packed_arrays_are_checked_and_sorted_on_the_way_in():
    def assembled(group, coordinates):
        format = f"structured[2, {group}], crdWidth = 2"
        return fb.assemble((group,), format, {}, {1: coordinates}, [5, 6])

    assert assembled(4, [0b00_11]).todense().tolist() == [6, 0, 0, 5]
    for group, coordinates, words in (
        (4, [0, 3], "packed bytes of level 1 have length 2"),
        (4, [0b01_11_00], "after the last coordinate"),
        (4, [256], "must lie in"),
        (3, [0b11_00], r"must lie in \[0, 3\)"),
    ):
        with pytest.raises(ValueError, match=words):
            assembled(group, coordinates)
    with pytest.raises(OverflowError, match="crdWidth = 2 holds at most 3"):
        assembled(8, [0b01_00])
    with pytest.raises(OverflowError, match="crdWidth = 2 holds at most 3"):
        fb.asarray(CELLS, format="dense,structured[2, 8], crdWidth = 2")
