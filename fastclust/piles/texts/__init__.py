"""Group texts by language, by script, or by the paper's descriptor.

The genetic search cuts a `sample` into `pieces`, `kinship` says which are one language, and
`languages` joins those. `census` carries that to a pile of any size.
"""

from fastclust.piles.method import Method
from fastclust.piles.texts.methods import ByLanguage, ByScript, Published

__all__ = ["LANGUAGE", "PUBLISHED", "SCRIPT"]

LANGUAGE: Method = ByLanguage()
SCRIPT: Method = ByScript()
PUBLISHED: Method = Published()
