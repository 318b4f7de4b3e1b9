"""Numba's cache lies outside the package, and never serves code built from other sources."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba

import fastclust
from fastclust._engine import jit

LOOP = """
from fastclust._engine.jit import jit
from fastclust._middle import ANSWER

@jit
def answer():
    return ANSWER
"""


def test_a_change_in_any_imported_module_recompiles(tmp_path):
    package = tmp_path / "site" / "fastclust"
    (package / "_engine").mkdir(parents=True)
    for name in ("__init__.py", "_lazy.py", "_engine/__init__.py", "_engine/jit.py"):
        shutil.copyfile(Path(fastclust.__file__).parent / name, package / name)
    (package / "_loop.py").write_text(LOOP)
    (package / "_middle.py").write_text("from fastclust._far import ANSWER\n")
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    environment = os.environ | homes | {"NUMBA_CACHE_DIR": "", "PYTHONPATH": ""}

    def run(value):
        (package / "_far.py").write_text(f"ANSWER = {value}\n")
        code = "from fastclust._loop import answer; print(answer())"
        done = subprocess.run(
            [sys.executable, "-Bc", code],
            cwd=package.parent,
            env=environment,
            capture_output=True,
            text=True,
        )
        return done.stdout.strip(), "Compiling" in done.stderr

    assert [run(1), run(1), run(2)] == [("1", True), ("1", False), ("2", True)]
    assert not list(package.rglob("*.nb[ic]"))


def test_a_users_function_without_a_module_compiles_beside_ours(monkeypatch):
    monkeypatch.setattr(jit, "_announce", lambda: 1 / 0)
    function = eval("lambda x: x + 1", {})  # As sympy.lambdify makes them.
    assert numba.njit(function)(1) == 2
