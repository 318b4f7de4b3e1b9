"""Loops over pairs of rows: nearest neighbours, their graph, and complete linkage.

Every answer rests on float64 distances (rows.pxi). Speed comes from computing few of them: a
search first screens all pairs on 16-bit codes (codes.pxi, sweeps.pxi, shortlists.pxi) or prunes
them with a tree (tree.pxi), and a merge prunes them with bounds (merging.pxi). Distances are
made in register-sized tiles (tiles.pxi) and reduced at once, never stored whole.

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
include "distances/merging.pxi"
