"""How the scenes command grows, on all cores. Views other than the real photos are generated."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from asv_benchmarks.processes import Usage, memory, run_fastclust
from asv_benchmarks.racing import Cells, duration
from asv_benchmarks.suite import real_data
from asv_benchmarks.suite.collection import collection
from fastclust import score
from fastclust.io.results import read_clusters
from fastclust.threads import thread_count

SIZES = (5_000,)  # `rows` takes others. 100,000 need a quarter of an hour.
LARGE_GROUP = 20  # The OSOM paper scores groups of this many photos or more.


def cluster(truth: dict[Path, str], scratch: Path) -> Usage:
    """Run the command on the photos, going on from an earlier run in `scratch` if there is one."""
    (scratch / "list.txt").write_text("".join(f"{path}\n" for path in truth), "utf-8")
    os.sync()
    return run_fastclust(
        "scenes", "--files-from", scratch / "list.txt", "-q", "-o", scratch / "out"
    )


def serial_share(usage: Usage) -> str:
    """Work out, from the time that cores stood idle, the share of the work done on one alone."""
    cores = thread_count(-1)
    if cores == 1:
        return ""
    return f"{(cores * usage.seconds - usage.cpu_seconds) / (cores - 1) / usage.cpu_seconds:.0%}"


def accuracy(truth: dict[Path, str], output: Path) -> Cells:
    """Score the real photos, the generated ones, and the large groups as the paper does."""
    found = {Path(row.name): row.cluster for row in read_clusters(output)}
    labels, clusters = list(truth.values()), [found[path] for path in truth]
    real_folder = real_data.folder("photos")
    real = [path.is_relative_to(real_folder) for path in truth]
    views, sizes = Counter(labels), Counter(clusters)

    def f_of(chosen: list[bool]) -> str:
        return f"{score(labels, clusters, over=chosen).f:.3f}" if any(chosen) else ""

    every = score(labels, clusters, min_size=LARGE_GROUP)
    in_large_scene = [views[label] >= LARGE_GROUP for label in labels]
    large = score(labels, clusters, over=in_large_scene, min_size=LARGE_GROUP)
    return {
        "F of the real photos": f_of(real),
        "F of the generated views": f_of([not is_real for is_real in real]),
        "Unrelated pictures left alone": f"{every.distractors_alone:.1%}",
        "Scenes of 20 views or more": _count_large(views, but=""),
        "Groups of 20 or more": _count_large(sizes, but=-1),
        "Their mean accuracy": f"{every.accuracy_rate:.2%}",
        "Photos that those scenes lose": f"{large.loss_rate:.1%}",
    }


def _count_large(sizes: Counter, but: object) -> str:
    return f"{sum(size >= LARGE_GROUP for key, size in sizes.items() if key != but):,}"


def measure(size: int) -> Cells:
    """Measure one collection, then the same with 1% more photos."""
    truth, grown = collection(size), collection(size + size // 100)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        first = cluster(truth, scratch)
        disk = sum(path.stat().st_size for path in (scratch / "out").rglob("*"))
        scores = accuracy(truth, scratch / "out")
        update = cluster(grown, scratch)
    return {
        "Time": duration(first.seconds),
        "Time a photo": duration(first.seconds / size),
        "Serial share of the work": serial_share(first),
        "Peak memory": memory(first.peak_bytes),
        "Disk a photo": memory(disk / size),
        "Adding 1%, against the first run": f"{update.seconds / first.seconds:.1%}",
        **scores,
    }


def rows(sizes: Sequence[int] = SIZES) -> Iterator[Cells]:
    """Yield one measure a row, with a column for the real photos alone and one for each size."""
    with tempfile.TemporaryDirectory() as scratch:
        cluster(collection(200), Path(scratch))  # Compiles the kernels.
    real = len(real_data.labelled("photos"))
    columns = {f"{real:,} real": measure(real)} | {f"{size:,}": measure(size) for size in sizes}
    for heading in next(iter(columns.values())):
        yield {"Photos": heading} | {name: cells[heading] for name, cells in columns.items()}
