"""Complete linkage, on a sparse graph of close pairs and on a full table (see condensed.pxd)."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from basics cimport *
from condensed cimport *

import numpy as np


@cython.final
cdef class CloseClusters:
    """Makes every merge below a threshold, given the symmetric graph of the pairs below it.

    Two clusters can merge there only if all pairs between them are edges. So a cluster keeps just
    the items that are close to all of its members, each with its farthest distance, and a merge
    intersects two such lists in place. Merges are found by a nearest-neighbor chain (F. Murtagh,
    1983, A survey of recent advances in hierarchical clustering algorithms, The Computer Journal).
    """

    cdef const intp[::1] starts
    cdef int32_t[::1] items
    cdef double[::1] distances, farthest
    cdef intp[::1] stops, leaders, sizes, following, seen

    def __init__(self, starts, items, distances):
        count = len(starts) - 1
        self.starts, self.stops = starts, starts[1:].copy()
        self.items, self.distances = items, distances
        self.leaders, self.sizes = np.arange(count), np.ones(count, np.intp)
        self.following = np.arange(count)  # The members of a cluster form a ring.
        self.seen, self.farthest = np.zeros(count, np.intp), np.zeros(count)

    cdef intp nearest(self, intp cluster, double *distance) noexcept nogil:
        """Find the nearest cluster under the threshold, or return -1."""
        cdef intp at, other, nearest = -1
        cdef double best = INFINITY, far
        for at in range(self.starts[cluster], self.stops[cluster]):
            other = self.leaders[self.items[at]]
            self.seen[other] += 1
            far = self.farthest[other] = max(self.farthest[other], self.distances[at])
            if (far <= best) & (self.seen[other] == self.sizes[other]):
                if far < best or other < nearest:
                    best, nearest = far, other
        for at in range(self.starts[cluster], self.stops[cluster]):
            other = self.leaders[self.items[at]]
            self.seen[other], self.farthest[other] = 0, 0
        distance[0] = best
        return nearest

    cdef void merge(self, intp first, intp second) noexcept nogil:
        cdef intp a = self.starts[first], b = self.starts[second], filled = a, member = second
        cdef int32_t ours, theirs
        while a < self.stops[first] and b < self.stops[second]:
            ours, theirs = self.items[a], self.items[b]
            if ours == theirs:
                self.items[filled] = ours
                self.distances[filled] = max(self.distances[a], self.distances[b])
                filled += 1
            a, b = a + (ours <= theirs), b + (theirs <= ours)
        self.stops[first], self.stops[second] = filled, self.starts[second]
        self.sizes[first] += self.sizes[second]
        while self.leaders[member] == second:
            self.leaders[member], member = first, self.following[member]
        join_rings(&self.following[0], first, second)

    def link(self):
        """Return the merges, in no particular order, and each item's cluster after them."""
        cdef intp count = len(self.leaders), start, depth, top, other, done = 0, work = 0
        cdef intp[::1] chain = np.empty(count + 1, np.intp)
        cdef double[:, ::1] merges = np.empty((count, 3))
        cdef double distance
        with nogil:
            for start in range(count):
                chain[0], depth = start, 1
                while True:
                    top = chain[depth - 1]
                    poll(&work, 4 * (self.stops[top] - self.starts[top]))
                    other = self.nearest(top, &distance)
                    if other < 0 and depth == 1:
                        break
                    if other < 0:
                        depth -= 1
                    elif depth > 1 and other == chain[depth - 2]:
                        top, other = min(top, other), max(top, other)
                        self.merge(top, other)
                        merges[done, 0], merges[done, 1], merges[done, 2] = top, other, distance
                        done, depth = done + 1, max(depth - 2, 1)
                    else:
                        chain[depth], depth = other, depth + 1
        return merges.base[:done], self.leaders.base


def link_table(table, intp count, intp remaining):
    """Merge `count` clusters until `remaining` are left, and return the merges in order."""
    cdef list arena = []
    cdef Agglomeration state = begin(table, count, arena)
    cdef double[:, ::1] merges = np.empty((count - remaining, 3))
    cdef intp done
    with nogil:
        for done in range(count - remaining):
            merge_partner(&state, closest(&state), &merges[done, 0])
    return merges.base


def number_nodes(const double[:, ::1] merges):
    """Turn all the merges of a tree, in order, into SciPy's linkage matrix."""
    cdef intp count = merges.shape[0] + 1, step, first, second
    cdef double[:, ::1] tree = np.empty((count - 1, 4))
    cdef intp[:, ::1] state = np.empty((2, count), np.intp)
    cdef intp *nodes = &state[0, 0]
    cdef intp *sizes = &state[1, 0]
    for first in range(count):
        nodes[first], sizes[first] = first, 1
    for step in range(count - 1):
        first, second = <intp>merges[step, 0], <intp>merges[step, 1]
        sizes[first] += sizes[second]
        tree[step, 0] = min(nodes[first], nodes[second])
        tree[step, 1] = max(nodes[first], nodes[second])
        tree[step, 2], tree[step, 3] = merges[step, 2], sizes[first]
        nodes[first] = count + step
    return tree.base
