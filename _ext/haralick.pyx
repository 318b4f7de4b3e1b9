"""Texture features of whole co-occurrence matrices, and of the regions of a label image."""

from libc.math cimport NAN, log
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from grid cimport Point, flat_step, has_line, pixel, read_offset, volume_shape
from ibsi_features cimport IbsiStatistics, evaluate_ibsi
from texture_features cimport N_FEATURES, Statistics, evaluate

cdef enum:
    TABULATED = 4096  # Counts below this have their logarithm in a table.
    CELLS_PER_PAIR = 2  # Up to this, scanning a whole matrix is quicker than listing its cells.

ctypedef fused counter:
    uint32_t
    uint64_t

cdef struct Tally:  # Sums over the cells of a symmetric matrix, and its three histograms.
    Py_ssize_t levels
    int64_t total, greatest
    double squares, logs
    int64_t* by_level
    int64_t* by_difference
    int64_t* by_sum

cdef double[TABULATED] X_LOG_X
X_LOG_X[0] = 0
for _count in range(1, TABULATED):
    X_LOG_X[_count] = _count * log(_count)


cdef inline double x_log_x(int64_t count) noexcept nogil:
    return X_LOG_X[count] if count < TABULATED else count * log(count)


cdef Tally empty_tally(int64_t[::1] zeros) noexcept nogil:
    cdef Py_ssize_t levels = zeros.shape[0] // 4
    return Tally(levels, 0, 0, 0, 0, &zeros[0], &zeros[levels], &zeros[2 * levels])


# Adds all the pairs of two levels, in whichever order they were met.
cdef inline void add_cell(
    Tally* tally, Py_ssize_t low, Py_ssize_t high, int64_t pairs
) noexcept nogil:
    tally.total += 2 * pairs
    tally.by_level[low] += pairs
    tally.by_level[high] += pairs
    tally.by_sum[low + high] += 2 * pairs
    tally.by_difference[high - low] += 2 * pairs
    tally.greatest = max(tally.greatest, pairs << (low == high))
    if low == high:
        tally.squares += 4.0 * pairs * pairs
        tally.logs += x_log_x(2 * pairs)
    else:
        tally.squares += 2.0 * pairs * pairs
        tally.logs += 2 * x_log_x(pairs)


cdef double entropy(const int64_t* histogram, Py_ssize_t bins, int64_t total) noexcept nogil:
    cdef double logs = 0
    cdef Py_ssize_t i
    for i in range(bins):
        logs += x_log_x(histogram[i])
    return (x_log_x(total) - logs) / total


cdef void summarize(const Tally* tally, Statistics* s) noexcept nogil:
    cdef Py_ssize_t k, levels = tally.levels
    cdef double total = tally.total
    cdef int64_t level_sum = 0
    memset(s, 0, sizeof(Statistics))
    for k in range(levels):
        level_sum += k * tally.by_level[k]
        s.dissimilarity += <double> k * tally.by_difference[k]
        s.contrast += <double> k * k * tally.by_difference[k]
        s.homogeneity += tally.by_difference[k] / (1.0 + k * k)
    s.sum_average = 2 * level_sum / total
    for k in range(2 * levels - 1):
        s.sum_variance += (k - s.sum_average) * (k - s.sum_average) * tally.by_sum[k]
    s.dissimilarity /= total
    s.contrast /= total
    s.homogeneity /= total
    s.sum_variance /= total
    s.second_moment = tally.squares / (total * total)
    s.entropy = (x_log_x(tally.total) - tally.logs) / total
    s.level_entropy = entropy(tally.by_level, levels, tally.total)
    s.sum_entropy = entropy(tally.by_sum, 2 * levels - 1, tally.total)
    s.difference_entropy = entropy(tally.by_difference, levels, tally.total)


# `present` is IBSI's N_g: the number of levels up to the highest one in the region.
cdef void summarize_ibsi(
    const Tally* tally, double sum_average, double present, IbsiStatistics* s
) noexcept nogil:
    cdef Py_ssize_t k
    cdef double total = tally.total, share, deviation, cubed
    memset(s, 0, sizeof(IbsiStatistics))
    s.maximum = tally.greatest / total
    for k in range(tally.levels):
        if tally.by_difference[k]:
            share = tally.by_difference[k] / total
            s.inverse_difference += share / (1 + k)
            s.normalized_difference += share / (1 + k / present)
            s.normalized_moment += share / (1 + k * k / (present * present))
            s.inverse_variance += share / (k * k) if k else 0
    for k in range(2 * tally.levels - 1):
        deviation = k - sum_average
        cubed = deviation * deviation * deviation * tally.by_sum[k]
        s.shade += cubed
        s.prominence += cubed * deviation
    s.shade /= total
    s.prominence /= total


# Writes the features of the tally, and empties it. Codes from N_FEATURES on are IBSI's, and
# `present` is 0 if none of those is wanted.
cdef void finish(
    Tally* tally, const uint8_t* features, Py_ssize_t n, Py_ssize_t present, double* out
) noexcept nogil:
    cdef Statistics statistics
    cdef IbsiStatistics more
    cdef Py_ssize_t k
    if not tally.total:
        for k in range(n):
            out[k] = NAN
        return
    summarize(tally, &statistics)
    if present:
        summarize_ibsi(tally, statistics.sum_average, present, &more)
    for k in range(n):
        if features[k] < N_FEATURES:
            out[k] = evaluate(features[k], &statistics)
        else:
            out[k] = evaluate_ibsi(features[k] - <int> N_FEATURES, &statistics, &more)
    memset(tally.by_level, 0, 4 * tally.levels * sizeof(int64_t))
    tally.total, tally.greatest, tally.squares, tally.logs = 0, 0, 0, 0


# Adds a matrix and its transpose.
cdef void add_matrix(Tally* tally, const counter* counts) noexcept nogil:
    cdef Py_ssize_t low, high, levels = tally.levels
    cdef int64_t pairs
    for low in range(levels):
        add_cell(tally, low, low, counts[low * levels + low])
        for high in range(low + 1, levels):
            pairs = <int64_t> counts[low * levels + high] + counts[high * levels + low]
            if pairs:
                add_cell(tally, low, high, pairs)


def of_matrices(
    const counter[:, :, ::1] counts, bytes features, Py_ssize_t present, int64_t[::1] zeros,
    double[:, ::1] out,
):
    """Write the `features` of each matrix plus its transpose. `zeros` holds four a level."""
    cdef Tally tally = empty_tally(zeros)
    cdef const uint8_t* wanted = features
    cdef Py_ssize_t k
    with nogil:
        for k in range(counts.shape[0]):
            add_matrix(&tally, &counts[k, 0, 0])
            finish(&tally, wanted, out.shape[1], present, &out[k, 0])


cdef inline void count_run(
    const pixel* image, const uint32_t* regions, Py_ssize_t length, Py_ssize_t step,
    Py_ssize_t levels, uint64_t* table,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(length):
        table[image[i] * levels + image[i + step]] += regions[i] == regions[i + step]


# As `count_run`, but in the upper triangle. Appends each cell to `met` as it is first used, and
# returns the new end of that list.
cdef inline uint32_t* list_run(
    const pixel* image, const uint32_t* regions, Py_ssize_t length, Py_ssize_t step,
    Py_ssize_t levels, uint64_t* table, uint32_t* met,
) noexcept nogil:
    cdef Py_ssize_t i, cell
    for i in range(length):
        if regions[i] == regions[i + step]:
            cell = min(image[i], image[i + step]) * levels + max(image[i], image[i + step])
            met[0] = cell
            met += table[cell] == 0
            table[cell] += 1
    return met


def of_regions(
    const pixel[::1] image, const uint32_t[::1] regions, tuple shape,
    const int64_t[:, ::1] offsets, const int64_t[:, ::1] runs, const int64_t[::1] first_runs,
    bytes features, const int64_t[::1] present, int64_t[::1] zeros, uint64_t[::1] table,
    uint32_t[::1] met, double[:, :] out,
):
    """Write each region's `features`, of the `offsets` merged, in time that follows its pixels.

    Region r owns the `runs` from ``first_runs[r]`` up to the next region's, each a stretch
    ``(line, start, stop)`` of one line. `table` holds a zero for each pair of levels. `met`, which
    is one longer, lists the cells in use, so that a small region never scans the whole table.
    """
    cdef Point extent = volume_shape(shape), offset
    cdef Tally tally = empty_tally(zeros)
    cdef const uint8_t* wanted = features
    cdef Py_ssize_t region, k, step, run, line, start, length, pixels, i
    cdef uint32_t cell, levels = tally.levels
    cdef uint32_t* end
    cdef bint large
    with nogil:
        for region in range(out.shape[0]):
            end, pixels = &met[0], 0
            for run in range(first_runs[region], first_runs[region + 1]):
                pixels += runs[run, 2] - runs[run, 1]
            large = pixels * offsets.shape[0] * CELLS_PER_PAIR >= table.shape[0]
            for k in range(offsets.shape[0]):
                offset = read_offset(&offsets[k, 0], offsets.shape[1], extent)
                step = flat_step(offset, extent)
                for run in range(first_runs[region], first_runs[region + 1]):
                    line, start = runs[run, 0], max(runs[run, 1], -offset.column)
                    length = min(runs[run, 2], extent.column - offset.column) - start
                    start += line * extent.column
                    if length <= 0 or not has_line(
                        extent, line // extent.row + offset.plane, line % extent.row + offset.row
                    ):
                        continue
                    if large:
                        count_run(&image[start], &regions[start], length, step, levels, &table[0])
                    else:
                        end = list_run(
                            &image[start], &regions[start], length, step, levels, &table[0], end
                        )
            if large:
                add_matrix(&tally, &table[0])
                memset(&table[0], 0, table.shape[0] * sizeof(uint64_t))
            for i in range(end - &met[0]):
                cell = met[i]
                add_cell(&tally, cell // levels, cell % levels, table[cell])
                table[cell] = 0
            finish(&tally, wanted, out.shape[1], present[region], &out[region, 0])
