"""Time fastclust and its peers side by side."""

import time
from collections.abc import Callable, Mapping
from typing import Any

Cells = dict[str, str]
"""One row of a table: its text under each heading."""

PATIENCE = 0.5  # Seconds spent repeating a quick call.


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """Return the shortest time of repeated calls, and the answer. A slow call runs only once."""
    times: list[float] = []
    begun = time.perf_counter()
    while time.perf_counter() - begun < (4 if len(times) < 3 else 1) * PATIENCE:
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def duration(seconds: float) -> str:
    """Write a time to three digits, in a unit that suits it."""
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):,g} {unit}"


def race(
    case: str,
    ours: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    *,
    agree: Callable[[Any, Any], bool] | None = None,
) -> Cells:
    """Time `ours` against the fastest of `peers`, whose answer must `agree` with ours."""
    ours()  # Loads or compiles the kernel.
    our_time, our_answer = best_time(ours)
    runs = {name: best_time(call) for name, call in peers.items()}
    fastest = min(runs, key=lambda name: runs[name][0])
    their_time, their_answer = runs[fastest]
    if agree and not agree(our_answer, their_answer):
        raise AssertionError(f"{case}: {fastest} gives another answer")
    return {
        "Case": case,
        "fastclust": duration(our_time),
        "Fastest peer": f"{duration(their_time)} ({fastest})",
        "Ratio": f"{their_time / our_time:,.1f}×",
    }
