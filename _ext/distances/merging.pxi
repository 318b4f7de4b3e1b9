# Complete linkage of given groups that measures as few pairs of rows as it can.
#
# The table starts from lower bounds. Only when two clusters come first is their farthest pair
# looked for, one pair of groups at a time, and the search stops as soon as the bound rises. Rows
# that lie too close to the other group's centre to beat the bound are passed over.

cdef enum Knowledge:
    UNKNOWN  # A pair of groups may be farther apart than the table says of their clusters.
    PROBED  # So it may, but a quick search found no such pair.
    SETTLED  # It is not.

cdef enum:
    PROBE_FROM = 256  # A quick search pays for groups of this many rows.


@cython.final
cdef class BoundedTable(Table):
    """A table of lower bounds on the distances between groups of rows.

    Group g has the rows ``members[starts[g]:starts[g + 1]]``, outermost first, and `radii` has
    their distances from its centre in the same order. The table is already exact between groups
    that are `whole`. `codes`, if given, stand for all rows, with none pulled in.
    """

    cdef Rows rows, centers
    cdef Codes codes
    cdef const intp[::1] members, starts
    cdef const uint8_t[::1] whole
    cdef double[::1] radii, reaches  # Both hold lengths.
    cdef intp[::1] following, candidates
    cdef uint8_t[::1] knowledge
    cdef Arena arena
    cdef double *strip
    cdef double *blocks
    cdef int32_t *panel

    def __init__(self, table, Rows rows, Rows centers, Codes codes, members, starts, radii, whole):
        Table.__init__(self, table, centers.count)
        self.rows, self.centers, self.codes, self.arena = rows, centers, codes, Arena()
        self.members, self.starts, self.whole = members, starts, whole
        self.radii = np.sqrt(2 * radii) if rows.metric == COSINE else radii
        self.following = np.arange(self.count)  # The groups of a cluster form a ring.
        self.knowledge = np.zeros(len(table), np.uint8)
        self.candidates, self.reaches = np.empty(2 * rows.count, np.intp), np.empty(rows.count)
        self.strip = <double *>self.arena.take(TILE_ROWS * (rows.width + 1) * sizeof(double))
        self.blocks = <double *>self.arena.take(PANEL * (rows.width + 1) * sizeof(double))
        if codes is not None:
            self.panel = codes.new_panel(self.arena)

    cdef void merge(self, intp first, intp second) noexcept nogil:
        Table.merge(self, first, second)
        join_rings(&self.following[0], first, second)

    cdef int confirm(self, intp first, intp second) except -1 nogil:
        cdef double *bound = self.row(first) + second
        cdef double before = bound[0]
        cdef intp ours, theirs, level
        for level in range(PROBED, SETTLED + 1):
            ours, theirs = first, second
            while True:
                self.examine(min(ours, theirs), max(ours, theirs), level, bound)
                if bound[0] > before:
                    return False
                theirs = self.following[theirs]
                if theirs == second:
                    ours = self.following[ours]
                    if ours == first:
                        break
        return True

    cdef inline intp size(self, intp group) noexcept nogil:
        return self.starts[group + 1] - self.starts[group]

    cdef inline double needed(self, double bound) noexcept nogil:
        """What a sum of three lengths must exceed if it is to span more than `bound`."""
        cdef double length = self.rows.length(bound)
        return length - 4 * self.rows.rounding(length)

    cdef int examine(self, intp ours, intp theirs, intp level, double *bound) except -1 nogil:
        """Bring what is known of two groups up to `level`, raising `bound` by what is found."""
        cdef uint8_t *known = &self.knowledge[row_offset(self.count, ours) + theirs]
        if known[0] >= level or (self.whole[ours] and self.whole[theirs]):
            return 0
        poll(&self.work, self.rows.width)
        cdef double apart = self.rows.length(self.centers.distance(ours, self.centers, theirs))
        cdef double span = apart + self.radii[self.starts[ours]] + self.radii[self.starts[theirs]]
        if span <= self.needed(bound[0]):
            level = SETTLED
        elif level == SETTLED:
            self.search(ours, theirs, apart, bound)
        elif min(self.size(ours), self.size(theirs)) >= PROBE_FROM:
            self.probe(ours, theirs, bound)
        known[0] = level
        return 0

    cdef intp farthest_member(
        self, intp group, Rows others, intp other, double *distance
    ) except -1 nogil:
        cdef intp place, farthest = 0, stop = self.starts[group + 1]
        cdef double found
        poll(&self.work, self.size(group) * self.rows.width)
        distance[0] = -1
        for place in range(self.starts[group], stop):
            self.rows.fetch(self.members[min(place + PREFETCH_ROWS, stop - 1)])
            found = self.rows.distance(self.members[place], others, other)
            if found > distance[0]:
                distance[0], farthest = found, self.members[place]
        return farthest

    cdef int probe(self, intp ours, intp theirs, double *bound) except -1 nogil:
        """Hop from a centre to the other group's farthest row, and on, which nears the answer."""
        cdef double distance
        cdef intp row = self.farthest_member(ours, self.centers, theirs, &distance)
        row = self.farthest_member(theirs, self.rows, row, &distance)
        self.farthest_member(ours, self.rows, row, &distance)
        bound[0] = max(bound[0], distance)
        return 0

    cdef intp shortlist(
        self, intp group, intp other, double apart, double bound, intp *places
    ) except -1 nogil:
        """List the places of the rows of `group` that might be beyond `bound` from one of `other`.

        Their lengths to the other centre are left in `reaches`.
        """
        cdef double needed = self.needed(bound) - self.radii[self.starts[other]]
        cdef intp place, row, count = 0, stop = self.starts[group + 1]
        poll(&self.work, self.size(group) * self.rows.width)
        for place in range(self.starts[group], stop):
            if apart + self.radii[place] <= needed:
                break
            self.rows.fetch(self.members[min(place + PREFETCH_ROWS, stop - 1)])
            row = self.members[place]
            if count and self.repeats(place):
                continue
            self.reaches[place] = self.rows.length(self.rows.distance(row, self.centers, other))
            places[count] = place
            count += self.reaches[place] > needed
        return count

    cdef inline bint repeats(self, intp place) noexcept nogil:
        """Whether a row is a copy of the one before it, as sorting by radius arranges."""
        return self.radii[place] == self.radii[place - 1] and not memcmp(
            self.rows.data + self.members[place] * self.rows.stride,
            self.rows.data + self.members[place - 1] * self.rows.stride,
            self.rows.stride,
        )

    cdef int search(self, intp ours, intp theirs, double apart, double *bound) except -1 nogil:
        """Raise `bound` to the farthest pair of two groups, a panel of `theirs` at a time."""
        cdef intp *places = &self.candidates[0]
        cdef intp count = self.shortlist(ours, theirs, apart, bound[0], places)
        cdef intp *columns = places + count
        cdef intp total = self.shortlist(theirs, ours, apart, bound[0], columns) if count else 0
        cdef intp *rows = columns + total
        cdef intp panel[PANEL]
        cdef intp first, i, left, size
        cdef double needed
        for first from 0 <= first < total by PANEL:
            needed, left = self.needed(bound[0]) - self.radii[columns[first]], 0
            for i in range(count):
                places[left], rows[left] = places[i], self.members[places[i]]
                left += self.reaches[places[left]] > needed
            count, size = left, min(total - first, PANEL)
            poll(&self.work, 4 * count * self.rows.width)
            for i in range(PANEL):
                panel[i] = self.members[columns[first + min(i, size - 1)]]
            if left and self.codes is not None:
                left = self.screen(rows, left, panel, self.codes.floor(bound[0]))
            if left:
                bound[0] = max(bound[0], self.farthest_pair(rows, left, panel, size))
        return 0

    cdef intp screen(self, intp *rows, intp count, const intp *panel, int32_t floor) noexcept nogil:
        """Keep the rows whose code distance to any in the panel is over `floor`, and count them."""
        cdef int32_t distances[TILE_ROWS * PANEL]
        cdef intp done, r, lane, kept = 0
        cdef vint highest
        for lane in range(PANEL):
            self.codes.pack(panel[lane], self.panel, lane)
        for done from 0 <= done < count by TILE_ROWS:
            self.codes.measure(rows + done, count - done, self.panel, distances)
            for r in range(min(count - done, TILE_ROWS)):
                highest = splat_int(0)
                for lane from 0 <= lane < PANEL by FLOAT_LANES:
                    highest = max_int(highest, load_int(distances + r * PANEL + lane))
                rows[kept] = rows[done + r]
                kept += less_int(splat_int(floor), highest) != 0
        return kept

    cdef double farthest_pair(
        self, const intp *rows, intp count, const intp *panel, intp size
    ) noexcept nogil:
        cdef double distances[TILE_ROWS * BLOCK]
        cdef double highest[TILE_ROWS * BLOCK]
        cdef intp span = self.rows.width + 1, done, r, item, lane
        cdef double farthest = 0
        memset(highest, 0, sizeof(highest))
        for item in range(round_up(size, BLOCK)):
            lane = item % BLOCK
            unpack_row(self.rows, panel[item], self.blocks + (item - lane) * span + lane, BLOCK)
        for done from 0 <= done < count by TILE_ROWS:
            for r in range(TILE_ROWS):
                unpack_row(self.rows, rows[min(done + r, count - 1)], self.strip + r * span, 1)
            for item from 0 <= item < size by BLOCK:
                exact_tile(self.rows, self.strip, self.blocks + item * span, distances, BLOCK)
                raise_to(highest, distances, 0, TILE_ROWS * BLOCK)
        for item in range(TILE_ROWS * BLOCK):
            farthest = max(farthest, highest[item])
        return sqrt(farthest) if self.rows.metric == EUCLIDEAN else farthest
