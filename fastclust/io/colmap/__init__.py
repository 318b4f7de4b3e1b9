"""Hand each scene to COLMAP: its photos, its pairs, and a script that reconstructs it.

`photos` chooses the names that COLMAP knows photos by, `stand_ins` makes the files that it needs
in place of some, `scripts` writes its commands, and `export` fills the folder.
"""

from fastclust.io.colmap.export import Export, write_colmap

__all__ = ["Export", "write_colmap"]
