"""A k-d tree for tables of few columns, under the Euclidean or the Manhattan metric.

Queries that lie side by side descend it together, one in each lane of a vector. Each keeps a sorted
list of *keys*: a sum of terms with a row's place as its lowest bits. So a row is inserted
into all their lists at once, by minima and maxima, with no branch to mispredict.

References
----------
J. H. Friedman, J. L. Bentley and R. A. Finkel (1977). An algorithm for finding best matches in
logarithmic expected time. ACM Transactions on Mathematical Software 3(3).
"""

cimport cython
from libc.float cimport DBL_EPSILON, DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint64_t

from basics cimport *
from ranking cimport *
from rows cimport *
from simd cimport *


cdef extern from * nogil:
    """
    #define both(a, b) ((vdouble)((vint)(a) & (vint)(b)))
    #define either(a, b) ((vdouble)((vint)(a) | (vint)(b)))
    typedef uint64_t vlong __attribute__((vector_size(VECTOR_BYTES)));
    #define splat_bits(bits) ((vdouble)((uint64_t)(bits) + (vlong){0}))
    """
    vdouble both(vdouble a, vdouble b)
    vdouble either(vdouble a, vdouble b)
    vdouble splat_bits(uint64_t bits)

cdef enum:
    LEAF = 16
    MAX_WIDTH = 16
    MAX_KEYS = 128  # Inserting into a longer list costs more than branching does.

WIDEST = MAX_WIDTH
GROUP = DOUBLE_LANES

cdef double ROUNDING = 1 + 64 * DBL_EPSILON

cdef union Key:
    uint64_t bits
    double value

cdef struct Node:
    intp start, stop  # Its places in the tree's order.
    intp right  # The second child. The first one follows its parent.

cdef struct Descent:
    vdouble points[MAX_WIDTH]
    vdouble keys[MAX_KEYS]
    vdouble limits  # No sum of terms above these is of interest.
    intp size  # Of the lists, or 0 if rows go straight to the rankings.
    Ranking rankings[DOUBLE_LANES]
    intp queries[DOUBLE_LANES]
    bint own
    intp leaves


cdef void sort_few(Key *keys, intp count) noexcept nogil:
    """Sort up to LEAF distinct keys, by counting the lower ones for each."""
    cdef double values[LEAF]
    cdef uint64_t ranks[LEAF]
    cdef intp i, j
    for i in range(LEAF):
        values[i], ranks[i] = keys[min(i, count - 1)].value, 0
    for j in range(count):
        for i in range(LEAF):
            ranks[i] += keys[j].value < values[i]
    for i in range(count):
        keys[ranks[i]].value = values[i]


cdef void partition(Key *keys, intp count, intp place) noexcept nogil:
    """Put the `place` lowest of distinct keys first, by Hoare's selection. Swaps take no branch."""
    cdef Key sample[LEAF]
    cdef uint64_t random = count
    cdef intp i, lower
    cdef double pivot
    cdef Key key
    while 0 < place < count and count > LEAF:
        for i in range(LEAF):
            random = random * 6364136223846793005ULL + 1
            lower = count * i // LEAF
            sample[i] = keys[lower + ((random >> 32) * (count // LEAF) >> 32)]
        sort_few(sample, LEAF)
        pivot, lower = sample[1 + place * (LEAF - 1) // count].value, 0
        for i in range(count):
            key = keys[i]
            keys[i] = keys[lower]
            keys[lower] = key
            lower += key.value < pivot
        if place <= lower:
            count = lower
        else:
            keys, count, place = keys + lower, count - lower, place - lower
    if 0 < place < count:
        sort_few(keys, count)


@cython.final
cdef class KDTree:
    """Halves the rows across their widest column, down to leaves, whose rows are sorted too."""

    cdef object owner
    cdef RowView rows
    cdef list arena
    cdef Key *order  # Rows, under the bits of the value that they were last sorted by.
    cdef Node *nodes
    cdef double *boxes  # For each node, its lowest and then its highest corner.
    cdef double *points  # In the tree's order.
    cdef intp width, size, work
    cdef uint64_t row_bits

    def __init__(self, rows):
        self.owner, self.rows, self.arena = rows, view_rows(rows), []
        cdef intp place, count = self.rows.count, nodes = 2 * round_up(count, LEAF) // LEAF
        self.width, self.row_bits = self.rows.width, (1 << len(rows).bit_length()) - 1
        self.order = <Key *>allocate(self.arena, count * sizeof(Key))
        self.nodes = <Node *>allocate(self.arena, nodes * sizeof(Node))
        self.boxes = <double *>allocate(self.arena, 2 * nodes * self.width * sizeof(double))
        self.points = <double *>allocate(self.arena, count * self.width * sizeof(double))
        with nogil:
            for place in range(count):
                self.order[place].bits = place
            self.grow(0, count)

    cdef inline intp row(self, intp place) noexcept nogil:
        return self.order[place].bits & self.row_bits

    cdef void halve(self, intp start, intp middle, intp stop) noexcept nogil:
        """Split a range across the widest column of a sample."""
        cdef intp place, column, widest = 0, step = max((stop - start) // LEAF, 1)
        cdef RowView rows = self.rows
        cdef Key *order = self.order
        cdef uint64_t row, bits = self.row_bits
        cdef double low, high, value, span = 0
        cdef Key key
        for column in range(rows.width):
            low, high = INFINITY, -INFINITY
            for place from start <= place < stop by step:
                value = read_value(&rows, order[place].bits & bits, column)
                low, high = min(low, value), max(high, value)
            if high - low > span:
                widest, span = column, high - low
        # Measured from one of the rows, values keep their order in fewer bits.
        low = read_value(&rows, self.row(start), widest)
        for place in range(start, stop):
            row = order[place].bits & bits
            key.value = read_value(&rows, row, widest) - low + DBL_MIN
            order[place].bits = key.bits & ~bits | row
        partition(order + start, stop - start, middle - start)

    cdef intp grow(self, intp start, intp stop) except -1 nogil:
        cdef intp node = self.size, width = self.width, column, middle, right
        cdef double *box = self.boxes + 2 * width * node
        cdef const double *other
        self.size += 1
        self.nodes[node] = Node(start, stop, 0)
        if stop - start <= LEAF:
            self.fill_leaf(start, stop, box)
            return node

        poll(&self.work, 8 * (stop - start))
        middle = start + round_up((stop - start + 1) // 2, LEAF)
        self.halve(start, middle, stop)
        self.grow(start, middle)
        right = self.nodes[node].right = self.grow(middle, stop)
        other = self.boxes + 2 * width * right
        for column in range(width):
            box[column] = min(box[2 * width + column], other[column])
            box[width + column] = max(box[3 * width + column], other[width + column])
        return node

    cdef void fill_leaf(self, intp start, intp stop, double *box) noexcept nogil:
        cdef intp column, place
        cdef double value, low, high
        self.halve(start, start + 1, stop)  # Sorts so few rows whole.
        for column in range(self.width):
            low, high = INFINITY, -INFINITY
            for place in range(start, stop):
                value = read_value(&self.rows, self.row(place), column)
                self.points[place * self.width + column] = value
                low, high = min(low, value), max(high, value)
            box[column], box[self.width + column] = low, high

    cdef inline vdouble gaps(self, intp node, const Descent *descent) noexcept nogil:
        """The sum of terms from each query to the nearest spot in a node's box."""
        cdef const double *box = self.boxes + 2 * self.width * node
        cdef vdouble total = splat_double(0), nearest
        cdef intp column
        for column in range(self.width):
            nearest = max_double(descent.points[column], splat_double(box[column]))
            nearest = min_double(nearest, splat_double(box[self.width + column]))
            total += terms(self.rows.metric, descent.points[column], nearest)
        return total

    cdef void visit_leaf(self, const Node *leaf, Descent *descent) noexcept nogil:
        cdef vdouble sums[LEAF]
        cdef intp places[LEAF]
        cdef intp place, count = 0
        for place in range(leaf.start, leaf.stop):
            places[count] = place
            sums[count] = sum_lanes(
                self.rows.metric, descent.points, self.points + place * self.width, self.width
            )
            count += at_least_double(descent.limits, sums[count]) != 0
        descent.leaves += 1
        if descent.size:
            insert_keys(descent, sums, places, count, self.row_bits)
        else:
            for place in range(count):
                places[place] = self.row(places[place])
            offer_rows(descent, sums, places, count, self.rows.metric)

    cdef void visit(self, intp node, Descent *descent) noexcept nogil:
        cdef intp near, far
        cdef vdouble near_gaps, far_gaps
        while self.nodes[node].right:
            near, far = node + 1, self.nodes[node].right
            near_gaps, far_gaps = self.gaps(near, descent), self.gaps(far, descent)
            if sum_double(far_gaps - near_gaps) < 0:
                near, far, near_gaps, far_gaps = far, near, far_gaps, near_gaps
            if at_least_double(descent.limits, near_gaps):
                self.visit(near, descent)
            if not at_least_double(descent.limits, far_gaps):
                return
            node = far
        self.visit_leaf(&self.nodes[node], descent)

    cdef bint read_keys(
        self, const RankingsView *answer, Descent *descent, intp lane
    ) noexcept nogil:
        """Rank the rows of one list, unless its last two keys are too close to tell apart."""
        cdef const Key *keys = <const Key *>descent.keys + lane
        cdef const double *point = <const double *>descent.points + lane
        cdef const double *other
        cdef intp i, k, place, count = 0, last = descent.size - 1, width = self.width
        cdef intp own = barred(answer, descent.queries[lane])
        cdef uint64_t bits = self.row_bits
        cdef Metric metric = self.rows.metric
        cdef double sums[MAX_KEYS]
        cdef intp rows[MAX_KEYS]
        cdef double total
        if (keys[(last - 1) * DOUBLE_LANES].bits | bits) + bits + 256 >= (
            keys[last * DOUBLE_LANES].bits
        ):
            return False
        for i in range(last):
            place = keys[i * DOUBLE_LANES].bits & bits
            other, total = self.points + place * width, 0
            for k in range(min(width, 3)):
                total += term(metric, point[k * DOUBLE_LANES], other[k])
            for k in range(3, width):
                total += term(metric, point[k * DOUBLE_LANES], other[k])
            sums[count], rows[count] = total, self.row(place)
            count += rows[count] != own
        if metric == EUCLIDEAN:
            for i in range(count):
                sums[i] = sqrt(sums[i])

        cdef Ranking ranking = blank_ranking(answer, descent.queries[lane])
        cdef bint ordered = True
        total = -1
        for i in range(count):
            ranking.distances[i], ranking.indices[i] = sums[i], rows[i]
            ordered, total = ordered & (total < sums[i]), sums[i]
        if not ordered:
            ranking = cleared_ranking(answer, descent.queries[lane])
            for i in range(count):
                offer(&ranking, sums[i], rows[i])
        return True

    def search(self, KDTree queries, answer, intp start, intp stop, intp step=DOUBLE_LANES):
        """Answer a group of `queries` at every `step` in a range of their tree's order.

        Return the number of pairs that were measured.
        """
        cdef RankingsView view = view_rankings(answer)
        cdef list arena = []
        cdef Descent *descent = <Descent *>allocate(arena, sizeof(Descent))
        cdef double *points = <double *>descent.points
        cdef double *limits = <double *>&descent.limits
        cdef intp first, lane, place, k, count, keys = view.first.size + view.own + 1
        cdef bint unsettled
        descent.leaves, descent.own = 0, view.own
        with nogil:
            for first from start <= first < stop by step:
                count = min(stop - first, DOUBLE_LANES)
                for lane in range(DOUBLE_LANES):
                    place = first + min(lane, count - 1)
                    descent.queries[lane] = queries.row(place)
                    fetch_ranking(&view, descent.queries[lane])
                    for k in range(self.width):
                        points[k * DOUBLE_LANES + lane] = queries.points[place * self.width + k]
                descent.limits = splat_double(DBL_MAX)
                if keys <= MAX_KEYS:
                    descent.size = keys
                    for k in range(keys):
                        descent.keys[k] = descent.limits
                    self.visit(0, descent)

                unsettled = False
                for lane in range(DOUBLE_LANES):
                    if lane >= count or keys <= MAX_KEYS and self.read_keys(&view, descent, lane):
                        limits[lane] = -1
                    else:
                        descent.rankings[lane] = cleared_ranking(&view, descent.queries[lane])
                        unsettled = True
                if unsettled:
                    descent.size = 0
                    self.visit(0, descent)
        return descent.leaves * LEAF * DOUBLE_LANES


cdef inline void fetch_ranking(const RankingsView *answer, intp query) noexcept nogil:
    cdef Ranking ranking = blank_ranking(answer, query)
    cdef intp place
    for place in range(0, ranking.size + 7, 8):
        prefetch(ranking.distances + place)
        prefetch(ranking.indices + place)


cdef inline vdouble sum_lanes(
    Metric metric, const vdouble *queries, const double *point, intp width
) noexcept nogil:
    cdef vdouble total = terms(metric, queries[0], splat_double(point[0]))
    cdef intp column
    for column in range(1, min(width, 3)):  # A bound that the compiler can unroll.
        total += terms(metric, queries[column], splat_double(point[column]))
    for column in range(3, width):
        total += terms(metric, queries[column], splat_double(point[column]))
    return total


cdef inline void insert_keys(
    Descent *descent, const vdouble *sums, const intp *places, intp count, uint64_t row_bits
) noexcept nogil:
    cdef vdouble kept = splat_bits(~row_bits), key, here
    cdef vdouble *keys = descent.keys
    cdef intp i, place, size = descent.size
    for i in range(count):
        # Adding DBL_MIN keeps the key of a distance of 0 from being a slow, denormal number.
        key = either(both(sums[i] + splat_double(DBL_MIN), kept), splat_bits(places[i]))
        for place in range(size):
            here = keys[place]
            keys[place], key = min_double(here, key), max_double(here, key)
    key = either(keys[size - 2], splat_bits(row_bits)) * splat_double(ROUNDING)
    descent.limits = min_double(descent.limits, key)


cdef inline void offer_rows(
    Descent *descent, const vdouble *sums, const intp *rows, intp count, Metric metric
) noexcept nogil:
    cdef double *limits = <double *>&descent.limits
    cdef double total, bound
    cdef unsigned lanes
    cdef intp i, lane
    for i in range(count):
        lanes = at_least_double(descent.limits, sums[i])
        while lanes:
            lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
            total = (<const double *>&sums[i])[lane]
            if not descent.own or rows[i] != descent.queries[lane]:
                total = sqrt(total) if metric == EUCLIDEAN else total
                offer(&descent.rankings[lane], total, rows[i])
    for lane in range(DOUBLE_LANES):
        if limits[lane] >= 0:
            bound = worst(&descent.rankings[lane])
            bound = bound * bound if metric == EUCLIDEAN else bound
            limits[lane] = min(limits[lane], ROUNDING * bound)
