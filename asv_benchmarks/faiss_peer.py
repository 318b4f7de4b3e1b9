"""faiss, loaded so that it runs at its best.

Its wheel carries an old OpenBLAS, which takes a processor that it does not know for one with SSE
alone and is then three times slower. So that copy, and no other, is told which kernels to use.
"""

import os
from unittest.mock import patch

import scipy.linalg  # noqa: F401 (loads the other copies first)

from fastclust._ext import instruction_sets

CORES = {"avx512": {"OPENBLAS_CORETYPE": "SkylakeX"}, "avx2": {"OPENBLAS_CORETYPE": "Haswell"}}

with patch.dict(os.environ, CORES.get(instruction_sets()[-1], {})):
    import faiss

__all__ = ["faiss"]
