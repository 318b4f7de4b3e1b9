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
HARD = "Hard photos, alone (partly model-labelled)"


def rows() -> Iterator[Cells]:
    """Score the whole collection, each of its parts, and the hard photos as a run of their own."""
    found = real_scores()
    named = {name: found[part] for part, name in NAMES.items()}
    for name, scores in (named | {HARD: real_scores("hard_photos")["all"]}).items():
        yield {
            "Photos": name,
            "Precision": f"{scores.precision:.3f}",
            "Recall": f"{scores.recall:.3f}",
            "F": f"{scores.f:.3f}",
            "Distractors left alone": f"{scores.distractors_alone:.1%}"
            if scores is found["all"]
            else "",
        }
