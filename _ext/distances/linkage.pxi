# Complete linkage, on a sparse graph of close pairs and on a full table.
#
# A cluster goes by the number of its first item. Pairs of clusters are ordered by distance and
# then by those numbers, so there is just one right tree, however it is found. A merge is written
# as a row of (first cluster, second cluster, distance).

cdef inline void join_rings(intp *following, intp first, intp second) noexcept nogil:
    following[first], following[second] = following[second], following[first]


@cython.final
cdef class CloseClusters:
    """Makes every merge below a threshold, given the symmetric graph of the pairs below it.

    Two clusters can merge there only if all pairs between them are edges. So a cluster keeps just
    the items that are close to all of its members, each with its farthest distance, and a merge
    intersects two such lists in place. Merges are found by a nearest-neighbour chain.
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


cdef intp lowest_place(const double *values, intp start, intp stop) noexcept nogil:
    """The first place of the lowest value in a range that is not empty."""
    cdef double lanes[DOUBLE_LANES]
    cdef vdouble lows[4]
    cdef double lowest = INFINITY
    cdef intp v, at = start
    for v in range(4):
        lows[v] = splat_double(INFINITY)
    while at + 4 * DOUBLE_LANES <= stop:
        for v in range(4):
            lows[v] = min_double(lows[v], load_double(values + at + v * DOUBLE_LANES))
        at += 4 * DOUBLE_LANES
    store_double(lanes, min_double(min_double(lows[0], lows[1]), min_double(lows[2], lows[3])))
    for v in range(DOUBLE_LANES):
        lowest = min(lowest, lanes[v])
    for at in range(at, stop):
        lowest = min(lowest, values[at])
    while start + DOUBLE_LANES <= stop and not at_least_double(
        splat_double(lowest), load_double(values + start)
    ):
        start += DOUBLE_LANES
    while values[start] > lowest:
        start += 1
    return start


cdef class Table:
    """Merges the closest clusters, one pair at a time, in a condensed table that it overwrites.

    Distances only grow. So each row's old minimum stays a lower bound, and a row is searched
    again only when that bound comes first (Müllner's generic algorithm). Rows are contiguous;
    columns, which miss the cache at every step, are walked just once a merge.
    """

    cdef double[::1] table, bounds
    cdef intp[::1] partners, living
    cdef intp count, left, work

    def __init__(self, table, intp count):
        self.table, self.count, self.left = table, count, count
        self.bounds, self.partners = np.empty(count), np.empty(count, np.intp)
        self.living = np.arange(count)

    @cython.final
    cdef inline double *row(self, intp cluster) noexcept nogil:
        return &self.table[0] + row_offset(self.count, cluster)

    cdef int confirm(self, intp first, intp second) except -1 nogil:
        """Say whether the table holds the true distance of two clusters. If not, raise it."""
        return True

    cdef void merge(self, intp first, intp second) noexcept nogil:
        cdef double *kept = self.row(first)
        cdef double *row
        cdef intp place = 0, other
        while self.living[place] != second:
            other, row = self.living[place], self.row(self.living[min(place + 16, self.left - 1)])
            prefetch(row + second)
            if other < first:
                prefetch(row + first)
            row = self.row(other)
            if other < first:
                row[first] = max(row[first], row[second])
            elif other > first:
                kept[other] = max(kept[other], row[second])
            row[second] = INFINITY
            place += 1
        raise_to(kept, self.row(second), second + 1, self.count)
        self.bounds[second], self.left = INFINITY, self.left - 1
        memmove(&self.living[place], &self.living[place] + 1, (self.left - place) * sizeof(intp))

    @cython.final
    cdef inline void search_row(self, intp cluster) noexcept nogil:
        self.partners[cluster] = lowest_place(self.row(cluster), cluster + 1, self.count)
        self.bounds[cluster] = self.row(cluster)[self.partners[cluster]]

    def link(self, intp remaining):
        """Merge until `remaining` clusters are left, and return the merges in order."""
        cdef double[:, ::1] merges = np.empty((self.count - remaining, 3))
        cdef intp first, second, done = 0
        with nogil:
            for first in range(self.count - 1):
                poll(&self.work, self.count)
                self.search_row(first)
            while self.left > remaining:
                poll(&self.work, self.count)
                first = lowest_place(&self.bounds[0], 0, self.count - 1)
                second = self.partners[first]
                if self.row(first)[second] != self.bounds[first]:
                    self.search_row(first)
                elif self.confirm(first, second):
                    merges[done, 0], merges[done, 1] = first, second
                    merges[done, 2] = self.bounds[first]
                    self.merge(first, second)
                    done += 1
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
