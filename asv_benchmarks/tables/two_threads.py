"""What the kernels gain from a second thread on large input."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from asv_benchmarks.racing import Cells, best_time, duration
from asv_benchmarks.suite.pictures import NEIGHBORS, clouds
from asv_benchmarks.suite.responses import WEIGHT_COLUMNS, WINNERS, random_rows
from asv_benchmarks.suite.vectors import embeddings, gaussian
from fastclust import kernels


def compare(kernel: Callable[..., Any], case: str, *arguments: Any, **options: Any) -> Cells:
    """Time one call on one thread and on two."""
    call = partial(kernel, *arguments, **options)
    call(n_jobs=2)  # Loads the kernel, and starts the second thread.
    one, two = (best_time(partial(call, n_jobs=threads))[0] for threads in (1, 2))
    return {
        "Case": f"`{kernel.__name__}`, {case}",
        "One thread": duration(one),
        "Two threads": duration(two),
        "Gain": f"{one / two:.2f}×",
    }


def rows() -> Iterator[Cells]:
    """Measure the table."""
    image = clouds(4096, 256)
    gray = image // 8
    yield compare(kernels.glcm, "4096², 256 levels", image, NEIGHBORS, 256)
    yield compare(kernels.haralick, "4096², 32 levels", gray, NEIGHBORS, 32)
    corner = gray[:512, :512]
    yield compare(kernels.texture_map, "512², 13 features", corner, NEIGHBORS, 32, window=15)

    for columns in (32, 128):
        yield compare(kernels.knn, f"20,000 × {columns}", gaussian(20_000, columns), 15)
    yield compare(kernels.neighbor_graph, "20,000 × 128", gaussian(20_000, 128), 15)
    yield compare(kernels.complete_linkage, "10,000 × 256", gaussian(10_000, 256))
    case = "50,000 × 768, 50 groups to 5"
    yield compare(kernels.merge_clusters, case, *embeddings(50_000, 768, 50), 5, metric="cosine")

    weights, x = (random_rows(count, WEIGHT_COLUMNS, "int8", count) for count in (20_000, 256))
    case = f"20,000 × {WEIGHT_COLUMNS:,} int8, batch of 256"
    yield compare(kernels.nearest_neurons, case, weights, x, WINNERS)
    for kind, columns, metric in (("256 bits", 32, "hamming"), ("128 uint8", 128, "euclidean")):
        endings, seen = (random_rows(count, columns, "uint8", count) for count in (100_000, 1_000))
        case = f"1,000 against 100,000 of {kind}"
        yield compare(kernels.ending_response, case, endings, seen, 80, metric=metric)
