"""Run every asv benchmark once, on its first parameters and in one process."""

import pkgutil
import subprocess
import sys
from importlib import import_module

from asv_benchmarks import suite

KINDS = ("time_", "timeraw_", "peakmem_", "track_")


def first_parameters(kind: type) -> list[object]:
    """Read `params` as asv does: a list of values, or a list of such lists."""
    params = getattr(kind, "params", [])
    axes = params if params and isinstance(params[0], list | tuple) else [params]
    return [axis[0] for axis in axes if axis]


def run(kind: type, names: list[str]) -> str:
    """Run the benchmarks of one class, and say how it went."""
    benchmarks, arguments = kind(), first_parameters(kind)
    try:
        if hasattr(benchmarks, "setup_cache") and (kept := benchmarks.setup_cache()) is not None:
            arguments.insert(0, kept)
        for name in names:
            getattr(benchmarks, "setup", lambda *_: None)(*arguments)
            answer = getattr(benchmarks, name)(*arguments)
            if name.startswith("timeraw_"):
                subprocess.run([sys.executable, "-c", answer], check=True)
            getattr(benchmarks, "teardown", lambda *_: None)(*arguments)
    except NotImplementedError as reason:  # asv's way to skip.
        return f"skipped: {reason}"
    return f"{len(names)} ran"


def main() -> None:
    """Run each class of the suite."""
    for found in pkgutil.iter_modules(suite.__path__):
        module = import_module(f"{suite.__name__}.{found.name}")
        for kind in vars(module).values():
            is_own = isinstance(kind, type) and kind.__module__ == module.__name__
            if is_own and (names := [name for name in dir(kind) if name.startswith(KINDS)]):
                print(f"{found.name}.{kind.__name__}: {run(kind, names)}", flush=True)


if __name__ == "__main__":
    main()
