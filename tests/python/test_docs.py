"""Runs the examples in the README and in docs/, in a folder that holds examples/data."""

import doctest
import re
import runpy
import shutil
import subprocess
import sysconfig
from importlib.util import find_spec
from pathlib import Path

import pytest
import scipy.sparse

import fibril as fb

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def among_the_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / "data", tmp_path / "data"))
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=":")


@pages_with("pycon")
def test_python_examples(page):
    # `make test-hosts` has these two.
    absent = [f"import {host}" for host in ("jax", "torch") if find_spec(host) is None]
    text = "\n".join(b for b in blocks(page, "pycon") if not any(line in b for line in absent))
    if "import cupy" in text and "cuda" not in fb.devices():
        pytest.skip("scripts/gpu-check runs this page")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, None, None)
    assert doctest.DocTestRunner(optionflags=LENIENT).run(examples).failed == 0


def test_the_table_of_functions_is_made_from_the_code(capsys):
    """After adding a function: scripts/function-table > docs/functions.md"""
    runpy.run_path(ROOT / "scripts/function-table")
    assert capsys.readouterr().out == (ROOT / "docs/functions.md").read_text()


def test_users_of_scipy_find_each_name_of_its_reference():
    names = re.findall(r"^   (\w+)(?: - .*)?$", scipy.sparse.__doc__, re.MULTILINE)
    table = (ROOT / "docs/migrating.md").read_text()
    assert "kronsum" in names
    assert [name for name in names if f"`{name}`" not in table] == []


@pages_with("console")
def test_shell_examples(page):
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, expected = example.split("\n", 1)
        output = subprocess.getoutput(command)
        assert doctest.OutputChecker().check_output(expected, output, LENIENT), output


@pages_with("cpp")
def test_cpp_snippets_come_from_the_compiled_examples(page):
    programs = [" ".join(path.read_text().split()) for path in ROOT.glob("examples/cpp/*.cpp")]
    for snippet in blocks(page, "cpp"):
        assert any(" ".join(snippet.split()) in program for program in programs), snippet


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"[^[]\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()
