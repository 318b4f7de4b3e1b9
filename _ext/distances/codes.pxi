# Rows rounded to 16-bit integers, and the tile that measures distances between them.
#
# A row's point is centred, pulled in to a given radius, scaled and rounded. Pulling in never
# lengthens a distance and the rounding error is measured, so the distance between two codes gives
# a lower bound on the true one, whatever the data. With nothing pulled in it gives an upper bound
# as well. Both kinds of code distance have the form norm(a) + norm(b) - 2 overlap(a, b):
#
#     squared Euclidean    norm = sum(a * a)    overlap = sum(a * b)
#     Manhattan            norm = sum(a)        overlap = sum(min(a, b))

cdef enum:
    TILE_ROWS = 4
    TILE_VECTORS = 2 + 2 * (VECTOR_BYTES // 64)  # AVX-512 has twice the registers.
    PANEL = 64  # Codes that are packed together, and bits in a mask.
    CODE_RADIUS = 23100  # The square of twice this fits an int32.
    PAIR_OF_ONES = 0x10001
    FAR = 0x7FFFFFFF  # More than any code distance.


cdef double center_point(Rows rows, intp row, const double *center, double *point) noexcept nogil:
    """Read a point less `center`, and return its extent: its norm, or its largest coordinate."""
    cdef double extent = 0
    cdef intp k
    rows.read_point(row, point)
    for k in range(rows.width):
        point[k] -= center[k]
    if rows.metric != MANHATTAN:
        return sqrt(sum_terms(COSINE, point, point, rows.width))
    for k in range(rows.width):
        extent = max(extent, fabs(point[k]))
    return extent


def extents(Rows rows, const intp[::1] chosen, const double[::1] center):
    """Return the radius around `center` that each chosen row needs so as not to be pulled in."""
    cdef double[::1] point = np.empty(rows.width), found = np.empty(len(chosen))
    cdef intp i
    with nogil:
        for i in range(chosen.shape[0]):
            found[i] = center_point(rows, chosen[i], &center[0], &point[0])
    return found.base


def code_scale(Rows rows, double radius):
    """Return the largest factor that keeps the distances within `radius` in range."""
    if rows.metric == MANHATTAN:
        return min(32767, (1 << 29) // rows.width) / radius
    return (CODE_RADIUS - sqrt(rows.width) / 2) / radius


def encode(
    Rows rows, const double[::1] center, double radius, int16_t[:, ::1] codes, intp start, intp stop
):
    """Fill some rows of `codes`, and return the length of the largest rounding error."""
    cdef double[:, ::1] scratch = np.empty((2, rows.width))
    cdef double *point = &scratch[0, 0]
    cdef double *rounded = &scratch[1, 0]
    cdef double scale = code_scale(rows, radius), extent, factor, error = 0
    cdef Metric metric = MANHATTAN if rows.metric == MANHATTAN else EUCLIDEAN
    cdef int16_t *code
    cdef intp row, k
    with nogil:
        for row in range(start, stop):
            extent = center_point(rows, row, &center[0], point)
            factor = scale
            if extent > radius and metric == MANHATTAN:
                for k in range(rows.width):
                    point[k] = min(max(point[k], -radius), radius)
            elif extent > radius:
                factor *= radius / extent
            code = &codes[row, 0]
            code[codes.shape[1] - 1] = 0
            for k in range(rows.width):
                point[k] *= factor
                rounded[k] = rint(point[k])
                code[k] = <int16_t><int32_t>rounded[k]
            error = max(error, sum_terms(metric, point, rounded, rows.width))
    return error if metric == MANHATTAN else sqrt(error)


cdef inline void code_tile(
    bint manhattan, const int32_t **rows, const int32_t *norms, const int32_t *panel, intp pairs,
    int32_t *distances,
) noexcept nogil:
    """Measure TILE_ROWS codes against a panel, with every running sum in a register."""
    cdef vint sums[TILE_ROWS][TILE_VECTORS]
    cdef vint columns[TILE_VECTORS]
    cdef vint row, ones = splat_int(PAIR_OF_ONES)
    cdef intp first, lane, k, r, v
    for first from 0 <= first < PANEL by TILE_VECTORS * FLOAT_LANES:
        for r in range(TILE_ROWS):
            for v in range(TILE_VECTORS):
                sums[r][v] = splat_int(0)
        for k in range(pairs):
            for v in range(TILE_VECTORS):
                columns[v] = load_int(panel + k * PANEL + first + v * FLOAT_LANES)
            for r in range(TILE_ROWS):
                row = splat_int(rows[r][k])
                for v in range(TILE_VECTORS):
                    if manhattan:
                        sums[r][v] = add_dot_shorts(sums[r][v], min_shorts(row, columns[v]), ones)
                    else:
                        sums[r][v] = add_dot_shorts(sums[r][v], row, columns[v])
        for v in range(TILE_VECTORS):
            lane = first + v * FLOAT_LANES
            columns[v] = load_int(panel + pairs * PANEL + lane)
            for r in range(TILE_ROWS):
                row = splat_int(norms[r]) + columns[v]
                store_int(distances + r * PANEL + lane, row - sums[r][v] - sums[r][v])


@cython.final
cdef class Codes:
    """Codes, of which number i stands for row ``sources[i]`` of `rows`.

    `scale` turns lengths into code units, and `error` is the largest rounding error in those.
    """

    cdef readonly object values, sources
    cdef readonly Rows rows
    cdef readonly double scale, error
    cdef readonly intp count
    cdef Arena arena
    cdef const int32_t *data  # Two columns to an element.
    cdef const intp *source
    cdef int32_t *norms
    cdef intp pairs
    cdef bint manhattan

    def __init__(self, values, sources, Rows rows, double scale, double error):
        cdef const int16_t[:, ::1] codes = values
        cdef const intp[::1] source = sources
        cdef const int16_t *code
        cdef int32_t norm
        cdef intp i, k
        self.values, self.sources, self.rows = values, sources, rows
        self.scale, self.error, self.manhattan = scale, error, rows.metric == MANHATTAN
        self.count, self.pairs, self.arena = codes.shape[0], codes.shape[1] // 2, Arena()
        self.data, self.source = <const int32_t *>&codes[0, 0], &source[0]
        self.norms = <int32_t *>self.arena.take(self.count * sizeof(int32_t))
        with nogil:
            for i in range(self.count):
                code, norm = &codes[i, 0], 0
                for k in range(2 * self.pairs):
                    norm += code[k] if self.manhattan else code[k] * code[k]
                self.norms[i] = norm

    def __len__(self):
        return self.count

    def __getitem__(self, chosen):
        return Codes(self.values[chosen], self.sources[chosen], self.rows, self.scale, self.error)

    def means(self, const intp[::1] groups, intp count):
        """Return the mean code of each group that has members. They stand for no row."""
        cdef const int16_t[:, ::1] codes = self.values
        cdef double[:, ::1] sums = np.zeros((count, codes.shape[1]))
        cdef intp i, k
        with nogil:
            for i in range(self.count):
                for k in range(codes.shape[1]):
                    sums[groups[i], k] += codes[i, k]
        sizes = np.bincount(groups, minlength=count)
        means = (sums.base[sizes > 0] / sizes[sizes > 0, None]).astype(np.int16)
        return Codes(means, np.full(len(means), NOBODY, np.intp), self.rows, self.scale, self.error)

    cdef inline int32_t distance(self, intp i, Codes other, intp j) noexcept nogil:
        cdef const int16_t *a = <const int16_t *>(self.data + i * self.pairs)
        cdef const int16_t *b = <const int16_t *>(other.data + j * self.pairs)
        cdef vint sums = splat_int(0), ours, theirs
        cdef intp k = 0
        cdef int32_t overlap = 0
        while k + 2 * FLOAT_LANES <= 2 * self.pairs:
            ours, theirs = load_int(a + k), load_int(b + k)
            if self.manhattan:
                ours, theirs = min_shorts(ours, theirs), splat_int(PAIR_OF_ONES)
            sums = add_dot_shorts(sums, ours, theirs)
            k += 2 * FLOAT_LANES
        for k in range(k, 2 * self.pairs):
            overlap += min(a[k], b[k]) if self.manhattan else a[k] * b[k]
        return self.norms[i] + other.norms[j] - 2 * (overlap + sum_int(sums))

    def paired(self, const intp[::1] first, Codes other, const intp[::1] second):
        """Return the distance from each code in `first` to its code of `other` in `second`."""
        cdef double[::1] distances = np.empty(len(first))
        cdef intp i
        for i in range(len(first)):
            distances[i] = self.distance(first[i], other, second[i])
        return distances.base

    cdef int32_t *new_panel(self, Arena arena) except NULL:
        cdef intp size = (self.pairs + 1) * PANEL * sizeof(int32_t)
        return <int32_t *>memset(arena.take(size), 0, size)

    cdef inline void pack(self, intp code, int32_t *panel, intp lane) noexcept nogil:
        """Put a code into one lane of a panel: a line for each pair of columns, then the norms."""
        cdef const int32_t *source = self.data + code * self.pairs
        cdef intp k, pairs = self.pairs
        for k in range(pairs):
            panel[k * PANEL + lane] = source[k]
        panel[pairs * PANEL + lane] = self.norms[code]

    cdef void measure(
        self, const intp *chosen, intp count, const int32_t *panel, int32_t *distances
    ) noexcept nogil:
        """Write PANEL code distances for each of the first TILE_ROWS of `count` chosen codes."""
        cdef const int32_t *rows[TILE_ROWS]
        cdef int32_t norms[TILE_ROWS]
        cdef intp r, code
        for r in range(TILE_ROWS):
            code = chosen[min(r, count - 1)]
            rows[r], norms[r] = self.data + code * self.pairs, self.norms[code]
        if self.manhattan:
            code_tile(True, rows, norms, panel, self.pairs, distances)
        else:
            code_tile(False, rows, norms, panel, self.pairs, distances)

    cdef inline double code_distance(self, double units) noexcept nogil:
        """The code distance that belongs to a length in code units."""
        return min(units if self.manhattan else units * units, <double>(FAR - 1))

    cdef inline int32_t ceiling(self, double distance, Codes other) noexcept nogil:
        """A code distance above that of all pairs of rows that lie within `distance`."""
        cdef double length = self.rows.length(distance)
        length += self.rows.rounding(length)
        return <int32_t>self.code_distance(length * self.scale + self.error + other.error) + 1

    cdef inline int32_t floor(self, double distance) noexcept nogil:
        """A code distance below that of all pairs beyond `distance`, if none was pulled in."""
        cdef double length = self.rows.length(distance)
        length -= self.rows.rounding(length)
        return <int32_t>self.code_distance(max(length * self.scale - 2 * self.error, 0.0)) - 1
