# Complete linkage in a condensed table of distances, which it overwrites.
#
# A cluster goes by the number of its first item. Pairs of clusters are ordered by distance and
# then by those numbers, so there is just one right tree, however it is found. A merge is written
# as a row of (first cluster, second cluster, distance).
#
# Distances only grow. So each row's old minimum stays a lower bound, and a row is searched again
# only when that bound comes first. Rows are contiguous; columns, which miss the cache at every
# step, are walked just once a merge. This is the generic algorithm of D. Müllner (2011), Modern
# hierarchical, agglomerative clustering algorithms, arXiv:1109.2378.

from libc.math cimport INFINITY
from libc.string cimport memmove

from basics cimport *
from simd cimport *


cdef struct Agglomeration:
    double *table
    double *bounds  # On the least distance in each row,
    intp *partners  # and where that was.
    intp *living
    intp count, left, work


cdef inline intp row_offset(intp count, intp row) noexcept nogil:
    """Where the pair (row, 0) would lie in a condensed matrix."""
    return row * (2 * count - row - 3) // 2 - 1


cdef inline void raise_to(
    double *target, const double *values, intp start, intp stop
) noexcept nogil:
    cdef intp at
    for at in range(start, stop):
        target[at] = max(values[at], target[at])


cdef inline void join_rings(intp *following, intp first, intp second) noexcept nogil:
    following[first], following[second] = following[second], following[first]


cdef inline intp lowest_place(const double *values, intp start, intp stop) noexcept nogil:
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


cdef inline double *table_row(const Agglomeration *state, intp cluster) noexcept nogil:
    return state.table + row_offset(state.count, cluster)


cdef inline void search_row(Agglomeration *state, intp cluster) noexcept nogil:
    cdef const double *row = table_row(state, cluster)
    state.partners[cluster] = lowest_place(row, cluster + 1, state.count)
    state.bounds[cluster] = row[state.partners[cluster]]


cdef inline Agglomeration begin(object table, intp count, list arena) except *:
    cdef Agglomeration state = Agglomeration(
        <double *>address(table), <double *>allocate(arena, count * sizeof(double)),
        <intp *>allocate(arena, count * sizeof(intp)),
        <intp *>allocate(arena, count * sizeof(intp)), count, count, 0,
    )
    cdef intp cluster
    with nogil:
        for cluster in range(count):
            poll(&state.work, count)
            state.living[cluster] = cluster
            if cluster < count - 1:
                search_row(&state, cluster)
    return state


cdef inline intp closest(Agglomeration *state) except -1 nogil:
    """Return the first cluster of the closest pair. Its partner and its bound are up to date."""
    cdef intp first
    while True:
        poll(&state.work, state.count)
        first = lowest_place(state.bounds, 0, state.count - 1)
        if table_row(state, first)[state.partners[first]] == state.bounds[first]:
            return first
        search_row(state, first)


cdef inline void merge_partner(Agglomeration *state, intp first, double *merge) noexcept nogil:
    """Merge a cluster's partner into it, and write that to `merge`."""
    cdef intp second = state.partners[first], place = 0, other, last = state.left - 1
    cdef intp *living = state.living
    cdef double *kept = table_row(state, first)
    cdef double *row
    merge[0], merge[1], merge[2] = first, second, state.bounds[first]
    while living[place] != second:
        other, row = living[place], table_row(state, living[min(place + 16, last)])
        prefetch(row + second)
        if other < first:
            prefetch(row + first)
        row = table_row(state, other)
        if other < first:
            row[first] = max(row[first], row[second])
        elif other > first:
            kept[other] = max(kept[other], row[second])
        row[second] = INFINITY
        place += 1
    raise_to(kept, table_row(state, second), second + 1, state.count)
    state.bounds[second], state.left = INFINITY, last
    memmove(living + place, living + place + 1, (last - place) * sizeof(intp))
