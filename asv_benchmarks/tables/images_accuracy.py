"""The accuracy of grouping images with default settings, without and with the number of groups."""

from collections.abc import Iterator

from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import picture_sets
from asv_benchmarks.tables.scans_accuracy import measure


def rows() -> Iterator[Cells]:
    """Yield a row for each set."""
    return map(measure, picture_sets.IMAGES)
