"""The searches that look at every pair with no preparation: of rows, or of stored distances."""

from libc.float cimport DBL_MAX, FLT_EPSILON
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memset

from basics cimport *
from ranking cimport *
from rows cimport *
from simd cimport *

import numpy as np


cdef extern from * nogil:
    """
    #define keep_bits(a, mask) ((__typeof__(a))((vint)(a) & (vint)(mask)))
    #define drop_bits(a, mask) ((__typeof__(a))((vint)(a) & ~(vint)(mask)))

    typedef float four __attribute__((vector_size(16)));
    #if defined(__clang__)
    #define PICK __builtin_shufflevector
    #else
    typedef int four_places __attribute__((vector_size(16)));
    #define PICK(a, b, ...) __builtin_shuffle(a, b, (four_places){__VA_ARGS__})
    #endif
    INLINE four fold(vfloat a) {
        union { vfloat whole; four parts[FLOAT_LANES / 4]; } split = {a};
        for (int i = 1; i < FLOAT_LANES / 4; i++) split.parts[0] += split.parts[i];
        return split.parts[0];
    }
    INLINE four add_pairs(four a, four b) {
        return PICK(a, b, 0, 2, 4, 6) + PICK(a, b, 1, 3, 5, 7);
    }
    INLINE void sum_four(vfloat a, vfloat b, vfloat c, vfloat d, double *sums) {
        four all = add_pairs(add_pairs(fold(a), fold(b)), add_pairs(fold(c), fold(d)));
        for (int i = 0; i < 4; i++) sums[i] = all[i];
    }
    """
    vfloat keep_floats "keep_bits" (vfloat a, vfloat mask)
    vfloat drop_floats "drop_bits" (vfloat a, vfloat mask)
    vdouble keep_doubles "keep_bits" (vdouble a, vdouble mask)
    void sum_four(vfloat a, vfloat b, vfloat c, vfloat d, double *sums)  # Each one's sum of lanes.

cdef enum:
    STRIP = 8  # Rows that are estimated together, which hides the latency of their sums.
    CHUNK = 64  # Rows that meet every query while they are in the cache, and bits in a mask.
    CHUNK_BYTES = 1 << 17
    AHEAD = 512  # Bytes. The processor's own prefetching stops at the end of each page.

cdef double UNDERFLOW = 2.0**-100  # More than float32 loses of a sum to denormal numbers.

cdef struct Probe:
    # One query, ready for the estimates.
    const char *values  # Padded to whole vectors.
    const char *tail  # Set bits for the columns in the last vector.
    intp whole  # The columns before that.
    intp ahead  # How far on to prefetch, or 0 if the rows are in the cache.
    bint apart  # Whether a strip's rows are streams of their own, or lie end to end.


cdef inline void read_ahead(const Probe *probe, const char **rows, intp offset) noexcept nogil:
    cdef intp r
    if probe.ahead and offset & (CACHE_LINE - 1) == 0:
        for r in range(STRIP):
            if probe.apart:
                prefetch(rows[r] + probe.ahead + offset)
            else:
                prefetch(rows[0] + probe.ahead + STRIP * offset + r * CACHE_LINE)


cdef inline vfloat float_terms(Metric metric, vfloat gaps) noexcept nogil:
    return gaps * gaps if metric == EUCLIDEAN else drop_floats(gaps, splat_float(-0.0))


cdef inline void estimate_in_floats(
    Metric metric, const char **rows, const Probe *probe, double *estimates
) noexcept nogil:
    cdef vfloat sums[STRIP]
    cdef intp r, at, last = probe.whole * sizeof(float)
    cdef vfloat query = load_float(probe.values + last), tail = load_float(probe.tail)
    for r in range(STRIP):
        sums[r] = float_terms(metric, keep_floats(load_float(rows[r] + last) - query, tail))
    for at from 0 <= at < last by VECTOR_BYTES:
        read_ahead(probe, rows, at)
        query = load_float(probe.values + at)
        for r in range(STRIP):
            sums[r] += float_terms(metric, query - load_float(rows[r] + at))
    read_ahead(probe, rows, last)
    for r from 0 <= r < STRIP by 4:
        sum_four(sums[r], sums[r + 1], sums[r + 2], sums[r + 3], estimates + r)


cdef inline void estimate_in_doubles(
    Metric metric, const real **rows, const Probe *probe, double *estimates
) noexcept nogil:
    cdef vdouble sums[STRIP]
    cdef const double *values = <const double *>probe.values
    cdef vdouble query = load_double(values + probe.whole), tail = load_double(probe.tail)
    cdef intp r, k
    for r in range(STRIP):
        sums[r] = terms(metric, keep_doubles(load_real(rows[r] + probe.whole), tail), query)
    for k from 0 <= k < probe.whole by DOUBLE_LANES:
        read_ahead(probe, <const char **>rows, k * sizeof(real))
        query = load_double(values + k)
        for r in range(STRIP):
            sums[r] += terms(metric, query, load_real(rows[r] + k))
    read_ahead(probe, <const char **>rows, probe.whole * sizeof(real))
    for r in range(STRIP):
        estimates[r] = sum_double(sums[r])


cdef inline void estimate(
    Metric metric, const RowView *rows, const char **starts, intp count, const Probe *probe,
    bint single, double *estimates,
) noexcept nogil:
    """Sum the terms between a query and some rows, in float32 if all are `single`."""
    cdef intp r
    for r from 0 <= r < count by STRIP:
        if single:
            estimate_in_floats(metric, starts + r, probe, estimates + r)
        elif rows.single:
            estimate_in_doubles(metric, <const float **>(starts + r), probe, estimates + r)
        else:
            estimate_in_doubles(metric, <const double **>(starts + r), probe, estimates + r)


cdef inline uint64_t candidates(const double *estimates, intp count, double cutoff) noexcept nogil:
    """A bit for each estimate that is under `cutoff`, or is not finite and so says nothing."""
    cdef uint64_t far = 0
    cdef vdouble values
    cdef intp lane
    for lane from 0 <= lane < count by DOUBLE_LANES:
        values = load_double(estimates + lane)
        far |= <uint64_t>(
            at_least_double(values, splat_double(cutoff))
            & at_least_double(splat_double(DBL_MAX), values)
        ) << lane
    return ~far & ~0ULL >> (CHUNK - count)


cdef inline double lowest(const double *estimates, intp count) noexcept nogil:
    cdef vdouble least = load_double(estimates)
    cdef double lanes[DOUBLE_LANES]
    cdef intp lane
    for lane from DOUBLE_LANES <= lane < count by DOUBLE_LANES:
        least = min_double(least, load_double(estimates + lane))
    store_double(lanes, least)
    for lane in range(1, DOUBLE_LANES):
        lanes[0] = min(lanes[0], lanes[lane])
    return lanes[0]


cdef inline void list_rows(
    const intp *among, intp first, intp count, intp part, intp *chosen
) noexcept nogil:
    """List a chunk's rows. A strip takes one from each `part` rows, for as long as those last."""
    cdef intp k
    for k in range(CHUNK):
        chosen[k] = first + k
    for k in range(min(STRIP * part - first, count)):
        chosen[k] = <size_t>chosen[k] // STRIP + <size_t>chosen[k] % STRIP * part
    if among != NULL:
        for k in range(count):
            chosen[k] = among[chosen[k]]


cdef inline intp locate_rows(
    const RowView *table, const intp *chosen, intp count, const char *last, const char **starts
) noexcept nogil:
    """Find the starts of rows until one is beyond `last`, fill the strip up, and count them."""
    cdef RowView rows = table[0]
    cdef intp k, located = 0
    while located < count and row_start(&rows, chosen[located]) <= last:
        starts[located] = row_start(&rows, chosen[located])
        located += 1
    for k in range(located, round_up(located, STRIP)):
        starts[k] = starts[0]
    return located


def new_rankings(intp count, intp size):
    """Return the indices and distances of `count` empty rankings."""
    indices, distances = np.empty((count, size), np.intp), np.empty((count, size))
    cdef RankingsView view = view_rankings((indices, distances, False))
    cdef intp query
    with nogil:
        for query in range(count):
            cleared_ranking(&view, query)
    return indices, distances


def search_directly(queries, rows, answer, asked=None, among=None, bint precise=False):
    """Offer the rows `among` to the queries `asked`: intp arrays that by default list all.

    Each pair is estimated in the tables' own precision, or in float64 if `precise`, and measured
    if it may be near enough. Return whether all distances were finite.
    """
    cdef RowView ours = view_rows(queries), theirs = view_rows(rows)
    cdef RankingsView view = view_rankings(answer)
    cdef const intp *query_list = <intp *>address(asked)
    cdef const intp *row_list = <intp *>address(among)
    cdef intp query_count = ours.count if asked is None else len(asked)
    cdef intp row_count = theirs.count if among is None else len(among)

    cdef bint single = ours.single and theirs.single and not precise, finite = True
    cdef intp item = sizeof(float) if single else sizeof(double), width = ours.width
    cdef intp padded = round_up(width * item, VECTOR_BYTES), size = (query_count + 1) * padded
    cdef list arena = []
    cdef char *values = <char *>memset(allocate(arena, size), 0, size)
    cdef Probe probe
    probe.tail, probe.whole = values + size - padded, (padded - VECTOR_BYTES) // item
    memset(<char *>probe.tail, 0xFF, (width - probe.whole) * item)
    # The last vector of a row may reach into the next rows, so the very last get no estimate.
    cdef const char *end = theirs.data + <intp>rows.array.nbytes
    cdef intp overhang = padded // item * (theirs.stride // width)
    cdef intp chunk = min(round_up(1 + CHUNK_BYTES // theirs.stride, STRIP), CHUNK)
    # Memory delivers long rows fastest if each of a strip comes from its own part of the table.
    cdef intp part = (row_count // STRIP - 3) | 1 if theirs.stride > 2 * AHEAD else 0
    cdef intp ahead = AHEAD * (1 if part > 0 else STRIP) if theirs.stride >= CACHE_LINE else 0
    probe.apart = part > 0
    cdef double margin = 1 + 2 * (width + 8) * FLT_EPSILON, bound, cutoff, distance

    cdef const char *starts[CHUNK]
    cdef intp chosen[CHUNK]
    cdef double estimates[CHUNK]
    cdef intp i, k, query, first, count, estimated
    cdef uint64_t lanes
    cdef Ranking ranking
    with nogil:
        for i in range(query_count):
            query = i if query_list == NULL else query_list[i]
            if single:
                for k in range(width):
                    (<float *>(values + i * padded))[k] = read_value(&ours, query, k)
            else:
                read_row(&ours, query, <double *>(values + i * padded), 1)

        for first from 0 <= first < row_count by chunk:
            count = min(row_count - first, chunk)
            list_rows(row_list, first, count, part, chosen)
            estimated = locate_rows(&theirs, chosen, count, end - overhang, starts)
            estimated *= ours.metric != COSINE

            for i in range(query_count):
                query = i if query_list == NULL else query_list[i]
                probe.values, probe.ahead = values + i * padded, 0 if i else ahead
                if ours.metric == EUCLIDEAN:
                    estimate(EUCLIDEAN, &theirs, starts, estimated, &probe, single, estimates)
                else:
                    estimate(MANHATTAN, &theirs, starts, estimated, &probe, single, estimates)
                for k in range(estimated, round_up(count, STRIP)):
                    estimates[k] = INFINITY

                ranking = resumed_ranking(&view, query)
                bound = worst(&ranking)
                cutoff = bound * bound if ours.metric == EUCLIDEAN else bound
                if ranking.size == 1 and not view.own:
                    cutoff = min(cutoff, lowest(estimates, count))
                lanes = candidates(estimates, count, cutoff * margin + UNDERFLOW)
                while lanes:
                    k, lanes = lowest_bit(lanes), lanes & (lanes - 1)
                    if chosen[k] != barred(&view, query):
                        distance = row_distance(&ours, query, &theirs, chosen[k])
                        finite &= distance < INFINITY
                        offer(&ranking, distance, chosen[k])
    return finite


def search_stored(const double[:, ::1] distances, answer, intp start):
    """Answer the queries from `start` on, given a row of distances for each.

    Return whether the distances were all finite and not negative.
    """
    cdef RankingsView view = view_rankings(answer)
    cdef Ranking ranking
    cdef intp line, row, own, count = distances.shape[1]
    cdef const double *values
    cdef double bound
    cdef bint valid = True
    with nogil:
        for line in range(distances.shape[0]):
            ranking = cleared_ranking(&view, start + line)
            values, own, bound = &distances[line, 0], barred(&view, start + line), INFINITY
            for row in range(count):
                if values[row] < bound and row != own:
                    offer(&ranking, values[row], row)
                    bound = worst(&ranking)
            valid &= sum_magnitudes(values, count) < INFINITY
            valid &= ranking.distances[0] >= 0
    return valid
