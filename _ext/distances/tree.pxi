# A k-d tree for tables of few columns, under the Euclidean or the Manhattan metric.

cdef enum:
    LEAF = 32
    MAX_TREE_WIDTH = 16

TREE_WIDTH = MAX_TREE_WIDTH

cdef double TREE_ROUNDING = 1 + 64 * DBL_EPSILON

cdef struct Keyed:
    double value
    intp row

cdef struct Node:
    intp start, stop  # Its places in the tree's order.
    intp right  # The second child. The first one follows its parent.
    intp lowest  # Its first row, which decides ties.

cdef struct Descent:
    double point[MAX_TREE_WIDTH]
    Ranking ranking
    double limit  # No sum of terms above this can enter the ranking.
    intp barred, leaves


cdef void partition(Keyed *items, intp count, intp place) noexcept nogil:
    """Put the `place` lowest items first, by value and then by row. Swaps take no branch."""
    cdef uint64_t random = count
    cdef intp i, lower
    cdef Keyed pivot, item
    while 0 < place < count:
        random = random * 6364136223846793005ULL + 1
        i = (random >> 33) % count
        pivot, items[i] = items[i], items[count - 1]
        lower = 0
        for i in range(count - 1):
            item = items[i]
            items[i] = items[lower]
            items[lower] = item
            lower += (item.value < pivot.value) | (
                (item.value == pivot.value) & (item.row < pivot.row)
            )
        items[count - 1] = items[lower]
        items[lower] = pivot
        if place <= lower:
            count = lower
        else:
            items, count, place = items + lower + 1, count - lower - 1, place - lower - 1


@cython.final
cdef class Tree:
    """Halves the rows across their widest column, down to leaves that are stored by column."""

    cdef Rows rows
    cdef Arena arena
    cdef Keyed *order
    cdef Node *nodes
    cdef double *boxes  # For each node, its lowest and then its highest corner.
    cdef double *leaves
    cdef intp width, size, work

    def __init__(self, Rows rows):
        cdef intp place, leaves = round_up(rows.count, LEAF) // LEAF
        self.rows, self.width, self.arena = rows, rows.width, Arena()
        self.order = <Keyed *>self.arena.take(rows.count * sizeof(Keyed))
        self.nodes = <Node *>self.arena.take(2 * leaves * sizeof(Node))
        self.boxes = <double *>self.arena.take(4 * leaves * self.width * sizeof(double))
        self.leaves = <double *>self.arena.take(leaves * LEAF * self.width * sizeof(double))
        with nogil:
            for place in range(rows.count):
                self.order[place].row = place
            self.grow(0, rows.count)

    cdef inline double value(self, intp place, intp column) noexcept nogil:
        cdef intp at = self.order[place].row * self.width + column
        if self.rows.single:
            return (<const float *>self.rows.data)[at]
        return (<const double *>self.rows.data)[at]

    cdef intp widest_column(self, intp start, intp stop) noexcept nogil:
        """Judge from a sample of the rows."""
        cdef intp place, column, widest = 0, step = (stop - start) // LEAF
        cdef double low, high, span = 0
        for column in range(self.width):
            low = high = self.value(stop - 1, column)
            for place in range(LEAF):
                low = min(low, self.value(start + place * step, column))
                high = max(high, self.value(start + place * step, column))
            if high - low > span:
                widest, span = column, high - low
        return widest

    cdef intp grow(self, intp start, intp stop) except -1 nogil:
        cdef intp node = self.size, width = self.width, place, column, half, right
        cdef double *box = self.boxes + 2 * width * node
        cdef const double *other
        self.size += 1
        self.nodes[node] = Node(start, stop, 0, NOBODY)
        if stop - start <= LEAF:
            self.fill_leaf(&self.nodes[node], box)
            return node

        poll(&self.work, 8 * (stop - start))
        column = self.widest_column(start, stop)
        for place in range(start, stop):
            self.order[place].value = self.value(place, column)
        half = round_up((stop - start + 1) // 2, LEAF)
        partition(self.order + start, stop - start, half)
        self.grow(start, start + half)
        right = self.nodes[node].right = self.grow(start + half, stop)

        self.nodes[node].lowest = min(self.nodes[node + 1].lowest, self.nodes[right].lowest)
        other = self.boxes + 2 * width * right
        for column in range(width):
            box[column] = min(box[2 * width + column], other[column])
            box[width + column] = max(box[3 * width + column], other[width + column])
        return node

    cdef void fill_leaf(self, Node *leaf, double *box) noexcept nogil:
        cdef intp lane, column, place
        cdef double value, low, high
        for place in range(leaf.start, leaf.stop):
            leaf.lowest = min(leaf.lowest, self.order[place].row)
        for column in range(self.width):
            low, high = INFINITY, -INFINITY
            for lane in range(LEAF):
                value = self.value(min(leaf.start + lane, leaf.stop - 1), column)
                self.leaves[leaf.start * self.width + column * LEAF + lane] = value
                low, high = min(low, value), max(high, value)
            box[column], box[self.width + column] = low, high

    cdef inline double gap(self, intp node, const double *point) noexcept nogil:
        """The sum of terms from a point to the nearest spot in a node's box."""
        cdef const double *box = self.boxes + 2 * self.width * node
        cdef double total = 0, nearest
        cdef intp column
        for column in range(self.width):
            nearest = min(max(point[column], box[column]), box[self.width + column])
            total += term(self.rows.metric, point[column], nearest)
        return total

    cdef void visit_leaf(self, const Node *leaf, Descent *descent) noexcept nogil:
        cdef const double *values = self.leaves + leaf.start * self.width
        cdef Metric metric = self.rows.metric
        cdef double sums[LEAF]
        cdef vdouble total
        cdef uint64_t close = 0
        cdef intp lane, column, row
        cdef double distance, bound
        for lane from 0 <= lane < LEAF by DOUBLE_LANES:
            total = splat_double(0)
            for column in range(self.width):
                total += terms(
                    metric,
                    splat_double(descent.point[column]),
                    load_double(values + column * LEAF + lane),
                )
            close |= <uint64_t>at_least_double(splat_double(descent.limit), total) << lane
            store_double(sums + lane, total)
        close &= (1ULL << (leaf.stop - leaf.start)) - 1
        while close:
            lane = lowest_bit(close)
            close &= close - 1
            row = self.order[leaf.start + lane].row
            if row != descent.barred:
                distance = sqrt(sums[lane]) if metric == EUCLIDEAN else sums[lane]
                offer(&descent.ranking, distance, row)
        bound = worst(&descent.ranking)
        descent.limit = TREE_ROUNDING * (bound * bound if metric == EUCLIDEAN else bound)
        descent.leaves += 1

    cdef void visit(self, intp node, double gap, Descent *descent) noexcept nogil:
        cdef intp near = node + 1, far = self.nodes[node].right
        cdef intp last = descent.ranking.indices[descent.ranking.size - 1]
        if gap > descent.limit or (descent.limit == 0 and self.nodes[node].lowest > last):
            return
        if not far:
            self.visit_leaf(&self.nodes[node], descent)
            return
        cdef double near_gap = self.gap(near, descent.point), far_gap = self.gap(far, descent.point)
        if far_gap < near_gap:
            near, far, near_gap, far_gap = far, near, far_gap, near_gap
        self.visit(near, near_gap, descent)
        self.visit(far, far_gap, descent)

    def search(self, Rows queries, Answer answer, intp start, intp stop, intp step=1):
        """Answer a range of queries, and return the number of rows that were measured.

        The tree's own rows are counted in the tree's order, which keeps its leaves in the cache.
        """
        cdef Descent descent
        cdef intp query
        descent.leaves = 0
        with nogil:
            while start < stop:
                query = self.order[start].row if answer.own else start
                queries.read(query, descent.point, 1)
                descent.ranking, descent.barred = answer.cleared(query), answer.barred(query)
                descent.limit = INFINITY
                self.visit(0, 0, &descent)
                start += step
        return descent.leaves * LEAF
