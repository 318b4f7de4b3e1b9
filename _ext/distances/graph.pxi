# The union of a sparse matrix with its transpose.

cdef enum:
    LOOK_AHEAD = 12  # Entries, whose places are fetched while this one is written.


def symmetrize(const intp[::1] starts, const int32_t[::1] columns, const double[::1] values):
    """Return ``maximum(A, A.T)`` with sorted rows, from and to the three arrays of a CSR matrix.

    Transposing sorts in linear time. Each row of the result gets room for its row of A followed by
    its row of A.T. A is transposed into the second parts and from there back into the first
    parts, and then the two are merged, which also closes the gaps.
    """
    cdef intp count = len(starts) - 1, size = 2 * len(columns), work = 0
    cdef intp[::1] bounds = np.zeros(count + 1, np.intp), middles = np.empty(count, np.intp)
    cdef intp[::1] ends = np.empty(count, np.intp)
    cdef int32_t[::1] joined = np.empty(size, np.int32), own_columns = np.empty(count, np.int32)
    cdef double[::1] weights = np.empty(size), own_values = np.empty(count)
    cdef intp row, at, place, ahead, own, owned, filled = 0, last = len(columns) - 1
    cdef int32_t first, second
    with nogil:
        for at in range(columns.shape[0]):
            bounds[columns[at] + 1] += 1
        for row in range(count):
            ends[row] = middles[row] = bounds[row] + starts[row + 1] - starts[row]
            bounds[row + 1] += middles[row]
        for row in range(count):
            poll(&work, starts[row + 1] - starts[row])
            for at in range(starts[row], starts[row + 1]):
                ahead = ends[columns[min(at + LOOK_AHEAD, last)]]
                prefetch(&joined[0] + ahead)
                prefetch(&weights[0] + ahead)
                place = ends[columns[at]]
                ends[columns[at]] += 1
                joined[place], weights[place] = row, values[at]
        for row in range(count):
            ends[row] = bounds[row]
        for row in range(count):
            poll(&work, bounds[row + 1] - middles[row])
            for at in range(middles[row], bounds[row + 1]):
                place = ends[joined[at]]
                ends[joined[at]] += 1
                joined[place], weights[place] = row, weights[at]

        for row in range(count):
            owned = middles[row] - bounds[row]
            for own in range(owned):
                own_columns[own] = joined[bounds[row] + own]
                own_values[own] = weights[bounds[row] + own]
            own, at, bounds[row] = 0, middles[row], filled
            while own < owned and at < bounds[row + 1]:
                first, second = own_columns[own], joined[at]
                weights[filled] = max(
                    own_values[own] * (first <= second), weights[at] * (second <= first)
                )
                joined[filled] = min(first, second)
                own, at, filled = own + (first <= second), at + (second <= first), filled + 1
            for own in range(own, owned):
                joined[filled], weights[filled] = own_columns[own], own_values[own]
                filled += 1
            for at in range(at, bounds[row + 1]):
                joined[filled], weights[filled] = joined[at], weights[at]
                filled += 1
        bounds[count] = filled
    return bounds.base, joined.base[:filled], weights.base[:filled]
