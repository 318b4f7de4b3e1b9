"""The neighbor search on 16-bit codes: all pairs, or only those near the borders between cells.

sweep.pxd has the method. Each function takes a ``Shortlists`` of fastclust._engine.screening, whose
queries must be cleared before they are scanned, and settled after.
"""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memset

from basics cimport *
from codes cimport *
from ranking cimport *
from rows cimport *
from simd cimport *
from sweep cimport *

import numpy as np


cdef enum:
    LAYERS = 32  # Depths are sorted into this many steps.
    RUN = 8  # Lines of a batch that share a minimum.
    RUNS = 8  # In a batch.


def clear(lists, intp start, intp stop, bint resume=False):
    """Empty some shortlists. To `resume`, what the answer already holds sets their limits."""
    cdef Sweep sweep = view_sweep(lists)
    cdef Ranking ranking
    cdef intp place, query
    with nogil:
        for place in range(start * sweep.places, stop * sweep.places):
            sweep.entries[place] = new_entry(FAR, 0)
        for query in range(start, stop):
            sweep.limits[query] = FAR
            if resume:
                ranking = blank_ranking(&sweep.answer, sweep.codes.sources[query])
                sweep.limits[query] = ceiling(&sweep.codes, &sweep.rows, worst(&ranking))


def settle(lists, intp start, intp stop):
    """Rank some shortlists into the answer."""
    cdef Sweep sweep = view_sweep(lists)
    cdef const Entry *entries
    cdef Ranking ranking
    cdef intp query, place, ahead
    with nogil:
        for query in range(start, stop):
            ahead = min(query + 1, stop - 1)
            prefetch(blank_ranking(&sweep.answer, sweep.codes.sources[ahead]).indices)
            prefetch(blank_ranking(&sweep.answer, sweep.codes.sources[ahead]).distances)
            entries = sweep.entries + ahead * sweep.places
            for place in range(sweep.needed):
                fetch_row(&sweep.rows, source(&sweep, entry_code(entries[place])))
            entries = sweep.entries + query * sweep.places
            ranking = resumed_ranking(&sweep.answer, sweep.codes.sources[query])
            for place in range(sweep.places):
                if entry_distance(entries[place]) >= sweep.limits[query]:
                    break
                rank(&sweep, query, &ranking, entry_code(entries[place]))


def scan_within(lists, const intp[::1] members):
    """Meet some queries with one another, measuring each pair once for both."""
    cdef Sweep sweep = view_sweep(lists)
    cdef list arena = []
    cdef Batch *batch = new_batch(&sweep, arena, len(members))
    cdef intp first, count = len(members)
    with nogil:
        for first from 0 <= first < count by PANEL:
            load_panel(&sweep, batch, &members[first], count - first)
            cross(&sweep, batch, &members[first], batch.size, False)
            cross(&sweep, batch, &members[0], first, True)
        flush(&sweep, batch, 0)


def scan_between(lists, const intp[::1] ours, const intp[::1] theirs):
    """Meet two sets of queries that share none, measuring each pair once for both."""
    cdef Sweep sweep = view_sweep(lists)
    cdef list arena = []
    cdef Batch *batch = new_batch(&sweep, arena, len(ours) + len(theirs))
    cdef intp first, count = len(theirs)
    with nogil:
        for first from 0 <= first < count by PANEL:
            load_panel(&sweep, batch, &theirs[first], count - first)
            cross(&sweep, batch, &ours[0], ours.shape[0], True)
        flush(&sweep, batch, 0)


cdef void collect_nearest(const Sweep *sweep, Batch *batch, const intp *codes) noexcept nogil:
    """Like `collect` on a full batch, where one neighbor is needed.

    Each query's least distance sets its limit first, which leaves it about one hit to look for.
    """
    cdef int32_t runs[RUNS][PANEL]
    cdef int32_t lowest[PANEL]
    cdef const int32_t *distances
    cdef uint64_t lanes = 0, close, lines
    cdef intp run, line, lane, hits = 0
    cdef int32_t limit, least
    for lane in range(PANEL):
        lowest[lane] = FAR
    for run in range(RUNS):
        distances = batch.distances + run * RUN * PANEL
        for lane in range(PANEL):
            least = distances[lane]
            for line in range(1, RUN):
                least = min(least, distances[line * PANEL + lane])
            runs[run][lane], lowest[lane] = least, min(lowest[lane], least)
    for lane from 0 <= lane < PANEL by FLOAT_LANES:
        lanes |= <uint64_t>less_int(load_int(lowest + lane), load_int(batch.limits + lane)) << lane
    lanes &= ~0ULL >> (PANEL - batch.size)
    while lanes:
        lane, lanes, close = lowest_bit(lanes), lanes & (lanes - 1), 0
        limit = min(batch.limits[lane], reach(sweep.codes.manhattan, sweep.margin, lowest[lane]))
        for run in range(RUNS):
            close |= (runs[run][lane] < limit) << run
        while close:
            run, close, lines = lowest_bit(close) * RUN, close & (close - 1), 0
            distances = batch.distances + run * PANEL + lane
            for line in range(RUN):
                lines |= (distances[line * PANEL] < limit) << line
            while lines:
                line, lines = lowest_bit(lines), lines & (lines - 1)
                batch.hits[hits] = Hit(
                    batch.queries[lane], codes[run + line], distances[line * PANEL]
                )
                hits += 1
        if hits >= BATCH_HITS or not lanes:
            enlist(sweep, batch, hits)
            hits = 0


def scan_rows(lists, intp start, intp stop):
    """Meet a range of queries with all rows, and return the rows that are off the grid.

    The rows are encoded a batch at a time as they are read, so their codes never leave the cache.
    """
    cdef Sweep sweep = view_sweep(lists)
    cdef list arena = []
    cdef Batch *batch = new_batch(&sweep, arena, stop - start)
    cdef CodeView codes = sweep.codes
    cdef int32_t *panels = new_panels(&codes, arena, round_up(stop - start, PANEL) // PANEL)
    cdef double *point = <double *>allocate(arena, sweep.rows.width * sizeof(double))
    cdef intp[::1] outside = np.empty(sweep.rows.count, np.intp)
    cdef int32_t norms[BATCH_ROWS]
    cdef intp places[BATCH_ROWS]
    cdef intp rows[BATCH_ROWS]
    cdef intp query, lane, count, row = 0, missed = 0, words = panel_words(&codes)
    codes.data = <int32_t *>allocate(arena, BATCH_ROWS * codes.pairs * sizeof(int32_t))
    codes.norms = norms
    with nogil:
        for query in range(stop - start):
            pack(&sweep.codes, start + query, panels + query // PANEL * words, query % PANEL)
        while row < sweep.rows.count:
            count = 0
            while count < BATCH_ROWS and row < sweep.rows.count:
                if encode_row(&sweep.rows, row, &codes, count, point):
                    places[count], rows[count], count = count, row, count + 1
                else:
                    outside[missed], missed = row, missed + 1
                row += 1
            for query from start <= query < stop by PANEL:
                batch.size = min(stop - query, PANEL)
                batch.panel = panels + (query - start) // PANEL * words
                for lane in range(batch.size):
                    batch.queries[lane] = query + lane
                    batch.limits[lane] = sweep.limits[query + lane]
                measure_panel(&codes, places, count, batch.panel, batch.size, batch.distances)
                if sweep.needed == 1 and count == BATCH_ROWS:
                    collect_nearest(&sweep, batch, rows)
                else:
                    collect(&sweep, batch, rows, count, False)
        flush(&sweep, batch, 0)
    return outside.base[:missed]


def assign(codes, centers, intp[::1] homes, int32_t[::1] gaps, intp start, intp stop):
    """Find the first of the nearest centers for a range of codes, and its code distance."""
    cdef CodeView ours = view_codes(codes), theirs = view_codes(centers)
    cdef list arena = []
    cdef int32_t *panel = new_panels(&ours, arena, 1)
    cdef int32_t *distances = <int32_t *>allocate(arena, BATCH_ROWS * PANEL * sizeof(int32_t))
    cdef const intp[::1] every = np.arange(theirs.count)
    cdef int32_t lowest[PANEL]
    cdef int32_t places[PANEL]
    cdef int32_t distance, center
    cdef intp first, done, line, lane, size, count
    with nogil:
        for first from start <= first < stop by PANEL:
            size = min(stop - first, PANEL)
            for lane in range(PANEL):
                lowest[lane], places[lane] = FAR, 0
                pack(&ours, first + min(lane, size - 1), panel, lane)
            for done from 0 <= done < theirs.count by BATCH_ROWS:
                count = min(theirs.count - done, BATCH_ROWS)
                measure_panel(&theirs, &every[done], count, panel, PANEL, distances)
                for line in range(count):
                    center = done + line
                    for lane in range(PANEL):
                        distance = distances[line * PANEL + lane]
                        places[lane] = max(places[lane], center & -(distance < lowest[lane]))
                        lowest[lane] = min(lowest[lane], distance)
            for lane in range(size):
                homes[first + lane], gaps[first + lane] = places[lane], lowest[lane]


cdef class Borders:
    """Leads a sweep across the borders between cells.

    A code's *depth* towards another cell is its code distance to that cell's center, less that to
    its own. For squared Euclidean distances, the depths of two codes towards each other's cells
    add up to a multiple of how far apart they are along the line between the centers. Neighbors
    are close along that line too, so only the pairs with a small sum are measured.

    Cell c has the codes from ``bounds[c]`` to ``bounds[c + 1]``, whose distances to its center
    are in `gaps`. Two cells have a border if their centers are within the sum of their `spans`,
    and two of their codes meet if their depths add up to less than the sum of their `reaches`.
    """

    cdef object owners  # Of the memory that the views look into.
    cdef Sweep sweep
    cdef CodeView centers
    cdef const intp[::1] bounds
    cdef const int32_t[::1] gaps
    cdef const double[::1] spans, reaches
    cdef intp largest

    def __init__(self, lists, centers, bounds, gaps, spans, reaches):
        self.owners = lists, centers
        self.sweep, self.centers = view_sweep(lists), view_codes(centers)
        self.bounds, self.gaps, self.spans, self.reaches = bounds, gaps, spans, reaches
        self.largest = np.diff(bounds).max()

    cdef void sort_by_depth(
        self, intp cell, intp other, uint8_t *layers, intp *codes, intp *ends
    ) noexcept nogil:
        """List a cell's codes from the border inwards, and where each layer of them ends."""
        cdef double step = LAYERS / (self.reaches[cell] + self.reaches[other] + 1), depth
        cdef intp first = self.bounds[cell], size = self.bounds[cell + 1] - first, i, layer, total
        memset(ends, 0, (LAYERS + 1) * sizeof(intp))
        for i in range(size):
            depth = code_distance(&self.sweep.codes, first + i, &self.centers, other)
            depth -= self.gaps[first + i]
            layers[i] = <uint8_t>min(max(depth * step, 0.0), <double>LAYERS)
            ends[layers[i]] += 1
        total = 0
        for layer in range(LAYERS + 1):
            ends[layer], total = total, total + ends[layer]
        for i in range(size):
            codes[ends[layers[i]]] = first + i
            ends[layers[i]] += 1

    cdef void meet(
        self, intp ours, intp theirs, Batch *batch, uint8_t *layers, intp *rows
    ) noexcept nogil:
        cdef int32_t apart = code_distance(&self.centers, ours, &self.centers, theirs)
        if apart > self.spans[ours] + self.spans[theirs]:
            return
        cdef intp our_ends[LAYERS + 1]
        cdef intp their_ends[LAYERS + 1]
        cdef intp *columns = rows + self.largest
        cdef intp first, count, layer = 0, size = self.bounds[theirs + 1] - self.bounds[theirs]
        self.sort_by_depth(ours, theirs, layers, rows, our_ends)
        if not our_ends[LAYERS - 1]:
            return
        self.sort_by_depth(theirs, ours, layers, columns, their_ends)
        # The deeper a panel of theirs starts, the fewer layers of ours it meets.
        for first from 0 <= first < their_ends[LAYERS - 1] by PANEL:
            while their_ends[layer] <= first:
                layer += 1
            count = our_ends[LAYERS - 1 - layer]
            if not count:
                return
            load_panel(&self.sweep, batch, columns + first, size - first)
            cross(&self.sweep, batch, rows, count, True)

    def scan(self, intp start, intp stop, intp first, intp last):
        """Cross each border between two ranges of cells, which are the same or in rising order."""
        cdef list arena = []
        cdef Batch *batch = new_batch(&self.sweep, arena, self.sweep.codes.count)
        cdef uint8_t *layers = <uint8_t *>allocate(arena, self.largest)
        cdef intp *rows = <intp *>allocate(arena, 2 * self.largest * sizeof(intp))
        cdef intp ours, theirs
        with nogil:
            for ours in range(start, stop):
                for theirs in range(max(first, ours + 1), last):
                    self.meet(ours, theirs, batch, layers, rows)
            flush(&self.sweep, batch, 0)
