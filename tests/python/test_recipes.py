"""The recipes in examples/, on small made-up data, against plain NumPy and pandas."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("knowledge_graph", "highest PageRank: e0, e1, e2"),
        ("single_cell", "{'B': 'g399', 'NK': 'g389', 'T': 'g379', 'monocyte': 'g369'}"),
        ("match_names", "400 of 400 names have a match"),
        ("event_cube", "u0 shop0"),
        ("finite_elements", "the hottest point is at 0.073"),  # 0.07367 on a fine mesh.
    ],
)
def test_a_recipe_runs_as_a_script_and_draws(name, answer, tmp_path):
    command = [sys.executable, EXAMPLES / f"{name}.py", "--plot", "answer.svg"]
    assert answer in subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "<svg" in (tmp_path / "answer.svg").read_text()


def test_paths_and_ranks_are_those_of_the_dense_graph(tmp_path):
    import knowledge_graph
    from sample_data import write_triples

    graph, entities, _ = knowledge_graph.load(path := write_triples(tmp_path, 400))
    table, cells = pd.read_csv(path, sep="\t"), graph.todense()
    stated = pd.crosstab(table["head"], table["tail"]).reindex(index=entities, columns=entities)
    np.testing.assert_array_equal(cells.sum(axis=1), stated.fillna(0))
    ways = knowledge_graph.paths(graph, 0, 2)
    np.testing.assert_array_equal(ways.todense(), cells[:, 0] @ cells[:, 2])
    links = np.where(cells.any(axis=(1, 2))[:, None], cells.sum(axis=1), 1)
    surfer = 0.85 * links / links.sum(axis=1, keepdims=True) + 0.15 / len(links)
    rank = knowledge_graph.pagerank(graph)
    np.testing.assert_allclose(rank @ surfer, rank, rtol=1e-7)
    assert rank.sum() == pytest.approx(1)


def test_the_cube_agrees_with_the_table(tmp_path):
    import event_cube
    from sample_data import write_events

    cube = event_cube.load(path := write_events(tmp_path, 600))
    table = pd.read_parquet(path)
    months = table.groupby(["user", pd.Grouper(key="day", freq="MS"), "shop"])["amount"].sum()
    np.testing.assert_allclose(event_cube.monthly(cube).data.data, months)
    days = table.pivot_table("amount", "day", "shop", "sum", fill_value=0).asfreq("D", fill_value=0)
    np.testing.assert_allclose(event_cube.trend(cube).data.todense(), days.rolling(28).mean())
    best = table.pivot_table("amount", "user", "shop", "sum").idxmax()
    found = event_cube.best_customers(cube, 1)
    assert dict(zip(found["shop"], found["user"], strict=True)) == best.to_dict()


def test_a_refilled_matrix_is_the_one_assembled_anew(tmp_path):
    import finite_elements
    from sample_data import write_mesh

    with np.load(write_mesh(tmp_path, 500)) as mesh:
        triangles = mesh["triangles"]
        stiffness, _ = finite_elements.elements(mesh["points"], triangles)
    scaled = stiffness * np.arange(len(triangles))[:, None, None]
    refilled = finite_elements.refill(*finite_elements.assemble(triangles, stiffness), scaled)
    anew, _ = finite_elements.assemble(triangles, scaled)
    np.testing.assert_allclose(refilled.todense(), anew.todense(), atol=1e-12)


def test_a_misspelled_name_finds_its_original():
    import match_names

    known = ["Müller GmbH", "Acme Tools", "Acme Foods", "Zenith"]
    pairs = match_names.best_pairs(["ACME tool", "Mueller GmbH", "xyz"], known, 1)
    assert pairs[["name", "match"]].values.tolist() == [
        ["ACME tool", "Acme Tools"],
        ["Mueller GmbH", "Müller GmbH"],
    ]


def test_the_components_are_those_of_the_dense_levels(tmp_path):
    import single_cell
    from sample_data import write_counts

    levels = single_cell.normalised(single_cell.load(write_counts(tmp_path, 20_000))[0])
    cells = levels.todense().astype(float)
    u, s, _ = np.linalg.svd(cells - cells.mean(axis=0), full_matrices=False)
    scores = single_cell.principal_components(levels, 3)
    np.testing.assert_allclose(abs(scores), abs(u * s)[:, :3], atol=1e-3)
