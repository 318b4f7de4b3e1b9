"""Build each Cython module in ``_ext/`` once for every instruction set of the target machine.

``_ext/name.pyx`` becomes ``fastclust._ext.<instruction set>.name``. The target is the platform of
the wheel: this machine's, unless ``_PYTHON_HOST_PLATFORM`` or macOS's ``ARCHFLAGS`` names another.

Three variables help in development: ``FASTCLUST_MODULES=a,b`` builds only those modules,
``FASTCLUST_BUILDS=baseline,avx2`` only for those instruction sets, and ``FASTCLUST_CHECKED=1``
turns bounds checks on.
"""

import os
import re
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("_ext")
CHECKED = os.environ.get("FASTCLUST_CHECKED") == "1"
GENERATED = Path("build", "cython-checked" if CHECKED else "cython")
PLATFORM = os.environ.get("_PYTHON_HOST_PLATFORM") or sysconfig.get_platform()

# The same names and features as in _ext/cpu.pyx, which picks among them at run time.
AVX2 = ["avx2", "fma", "bmi", "bmi2", "popcnt"]
AVX512 = [*AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni"]

FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
LINK_FLAGS = []
OPTIONS: dict[str, object] = {"parallel": os.cpu_count()}
if PLATFORM.startswith("win"):
    # The vector types of _ext/simd.h need GCC, which on Windows misaligns them on the stack.
    FLAGS += ["-DMS_WIN64", "-Wa,-muse-unaligned-vector-move"]
    LINK_FLAGS += ["-static"]  # Users have none of MinGW's own DLLs.
if os.name == "nt":
    OPTIONS["compiler"] = "mingw32"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}


def machines() -> set[str]:
    """Return the kinds of processor that the compiler writes code for: two in a universal build."""
    if PLATFORM.startswith("macosx"):
        flags = os.environ.get("ARCHFLAGS") or sysconfig.get_config_var("CFLAGS") or ""
        if named := re.findall(r"-arch\s+(\S+)", flags):
            return set(named)
    machine = PLATFORM.rpartition("-")[2]
    return {"universal2": {"x86_64", "arm64"}, "amd64": {"x86_64"}}.get(machine, {machine})


def instruction_sets() -> dict[str, list[str]]:
    """Return the builds to make, each with the flags that it adds."""
    builds: dict[str, list[str]] = {"baseline": []}
    if "x86_64" in machines():
        # In a universal build, the flags are for the Intel half alone.
        only = ["-Xarch_x86_64"] if len(machines()) > 1 else []
        for name, features in {"avx2": AVX2, "avx512": AVX512}.items():
            builds[name] = [flag for feature in features for flag in (*only, f"-m{feature}")]
    return builds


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
    for name, flags in instruction_sets().items():
        if name not in os.environ.get("FASTCLUST_BUILDS", name).split(","):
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
                extra_compile_args=FLAGS + flags,
                extra_link_args=LINK_FLAGS,
            )
        )
    return extensions


wanted = os.environ.get("FASTCLUST_MODULES", "*").split(",")
sources = sorted(path for name in wanted for path in SOURCES.glob(f"{name}.pyx"))
if not sources:
    raise SystemExit(f"FASTCLUST_MODULES names no module in {SOURCES}: {', '.join(wanted)}")
setup(
    ext_modules=[extension for source in sources for extension in variants(source)],
    options={"build_ext": OPTIONS},
)
