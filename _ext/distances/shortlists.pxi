# The exact search on codes, in two sweeps.
#
# The first keeps, for each query, a few more codes than it needs neighbours, and true distances
# then rank that shortlist. Usually the codes prove that nothing left out could be as near. The
# queries for which they do not (many ties, or detail finer than the codes) get the second sweep,
# which measures the true distance of every hit.

cdef enum:
    SPARE_PLACES = 3  # In a shortlist, besides those for the rounding errors of wide rows.
    CODE_BITS = 30

# A shortlist entry packs a code distance above the code's number. With this bit on top, its bits
# are those of an ordinary double, and every instruction set can order vectors of those.
cdef uint64_t ENTRY_BIT = 1ULL << 61

cdef union Entry:
    uint64_t bits
    double value


cdef inline Entry new_entry(int32_t distance, int32_t code) noexcept nogil:
    cdef Entry entry
    entry.bits = ENTRY_BIT | <uint64_t>distance << CODE_BITS | <uint64_t>code
    return entry


cdef inline int32_t entry_distance(Entry entry) noexcept nogil:
    return (entry.bits >> CODE_BITS) & FAR


cdef inline intp entry_code(Entry entry) noexcept nogil:
    return entry.bits & ((1 << CODE_BITS) - 1)


@cython.final
cdef class Shortlists(Sweep):
    """The first sweep. `clear` each query before it is scanned, and `settle` it after."""

    cdef Answer answer
    cdef Arena arena
    cdef Entry *entries
    cdef intp needed, places
    cdef float margin  # How far, in code units, to look beyond the last code that is needed.

    def __init__(self, Codes queries, Codes codes, Answer answer):
        Sweep.__init__(self, queries, codes)
        cdef double root = sqrt(codes.rows.width)
        self.answer, self.arena, self.needed = answer, Arena(), answer.size + answer.own
        self.places = round_up(self.needed + SPARE_PLACES + <intp>(self.needed * root / 48), 8)
        self.entries = <Entry *>self.arena.take(queries.count * self.places * sizeof(Entry))
        # The proof needs the worst rounding error, and room for five times the typical one.
        self.margin = queries.error + codes.error + 2 * (root if codes.manhattan else 1)

    def clear(self, intp start, intp stop):
        cdef intp place
        with nogil:
            for place in range(start * self.places, stop * self.places):
                self.entries[place] = new_entry(FAR, 0)

    cdef void take(self, const Hit *hits, intp count) noexcept nogil:
        # Inserting x into a sorted list a makes each a[i] min(a[i], max(a[i - 1], x)).
        cdef intp i, place, places = self.places, needed = self.needed
        cdef bint manhattan = self.codes.manhattan
        cdef Entry *entries
        cdef vdouble entry, before, here
        cdef float reach
        for i in range(count):
            entries = self.entries + hits[i].query * places
            entry = splat_double(new_entry(hits[i].distance, hits[i].code).value)
            before = entry
            for place from 0 <= place < places by DOUBLE_LANES:
                here = load_double(entries + place)
                store_double(
                    entries + place, min_double(here, max_double(shift_double(before, here), entry))
                )
                before = here
        for i in range(count):
            entries = self.entries + hits[i].query * places
            reach = entry_distance(entries[needed - 1])
            reach = self.margin + (reach if manhattan else sqrtf(reach))
            self.limit[hits[i].query] = min(
                <intp>(reach if manhattan else reach * reach), entry_distance(entries[places - 1])
            )

    cdef inline void fetch(self, intp query) noexcept nogil:
        cdef const Entry *entries = self.entries + query * self.places
        cdef intp place
        for place in range(self.needed):
            self.codes.rows.fetch(self.codes.source[entry_code(entries[place])])

    def settle(self, intp start, intp stop, double tolerance=0):
        """Rank some shortlists into the answer, and return the queries that are still in doubt.

        Their limits are left ready for a `Verification`, and those of the others become 0. With a
        `tolerance`, doubts about ties are let pass, and about that share of the code distance.
        """
        cdef const Entry *entries
        cdef Ranking ranking
        cdef intp query, place, own, row
        cdef int32_t ceiling
        with nogil:
            for query in range(start, stop):
                self.fetch(min(query + 1, stop - 1))
                entries, own = self.entries + query * self.places, self.queries.source[query]
                ranking = self.answer.cleared(own)
                for place in range(self.places):
                    if entry_distance(entries[place]) > min(self.limit[query], FAR - 1):
                        break
                    row = self.codes.source[entry_code(entries[place])]
                    if row != self.answer.barred(own):
                        offer(&ranking, self.queries.rows.distance(own, self.codes.rows, row), row)
                ceiling = self.queries.ceiling(worst(&ranking), self.codes)
                if ceiling * (1 - tolerance) <= self.limit[query] or (
                    tolerance and worst(&ranking) == 0
                ):
                    self.limit[query] = 0
                else:
                    self.limit[query] = ceiling
                    self.answer.cleared(own)
        return start + self.limits[start:stop].nonzero()[0]


@cython.final
cdef class Verification(Sweep):
    """The second sweep. Ties go to the lower row if the codes are scanned in the order of rows."""

    cdef Answer answer

    def __init__(self, Codes queries, Codes codes, limits, Answer answer):
        Sweep.__init__(self, queries, codes, limits)
        self.answer = answer

    cdef void take(self, const Hit *hits, intp count) noexcept nogil:
        cdef Ranking ranking
        cdef intp i, own, row
        cdef double bound
        cdef int32_t *limit
        for i in range(count):
            own, row = self.queries.source[hits[i].query], self.codes.source[hits[i].code]
            if row == self.answer.barred(own):
                continue
            ranking, limit = self.answer.ranking(own), self.limit + hits[i].query
            bound = worst(&ranking)
            offer(&ranking, self.queries.rows.distance(own, self.codes.rows, row), row)
            if worst(&ranking) < bound:
                bound = worst(&ranking)
                # Nothing beats a duplicate, and later rows lose the tie.
                limit[0] = min(limit[0], self.queries.ceiling(bound, self.codes)) if bound else 0
