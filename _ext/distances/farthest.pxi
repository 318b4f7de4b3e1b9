# The farthest pair of rows between two groups, if it is beyond a given bound.
#
# Rows that lie too close to the other group's centre to beat the bound are passed over, and the
# pairs that remain are screened on their codes.

cdef struct Scratch:
    # The memory of one thread.
    intp *places
    double *reaches  # For each of `places`, its row's length to the other group's centre.
    double *strip
    double *blocks
    int32_t *panel
    intp work


@cython.final
cdef class Groups:
    """Groups of rows, which several threads may compare at once.

    Group g has the rows ``members[starts[g]:starts[g + 1]]``, outermost first, and `radii` has
    their distances from its centre in the same order. `codes`, if given, stand for all rows, with
    none pulled in.
    """

    cdef Rows rows, centers
    cdef Codes codes
    cdef const intp[::1] members, starts
    cdef double[::1] radii  # As lengths.
    cdef intp largest
    cdef bint abandoned  # Only the main thread hears Ctrl-C. This tells the others.

    def __init__(self, Rows rows, Rows centers, Codes codes, members, starts, radii):
        self.rows, self.centers, self.codes = rows, centers, codes
        self.members, self.starts, self.largest = members, starts, np.diff(starts).max()
        self.radii = np.sqrt(2 * radii) if rows.metric == COSINE else radii

    cdef Scratch new_scratch(self, Arena arena) except *:
        cdef intp row_bytes = (self.rows.width + 1) * sizeof(double)
        cdef Scratch scratch
        scratch.places = <intp *>arena.take(3 * self.largest * sizeof(intp))
        scratch.reaches = <double *>arena.take(2 * self.largest * sizeof(double))
        scratch.strip = <double *>arena.take(TILE_ROWS * row_bytes)
        scratch.blocks = <double *>arena.take(PANEL * row_bytes)
        scratch.panel, scratch.work = NULL, 0
        if self.codes is not None:
            scratch.panel = self.codes.new_panel(arena)
        return scratch

    cdef inline intp size(self, intp group) noexcept nogil:
        return self.starts[group + 1] - self.starts[group]

    cdef inline double apart(self, intp ours, intp theirs) noexcept nogil:
        return self.rows.length(self.centers.distance(ours, self.centers, theirs))

    cdef inline double needed(self, double bound) noexcept nogil:
        """What a sum of three lengths must exceed if it is to span more than `bound`."""
        cdef double length = self.rows.length(bound)
        return length - 4 * self.rows.rounding(length)

    cdef inline bint within(self, intp ours, intp theirs, double bound) noexcept nogil:
        """Whether the centres and radii alone prove that no pair is beyond `bound`."""
        cdef double span = self.radii[self.starts[ours]] + self.radii[self.starts[theirs]]
        return span + self.apart(ours, theirs) <= self.needed(bound)

    cdef intp farthest_member(
        self, Scratch *scratch, intp group, Rows others, intp other, double *distance
    ) except -1 nogil:
        cdef intp place, farthest = 0, stop = self.starts[group + 1]
        cdef double found
        poll(&scratch.work, self.size(group) * self.rows.width)
        distance[0] = -1
        for place in range(self.starts[group], stop):
            self.rows.fetch(self.members[min(place + PREFETCH_ROWS, stop - 1)])
            found = self.rows.distance(self.members[place], others, other)
            if found > distance[0]:
                distance[0], farthest = found, self.members[place]
        return farthest

    cdef int probe(self, Scratch *scratch, intp ours, intp theirs, double *bound) except -1 nogil:
        """Hop from a centre to the other group's farthest row, and on, which nears the answer."""
        cdef double distance
        cdef intp row = self.farthest_member(scratch, ours, self.centers, theirs, &distance)
        row = self.farthest_member(scratch, theirs, self.rows, row, &distance)
        self.farthest_member(scratch, ours, self.rows, row, &distance)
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
            self.rows.fetch(self.members[min(place + PREFETCH_ROWS, stop - 1)])
            row = self.members[place]
            if count and self.repeats(place):
                continue
            reach = self.rows.length(self.rows.distance(row, self.centers, other))
            scratch.places[start + count], scratch.reaches[start + count] = place, reach
            count += reach > needed
        return count

    cdef inline bint repeats(self, intp place) noexcept nogil:
        """Whether a row is a copy of the one before it, as sorting by radius arranges."""
        return self.radii[place] == self.radii[place - 1] and not memcmp(
            self.rows.data + self.members[place] * self.rows.stride,
            self.rows.data + self.members[place - 1] * self.rows.stride,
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
            if left and self.codes is not None:
                left = self.screen(scratch, rows, left, panel, self.codes.floor(bound[0]))
            if left:
                bound[0] = max(bound[0], self.farthest_pair(scratch, rows, left, panel, size))
        return 0

    cdef intp screen(
        self, Scratch *scratch, intp *rows, intp count, const intp *panel, int32_t floor
    ) noexcept nogil:
        """Keep the rows whose code distance to any in the panel is over `floor`, and count them."""
        cdef int32_t distances[TILE_ROWS * PANEL]
        cdef intp done, r, lane, kept = 0
        cdef vint highest
        for lane in range(PANEL):
            self.codes.pack(panel[lane], scratch.panel, lane)
        for done from 0 <= done < count by TILE_ROWS:
            self.codes.measure(rows + done, count - done, scratch.panel, distances)
            for r in range(min(count - done, TILE_ROWS)):
                highest = splat_int(0)
                for lane from 0 <= lane < PANEL by FLOAT_LANES:
                    highest = max_int(highest, load_int(distances + r * PANEL + lane))
                rows[kept] = rows[done + r]
                kept += less_int(splat_int(floor), highest) != 0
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
            unpack_row(self.rows, panel[item], scratch.blocks + (item - lane) * span + lane, BLOCK)
        for done from 0 <= done < count by TILE_ROWS:
            for r in range(TILE_ROWS):
                unpack_row(self.rows, rows[min(done + r, count - 1)], scratch.strip + r * span, 1)
            for item from 0 <= item < size by BLOCK:
                exact_tile(self.rows, scratch.strip, scratch.blocks + item * span, distances, BLOCK)
                raise_to(highest, distances, 0, TILE_ROWS * BLOCK)
        for item in range(TILE_ROWS * BLOCK):
            farthest = max(farthest, highest[item])
        return sqrt(farthest) if self.rows.metric == EUCLIDEAN else farthest
