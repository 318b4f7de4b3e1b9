"""Loops over pairs of rows: nearest neighbours, their graph, and complete linkage.

Every answer rests on float64 distances (rows.pxi). Speed comes from computing few of them: a
search first screens all pairs on 16-bit codes (codes.pxi, sweeps.pxi, shortlists.pxi) or prunes
them with a tree (tree.pxi) or with cells (cells.pxi), and a merge prunes them with bounds
(merging.pxi, farthest.pxi). Linkage makes its distances in register-sized tiles (tiles.pxi,
triangles.pxi) and reduces them at once.

The parts share inline functions and types, so they are compiled as one module. Loops that step by
a named constant use ``for ... from ... by``, as Cython compiles only a literal step of ``range``.

Arguments are trusted: fastclust.kernels checks them and divides the work among threads.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, rint, sqrt, sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memcmp, memcpy, memmove, memset

from simd cimport *

import numpy as np

include "distances/basics.pxi"
include "distances/rows.pxi"
include "distances/nearest.pxi"
include "distances/tree.pxi"
include "distances/codes.pxi"
include "distances/sweeps.pxi"
include "distances/shortlists.pxi"
include "distances/cells.pxi"
include "distances/graph.pxi"
include "distances/tiles.pxi"
include "distances/triangles.pxi"
include "distances/linkage.pxi"
include "distances/farthest.pxi"
include "distances/merging.pxi"
