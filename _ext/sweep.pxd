# Sweeping codes across panels, to keep a shortlist of the nearest for each query.
#
# A pair is a *hit* if its code distance is under the query's limit, which falls as the list fills.
# Hits are rare and come at random, so a branch on each would be mispredicted and cost more than the
# arithmetic. Instead each step writes to the end of a queue, and lengthens the queue by 0 or 1.
#
# A shortlist has a few more places than there are neighbors to find, and true distances rank it at
# the end. A hit that is pushed off the list while the codes cannot rule it out (ties, or detail
# finer than the grid) *spills*, and is measured too. So odd data can slow a search, not change it.

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint64_t

from basics cimport *
from codes cimport *
from ranking cimport *
from rows cimport *
from simd cimport *


cdef enum:
    BATCH_ROWS = PANEL  # Codes that meet a panel before their hits are sorted out.
    BATCH_HITS = 256
    CODE_BITS = 30
    LINE_ENTRIES = 8  # A shortlist fills whole cache lines.
    MOST_SPILLS = 1 << 18  # More would be measured later, when more of them are ruled out.

cdef union Entry:
    # A code distance above the code's number. With bit 61 on top, these are the bits of an
    # ordinary double, and every instruction set can order vectors of those.
    uint64_t bits
    double value

cdef struct Sweep:
    # Threads may share one, as long as no two work for the same query.
    CodeView codes  # Of the queries.
    RowView queries, rows
    const intp *sources  # The row that each hit stands for, or NULL if hits name rows.
    RankingsView answer
    int32_t *limits
    Entry *entries
    intp needed, places
    float margin  # How far, in code units, a neighbor can be beyond the last code that is needed.

cdef struct Line:
    # One code against one panel.
    # Line n has a bit for each hit, from lane n on and around. So the first hits of all lines are
    # for different queries, whose lists can be worked on side by side.
    uint64_t lanes
    int32_t code, number

cdef struct Hit:
    int32_t query, code, distance

cdef struct Batch:
    # The memory of one thread.
    int32_t distances[BATCH_ROWS * PANEL]
    int32_t limits[PANEL]
    int32_t queries[PANEL]  # Those in the panel.
    Line lines[BATCH_ROWS + 1]
    Hit hits[BATCH_HITS + 2 * BATCH_ROWS + 1]
    int32_t *panel
    intp size
    Hit *spills
    intp spilled, room


cdef inline Sweep view_sweep(object lists) except *:
    """Look into a ``Shortlists`` of fastclust._engine.screening."""
    cdef Sweep sweep
    sweep.codes, sweep.queries = view_codes(lists.codes), view_rows(lists.codes.rows)
    sweep.rows = sweep.queries if lists.rows is None else view_rows(lists.rows)
    sweep.sources = sweep.codes.sources if lists.rows is None else NULL
    sweep.answer, sweep.limits = view_rankings(lists.answer), <int32_t *>address(lists.limits)
    sweep.entries, sweep.places = <Entry *>address(lists.entries), lists.entries.shape[1]
    sweep.needed = sweep.answer.first.size + sweep.answer.own
    cdef GridView grid = sweep.codes.grid
    cdef double blur = rounding(&sweep.rows, 2 * grid.radius * sweep.rows.width) * grid.scale
    sweep.margin = min(2 * (grid.error + blur), 2.0**31)
    return sweep


cdef inline Batch *new_batch(const Sweep *sweep, list arena, intp queries) except NULL:
    """Ready a batch, whose spills must be flushed once the work for so many `queries` is done."""
    cdef Batch *batch = <Batch *>allocate(arena, sizeof(Batch))
    batch.panel = new_panels(&sweep.codes, arena, 1)
    batch.spilled, batch.room = 0, min(128 * queries, MOST_SPILLS)
    batch.spills = <Hit *>allocate(arena, batch.room * sizeof(Hit) + sizeof(batch.hits))
    return batch


cdef inline Entry new_entry(int32_t distance, int32_t code) noexcept nogil:
    cdef Entry entry
    entry.bits = 1ULL << 61 | <uint64_t>distance << CODE_BITS | <uint64_t>code
    return entry


cdef inline int32_t entry_distance(Entry entry) noexcept nogil:
    return (entry.bits >> CODE_BITS) & FAR


cdef inline int32_t entry_code(Entry entry) noexcept nogil:
    return entry.bits & ((1 << CODE_BITS) - 1)


cdef inline intp source(const Sweep *sweep, intp code) noexcept nogil:
    return code if sweep.sources == NULL else sweep.sources[code]


cdef inline int32_t reach(bint manhattan, float margin, int32_t last) noexcept nogil:
    """The limit for a query that has enough codes up to the distance `last`."""
    cdef float units = margin + (<float>last if manhattan else sqrtf(last))
    units = units if manhattan else units * units
    # The factor outweighs rounding. No code distance is as large as the cap.
    return <int32_t>min(units * <float>1.000001, <float>(FAR - 1023)) + 1


cdef inline void rank(const Sweep *sweep, intp query, Ranking *ranking, intp code) noexcept nogil:
    """Offer a hit to the query's ranking at its true distance."""
    cdef intp own = sweep.codes.sources[query], row = source(sweep, code)
    if row != barred(&sweep.answer, own):
        offer(ranking, row_distance(&sweep.queries, own, &sweep.rows, row), row)
    if ranking.filled == ranking.size:
        sweep.limits[query] = min(
            sweep.limits[query], ceiling(&sweep.codes, &sweep.rows, worst(ranking))
        )


cdef inline void flush(const Sweep *sweep, Batch *batch, intp allowed) noexcept nogil:
    """Drop the spills that are ruled out by now, and measure the rest if over `allowed` remain."""
    cdef Hit *spills = batch.spills
    cdef intp i, count = 0
    cdef Ranking ranking
    for i in range(batch.spilled):
        spills[count] = spills[i]
        count += spills[i].distance < sweep.limits[spills[i].query]
    batch.spilled = count if count <= allowed else 0
    for i in range(count - batch.spilled):
        fetch_row(&sweep.rows, source(sweep, spills[min(i + 4, count - 1)].code))
        ranking = resumed_ranking(&sweep.answer, sweep.codes.sources[spills[i].query])
        rank(sweep, spills[i].query, &ranking, spills[i].code)


cdef inline void insert(Entry *entries, intp places, Entry entry) noexcept nogil:
    """Inserting x into a sorted list a makes each a[i] min(a[i], max(a[i - 1], x))."""
    cdef vdouble new = splat_double(entry.value), before = new, here
    cdef intp place, step
    for place from 0 <= place < places by LINE_ENTRIES:
        for step from 0 <= step < LINE_ENTRIES by DOUBLE_LANES:
            here = load_double(entries + place + step)
            store_double(
                entries + place + step,
                min_double(here, max_double(shift_double(before, here), new)),
            )
            before = here


cdef inline void enlist(const Sweep *sweep, Batch *batch, intp count) noexcept nogil:
    """Put the first `count` of the batch's hits on their shortlists, and lower the limits."""
    cdef intp i, query, places = sweep.places, last = sweep.needed - 1
    cdef const Hit *hits = batch.hits
    cdef Entry *lists = sweep.entries
    cdef int32_t *limits = sweep.limits
    cdef bint manhattan = sweep.codes.manhattan
    cdef float margin = sweep.margin
    cdef Entry dropped[BATCH_HITS + 2 * BATCH_ROWS]  # What each hit pushed off its list.
    cdef int32_t needed[BATCH_HITS + 2 * BATCH_ROWS]
    cdef Entry *entries
    cdef Entry entry
    cdef int32_t limit
    for i in range(count):
        entries, entry = lists + hits[i].query * places, new_entry(hits[i].distance, hits[i].code)
        dropped[i].bits = max(entry.bits, entries[places - 1].bits)
        insert(entries, places, entry)
    for i in range(count):
        needed[i] = entry_distance(lists[hits[i].query * places + last])
    for i in range(count):  # On its own, this loop is vectorized.
        needed[i] = reach(manhattan, margin, needed[i])
    for i in range(count):
        query, entry = hits[i].query, dropped[i]
        limits[query] = limit = min(needed[i], limits[query])
        if entry_distance(entry) < limit:
            batch.spills[batch.spilled] = Hit(query, entry_code(entry), entry_distance(entry))
            batch.spilled += 1
    if batch.spilled >= batch.room:
        flush(sweep, batch, batch.room * 3 // 4)


cdef inline void read_limits(const Sweep *sweep, Batch *batch) noexcept nogil:
    cdef intp lane
    for lane in range(batch.size):
        batch.limits[lane] = sweep.limits[batch.queries[lane]]


cdef inline void deliver(const Sweep *sweep, Batch *batch, intp lines, bint mutual) noexcept nogil:
    """Hand over the hits, taking one from each line in turn until no line has any left."""
    cdef const int32_t *limits = sweep.limits
    cdef intp i, lane, left, hits = 0
    cdef int32_t query, distance
    cdef Line line
    while lines:
        left = 0
        for i in range(lines):
            line = batch.lines[i]
            lane = (lowest_bit(line.lanes) + line.number) & (PANEL - 1)
            query, distance = batch.queries[lane], batch.distances[line.number * PANEL + lane]
            batch.hits[hits] = Hit(query, line.code, distance)
            hits += distance < limits[query]
            if mutual:
                batch.hits[hits] = Hit(line.code, query, distance)
                hits += distance < limits[line.code]
            line.lanes &= line.lanes - 1
            batch.lines[left] = line
            left += line.lanes != 0
        lines = left
        if hits >= BATCH_HITS or not lines:
            enlist(sweep, batch, hits)
            hits = 0


cdef inline void collect(
    const Sweep *sweep, Batch *batch, const intp *codes, intp count, bint mutual
) noexcept nogil:
    """Find and deliver the hits among the batch's distances, whose lines belong to `codes`."""
    cdef uint64_t lanes, used = ~0ULL >> (PANEL - batch.size)
    cdef intp r, lane, lines = 0
    cdef vint limit
    for r in range(count):
        limit, lanes = splat_int(sweep.limits[codes[r]] if mutual else 0), 0
        for lane from 0 <= lane < PANEL by FLOAT_LANES:
            lanes |= <uint64_t>less_int(
                load_int(batch.distances + r * PANEL + lane),
                max_int(limit, load_int(batch.limits + lane)),
            ) << lane
        lanes &= used
        batch.lines[lines] = Line(lanes >> r | lanes << (-r & (PANEL - 1)), codes[r], r)
        lines += lanes != 0
    if lines:
        deliver(sweep, batch, lines, mutual)
        read_limits(sweep, batch)


cdef inline void load_panel(
    const Sweep *sweep, Batch *batch, const intp *queries, intp count
) noexcept nogil:
    """Fill the batch's panel with the first of `count` queries."""
    cdef intp lane
    batch.size = min(count, PANEL)
    for lane in range(batch.size):
        batch.queries[lane] = queries[lane]
        pack(&sweep.codes, queries[lane], batch.panel, lane)
    read_limits(sweep, batch)


cdef inline void cross(
    const Sweep *sweep, Batch *batch, const intp *codes, intp count, bint mutual
) noexcept nogil:
    """Offer some of the queries' own codes to the panel's queries and, if `mutual`, the reverse."""
    cdef intp done, size
    for done from 0 <= done < count by BATCH_ROWS:
        size = min(count - done, BATCH_ROWS)
        measure_panel(&sweep.codes, codes + done, size, batch.panel, batch.size, batch.distances)
        collect(sweep, batch, codes + done, size, mutual)
