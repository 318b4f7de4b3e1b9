"""Measure tables of figures, print them and, with ``--write``, put them into the docs.

A page marks the place of the table ``tables/NAME.py`` with the two lines ``<!-- table NAME -->``
and ``<!-- end -->``. Peers and fastclust get one thread each, unless a row says otherwise.
"""

import argparse
import os
import pkgutil
import re
from importlib import import_module
from pathlib import Path

from asv_benchmarks import chart, tables
from asv_benchmarks.racing import Cells

DOCS = Path(__file__).parent.parent / "docs"
THREAD_LIMITS = ["OMP", "OPENBLAS", "MKL", "NUMBA"]


def line(cells: list[str]) -> str:
    """Write one line of a Markdown table."""
    return f"| {' | '.join(cells)} |"


def measure(name: str) -> str:
    """Run one table, printing each row as it comes, and return its Markdown."""
    lines: list[str] = []
    row: Cells
    for row in import_module(f"{tables.__name__}.{name}").rows():
        fresh = [] if lines else [line(list(row)), line(["---"] * len(row))]
        fresh.append(line(list(row.values())))
        print(*fresh, sep="\n", flush=True)
        lines += fresh
    return "\n".join(lines)


def place(name: str) -> re.Pattern[str]:
    """Return a pattern for what stands between the marks of a table."""
    return re.compile(rf"(?<=<!-- table {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)


def main() -> None:
    """Run the tables that the command line names, directly or by their page."""
    known = [module.name for module in pkgutil.iter_modules(tables.__path__)]
    parser = argparse.ArgumentParser("python -m asv_benchmarks", description=__doc__)
    parser.add_argument("names", nargs="+", help=f"a page of docs/, or one of {', '.join(known)}")
    parser.add_argument("--write", action="store_true", help="replace the tables in the docs")
    arguments = parser.parse_args()

    # The libraries read these as they load. The first two would hold the peers' BLAS back.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    os.environ |= {f"{library}_NUM_THREADS": "1" for library in THREAD_LIMITS}
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"

    for wanted in arguments.names:
        names = [wanted]
        if wanted.endswith(".md"):
            names = re.findall(
                r"<!-- table (\w+) -->", (DOCS / Path(wanted).name).read_text("utf-8")
            )
        for name in names:
            print(f"\n{name}\n")
            table = measure(name).replace("\\", "\\\\") + "\n"
            for page in DOCS.glob("*.md") if arguments.write else ():
                text, found = place(name).subn(table, page.read_text("utf-8"))
                if found:
                    page.write_text(text, "utf-8")
                if found and page.name == "performance.md":
                    chart.draw(page, page.with_suffix(".svg"))


main()
