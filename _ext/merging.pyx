"""Complete linkage of given groups that measures as few pairs of rows as it can.

The table starts from lower bounds. Only when two clusters come first is their farthest pair looked
for, a few pairs of groups at a time, and the search stops as soon as the bound rises. Rows that lie
too close to the other group's center to beat the bound are passed over, and the pairs that remain
are screened on their codes.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcmp, memset

from basics cimport *
from codes cimport *
from condensed cimport *
from rows cimport *
from simd cimport *
from tiles cimport *

import numpy as np


cdef enum Knowledge:
    UNKNOWN  # A pair of groups may be farther apart than the table says of their clusters.
    PROBED  # So it may, but a quick search found no such pair.
    SETTLED  # It is not.

cdef enum:
    PROBE_FROM = 256  # A quick search pays for groups of this many rows.
    SHARE_FROM = 1 << 18  # The values in a pair of groups that is worth handing to a thread.
    PAIRS_PER_THREAD = 4  # In a batch. More would balance better, but notice a rise later.
    PREFETCH_ROWS = 8

cdef struct Scratch:
    # The memory of one thread.
    intp *places
    double *reaches  # For each of `places`, its row's length to the other group's center.
    double *strip
    double *blocks
    int32_t *panel
    intp work


@cython.final
cdef class RowGroups:
    """Groups of rows, which several threads may compare at once.

    Group g has the rows ``members[starts[g]:starts[g + 1]]``, outermost first, and `radii` has
    their distances from its center in the same order. `codes`, if given, stand for all rows.
    """

    cdef object owners  # Of the memory that the views look into.
    cdef RowView rows, centers
    cdef CodeView codes
    cdef bint screened
    cdef const intp[::1] members, starts
    cdef double[::1] radii  # As lengths.
    cdef intp largest
    cdef bint abandoned  # Only the main thread hears Ctrl-C. This tells the others.

    def __init__(self, rows, centers, codes, members, starts, radii):
        self.owners, self.screened = (rows, centers, codes), codes is not None
        self.rows, self.centers = view_rows(rows), view_rows(centers)
        if self.screened:
            self.codes = view_codes(codes)
        self.members, self.starts, self.largest = members, starts, np.diff(starts).max()
        self.radii = np.sqrt(2 * radii) if self.rows.metric == COSINE else radii

    cdef Scratch new_scratch(self, list arena) except *:
        cdef intp row_bytes = (self.rows.width + 1) * sizeof(double)
        cdef Scratch scratch
        scratch.places = <intp *>allocate(arena, 3 * self.largest * sizeof(intp))
        scratch.reaches = <double *>allocate(arena, 2 * self.largest * sizeof(double))
        scratch.strip = <double *>allocate(arena, TILE_ROWS * row_bytes)
        scratch.blocks = <double *>allocate(arena, PANEL * row_bytes)
        scratch.panel, scratch.work = NULL, 0
        if self.screened:
            scratch.panel = new_panels(&self.codes, arena, 1)
        return scratch

    cdef inline intp size(self, intp group) noexcept nogil:
        return self.starts[group + 1] - self.starts[group]

    cdef inline double apart(self, intp ours, intp theirs) noexcept nogil:
        return to_length(&self.rows, row_distance(&self.centers, ours, &self.centers, theirs))

    cdef inline double needed(self, double bound) noexcept nogil:
        """What a sum of three lengths must exceed if it is to span more than `bound`."""
        cdef double length = to_length(&self.rows, bound)
        return length - 4 * rounding(&self.rows, length)

    cdef inline bint within(self, intp ours, intp theirs, double bound) noexcept nogil:
        """Whether the centers and radii alone prove that no pair is beyond `bound`."""
        cdef double span = self.radii[self.starts[ours]] + self.radii[self.starts[theirs]]
        return span + self.apart(ours, theirs) <= self.needed(bound)

    cdef intp farthest_member(
        self, Scratch *scratch, intp group, const RowView *others, intp other, double *distance
    ) except -1 nogil:
        cdef intp place, farthest = 0, stop = self.starts[group + 1]
        cdef double found
        poll(&scratch.work, self.size(group) * self.rows.width)
        distance[0] = -1
        for place in range(self.starts[group], stop):
            fetch_row(&self.rows, self.members[min(place + PREFETCH_ROWS, stop - 1)])
            found = row_distance(&self.rows, self.members[place], others, other)
            if found > distance[0]:
                distance[0], farthest = found, self.members[place]
        return farthest

    cdef int probe(self, Scratch *scratch, intp ours, intp theirs, double *bound) except -1 nogil:
        """Hop from a center to the other group's farthest row, and on, which nears the answer."""
        cdef double distance
        cdef intp row = self.farthest_member(scratch, ours, &self.centers, theirs, &distance)
        row = self.farthest_member(scratch, theirs, &self.rows, row, &distance)
        self.farthest_member(scratch, ours, &self.rows, row, &distance)
        bound[0] = max(bound[0], distance)
        return 0

    cdef intp shortlist(
        self, Scratch *scratch, intp group, intp other, double bound, intp start
    ) except -1 nogil:
        """List the places of the rows of `group` that might be beyond `bound` from one of `other`.

        The list begins at `start` in `scratch`. Return its length.
        """
        cdef double needed = self.needed(bound) - self.radii[self.starts[other]]
        cdef double apart = self.apart(group, other), reach
        cdef intp place, row, count = 0, stop = self.starts[group + 1]
        poll(&scratch.work, self.size(group) * self.rows.width)
        for place in range(self.starts[group], stop):
            if apart + self.radii[place] <= needed:
                break
            fetch_row(&self.rows, self.members[min(place + PREFETCH_ROWS, stop - 1)])
            row = self.members[place]
            if count and self.repeats(place):
                continue
            reach = to_length(&self.rows, row_distance(&self.rows, row, &self.centers, other))
            scratch.places[start + count], scratch.reaches[start + count] = place, reach
            count += reach > needed
        return count

    cdef inline bint repeats(self, intp place) noexcept nogil:
        """Whether a row is a copy of the one before it, as sorting by radius arranges."""
        return self.radii[place] == self.radii[place - 1] and not memcmp(
            row_start(&self.rows, self.members[place]),
            row_start(&self.rows, self.members[place - 1]),
            self.rows.stride,
        )

    cdef int search(
        self, Scratch *scratch, intp ours, intp theirs, intp part, intp parts, double *bound
    ) except -1 nogil:
        """Raise `bound` to the farthest pair of `ours` and one in `parts` panels of `theirs`."""
        cdef intp count = self.shortlist(scratch, ours, theirs, bound[0], 0)
        cdef intp total = self.shortlist(scratch, theirs, ours, bound[0], count) if count else 0
        cdef intp *places = scratch.places
        cdef intp *columns = places + count
        cdef intp *rows = columns + total
        cdef double *reaches = scratch.reaches
        cdef intp panel[PANEL]
        cdef intp first, i, left, size
        cdef double needed
        for first from part * PANEL <= first < total by parts * PANEL:
            if self.abandoned:
                break
            needed, left = self.needed(bound[0]) - self.radii[columns[first]], 0
            for i in range(count):
                places[left], reaches[left] = places[i], reaches[i]
                rows[left] = self.members[places[left]]
                left += reaches[left] > needed
            count, size = left, min(total - first, PANEL)
            poll(&scratch.work, 4 * count * self.rows.width)
            for i in range(PANEL):
                panel[i] = self.members[columns[first + min(i, size - 1)]]
            if left and self.screened:
                left = self.screen(scratch, rows, left, panel, bound[0])
            if left:
                bound[0] = max(bound[0], self.farthest_pair(scratch, rows, left, panel, size))
        return 0

    cdef intp screen(
        self, Scratch *scratch, intp *rows, intp count, const intp *panel, double bound
    ) noexcept nogil:
        """Keep the rows that may be beyond `bound` from any in the panel, and count them."""
        cdef int32_t distances[TILE_ROWS * PANEL]
        cdef intp done, size, r, lane, kept = 0
        cdef vint highest, within = splat_int(floor(&self.codes, &self.rows, bound))
        for lane in range(PANEL):
            pack(&self.codes, panel[lane], scratch.panel, lane)
        for done from 0 <= done < count by TILE_ROWS:
            size = min(count - done, TILE_ROWS)
            measure_panel(&self.codes, rows + done, size, scratch.panel, PANEL, distances)
            for r in range(size):
                highest = splat_int(0)
                for lane from 0 <= lane < PANEL by FLOAT_LANES:
                    highest = max_int(highest, load_int(distances + r * PANEL + lane))
                rows[kept] = rows[done + r]
                kept += less_int(within, highest) != 0
        return kept

    cdef double farthest_pair(
        self, Scratch *scratch, const intp *rows, intp count, const intp *panel, intp size
    ) noexcept nogil:
        cdef double distances[TILE_ROWS * BLOCK]
        cdef double highest[TILE_ROWS * BLOCK]
        cdef intp span = self.rows.width + 1, done, r, item, lane
        cdef double farthest = 0
        memset(highest, 0, sizeof(highest))
        for item in range(round_up(size, BLOCK)):
            lane = item % BLOCK
            unpack_row(&self.rows, panel[item], scratch.blocks + (item - lane) * span + lane, BLOCK)
        for done from 0 <= done < count by TILE_ROWS:
            for r in range(TILE_ROWS):
                unpack_row(&self.rows, rows[min(done + r, count - 1)], scratch.strip + r * span, 1)
            for item from 0 <= item < size by BLOCK:
                exact_tile(
                    &self.rows, scratch.strip, scratch.blocks + item * span, distances, BLOCK
                )
                raise_to(highest, distances, 0, TILE_ROWS * BLOCK)
        for item in range(TILE_ROWS * BLOCK):
            farthest = max(farthest, highest[item])
        return sqrt(farthest) if self.rows.metric == EUCLIDEAN else farthest


@cython.final
cdef class BoundedTable:
    """A table of lower bounds on the distances between `groups`, exact among `whole` ones.

    ``divide(function, items)`` maps a function on `threads` threads.
    """

    cdef Agglomeration state
    cdef RowGroups groups
    cdef const uint8_t[::1] whole
    cdef intp[::1] following
    cdef uint8_t[::1] knowledge
    cdef list arena
    cdef Scratch scratch
    cdef object divide
    cdef list batch  # Large pairs of groups that wait for the threads.
    cdef intp threads

    def __init__(self, table, RowGroups groups, whole, divide, intp threads):
        self.arena, self.batch = [table], []
        self.state = begin(table, groups.centers.count, self.arena)
        self.groups, self.whole, self.divide, self.threads = groups, whole, divide, threads
        self.following = np.arange(self.state.count)  # The groups of a cluster form a ring.
        self.knowledge = np.zeros(len(table), np.uint8)
        self.scratch = groups.new_scratch(self.arena)

    def link(self, intp remaining):
        """Merge until `remaining` clusters are left, and return the merges in order."""
        cdef double[:, ::1] merges = np.empty((self.state.count - remaining, 3))
        cdef intp first, done = 0
        with nogil:
            while self.state.left > remaining:
                first = closest(&self.state)
                if self.confirm(first, self.state.partners[first]):
                    join_rings(&self.following[0], first, self.state.partners[first])
                    merge_partner(&self.state, first, &merges[done, 0])
                    done += 1
        return merges.base

    cdef int confirm(self, intp first, intp second) except -1 nogil:
        """Say whether the table holds the true distance of two clusters. If not, raise it."""
        cdef double *bound = table_row(&self.state, first) + second
        cdef double before = bound[0]
        cdef intp ours, theirs, level
        cdef bint waiting
        for level in range(PROBED, SETTLED + 1):
            ours, theirs, waiting = first, second, False
            while bound[0] == before:
                waiting |= self.examine(min(ours, theirs), max(ours, theirs), level, bound)
                theirs = self.following[theirs]
                if theirs == second:
                    ours = self.following[ours]
                    if ours == first:
                        break
            if waiting:
                with gil:
                    self.finish_batch(level, bound)
            if bound[0] > before:
                return False
        return True

    cdef int examine(self, intp ours, intp theirs, intp level, double *bound) except -1 nogil:
        """Bring what is known of two groups up to `level`, raising `bound` by what is found.

        Return whether that was left to the batch.
        """
        cdef uint8_t *known = &self.knowledge[row_offset(self.state.count, ours) + theirs]
        if known[0] >= level or (self.whole[ours] and self.whole[theirs]):
            return False
        cdef intp width = self.groups.rows.width
        cdef intp smaller = min(self.groups.size(ours), self.groups.size(theirs))
        poll(&self.state.work, width)
        if self.groups.within(ours, theirs, bound[0]):
            known[0] = SETTLED
            return False
        known[0] = level
        if level == PROBED and smaller < PROBE_FROM:
            return False
        if self.threads == 1 or 2 * smaller * width < SHARE_FROM:
            self.measure(&self.scratch, ours, theirs, level, 0, 1, bound)
            return False
        with gil:
            self.batch.append((self.groups.size(ours) * self.groups.size(theirs), ours, theirs))
            if len(self.batch) == PAIRS_PER_THREAD * self.threads:
                self.finish_batch(level, bound)
        return True

    cdef int measure(
        self, Scratch *scratch, intp ours, intp theirs, intp level, intp part, intp parts,
        double *bound,
    ) except -1 nogil:
        if level == PROBED:
            return self.groups.probe(scratch, ours, theirs, bound)
        return self.groups.search(scratch, ours, theirs, part, parts, bound)

    cdef int finish_batch(self, intp level, double *bound) except -1:
        """Measure the waiting pairs, largest first. A search that dwarfs the rest is cut up."""
        if not self.batch:
            return 0
        pieces, total = [], sum([waiting[0] for waiting in self.batch])
        for pairs, ours, theirs in sorted(self.batch, reverse=True):
            parts = 1 if level == PROBED else max(round(self.threads * pairs / total), 1)
            pieces += [(ours, theirs, level, part, parts, bound[0]) for part in range(parts)]
        self.batch = []
        try:
            bound[0] = max(self.divide(self.measure_piece, pieces))
        except BaseException:
            self.groups.abandoned = True
            raise
        return 0

    def measure_piece(self, piece):
        """Return the raised bound, on any thread."""
        cdef list arena = []
        cdef Scratch scratch = self.groups.new_scratch(arena)
        cdef intp ours, theirs, level, part, parts
        cdef double bound
        ours, theirs, level, part, parts, bound = piece
        try:
            with nogil:
                self.measure(&scratch, ours, theirs, level, part, parts, &bound)
        except BaseException:
            self.groups.abandoned = True
            raise
        return bound
