# The answer to a search, and the two searches that simply look at every pair.

cdef enum:
    SHORT_RANKING = 32  # Longer rankings are bisected.
    NOBODY = 0x7FFFFFFF

cdef struct Ranking:
    # The nearest rows found so far, by distance and then by index. Free places are infinitely far.
    double *distances
    intp *indices
    intp size, filled


cdef inline double worst(const Ranking *ranking) noexcept nogil:
    return ranking.distances[ranking.size - 1]


cdef inline bint precedes(
    const Ranking *ranking, double distance, intp index, intp place
) noexcept nogil:
    if distance != ranking.distances[place]:
        return distance < ranking.distances[place]
    return index < ranking.indices[place]


cdef inline void offer(Ranking *ranking, double distance, intp index) noexcept nogil:
    cdef intp last = min(ranking.filled, ranking.size - 1), place = last, low = 0, middle
    if not precedes(ranking, distance, index, last):
        return
    ranking.filled = last + 1
    if last <= SHORT_RANKING or not precedes(ranking, distance, index, last - SHORT_RANKING):
        while place and precedes(ranking, distance, index, place - 1):
            ranking.distances[place] = ranking.distances[place - 1]
            ranking.indices[place] = ranking.indices[place - 1]
            place -= 1
    else:
        while low < place:
            middle = (low + place) // 2
            if precedes(ranking, distance, index, middle):
                place = middle
            else:
                low = middle + 1
        memmove(ranking.distances + low + 1, ranking.distances + low, (last - low) * sizeof(double))
        memmove(ranking.indices + low + 1, ranking.indices + low, (last - low) * sizeof(intp))
    ranking.distances[place] = distance
    ranking.indices[place] = index


@cython.final
cdef class Answer:
    """The `size` nearest rows to each of `count` queries. With `own`, query i is row i."""

    cdef readonly object indices, distances
    cdef readonly intp count, size
    cdef readonly bint own
    cdef Ranking first

    def __init__(self, intp count, intp size, bint own):
        cdef intp[:, ::1] indices = np.empty((count, size), np.intp)
        cdef double[:, ::1] distances = np.empty((count, size))
        self.indices, self.distances = indices.base, distances.base
        self.count, self.size, self.own = count, size, own
        self.first = Ranking(&distances[0, 0], &indices[0, 0], size, size)

    cdef inline Ranking ranking(self, intp query) noexcept nogil:
        cdef Ranking ranking = self.first
        ranking.distances += query * self.size
        ranking.indices += query * self.size
        return ranking

    cdef inline Ranking cleared(self, intp query) noexcept nogil:
        cdef Ranking ranking = self.ranking(query)
        cdef intp place
        for place in range(self.size):
            ranking.distances[place] = INFINITY
            ranking.indices[place] = NOBODY
        ranking.filled = 0
        return ranking

    cdef inline intp barred(self, intp query) noexcept nogil:
        return query if self.own else NOBODY


def search_directly(Rows queries, Rows rows, Answer answer, intp start, intp stop):
    """Answer some queries by measuring the distance to every row."""
    cdef Ranking ranking
    cdef intp query, row
    with nogil:
        for query in range(start, stop):
            ranking = answer.cleared(query)
            for row in range(rows.count):
                if row != answer.barred(query):
                    offer(&ranking, queries.distance(query, rows, row), row)


def search_stored(const double[:, ::1] distances, Answer answer, intp start):
    """Answer the queries from `start` on, given a row of distances for each.

    Return whether the distances were all finite and not negative.
    """
    cdef Ranking ranking
    cdef intp line, row, count = distances.shape[1]
    cdef bint valid = True
    with nogil:
        for line in range(distances.shape[0]):
            ranking = answer.cleared(start + line)
            for row in range(count):
                if distances[line, row] < worst(&ranking) and row != answer.barred(start + line):
                    offer(&ranking, distances[line, row], row)
            valid &= magnitude(&distances[line, 0], count) < INFINITY and ranking.distances[0] >= 0
    return valid
