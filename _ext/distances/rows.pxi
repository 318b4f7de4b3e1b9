# A table of vectors with its metric, and the float64 distance between two rows.

cdef enum Metric:
    EUCLIDEAN, MANHATTAN, COSINE

cdef enum:
    PREFETCH_BYTES = 256  # Beyond these the processor follows a row by itself.
    PREFETCH_ROWS = 8

cdef dict METRICS = {"euclidean": EUCLIDEAN, "manhattan": MANHATTAN, "cosine": COSINE}


cdef inline double term(Metric metric, double a, double b) noexcept nogil:
    """What one column adds to the sum that a distance is made from."""
    if metric == EUCLIDEAN:
        return (a - b) * (a - b)
    return fabs(a - b) if metric == MANHATTAN else a * b


cdef inline vdouble terms(Metric metric, vdouble a, vdouble b) noexcept nogil:
    if metric == EUCLIDEAN:
        return (a - b) * (a - b)
    return abs_double(a - b) if metric == MANHATTAN else a * b


cdef inline vdouble load_real(const cython.floating *source) noexcept nogil:
    if cython.floating is float:
        return widen_float(source)
    else:
        return load_double(source)


cdef inline double sum_terms(
    Metric metric, const cython.floating *a, const cython.floating *b, intp width
) noexcept nogil:
    cdef vdouble even = splat_double(0), odd = even
    cdef double rest = 0
    cdef intp k = 0
    while k + 2 * DOUBLE_LANES <= width:
        even += terms(metric, load_real(a + k), load_real(b + k))
        odd += terms(metric, load_real(a + k + DOUBLE_LANES), load_real(b + k + DOUBLE_LANES))
        k += 2 * DOUBLE_LANES
    if k + DOUBLE_LANES <= width:
        even += terms(metric, load_real(a + k), load_real(b + k))
        k += DOUBLE_LANES
    while k < width:
        rest += term(metric, a[k], b[k])
        k += 1
    return sum_double(even + odd) + rest


cdef double magnitude(const cython.floating *values, intp count) noexcept nogil:
    """The sum of absolute values: not finite if any value is not, and a guide to their size."""
    cdef vdouble sums[4]
    cdef double total = 0
    cdef intp k, v, whole = count - count % (4 * DOUBLE_LANES)
    for v in range(4):
        sums[v] = splat_double(0)
    for k from 0 <= k < whole by 4 * DOUBLE_LANES:
        for v in range(4):
            sums[v] += abs_double(load_real(values + k + v * DOUBLE_LANES))
    for k in range(whole, count):
        total += fabs(values[k])
    return total + sum_double(sums[0] + sums[1] + sums[2] + sums[3])


@cython.final
cdef class Rows:
    """The rows of a C-ordered float32 or float64 array, under a metric.

    Cosine distance is half the squared Euclidean distance between rows of unit length. A row's
    *point* is that unit vector, or under the other metrics the row itself, and the *length* that
    belongs to a distance is how far apart the points are. Lengths obey the triangle inequality.
    """

    cdef readonly object array
    cdef readonly str metric_name
    cdef readonly intp count, width
    cdef readonly double magnitude
    cdef readonly object squares  # Each row's squared norm, under the cosine metric only.
    cdef double *square
    cdef const char *data
    cdef intp stride
    cdef bint single
    cdef Metric metric

    def __init__(self, array, str metric):
        cdef const float[:, ::1] singles
        cdef const double[:, ::1] doubles
        cdef double[::1] squares
        cdef intp i
        self.array, self.metric_name, self.metric = array, metric, METRICS[metric]
        self.count, self.width = array.shape
        self.single = array.itemsize == sizeof(float)
        self.stride = self.width * array.itemsize
        if self.single:
            singles = array
            self.data = <const char *>&singles[0, 0]
        else:
            doubles = array
            self.data = <const char *>&doubles[0, 0]
        if self.metric == COSINE:
            squares = self.squares = np.empty(self.count)
            self.square = &squares[0]
        with nogil:
            if self.metric == COSINE:
                for i in range(self.count):
                    self.square[i] = self.summed(COSINE, i, self, i)
                self.magnitude = magnitude(self.square, self.count)
            elif self.single:
                self.magnitude = magnitude(<const float *>self.data, self.count * self.width)
            else:
                self.magnitude = magnitude(<const double *>self.data, self.count * self.width)

    def __len__(self):
        return self.count

    cdef inline double summed(self, Metric metric, intp i, Rows other, intp j) noexcept nogil:
        cdef const char *a = self.data + i * self.stride
        cdef const char *b = other.data + j * self.stride
        if self.single:
            return sum_terms(metric, <const float *>a, <const float *>b, self.width)
        return sum_terms(metric, <const double *>a, <const double *>b, self.width)

    cdef inline double distance(self, intp i, Rows other, intp j) noexcept nogil:
        """From row i to row j of `other`, which has the same width and dtype."""
        if self.metric == EUCLIDEAN:
            return sqrt(self.summed(EUCLIDEAN, i, other, j))
        if self.metric == MANHATTAN:
            return self.summed(MANHATTAN, i, other, j)
        cdef double norms = sqrt(self.square[i] * other.square[j])
        if norms == 0:
            return 1
        return min(max(1 - self.summed(COSINE, i, other, j) / norms, 0.0), 2.0)

    cdef inline double length(self, double distance) noexcept nogil:
        return sqrt(2 * distance) if self.metric == COSINE else distance

    cdef inline double rounding(self, double length) noexcept nogil:
        """A bound on the rounding error in a computed length."""
        cdef double relative = 2 * (self.width + 8) * DBL_EPSILON
        return sqrt(2 * relative) if self.metric == COSINE else relative * length

    cdef inline void fetch(self, intp i) noexcept nogil:
        cdef intp offset, size = min(self.stride, PREFETCH_BYTES)
        for offset from 0 <= offset < size + CACHE_LINE - 1 by CACHE_LINE:
            prefetch(self.data + i * self.stride + offset)
        if self.metric == COSINE:
            prefetch(self.square + i)

    cdef inline void read(self, intp i, double *target, intp step) noexcept nogil:
        cdef const char *row = self.data + i * self.stride
        cdef intp k
        for k in range(self.width):
            target[k * step] = (<const float *>row)[k] if self.single else (<const double *>row)[k]

    cdef void read_point(self, intp i, double *target) noexcept nogil:
        cdef intp k
        cdef double inverse
        self.read(i, target, 1)
        if self.metric == COSINE and self.square[i] > 0:
            inverse = 1 / sqrt(self.square[i])
            for k in range(self.width):
                target[k] *= inverse

    def points(self, const intp[::1] chosen):
        """Return the points of some rows."""
        points = np.empty((len(chosen), self.width))
        cdef double[:, ::1] target = points
        cdef intp i
        for i in range(len(chosen)):
            self.read_point(chosen[i], &target[i, 0])
        return points

    def paired(self, const intp[::1] first, Rows other, const intp[::1] second):
        """Return the distance from each row in `first` to its row of `other` in `second`."""
        distances = np.empty(len(first))
        cdef double[::1] target = distances
        cdef intp i
        with nogil:
            for i in range(first.shape[0]):
                target[i] = self.distance(first[i], other, second[i])
        return distances

    def means(self, const intp[::1] groups, const intp[::1] sizes):
        """Return the mean point of each group, as rows like these."""
        sums = np.zeros((len(sizes), self.width))
        cdef double[:, ::1] target = sums
        cdef double[::1] point = np.empty(self.width)
        cdef intp i, k
        with nogil:
            for i in range(self.count):
                self.read_point(i, &point[0])
                for k in range(self.width):
                    target[groups[i], k] += point[k]
        sums /= np.asarray(sizes)[:, None]
        return Rows(sums.astype(self.array.dtype), self.metric_name)
