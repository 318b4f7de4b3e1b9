"""Build each Cython module in ``_ext/`` once for every instruction set of the target machine.

``_ext/name.pyx`` becomes ``fastclust._ext.<instruction set>.name``. Two variables help in
development: ``FASTCLUST_MODULES=a,b`` builds only those modules, and ``FASTCLUST_CHECKED=1``
turns bounds checks on.
"""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("_ext")
CHECKED = os.environ.get("FASTCLUST_CHECKED") == "1"
GENERATED = Path("build", "cython-checked" if CHECKED else "cython")

# The same names and features as in _ext/cpu.pyx, which picks among them at run time.
AVX2 = ["avx2", "fma", "bmi", "bmi2", "popcnt"]
AVX512 = [*AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni"]
INSTRUCTION_SETS: dict[str, list[str]] = {"baseline": []}
if sysconfig.get_platform().endswith(("x86_64", "amd64")):
    INSTRUCTION_SETS |= {"avx2": AVX2, "avx512": AVX512}

FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
OPTIONS: dict[str, object] = {"parallel": os.cpu_count()}
if os.name == "nt":
    # The vector types of _ext/simd.h need GCC, which on Windows misaligns them on the stack.
    OPTIONS["compiler"] = "mingw32"
    FLAGS += ["-DMS_WIN64", "-Wa,-muse-unaligned-vector-move"]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}


def variants(source: Path) -> list[Extension]:
    """Translate one module to C, and return an extension of it for each instruction set."""
    (translated,) = cythonize(
        Extension(f"fastclust._ext.{source.stem}", [str(source)]),
        build_dir=str(GENERATED),
        include_path=[str(SOURCES)],
        compiler_directives=DIRECTIVES,
    )
    code = Path(translated.sources[0])
    extensions = []
    for name, features in INSTRUCTION_SETS.items():
        if features and source.stem == "cpu":
            continue
        # Object files are named after their source, so each variant needs a source of its own.
        alias = code.with_name(f"{source.stem}_{name}.c")
        if not alias.exists():
            alias.write_text(f'#include "{code.name}"\n')
        extensions.append(
            Extension(
                f"fastclust._ext.{name}.{source.stem}",
                [str(alias)],
                include_dirs=[str(SOURCES)],
                depends=[str(code), *map(str, SOURCES.glob("*.h"))],
                extra_compile_args=FLAGS + [f"-m{feature}" for feature in features],
            )
        )
    return extensions


wanted = os.environ.get("FASTCLUST_MODULES", "*").split(",")
sources = sorted(path for name in wanted for path in SOURCES.glob(f"{name}.pyx"))
setup(
    ext_modules=[extension for source in sources for extension in variants(source)],
    options={"build_ext": OPTIONS},
)
