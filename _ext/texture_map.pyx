"""Texture features of the window around every pixel, from sums that slide with the window.

A pair belongs to the row and column of its top left corner. Moments need only sums by column,
which change by a pair at each end as the window moves down. Entropies and the second moment need a
histogram, whose sums change by a tabulated gain with each pair that enters or leaves. All sums are
integers, in fixed point where need be, so nothing drifts as the window slides.
"""

import numpy as np

from libc.math cimport NAN, log
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport llabs

cimport texture_features as features
from grid cimport Point, pixel
from texture_features cimport Statistics, evaluate


cdef extern from *:
    """
    typedef int64_t gain __attribute__((vector_size(16), aligned(8)));
    static const gain NO_GAIN = {0, 0};
    """
    # Two sums over the counts c of a histogram, of c log c and of c squared, added as one vector.
    ctypedef int64_t gain
    const gain NO_GAIN

cdef double UNIT = 2.0**36  # One, in fixed point. The largest window's sums stay below 2**63.

cdef enum:
    LANES = 4  # Parts of a row that slide in step, each with its own histogram.

cdef enum Kind:  # What a histogram counts.
    PAIRS, SUMS, DIFFERENCES, LEVELS
    N_KINDS

cdef struct Moments:  # Sums over pairs (i, j). Closeness is 1 / (1 + (i - j)^2), in fixed point.
    uint64_t pairs, sums, squared_sums, differences, squared_differences, closeness

# A ring holds the keys of the window's rows column by column, so that a window is one flat run
# of it. Key 0 stands for no pair, beyond the edge of the image.
cdef struct Histogram:
    uint32_t* ring  # NULL if no wanted feature needs this histogram.
    uint32_t* counters  # For each key and lane, the place in `gains` of its next count.
    int64_t* totals  # For each column of the output, the two sums.

cdef struct Window:
    Point image, offset
    Py_ssize_t above, left  # How far it reaches from its center.
    Py_ssize_t height, width  # In pairs.
    Py_ssize_t segment  # Columns to a lane.
    const int64_t* gains
    const uint64_t* closeness
    Moments* columns
    Histogram histograms[<int> N_KINDS]
    bint counted  # Whether any histogram is needed.


def tabulate_gains(Py_ssize_t most):
    """Return what one more count adds to the two sums, for counts below `most`.

    The three tables are for an ordinary key, for a pair of equal levels, which the symmetric matrix
    holds in one cell and not two, and for no pair.
    """
    counts = np.arange(most + 1.0)
    gains = np.zeros((3, most, 2), np.int64)
    for table, weight in enumerate((1, 2)):
        logs = np.rint(UNIT * counts * np.log(np.maximum(weight * counts, 1)))
        gains[table, :, 0] = np.diff(logs.astype(np.int64))
        gains[table, :, 1] = np.diff(weight * counts**2)
    return gains


cdef inline uint32_t pair_key(uint32_t low, uint32_t high) noexcept nogil:
    return 1 + high * (high + 1) // 2 + low


cdef inline void add_moments(Moments* total, Moments part, uint64_t sign) noexcept nogil:
    total.pairs += sign * part.pairs
    total.sums += sign * part.sums
    total.squared_sums += sign * part.squared_sums
    total.differences += sign * part.differences
    total.squared_differences += sign * part.squared_differences
    total.closeness += sign * part.closeness


# Puts the pairs of one row into the column sums and rings, or with a sign of -1 takes them out.
cdef inline void move_row(const pixel* image, Window w, Py_ssize_t row, int sign) noexcept nogil:
    if not 0 <= row < w.image.row - llabs(w.offset.row):
        return
    cdef const pixel* first = (
        image + (row + max(0, -w.offset.row)) * w.image.column + max(0, -w.offset.column)
    )
    cdef Py_ssize_t step = w.offset.row * w.image.column + w.offset.column
    cdef Py_ssize_t column, slot = w.left * w.height + row % w.height
    cdef Py_ssize_t width = w.image.column - llabs(w.offset.column)
    cdef uint64_t low, high, total, gap
    cdef uint32_t present = sign > 0
    for column in range(width):
        total = <uint64_t> first[column] + first[column + step]
        gap = llabs(<int64_t> first[column] - first[column + step])
        add_moments(
            &w.columns[w.left + column],
            Moments(1, total, total * total, gap, gap * gap, w.closeness[gap]),
            sign,
        )
    for column in range(width if w.counted else 0):
        low = min(first[column], first[column + step])
        high = max(first[column], first[column + step])
        total, gap = high + low, high - low
        if w.histograms[<int> PAIRS].ring:
            w.histograms[<int> PAIRS].ring[slot] = present * pair_key(low, high)
        if w.histograms[<int> SUMS].ring:
            w.histograms[<int> SUMS].ring[slot] = present * (1 + total)
        if w.histograms[<int> DIFFERENCES].ring:
            w.histograms[<int> DIFFERENCES].ring[slot] = present * (1 + gap)
        if w.histograms[<int> LEVELS].ring:
            w.histograms[<int> LEVELS].ring[2 * slot] = present * (1 + low)
            w.histograms[<int> LEVELS].ring[2 * slot + 1] = present * (1 + high)
        slot += w.height


# Counts one column of keys in or out, in every lane. In smooth places the keys repeat and each
# update waits for the last; the lanes fill that wait.
cdef inline void move_column(
    const uint32_t* keys, Py_ssize_t depth, Py_ssize_t lane_gap, uint32_t* counters,
    const int64_t* gains, gain* sums, bint entering,
) noexcept nogil:
    cdef Py_ssize_t i, lane
    cdef uint32_t* counter
    for i in range(depth):
        for lane in range(LANES):
            counter = &counters[LANES * keys[lane * lane_gap + i] + lane]
            if entering:
                sums[lane] += (<const gain*> &gains[counter[0]])[0]
                counter[0] += 2
            else:
                counter[0] -= 2
                sums[lane] -= (<const gain*> &gains[counter[0]])[0]


# Slides in from nothing and out to nothing, which leaves the counters as they were.
cdef void slide(Window w, Histogram histogram, Py_ssize_t depth) noexcept nogil:
    cdef gain sums[LANES]
    cdef Py_ssize_t x, lane, lane_gap = w.segment * depth
    for lane in range(LANES):
        sums[lane] = NO_GAIN
    for x in range(1 - w.width, w.segment + w.width - 1):
        if x < w.segment:
            move_column(
                histogram.ring + (x + w.width - 1) * depth, depth, lane_gap,
                histogram.counters, w.gains, sums, True,
            )
        if 0 <= x < w.segment:
            for lane in range(LANES):
                (<gain*> histogram.totals)[lane * w.segment + x] = sums[lane]
        if x >= 0:
            move_column(
                histogram.ring + x * depth, depth, lane_gap,
                histogram.counters, w.gains, sums, False,
            )


cdef inline double mean_log(Window* w, Kind kind, Py_ssize_t x, double share) noexcept nogil:
    return w.histograms[<int> kind].totals[2 * x] * (share * (1 / UNIT))


# Writes the statistics of each window of the current row, and whether it holds a pair.
cdef void summarize_row(Window w, Statistics* row, int* paired) noexcept nogil:
    cdef Moments m = Moments(0, 0, 0, 0, 0, 0)
    cdef Py_ssize_t x, kind
    cdef uint64_t pairs = 0
    cdef double share = 0, log_pairs = 0, log_cells = 0
    cdef Statistics* s
    for kind in range(<int> N_KINDS):
        if w.histograms[kind].ring:
            slide(w, w.histograms[kind], w.height * (2 if kind == LEVELS else 1))
    for x in range(w.width - 1):
        add_moments(&m, w.columns[x], 1)
    for x in range(w.image.column):
        add_moments(&m, w.columns[x + w.width - 1], 1)
        if m.pairs != pairs:
            pairs = m.pairs
            share = 1.0 / pairs if pairs else 0
            log_pairs, log_cells = log(max(<double> pairs, 1)), log(max(2.0 * pairs, 1))
        s, paired[x] = &row[x], pairs > 0
        s.contrast = <int64_t> m.squared_differences * share
        s.dissimilarity = <int64_t> m.differences * share
        s.homogeneity = <int64_t> m.closeness * (share * (1 / UNIT))
        s.sum_average = <int64_t> m.sums * share
        s.sum_variance = (pairs * m.squared_sums - m.sums * m.sums) * (share * share)
        if w.counted:
            s.second_moment = w.histograms[<int> PAIRS].totals[2 * x + 1] * (share * share / 2)
            s.entropy = log_cells - mean_log(&w, PAIRS, x, share)
            s.sum_entropy = log_pairs - mean_log(&w, SUMS, x, share)
            s.difference_entropy = log_pairs - mean_log(&w, DIFFERENCES, x, share)
            s.level_entropy = log_cells - mean_log(&w, LEVELS, x, share / 2)
        add_moments(&m, w.columns[x], -1)


cdef inline void add_feature(
    int feature, const Statistics* row, const int* paired, Py_ssize_t width, double* out,
    Py_ssize_t gap,
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(width):
        if paired[x]:
            out[x * gap] += evaluate(feature, &row[x])


cdef bint needs(int feature, Kind kind) noexcept:
    if feature in (features.INFORMATION_1, features.INFORMATION_2):
        return kind == PAIRS or kind == LEVELS
    if feature in (features.ASM, features.ENERGY, features.ENTROPY):
        return kind == PAIRS
    if feature == features.SUM_ENTROPY:
        return kind == SUMS
    return feature == features.DIFFERENCE_ENTROPY and kind == DIFFERENCES


# Gives the window its histograms, and returns the arrays that own their memory.
cdef list add_histograms(Window* w, bytes wanted, Py_ssize_t levels, Py_ssize_t table_size):
    cdef int64_t[:, ::1] totals = np.zeros((N_KINDS, 2 * LANES * w.segment), np.int64)
    cdef uint32_t[::1] ring, counters
    cdef Py_ssize_t kind, keys, level, lane
    cdef uint8_t feature
    owners, w.counted = [totals], False
    for kind in range(<int> N_KINDS):
        w.histograms[kind] = Histogram(NULL, NULL, &totals[kind, 0])
        if not any([needs(feature, <Kind> kind) for feature in wanted]):
            continue
        ring = np.zeros((LANES * w.segment + w.width) * 2 * w.height, np.uint32)
        keys = pair_key(0, levels) if kind == PAIRS else 2 * levels
        counters = np.zeros(LANES * keys, np.uint32)
        for lane in range(LANES):
            counters[lane] = 2 * table_size
            for level in range(levels if kind == PAIRS else 0):
                counters[LANES * pair_key(level, level) + lane] = table_size
        w.histograms[kind].ring, w.histograms[kind].counters = &ring[0], &counters[0]
        owners += [ring, counters]
        w.counted = True
    return owners


def add_offset(
    const pixel[:, ::1] image, Py_ssize_t levels, Py_ssize_t down, Py_ssize_t right,
    Py_ssize_t reach, const int64_t[:, :, ::1] gains, bytes wanted, Py_ssize_t first_row,
    double[:, :, ::1] out, uint32_t[:, ::1] terms,
):
    """Add one offset's `wanted` features to the rows from `first_row` on, and 1 to their `terms`.

    A window in which the offset pairs no pixels is left as it is.
    """
    cdef Window w
    w.image, w.offset = Point(1, image.shape[0], image.shape[1]), Point(0, down, right)
    w.above, w.left = min(reach, w.image.row - 1), min(reach, w.image.column - 1)
    w.height, w.width = max(2 * w.above + 1 - llabs(down), 1), max(2 * w.left + 1 - llabs(right), 1)
    w.segment = (w.image.column + LANES - 1) // LANES

    cdef uint64_t[::1] closeness = np.rint(UNIT / (1 + np.arange(levels) ** 2)).astype(np.uint64)
    cdef uint8_t[::1] columns = np.zeros((w.image.column + w.width) * sizeof(Moments), np.uint8)
    cdef uint8_t[::1] row_bytes = np.empty(w.image.column * sizeof(Statistics), np.uint8)
    cdef int[::1] paired = np.empty(w.image.column, np.intc)
    w.gains, w.closeness, w.columns = &gains[0, 0, 0], &closeness[0], <Moments*> &columns[0]
    owners = add_histograms(&w, wanted, levels, 2 * gains.shape[1])

    cdef Statistics* statistics = <Statistics*> &row_bytes[0]
    cdef const uint8_t* codes = wanted
    cdef uint32_t* row_terms
    cdef Py_ssize_t y, x, k, top = first_row - w.above
    with nogil:
        for y in range(w.height - 1):
            move_row(&image[0, 0], w, top + y, 1)
        for y in range(out.shape[0]):
            move_row(&image[0, 0], w, top + y + w.height - 1, 1)
            summarize_row(w, statistics, &paired[0])
            row_terms = &terms[y, 0]
            for x in range(out.shape[1]):
                row_terms[x] += paired[x]
            for k in range(out.shape[2]):
                add_feature(
                    codes[k], statistics, &paired[0], out.shape[1], &out[y, 0, k], out.shape[2]
                )
            move_row(&image[0, 0], w, top + y, -1)
    del owners


def average(double[:, :, ::1] sums, const uint32_t[:, ::1] terms):
    """Turn each pixel's sums into means, which are NaN where there are no `terms`."""
    cdef Py_ssize_t y, x, k
    cdef double weight
    with nogil:
        for y in range(sums.shape[0]):
            for x in range(sums.shape[1]):
                weight = 1.0 / terms[y, x] if terms[y, x] else NAN
                for k in range(sums.shape[2]):
                    sums[y, x, k] *= weight
