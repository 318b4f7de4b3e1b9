# A table of vectors with its metric, and the float64 distance that every answer rests on.
#
# Cosine distance is half the squared Euclidean distance between rows of unit length. A row's
# *point* is that unit vector, or under the other metrics the row itself, and the *length* that
# belongs to a distance is how far apart the points are. Lengths obey the triangle inequality.

from libc.float cimport DBL_EPSILON
from libc.math cimport fabs, sqrt

from basics cimport CACHE_LINE, address, intp, prefetch
from simd cimport *


cdef enum Metric:
    EUCLIDEAN, MANHATTAN, COSINE

cdef enum:
    PREFETCH_BYTES = 256  # Beyond these the processor follows a row by itself.
    # A tile of sums that stays in the registers, of which AVX-512 has twice as many.
    TILE_ROWS = 4
    TILE_VECTORS = 2 + 2 * (VECTOR_BYTES // 64)

ctypedef fused real:
    float
    double

ctypedef fused other_real:
    float
    double

cdef struct RowView:
    const char *data
    const intp *places  # Where each row is in `data`, or NULL if these are all of its rows.
    const double *squares  # Each row's squared norm, under the cosine metric only.
    intp count, width, stride
    bint single
    Metric metric


cdef inline RowView view_rows(object rows) except *:
    """Look into a ``Rows`` of fastclust._engine.metrics."""
    cdef RowView view
    array, metric = rows.array, rows.metric
    view.data, view.squares = <char *>address(array), <double *>address(rows.squares)
    view.places, view.count, view.width = <intp *>address(rows.places), rows.count, rows.width
    view.single = array.itemsize == sizeof(float)
    view.stride = view.width * (sizeof(float) if view.single else sizeof(double))
    view.metric = (
        EUCLIDEAN if metric == "euclidean" else COSINE if metric == "cosine" else MANHATTAN
    )
    return view


cdef inline const char *row_start(const RowView *rows, intp i) noexcept nogil:
    return rows.data + (i if rows.places == NULL else rows.places[i]) * rows.stride


cdef inline double term(Metric metric, double a, double b) noexcept nogil:
    """What one column adds to the sum that a distance is made from."""
    if metric == EUCLIDEAN:
        return (a - b) * (a - b)
    return fabs(a - b) if metric == MANHATTAN else a * b


cdef inline vdouble terms(Metric metric, vdouble a, vdouble b) noexcept nogil:
    if metric == EUCLIDEAN:
        return (a - b) * (a - b)
    return abs_double(a - b) if metric == MANHATTAN else a * b


cdef inline vdouble load_real(const real *source) noexcept nogil:
    if real is float:
        return widen_float(source)
    else:
        return load_double(source)


cdef inline double sum_terms(
    Metric metric, const real *a, const other_real *b, intp width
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


cdef inline double sum_magnitudes(const real *values, intp count) noexcept nogil:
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


cdef inline double sum_pair(
    Metric metric, const RowView *rows, intp i, const RowView *others, intp j
) noexcept nogil:
    cdef const char *a = row_start(rows, i)
    cdef const char *b = row_start(others, j)
    if rows.single and others.single:
        return sum_terms(metric, <const float *>a, <const float *>b, rows.width)
    if not rows.single and not others.single:
        return sum_terms(metric, <const double *>a, <const double *>b, rows.width)
    if others.single:
        a, b = b, a
    return sum_terms(metric, <const float *>a, <const double *>b, rows.width)


cdef inline double row_distance(
    const RowView *rows, intp i, const RowView *others, intp j
) noexcept nogil:
    """From row i to row j of `others`, which have the same width and metric."""
    if rows.metric == EUCLIDEAN:
        return sqrt(sum_pair(EUCLIDEAN, rows, i, others, j))
    if rows.metric == MANHATTAN:
        return sum_pair(MANHATTAN, rows, i, others, j)
    cdef double norms = sqrt(rows.squares[i] * others.squares[j])
    if norms == 0:
        return 1
    return min(max(1 - sum_pair(COSINE, rows, i, others, j) / norms, 0.0), 2.0)


cdef inline double to_length(const RowView *rows, double distance) noexcept nogil:
    return sqrt(2 * distance) if rows.metric == COSINE else distance


cdef inline double rounding(const RowView *rows, double length) noexcept nogil:
    """A bound on the rounding error in a computed length."""
    cdef double relative = 2 * (rows.width + 8) * DBL_EPSILON
    return sqrt(2 * relative) if rows.metric == COSINE else relative * length


cdef inline void fetch_row(const RowView *rows, intp i) noexcept nogil:
    cdef intp offset, size = min(rows.stride, PREFETCH_BYTES)
    for offset from 0 <= offset < size + CACHE_LINE - 1 by CACHE_LINE:
        prefetch(row_start(rows, i) + offset)
    if rows.metric == COSINE:
        prefetch(rows.squares + i)


cdef inline double read_value(const RowView *rows, intp i, intp column) noexcept nogil:
    cdef const char *row = row_start(rows, i)
    return (<const float *>row)[column] if rows.single else (<const double *>row)[column]


cdef inline void read_row(const RowView *rows, intp i, double *target, intp step) noexcept nogil:
    cdef intp k
    for k in range(rows.width):
        target[k * step] = read_value(rows, i, k)


cdef inline double point_factor(const RowView *rows, intp i) noexcept nogil:
    """What turns a row into its point."""
    return 1 / sqrt(rows.squares[i]) if rows.metric == COSINE and rows.squares[i] > 0 else 1
