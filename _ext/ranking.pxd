# The nearest rows found so far for a query, by distance and then by index.

from libc.math cimport INFINITY
from libc.string cimport memmove

from basics cimport address, intp


cdef enum:
    SHORT_RANKING = 32  # Longer rankings are bisected.
    NOBODY = 0x7FFFFFFF

cdef struct Ranking:
    # Free places hold NOBODY, infinitely far.
    double *distances
    intp *indices
    intp size, filled

cdef struct RankingsView:
    Ranking first
    bint own  # Query i is row i, and not its own neighbor.


cdef inline RankingsView view_rankings(object answer) except *:
    """Look into an ``Rankings`` of fastclust._engine.ranking."""
    cdef RankingsView view
    indices, distances, view.own = answer
    cdef intp size = indices.shape[1]
    view.first = Ranking(<double *>address(distances), <intp *>address(indices), size, 0)
    return view


cdef inline Ranking blank_ranking(const RankingsView *answer, intp query) noexcept nogil:
    """The places of a query's ranking, whatever they hold."""
    cdef Ranking ranking = answer.first
    ranking.distances += query * ranking.size
    ranking.indices += query * ranking.size
    return ranking


cdef inline Ranking cleared_ranking(const RankingsView *answer, intp query) noexcept nogil:
    cdef Ranking ranking = blank_ranking(answer, query)
    cdef intp place
    for place in range(ranking.size):
        ranking.distances[place] = INFINITY
        ranking.indices[place] = NOBODY
    return ranking


cdef inline Ranking resumed_ranking(const RankingsView *answer, intp query) noexcept nogil:
    cdef Ranking ranking = blank_ranking(answer, query)
    if ranking.indices[0] != NOBODY:
        ranking.filled = ranking.size
        while ranking.indices[ranking.filled - 1] == NOBODY:
            ranking.filled -= 1
    return ranking


cdef inline intp barred(const RankingsView *answer, intp query) noexcept nogil:
    return query if answer.own else NOBODY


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
