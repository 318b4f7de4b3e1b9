"""The loader of the Cython modules, and their stubs."""

import ast
from pathlib import Path

import pytest

from fastclust import _ext

FOLDER = Path(_ext.__file__).parent
SOURCES = sorted(path.stem for path in Path(__file__).parents[2].glob("_ext/*.pyx"))


@pytest.mark.parametrize("name", SOURCES)
def test_a_stub_lists_what_its_module_defines(name):
    module = _ext.load(name)
    stub = ast.parse((FOLDER / f"{name}.pyi").read_text("utf-8")).body
    listed = {node.name for node in stub if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    own = f".{name}"
    functions = {
        key
        for key, value in vars(module).items()
        if getattr(value, "__module__", "").endswith(own) and not isinstance(value, type)
    }
    assert {key for key in functions if key[0] != "_"} <= listed
    assert {key for key in listed if key[0] != "_"} <= set(vars(module))


def test_modules_follow_the_build_in_use(instruction_set):
    from fastclust._ext import graph

    assert Path(_ext.load("graph").__file__).parent.name == instruction_set
    assert graph.symmetrize is _ext.load("graph").symmetrize


def test_a_build_that_is_not_installed_is_not_chosen(monkeypatch):
    monkeypatch.setattr(_ext, "find_spec", lambda name: ".baseline." in name)
    assert _ext.instruction_sets.__wrapped__() == ["baseline"]


def test_an_unknown_build_is_named():
    with pytest.raises(ValueError, match=r"'mmx'.*baseline"):
        _ext.use("mmx")
