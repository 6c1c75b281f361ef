"""Tensors as chunks, on a cluster of real worker processes where that matters."""

import json
import os
import runpy
import signal
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same, dense, tensors

import fibril as fb
import fibril.dask as fbd
from fibril._io.common import replacing

HUGE = (4_821_207, 4_774_269, 1_805_187)


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # Or it asks for 8787.
    with (
        LocalCluster(host="127.0.0.1", silence_logs=50, **options) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster):
    with dask.config.set(scheduler=cluster), cluster.as_current():
        yield cluster


@pytest.fixture(autouse=True)
def small_chunks():
    with dask.config.set({"array.chunk-size": "16kB", "scheduler": "synchronous"}):
        yield


OPERATIONS = {
    "element-wise": lambda x: np.exp(x) * x.T.T - 1,
    "with an array": lambda x: x * np.arange(8),
    "where": lambda x: np.where(x > 0.5, x, 0),
    "sum": lambda x: x.sum(axis=(0, 2)),
    "total": lambda x: x.sum(),
    "mean": lambda x: x.mean(axis=1),
    "var": lambda x: x.var(axis=0),
    "nanmean": lambda x: np.nanmean(x, axis=0),
    "max": lambda x: x.max(axis=2),
    "any": lambda x: (x > 0.9).any(axis=0),
    "slice": lambda x: x[3:9, ::-2, 4],
    "take": lambda x: x[[7, 0, 3]],
    "transpose": lambda x: x.transpose(2, 0, 1),
    "reshape": lambda x: x.reshape(120, 8),
    "rechunk": lambda x: x.rechunk((12, 1, 3), method="tasks") if isinstance(x, da.Array) else x,
    "rechunk, by default": lambda x: x.rechunk((12, 1, 1)) if isinstance(x, da.Array) else x,
    "argmax": lambda x: x.argmax(axis=0),
    "concatenate": lambda x: np.concatenate([x, x + 1], axis=1),
    "stack": lambda x: np.stack([x, x]),
    "tensordot": lambda x: np.tensordot(x - x.min(), x - x.min(), ((0, 1), (0, 1))),
}


@pytest.mark.parametrize("fill", [0, -1])
@pytest.mark.parametrize("name", OPERATIONS)
def test_dasks_own_operations_stay_sparse(client, name, fill):
    tensor = fb.random((12, 10, 8), 200, seed=0).with_fill(fill)
    result = OPERATIONS[name](fbd.from_tensor(tensor, (2, 4, 5))).compute()
    assert isinstance(result, fb.Tensor) or np.ndim(result) == 0
    np.testing.assert_allclose(dense(result), OPERATIONS[name](tensor.todense()), atol=1e-12)


def test_dask_knows_a_tensors_size_and_identity():
    a, b = (fb.random((50, 50), 1000, seed=0) for _ in "ab")
    assert a.nbytes <= sizeof(a) < a.nbytes + 200
    tokens = [dask.base.tokenize(t) for t in (a, b, a.T, a.with_fill(1), a * 2)]
    assert tokens[0] == tokens[1]
    assert len(set(tokens)) == 4


def test_automatic_chunks_follow_the_entries():
    crowded = fb.random((1, 40, 10**6), 2000, seed=0).with_shape(HUGE)
    x = fbd.from_tensor(crowded + fb.random(HUGE, 500, seed=0))
    sizes = [block.compute().nnz for block in x.to_delayed().flat]
    assert sum(sizes) == 2500
    assert max(sizes) <= 500
    assert len(sizes) < 100
    with pytest.raises(ValueError, match="past the limit"):
        fbd.from_tensor(crowded, 1000)


def skewed(shape, nnz):
    coords = np.random.default_rng(0).random((len(shape), nnz)).T ** 8 * shape
    return fb.from_coords(coords.T.astype(int), 1.0, shape)


def test_every_heavy_slice_is_cut_where_its_own_entries_lie():
    rows = [fb.random((1, 10**4), 1000, seed=k) for k in range(3)]
    tensor = fb.concatenate(
        [fb.pad(x, ((0, 9), (k, 10**6 - k))) for x, k in zip(rows, (0, 10**5, 10**6), strict=True)]
    )
    sizes = [block.nnz for block in dask.compute(*fbd.from_tensor(tensor).to_delayed().flat)]
    assert sum(sizes) == 3000
    assert max(sizes) <= 300


@pytest.mark.parametrize("kind", ["skewed", "banded"])
def test_no_task_of_a_reshape_holds_much_more_than_a_chunk(kind):
    n = 10**6
    diagonal = fb.from_coords([np.arange(0, n, 125)] * 2, 1.0, (n, n))
    tensor = skewed((n, n), 8000) if kind == "skewed" else diagonal
    x = fbd.reshape(fbd.from_tensor(tensor).T, (n // 4, 4 * n))
    results = dask.get(dict(x.dask), list(x.dask.layers[x.name]))
    assert max(result.nnz for result in results if isinstance(result, fb.Tensor)) <= 450
    assert x.npartitions < 150
    assert_same(x.compute(), tensor.T.reshape(x.shape))


@pytest.mark.parametrize("fill", [0, 2])
@pytest.mark.parametrize("how", ["sum", "prod", "mean", "min", "max", "count", "var", "std"])
def test_reduce_by(how, fill):
    tensor = fb.random((3, 24), 30, seed=0, dtype="int8").with_fill(fill)
    x = fbd.from_tensor(tensor, (2, (0, *[2] * 12)))
    for keys in np.arange(24) // 5 * 2, np.arange(24) % 2 * 3:
        result = fbd.reduce_by(x, keys, -1, how=how, size=11)
        expected = fb.reduce_by(tensor, keys, -1, how=how, size=11)
        assert result.dtype == expected.dtype
        np.testing.assert_allclose(result.compute().todense(), expected.todense(), strict=True)
    with pytest.raises(ValueError, match="24 integer keys"):
        fbd.reduce_by(x, [0, 1], 1)


@given(st.data(), tensors(special=True))
def test_reshape_between_any_shapes_and_chunks(data, tensor):
    shape = data.draw(st.permutations([*tensor.shape[2:], np.prod(tensor.shape[:2], dtype=int), 1]))
    chunks = data.draw(st.sampled_from([None, 1, 2, 3]))
    x = fbd.reshape(fbd.from_tensor(tensor, data.draw(st.integers(1, 3))), shape, chunks)
    assert_same(x.compute().prune(), tensor.reshape(shape).prune())


def test_reshape_past_two_to_the_64_cells(client):
    tensor = fb.random(HUGE, 3000, seed=0).with_fill(np.nan)
    x = fbd.from_tensor(tensor)
    for reshaped, expected in [
        (fbd.reshape(x, HUGE[::-1]), tensor.reshape(HUGE[::-1])),
        (fbd.reshape(x.T, (-1, HUGE[0])), tensor.T.reshape(-1, HUGE[0])),
        (fbd.unfold(x, 1), tensor.unfold(1)),
    ]:
        assert reshaped.npartitions >= 10
        assert_same(reshaped.compute(), expected)


def test_chunks_keep_their_own_fills_through_a_reshape():
    tensor = fb.random((6, 6), 9, seed=0)
    x = da.concatenate([fbd.from_tensor(tensor + k, 4) for k in range(2)])
    np.testing.assert_array_equal(
        dense(fbd.reshape(x, (9, 8)).compute()), dense(x.compute()).reshape(9, 8)
    )


def test_the_graph_of_a_reshape_grows_with_the_chunks_and_not_their_square():
    def tasks(count, turned):
        x = fbd.from_tensor(fb.zeros((count * 10, 2**40)), (10, -1))
        y = fbd.reshape(x.T if turned else x, (2**41, count * 5))
        return len(y.dask.layers[y.name]) / count

    assert tasks(512, turned=False) < 6
    assert tasks(512, turned=True) < 2 * tasks(64, turned=True) < 64


def die_once(marker, chunk):
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return chunk


def test_a_reshape_survives_the_death_of_a_worker(client, tmp_path):
    tensor = fb.random((300, 200, 100), 6000, seed=0)
    x = fbd.reshape(fbd.from_tensor(tensor).T, (150, 400, 100))
    # The first chunk of the result is done while the workers hold the pieces of the others.
    x = x.map_blocks(partial(die_once, tmp_path / "died"), meta=x._meta)
    assert_same(x.compute(), tensor.T.reshape(150, 400, 100))
    assert (tmp_path / "died").exists()
    client.wait_for_workers(2)


def test_mttkrp(client):
    tensor = fb.random((30, 40, 50), 4000, seed=0)
    factors = [np.random.default_rng(n).random((n, 3)) for n in tensor.shape]
    x = fbd.from_tensor(tensor, (10, 10, 15))
    expected = fb.einsum("ijk,ir,kr->jr", tensor, factors[0], factors[2])
    np.testing.assert_allclose(fbd.mttkrp(x, factors, 1).compute(), expected)
    with pytest.raises(ValueError, match="a matrix for each axis"):
        fbd.mttkrp(x, factors[::-1], 1)


def test_cp_als_takes_chunks_as_they_are(client):
    cp_als = runpy.run_path(Path(__file__).parents[2] / "examples/cp_als.py")["cp_als"]
    tensor = fb.random((30, 40, 50), 1000, seed=0)
    expected = cp_als(tensor, rank=2, sweeps=2)[0]
    np.testing.assert_allclose(cp_als(fbd.from_tensor(tensor), rank=2, sweeps=2)[0], expected)


@pytest.mark.parametrize("name", ["t.tns", "t.mtx", "t.tns.gz", "t.fib"])
def test_workers_read_a_file(client, tmp_path, name):
    tensor = fb.random((10**12, 10**9), 1500, seed=0, dtype="float32")
    fb.write(tmp_path / name, tensor.T.asformat("dcsc"))
    x = fbd.read(tmp_path / name)
    assert x.npartitions > 3
    assert_same(x.compute(), tensor.T)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [4, 28, 40, 100])
def test_parts_may_end_anywhere_in_a_line(tmp_path, ending, size):
    rows = ["\ufeff# note", "i,j,v", "1,1,2", "", "30,2,1.5", "# more", "1,1,4", "2,400,8"]
    (tmp_path / "t.tns").write_bytes(ending.join(rows).encode())
    (tmp_path / "bad.tns").write_bytes(ending.join([*rows, "3,0,1"]).encode())
    with dask.config.set({"array.chunk-size": f"{size}B"}):
        assert_same(fbd.read(tmp_path / "t.tns", 20).compute(), fb.read(tmp_path / "t.tns"))
        with pytest.raises(fb.ParseError, match="line 9"):
            fbd.read(tmp_path / "bad.tns")


@pytest.mark.parametrize("size", [4, 40, 4000])
def test_a_size_line_is_not_taken_for_an_entry_of_the_first_part(tmp_path, size):
    path, rows = tmp_path / "t.tns", "".join(f"{k} {k} 0.5\n" for k in range(1, 21))
    with dask.config.set({"array.chunk-size": f"{size}B"}):
        path.write_text("30 20 20\n" + rows)
        with pytest.raises(fb.ParseError, match=r"line 1: .*header=True"):
            fbd.read(path)
        assert_same(fbd.read(path, 20, header=True).compute(), fb.read(path, header=True))
        for entry in "30 20 19", "30 20 21", "30 19 20":
            path.write_text(f"{entry}\n{rows}")
            assert fbd.read(path, 20).compute().nnz == 21


def test_edges_are_not_taken_for_values_in_parts(tmp_path):
    path = tmp_path / "t.txt"
    path.write_text("".join(f"{2 + k // 3} {k + 5}\n" for k in range(20)))
    with dask.config.set({"array.chunk-size": "40B"}):
        with pytest.raises(fb.ParseError, match="pattern=True"):
            fbd.read(path)
        assert_same(fbd.read(path, 20, pattern=True).compute(), fb.read(path, pattern=True))


def test_the_parts_of_a_text_file_are_judged_together(tmp_path):
    path, rows = tmp_path / "t.txt", "".join(f"{k % 7 + 1} 3\n" for k in range(40))
    with dask.config.set({"array.chunk-size": "40B"}):
        for last, options in ("", {"pattern": True}), ("", {"filetype": "tns"}), ("1 0.5\n", {}):
            path.write_text(rows + last)
            assert_same(fbd.read(path, 20, **options).compute(), fb.read(path, **options))
        fb.write(path, fb.asarray(np.arange(40) + 0.25))
        path.write_bytes(path.read_bytes()[:-2])
        with pytest.raises(fb.ParseError, match="cut short"):
            fbd.read(path)


def test_tables_of_whole_and_other_values_are_parts_of_one_tensor(tmp_path):
    (tmp_path / "a.csv").write_text("i,value\n1,2\n")
    (tmp_path / "b.csv").write_text("i,value\n2,0.5\n")
    assert fbd.read(tmp_path / "*.csv", index_base=1).compute().todense().tolist() == [2, 0.5]


def test_a_partition_column_is_not_summed_away(tmp_path):
    frame = pd.DataFrame({"i": [0, 0, 1], "y": [0, 1, 1], "value": [1, 2, 3]})
    frame.to_parquet(tmp_path, partition_cols=["y"])
    assert fbd.read(tmp_path).compute().todense().tolist() == [[1, 2], [0, 3]]
    with pytest.raises(fb.ParseError, match="partitions"):
        fbd.read(tmp_path / "*" / "*.parquet")


def test_a_failed_write_leaves_no_folder(tmp_path):
    x = fbd.from_tensor(fb.eye(40), chunks=4)
    failing = da.concatenate([x, x.map_blocks(partial(np.reshape, shape=7), meta=x._meta)])
    with dask.config.set(scheduler="threads"), pytest.raises(ValueError, match="cells"):
        fbd.write(tmp_path / "new" / "folder", failing)
    assert not list(tmp_path.iterdir())


def test_ctrl_c_just_after_the_manifest_is_replaced_keeps_its_chunks(tmp_path, monkeypatch):
    @contextmanager
    def interrupted(path):
        with replacing(path) as draft:
            yield draft
        raise KeyboardInterrupt

    fbd.write(tmp_path, fbd.from_tensor(fb.eye(2)))
    monkeypatch.setattr("fibril.dask._files.replacing", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fbd.write(tmp_path, fbd.from_tensor(fb.eye(3)))
    assert_same(fbd.read(tmp_path).compute(), fb.eye(3))
    assert len(list(tmp_path.iterdir())) == 2


def test_files_that_match_a_pattern_are_summed(tmp_path):
    (tmp_path / "a.tns").write_text("1 1 1\n5 2 2\n")
    (tmp_path / "b.tns").write_text("1 1 4\n2 9 8\n")
    expected = fb.from_coords([[0, 1, 4], [0, 8, 1]], [5.0, 8, 2])
    assert_same(fbd.read(tmp_path / "*.tns", 3).compute(), expected)
    with pytest.raises(FileNotFoundError):
        fbd.read(tmp_path / "*.mtx")


def test_a_cut_or_changed_file_is_noticed(tmp_path):
    path = tmp_path / "t.tns"
    fb.write(path, fb.random((99, 99), 1000, seed=0))
    x = fbd.read(path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(fb.ParseError, match="has changed"):
        x.compute()
    with pytest.raises(fb.ParseError, match="declares 1000 entries, but has 999"):
        fbd.read(path)


def test_a_folder_is_read_whole_or_not_at_all(client, tmp_path):
    tensor = fb.random(HUGE, 1000, seed=0, dtype="int8").with_fill(3)
    x = fbd.from_tensor(tensor)
    failing = da.concatenate([x, x.map_blocks(partial(np.reshape, shape=7), meta=x._meta)])
    with pytest.raises(ValueError, match="cells"):
        fbd.write(tmp_path, failing)
    with pytest.raises(fb.ParseError, match="not written whole"):
        fbd.read(tmp_path)
    fbd.write(tmp_path, x)
    with pytest.raises(ValueError, match="cells"):
        fbd.write(tmp_path, failing)
    assert_same(fbd.read(tmp_path).compute(), tensor)
    fbd.write(tmp_path, fbd.read(tmp_path).T)
    assert_same(fbd.read(tmp_path, {0: 10**6}).compute(), tensor.T)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "upgrade Fibril"),
        ({"folder": "../other"}, "not a folder of chunks"),
        ({"chunks": [[1, 3], [4]]}, "should have"),
    ],
)
def test_a_folder_that_contradicts_itself_is_refused(tmp_path, change, words):
    fbd.write(tmp_path, fbd.from_tensor(fb.eye(4), chunks=(2, 4)))
    manifest = tmp_path / "fibril.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(fb.ParseError, match=words):
        fbd.read(tmp_path).compute()
