"""Readers of the tables and lists that users bring, as spreadsheets, pandas and R save them.

Nothing is dropped or guessed in silence: a reader says how it read a table, and where two readings
are likely it stops and names the option that settles the matter.
"""

from fastclust.io.tables.listings import (
    NameRow,
    read_embeddings,
    read_file_list,
    read_names,
    read_records,
    read_truth,
)
from fastclust.io.tables.vectors import VectorTable, read_vectors

__all__ = [
    "NameRow",
    "VectorTable",
    "read_embeddings",
    "read_file_list",
    "read_names",
    "read_records",
    "read_truth",
    "read_vectors",
]
