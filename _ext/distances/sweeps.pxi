# Sweeping queries across panels of codes, to find the pairs that fall under each query's limit.
#
# Such hits are rare and fall at random, so a branch on each would be mispredicted and would cost
# more than the arithmetic. Instead each step writes its result to the end of a queue, and
# lengthens the queue by 0 or 1.

cdef enum:
    BATCH_ROWS = 48  # Lines of distances that are gathered before their hits are sorted out.
    BATCH_HITS = 256
    PRUNE_EVERY = 16  # Panels between two looks for queries that want no more hits.

cdef struct Line:
    # One query against one panel.
    uint64_t lanes  # A bit for each hit.
    int32_t query, offset

cdef struct Hit:
    int32_t query, code, distance

cdef struct Batch:
    int32_t distances[(BATCH_ROWS + TILE_ROWS) * PANEL]
    Line lines[BATCH_ROWS + TILE_ROWS]
    Hit hits[BATCH_HITS + 2 * (BATCH_ROWS + TILE_ROWS)]
    int32_t limits[PANEL]  # Those of the panel's codes, if they are queries too, and else 0.
    int32_t *panel
    int32_t codes[PANEL]  # Those in the panel.
    intp size
    intp *queries


cdef class Sweep:
    """Finds pairs of a query and a code. Subclasses say what to do with them, and lower the limits.

    Several threads may scan at once, as long as no two work for the same query.
    """

    cdef readonly Codes queries, codes
    cdef readonly object limits
    cdef int32_t *limit

    def __init__(self, Codes queries, Codes codes, limits=None):
        self.queries, self.codes = queries, codes
        self.limits = np.full(queries.count, FAR, np.int32) if limits is None else limits
        cdef int32_t[::1] view = self.limits
        self.limit = &view[0]

    cdef void take(self, const Hit *hits, intp count) noexcept nogil:
        pass

    cdef Batch *new_batch(self, Arena arena, intp queries) except NULL:
        cdef Batch *batch = <Batch *>arena.take(sizeof(Batch))
        batch.panel = self.codes.new_panel(arena)
        batch.queries = <intp *>arena.take(queries * sizeof(intp))
        return batch

    @cython.final
    cdef void load(self, Batch *batch, const intp *codes, intp count) noexcept nogil:
        """Fill the panel with the first of `count` codes."""
        cdef intp lane
        batch.size = min(count, PANEL)
        memset(batch.limits, 0, sizeof(batch.limits))
        for lane in range(batch.size):
            batch.codes[lane] = codes[lane]
            self.codes.pack(codes[lane], batch.panel, lane)

    @cython.final
    cdef void load_range(self, Batch *batch, intp first, intp last) noexcept nogil:
        cdef intp codes[PANEL]
        cdef intp lane
        for lane in range(PANEL):
            codes[lane] = first + lane
        self.load(batch, codes, last - first)

    @cython.final
    cdef void deliver(self, Batch *batch, intp lines, bint mutual) noexcept nogil:
        """Hand over the hits, taking one from each line in turn until no line has any left."""
        cdef const int32_t *limit = self.limit
        cdef intp i, lane, left, hits = 0
        cdef int32_t code, distance
        cdef Line line
        while lines:
            left = 0
            for i in range(lines):
                line = batch.lines[i]
                lane = lowest_bit(line.lanes)
                code, distance = batch.codes[lane], batch.distances[line.offset + lane]
                batch.hits[hits] = Hit(line.query, code, distance)
                hits += distance < limit[line.query]
                if mutual:
                    batch.hits[hits] = Hit(code, line.query, distance)
                    hits += distance < limit[code]
                line.lanes &= line.lanes - 1
                batch.lines[left] = line
                left += line.lanes != 0
            lines = left
            if hits >= BATCH_HITS or not lines:
                self.take(batch.hits, hits)
                hits = 0
        if mutual:
            for lane in range(batch.size):
                batch.limits[lane] = limit[batch.codes[lane]]

    @cython.final
    cdef void cross(
        self, Batch *batch, const intp *queries, intp count, bint mutual
    ) noexcept nogil:
        """Meet some queries with the loaded panel. If `mutual`, its codes are queries too."""
        cdef uint64_t lanes, used = ~0ULL >> (PANEL - batch.size)
        cdef intp done, r, lane, before, lines = 0, offset = 0
        cdef vint limit
        self.deliver(batch, 0, mutual)  # Reads the panel's limits.
        for done from 0 <= done < count by TILE_ROWS:
            self.queries.measure(
                queries + done, count - done, batch.panel, batch.distances + offset
            )
            before = lines
            for r in range(min(count - done, TILE_ROWS)):
                limit, lanes = splat_int(self.limit[queries[done + r]]), 0
                for lane from 0 <= lane < PANEL by FLOAT_LANES:
                    lanes |= <uint64_t>less_int(
                        load_int(batch.distances + offset + r * PANEL + lane),
                        max_int(limit, load_int(batch.limits + lane)),
                    ) << lane
                batch.lines[lines] = Line(lanes & used, queries[done + r], offset + r * PANEL)
                lines += (lanes & used) != 0
            offset += (lines != before) * TILE_ROWS * PANEL
            if offset == BATCH_ROWS * PANEL:
                self.deliver(batch, lines, mutual)
                lines = offset = 0
        self.deliver(batch, lines, mutual)

    def scan(self, intp start, intp stop):
        """Meet a range of queries with all codes in order, dropping those whose limit is 0."""
        cdef Arena arena = Arena()
        cdef Batch *batch = self.new_batch(arena, stop - start)
        cdef intp panel, i, left, count = stop - start
        with nogil:
            for i in range(count):
                batch.queries[i] = start + i
            for panel from 0 <= panel < self.codes.count by PANEL:
                if panel % (PRUNE_EVERY * PANEL) == 0:
                    left = 0
                    for i in range(count):
                        batch.queries[left] = batch.queries[i]
                        left += self.limit[batch.queries[i]] > 0
                    count = left
                if not count:
                    break
                self.load_range(batch, panel, self.codes.count)
                self.cross(batch, batch.queries, count, False)

    def scan_mutually(self, intp start, intp stop, intp first, intp last):
        """Where the codes are the queries, meet two ranges, measuring each pair once for both.

        The two ranges are either the same or apart.
        """
        cdef Arena arena = Arena()
        cdef Batch *batch = self.new_batch(arena, stop - start)
        cdef intp query, panel, count = stop - start
        with nogil:
            for query in range(start, stop):
                batch.queries[query - start] = query
            for panel from first <= panel < last by PANEL:
                self.load_range(batch, panel, last)
                if first == start:
                    count = panel - start
                    self.cross(batch, batch.queries + count, batch.size, False)
                self.cross(batch, batch.queries, count, True)
