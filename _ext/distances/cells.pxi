# The approximate search: codes are sorted into cells, and only those near a border cross it.
#
# A code's *depth* towards another cell is its code distance to that cell's centre, less that to
# its own. For squared Euclidean distances, the depths of two codes towards each other's cells add
# up to a multiple of how far apart they are along the line between the centres. Neighbours are
# close along that line too, so only the pairs with a small sum are measured.

cdef enum:
    LAYERS = 32  # Depths are sorted into this many steps.


@cython.final
cdef class Closest(Sweep):
    """Finds a nearest code for each query, and leaves its code distance as the limit."""

    cdef intp[::1] closest

    def __init__(self, Codes queries, Codes codes, intp[::1] closest):
        Sweep.__init__(self, queries, codes)
        self.closest = closest

    cdef void take(self, const Hit *hits, intp count) noexcept nogil:
        cdef intp i
        cdef Hit hit
        for i in range(count):
            hit = hits[i]
            self.closest[hit.query] += (hit.distance < self.limit[hit.query]) * (
                hit.code - self.closest[hit.query]
            )
            self.limit[hit.query] = min(self.limit[hit.query], hit.distance)


@cython.final
cdef class Borders:
    """Leads a sweep whose queries are its own codes across the borders between cells.

    Cell c has the codes from ``bounds[c]`` to ``bounds[c + 1]``, whose distances to its centre
    are in `gaps`. Two cells have a border if their centres are within the sum of their `spans`,
    and two of their codes meet if their depths add up to less than the sum of their `reaches`.
    """

    cdef Sweep sweep
    cdef Codes codes, centers
    cdef const intp[::1] bounds
    cdef const int32_t[::1] gaps
    cdef const double[::1] spans, reaches
    cdef intp largest

    def __init__(self, Sweep sweep, Codes centers, bounds, gaps, spans, reaches):
        self.sweep, self.codes, self.centers = sweep, sweep.codes, centers
        self.bounds, self.gaps, self.spans, self.reaches = bounds, gaps, spans, reaches
        self.largest = np.diff(bounds).max()

    cdef void sort_by_depth(
        self, intp cell, intp other, bint twins, uint8_t *layers, intp *codes, intp *ends
    ) noexcept nogil:
        """List a cell's codes from the border inwards, and where each layer of them ends."""
        cdef double step = LAYERS / (self.reaches[cell] + self.reaches[other] + 1), depth
        cdef intp first = self.bounds[cell], size = self.bounds[cell + 1] - first, i, layer, total
        memset(ends, 0, (LAYERS + 1) * sizeof(intp))
        for i in range(size):
            depth = self.codes.distance(first + i, self.centers, other) - self.gaps[first + i]
            layers[i] = <uint8_t>min(max(depth * step, 0.0), <double>LAYERS)
            # A heap of duplicates fills several cells with one centre. They need not all meet.
            if twins and self.sweep.limit[first + i] == 0:
                layers[i] = LAYERS
            ends[layers[i]] += 1
        total = 0
        for layer in range(LAYERS + 1):
            ends[layer], total = total, total + ends[layer]
        for i in range(size):
            codes[ends[layers[i]]] = first + i
            ends[layers[i]] += 1

    cdef void meet(self, intp ours, intp theirs, Batch *batch, uint8_t *layers) noexcept nogil:
        cdef int32_t apart = self.centers.distance(ours, self.centers, theirs)
        if apart > self.spans[ours] + self.spans[theirs]:
            return
        cdef intp our_ends[LAYERS + 1]
        cdef intp their_ends[LAYERS + 1]
        cdef intp *columns = batch.queries + self.largest
        cdef intp first, count, layer = 0, size = self.bounds[theirs + 1] - self.bounds[theirs]
        self.sort_by_depth(ours, theirs, apart == 0, layers, batch.queries, our_ends)
        if not our_ends[LAYERS - 1]:
            return
        self.sort_by_depth(theirs, ours, apart == 0, layers, columns, their_ends)
        # The deeper a panel of theirs starts, the fewer layers of ours it meets.
        for first from 0 <= first < their_ends[LAYERS - 1] by PANEL:
            while their_ends[layer] <= first:
                layer += 1
            count = our_ends[LAYERS - 1 - layer]
            if not count:
                return
            self.sweep.load(batch, columns + first, size - first)
            self.sweep.cross(batch, batch.queries, count, True)

    def scan(self, intp start, intp stop, intp first, intp last):
        """Cross each border between two ranges of cells, which are the same or in rising order."""
        cdef Arena arena = Arena()
        cdef Batch *batch = self.sweep.new_batch(arena, 2 * self.largest)
        cdef uint8_t *layers = <uint8_t *>arena.take(self.largest)
        cdef intp ours, theirs
        with nogil:
            for ours in range(start, stop):
                for theirs in range(max(first, ours + 1), last):
                    self.meet(ours, theirs, batch, layers)
