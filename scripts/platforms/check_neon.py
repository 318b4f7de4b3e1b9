"""Fail unless the hot loops were compiled to NEON.

Reads the machine code of the Cython modules in an installed package, and of the Numba loops in a
cache that the demo and the kernel tests have filled: ``check_neon.py PACKAGE CACHE``.
"""

import pickletools
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

# For each Cython module: part of a function's name, and instructions that its loops must hold.
# ``fmla.4s`` stands for ``fmla v0.4s, ...``, which writes four lanes of 32 bits.
CYTHON = {
    "blobs": {"find": "fmls.4s smull.4s"},
    "cooccurrence": {"quantize": "fcvtzs.2d", "count": "mla.8h"},
    "distances": {"encode": "fmla.2d smlal.4s", "paired_codes": "smlal.4s"},
    "glyphs": {"find_runs": "cmeq.16b", "edge_histograms": "fmla.4s"},
    "kdtree": {"visit_leaf": "fmla.2d fmin.2d"},
    "linkage": {"link_table": "fcmgt.2d fmin.2d"},
    "merging": {"screen": "smull.4s smin.8h", "farthest_pair": "fmla.2d"},
    "neighbors": {"search_directly": "fmla.4s fmla.2d"},
    "patches": {"orient": "fmla.4s fsqrt.4s", "describe": "fmla.4s fsqrt.4s"},
    "patterns": {"count_patterns": "cmhi.16b", "covariance": "fmla.4s"},
    "resampling": {"average_areas": "fmla.4s"},
    "screening": dict.fromkeys(["scan_within", "scan_between", "scan_rows"], "smull.4s smin.8h"),
    "triangles": {"ComputedTriangle_row": "fmla.2d fsqrt.2d"},
}
# Likewise for each Numba loop, by its module and name.
NUMBA = {
    "byte_loops.scan": "smlal.4s",
    "byte_loops.screen": "smlal.4s",
    "hamming._count": "cnt.16b",
    "hamming._match": "uqadd.16b umin.16b",
    "geometry.count_support": "fcmgt.4s",
    "screening._screen": "cnt.16b",
}

_FUNCTION = re.compile(r"^[0-9a-f]+ <(.+)>:\n((?:.+\n)+)", re.MULTILINE)
_VECTOR = re.compile(r"^ *([0-9a-f]+):\t(\w+)\tv\d+(\.\d+[bhsd])", re.MULTILINE)
_BRANCH = re.compile(r"^ *([0-9a-f]+):\t(?:b|b\.\w+|[ct]bn?z)\t.*?([0-9a-f]+) <", re.MULTILINE)


def looped_instructions(code: bytes) -> Iterator[tuple[str, set[str]]]:
    """Yield each function of an ELF file, and the vector instructions in its loops."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(code)
        command = ["aarch64-linux-gnu-objdump", "--disassemble", "--no-show-raw-insn", file.name]
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for name, body in _FUNCTION.findall(listing):
        loops = [range(int(to, 16), int(at, 16)) for at, to in _BRANCH.findall(body)]
        found = {
            operation + lanes
            for at, operation, lanes in _VECTOR.findall(body)
            if any(int(at, 16) in loop for loop in loops)
        }
        yield name, found


def cached_code(entry: Path) -> bytes:
    """Return the object file in an entry of Numba's cache, which is a pickle."""
    values = (value for _, value, _ in pickletools.genops(entry.read_bytes()))
    return next(value for value in values if isinstance(value, bytes) and value[:4] == b"\x7fELF")


def gather(files: list[bytes], function: str) -> set[str]:
    """Return the looped vector instructions of the functions whose names hold `function`."""
    functions = (each for code in files for each in looped_instructions(code))
    return set().union(*(found for name, found in functions if function in name))


def loops(package: Path, cache: Path) -> Iterator[tuple[str, str, set[str]]]:
    """Yield each hot loop's name, the instructions it must hold, and those it does."""
    for module, functions in CYTHON.items():
        files = [path.read_bytes() for path in package.glob(f"_ext/baseline/{module}.*.so")]
        for function, wanted in functions.items():
            yield f"{module}.{function}", wanted, gather(files, function)
    for name, wanted in NUMBA.items():
        files = list(map(cached_code, cache.rglob(f"{name}-*.nbc")))
        yield name, wanted, gather(files, name.partition(".")[2])


if __name__ == "__main__":
    failed = False
    for name, wanted, found in loops(*map(Path, sys.argv[1:])):
        lacking = " ".join(sorted(set(wanted.split()) - found))
        print(f"{name:36}", f"LACKS {lacking}; has {sorted(found)}" if lacking else wanted)
        failed |= bool(lacking)
    sys.exit(failed)
