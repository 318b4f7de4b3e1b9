# Complete linkage of given groups that measures as few pairs of rows as it can.
#
# The table starts from lower bounds. Only when two clusters come first is their farthest pair
# looked for, a few pairs of groups at a time, and the search stops as soon as the bound rises.

cdef enum Knowledge:
    UNKNOWN  # A pair of groups may be farther apart than the table says of their clusters.
    PROBED  # So it may, but a quick search found no such pair.
    SETTLED  # It is not.

cdef enum:
    PROBE_FROM = 256  # A quick search pays for groups of this many rows.
    SHARE_FROM = 1 << 18  # The values in a pair of groups that is worth handing to a thread.
    PAIRS_PER_THREAD = 4  # In a batch. More would balance better, but notice a rise later.


@cython.final
cdef class BoundedTable(Table):
    """A table of lower bounds on the distances between `groups`, exact among `whole` ones.

    ``divide(function, items)`` maps a function on `threads` threads.
    """

    cdef Groups groups
    cdef const uint8_t[::1] whole
    cdef intp[::1] following
    cdef uint8_t[::1] knowledge
    cdef Arena arena
    cdef Scratch scratch
    cdef object divide
    cdef list batch  # Large pairs of groups that wait for the threads.
    cdef intp threads

    def __init__(self, table, Groups groups, whole, divide, intp threads):
        Table.__init__(self, table, groups.centers.count)
        self.groups, self.whole, self.divide, self.threads = groups, whole, divide, threads
        self.following = np.arange(self.count)  # The groups of a cluster form a ring.
        self.knowledge = np.zeros(len(table), np.uint8)
        self.arena, self.batch = Arena(), []
        self.scratch = groups.new_scratch(self.arena)

    cdef void merge(self, intp first, intp second) noexcept nogil:
        Table.merge(self, first, second)
        join_rings(&self.following[0], first, second)

    cdef int confirm(self, intp first, intp second) except -1 nogil:
        cdef double *bound = self.row(first) + second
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
        cdef uint8_t *known = &self.knowledge[row_offset(self.count, ours) + theirs]
        if known[0] >= level or (self.whole[ours] and self.whole[theirs]):
            return False
        cdef intp width = self.groups.rows.width
        cdef intp smaller = min(self.groups.size(ours), self.groups.size(theirs))
        poll(&self.work, width)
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
        cdef Arena arena = Arena()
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
