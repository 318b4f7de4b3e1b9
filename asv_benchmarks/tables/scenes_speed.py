"""The whole scenes command, beside what its peers need only to describe the same photos."""

import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import cv2

import fastclust
from asv_benchmarks import scenes_peers
from asv_benchmarks.processes import memory, run_fastclust, run_program
from asv_benchmarks.racing import Cells, best_time, duration
from asv_benchmarks.suite import real_data

SAMPLE = 32  # Photos for the slow peers.
LARGE_PHOTOS, LARGE_SIZE = 12, (6000, 4000)


def row(program: str, photos: int, seconds: float, ours: float, peak: int | None = None) -> Cells:
    """Compare `seconds` for all `photos` with `ours` for one."""
    return {
        "Program": program,
        "Photos": f"{photos:,}",
        "Time a photo": duration(seconds / photos),
        "Against fastclust, one thread": f"{seconds / photos / ours:.2f}×",
        "Peak memory": memory(peak) if peak else "",
    }


def collection_rows(scratch: Path, step: int) -> Iterator[Cells]:
    """Measure the real photos."""
    truth = dict(list(real_data.labelled("photos").items())[::step])
    photos = list(real_data.shuffled_copy(truth, scratch / "photos"))
    run_fastclust("scenes", *photos[:200], "-q", "-o", scratch / "warm-up")
    one, two = (
        run_fastclust("scenes", scratch / "photos", "-j", jobs, "-q", "-o", scratch / str(jobs))
        for jobs in (1, 2)
    )
    ours = one.seconds / len(photos)
    yield row("`fastclust scenes`, one thread", len(photos), one.seconds, ours, one.peak_bytes)
    yield row("`fastclust scenes`, two threads", len(photos), two.seconds, ours, two.peak_bytes)

    sample = photos[: SAMPLE // step]
    for program, peer, given, needs in [
        ("OpenCV's SIFT alone, 1,000 keypoints at 512 px", "opencv_sift", photos[::4], ["cv2"]),
        ("DINOv2-small, embedding alone", "dinov2", sample, ["torch", "transformers"]),
        ("COLMAP, extraction alone", "colmap", sample, ["pycolmap"]),
    ]:
        if all(map(find_spec, needs)):
            usage = run_program(sys.executable, "-m", scenes_peers.__name__, peer, *given)
            yield row(program, len(given), float(usage.output), ours, usage.peak_bytes)


def large_rows(scratch: Path) -> Iterator[Cells]:
    """Measure a camera's photo, enlarged to 24 megapixels and cropped in several ways."""
    source = cv2.imread(str(min(real_data.folder("camera").iterdir())))
    paths = [str(scratch / f"large-{index}.jpg") for index in range(LARGE_PHOTOS)]
    for index, path in enumerate(paths):
        large = cv2.resize(source[20 * index :, 30 * index :], LARGE_SIZE)
        cv2.imwrite(path, large, [cv2.IMWRITE_JPEG_QUALITY, 92])

    fastclust.cluster_scenes(paths[:3], n_jobs=1)
    total = best_time(lambda: fastclust.cluster_scenes(paths, n_jobs=1))[0]
    ours = total / len(paths)
    yield row("24 megapixels: `cluster_scenes`, one thread", len(paths), total, ours)
    for size, flag in [("an eighth", cv2.IMREAD_REDUCED_GRAYSCALE_8), ("full", cv2.IMREAD_COLOR)]:
        seconds = best_time(lambda flag=flag: [cv2.imread(path, flag).size for path in paths])[0]
        yield row(
            f"24 megapixels: OpenCV's decode alone, at {size} size", len(paths), seconds, ours
        )


def rows(step: int = 1) -> Iterator[Cells]:
    """Measure every `step`-th real photo, then large JPEGs."""
    with tempfile.TemporaryDirectory() as scratch:
        yield from collection_rows(Path(scratch), step)
        yield from large_rows(Path(scratch))
