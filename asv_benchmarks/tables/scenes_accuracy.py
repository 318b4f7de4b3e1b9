"""B-cubed scores of the real photos, clustered as one collection with default settings."""

from collections.abc import Iterator

from asv_benchmarks.racing import Cells
from asv_benchmarks.suite.scenes import real_scores

NAMES = {
    "all": "All labelled photos",
    "scenes": "Capture sets",
    "landmarks": "Landmarks (model-labelled)",
    "objects": "Objects (UKBench)",
    "holidays": "Places (INRIA Holidays)",
}


def rows() -> Iterator[Cells]:
    """Score the whole collection, then each of its parts."""
    for part, scores in real_scores().items():
        yield {
            "Photos": NAMES[part],
            "Precision": f"{scores.precision:.3f}",
            "Recall": f"{scores.recall:.3f}",
            "F": f"{scores.f:.3f}",
            "Distractors left alone": f"{scores.distractors_alone:.1%}" if part == "all" else "",
        }
