"""Run a program in a fresh process, and measure its wall time and peak memory (Unix only)."""

import subprocess
import sys
import tempfile
from typing import NamedTuple

# A process inherits the peak memory of the one that starts it, so a bare interpreter stands
# between the benchmark and the program. It adds its figures to the program's output.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss, usage.ru_utime + usage.ru_stime, end="")
sys.exit(os.waitstatus_to_exitcode(status))
"""
MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    """What a process took, start-up included, and what it printed."""

    seconds: float
    peak_bytes: int
    output: str
    cpu_seconds: float


def run_program(*arguments: object) -> Usage:
    """Run a command line, which must succeed."""
    command = [sys.executable, "-ISc", LAUNCHER, *map(str, arguments)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    output, seconds, peak, cpu_seconds = printed.rsplit(" ", 3)
    return Usage(float(seconds), int(peak) * MAXRSS_UNIT, output, float(cpu_seconds))


def run_python(code: str, *arguments: object) -> Usage:
    """Run Python source, which finds `arguments` in ``sys.argv[1:]``."""
    return run_program(sys.executable, "-c", code, *arguments)


def run_fastclust(*arguments: object) -> Usage:
    """Run the ``fastclust`` command."""
    return run_program(sys.executable, "-m", "fastclust", *arguments)


def fresh_job(*arguments: object) -> Usage:
    """Run a clustering command quietly, with nothing remembered from an earlier result."""
    with tempfile.TemporaryDirectory() as output:
        return run_fastclust(*arguments, "--quiet", "-o", output)


def memory(size: float) -> str:
    """Write a number of bytes in a unit that suits it."""
    if size >= 1e9:
        return f"{size / 1e9:.2f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
