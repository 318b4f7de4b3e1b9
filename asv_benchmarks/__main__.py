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


def with_table(page: str, name: str, table: str) -> str:
    """Return the text of a page, with `table` between the marks of that name if it has them."""
    before, start, rest = page.partition(f"<!-- table {name} -->\n")
    return f"{before}{start}{table}\n{rest[rest.index('<!-- end -->') :]}" if start else page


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
            table = measure(name)
            for page in DOCS.glob("*.md") if arguments.write else ():
                page.write_text(with_table(page.read_text("utf-8"), name, table), "utf-8")
    if arguments.write:
        chart.draw(DOCS / "performance.md", DOCS / "performance.svg")


if __name__ == "__main__":
    main()
