"""The processor and the versions that the figures were measured with."""

import platform
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from asv_benchmarks.racing import Cells
from fastclust._ext import instruction_set
from fastclust.threads import thread_count

USED = ["numpy", "scipy", "numba", "opencv-python-headless", "pillow"]
PEERS = [
    *("scikit-learn", "scikit-image", "mahotas", "faiss-cpu", "fastcluster", "igraph"),
    *("pynndescent", "evoc", "umap-learn", "pycolmap", "quitefastmst", "numkong"),
]


def processor() -> str:
    """Name the processor, with its family on Linux."""
    described = Path("/proc/cpuinfo")
    text = described.read_text() if described.exists() else ""
    found = dict(re.findall(r"^(model name|cpu family)\s*: (.*)", text, re.MULTILINE))
    if len(found) < 2:
        return platform.processor() or platform.machine()
    return f"{found['model name']} (family {found['cpu family']})"


def rows() -> Iterator[Cells]:
    """Yield the machine, then what fastclust uses, then the peers."""
    facts = {
        "Machine": f"{processor()}, {thread_count(-1)} cores, {instruction_set()} build",
        "System": f"{platform.system()}, Python {platform.python_version()}",
        "Libraries": ", ".join(f"{name} {version(name)}" for name in USED),
        "Peers": ", ".join(f"{name} {version(name)}" for name in PEERS),
    }
    for name, fact in facts.items():
        yield {"What": name, "Measured with": fact}
