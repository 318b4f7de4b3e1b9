"""Models of the runs of letters in groups of texts, and how well each predicts each text.

A language repeats its words, so a `Corpus` keeps each distinct word once, with its runs, and a
text as a list of words. A model is then applied to each word once, however many texts use it.
"""

import numpy as np

from libc.math cimport log, logf
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from simd cimport FLOAT_LANES, load_float, splat_float, store_float, vfloat


cdef enum:
    SPACE = 32
    COLUMN_BITS = 16
    N_COLUMNS = 1 << COLUMN_BITS  # Runs are hashed to this many columns.
    N_LANES = 16  # The models of one table, whose rows then fill a cache line each.
    VECTORS = 4  # The most that a row of a table needs.
    PADDING = 32  # Lets the loops read in whole blocks past the last word and its runs.
    SPILL = 32  # Runs that are copied at a time, which is all of nearly any word.
    SMALL_COUNTS = 64  # Their logarithms are looked up.
    FACTORS = 32  # So many of up to a billion each cannot overflow.

COLUMNS, LANES = N_COLUMNS, N_LANES

cdef uint32_t MIXER = 0x9E3779B1u
cdef uint64_t WORD_MIXER = 0x9E3779B97F4A7C15u
cdef uint64_t ONES = 0x0101010101010101u


cdef extern from *:
    int lowest_bit "__builtin_ctzll"(uint64_t) noexcept nogil


ctypedef fused column_t:
    uint16_t
    int32_t


cdef struct Slot:
    uint64_t key
    int32_t word
    int32_t due  # The word does not count again before this time.


cdef inline uint32_t extend(uint32_t run, uint32_t code) noexcept nogil:
    return ((run ^ (run >> 15)) + code) * MIXER


cdef inline const uint8_t *hash_word(const uint8_t *at, uint64_t *key) noexcept nogil:
    """Hash the bytes up to the next space, eight at a time, and return that space's place."""
    cdef uint64_t eight, spaces, mixed = 0
    while True:
        memcpy(&eight, at, 8)
        spaces = eight ^ (SPACE * ONES)
        spaces = (spaces - ONES) & ~spaces & (ONES << 7)
        mixed = (mixed ^ (mixed >> 29) ^ (eight & (spaces ^ (spaces - 1)))) * WORD_MIXER
        if spaces:
            key[0] = mixed | 1
            return at + (lowest_bit(spaces) >> 3)
        at += 8


cdef inline const uint8_t *read_letter(const uint8_t *at, uint32_t *code) noexcept nogil:
    """Pack the bytes of one character, and return the place of the next."""
    code[0] = at[0]
    at += 1
    while at[0] & 0xC0 == 0x80:
        code[0] = code[0] << 8 | at[0]
        at += 1
    return at


cdef inline uint16_t *hash_runs(const uint8_t *at, int shortest, uint16_t *runs) noexcept nogil:
    """Write the columns of a word's runs, that of its ending last, and return where they stop."""
    cdef uint32_t code = 0, one = extend(0, SPACE), two = 0, three = 0, four
    cdef int letters = 1
    if shortest == 1:
        read_letter(at, &code)
        runs[0] = extend(extend(0, code), 0) >> (32 - COLUMN_BITS)
        return runs + 1
    while code != SPACE:
        at = read_letter(at, &code)
        four, three, two = extend(three, code), extend(two, code), extend(one, code)
        one = extend(0, code)
        letters += 1
        runs[0] = (three if shortest == 3 else two) >> (32 - COLUMN_BITS)
        runs += letters >= shortest
        runs[0] = (four if shortest == 3 else three) >> (32 - COLUMN_BITS)
        runs += letters > shortest
    return runs


cdef struct Logs:
    double scale
    float small[SMALL_COUNTS]


cdef inline void prepare_logs(Logs *logs, double scale) noexcept nogil:
    cdef int count
    logs.scale = scale
    for count in range(SMALL_COUNTS):
        logs.small[count] = logf(1 + scale * count)


cdef inline float log_of(const Logs *logs, int32_t count) noexcept nogil:
    return logs.small[count] if count < SMALL_COUNTS else logf(1 + logs.scale * count)


cdef double score_without(
    const int32_t *counts, int32_t *own, const uint16_t *runs, Py_ssize_t size, double scale
) noexcept nogil:
    """Score some runs by `counts` less their own, taking one logarithm for many factors."""
    cdef Py_ssize_t block, run
    cdef double total = 0, product
    for run in range(size):
        own[runs[run]] += 1
    for block in range((size + FACTORS - 1) // FACTORS):
        product = 1
        for run in range(block * FACTORS, min((block + 1) * FACTORS, size)):
            product *= 1 + scale * (counts[runs[run]] - own[runs[run]])
        total += log(product)
    for run in range(size):
        own[runs[run]] = 0
    return total


cdef inline void add_rows(
    const float *table, const column_t *first, const column_t *last, float *total
) noexcept nogil:
    cdef vfloat sums[VECTORS]
    cdef int part
    for part in range(N_LANES // FLOAT_LANES):
        sums[part] = splat_float(0)
    while first < last:
        for part in range(N_LANES // FLOAT_LANES):
            sums[part] += load_float(table + <Py_ssize_t> first[0] * N_LANES + part * FLOAT_LANES)
        first += 1
    for part in range(N_LANES // FLOAT_LANES):
        store_float(total + part * FLOAT_LANES, sums[part])


cdef class Corpus:
    """Texts as lists of words, without those that were used just before.

    A text is UTF-8 with a space after each word. A word's runs have `shortest` letters or one
    more, and the spaces around it count as letters. If `shortest` is 1, each letter is a word and
    its only run. A word of n runs that has counted does not for the next ``pauses[n]`` words, its
    own place included. The last pause is the longest, and serves all longer words.
    """

    cdef int32_t[::1] text_starts, words, word_starts, word_places
    cdef uint16_t[::1] runs
    cdef Py_ssize_t n_texts, n_words
    cdef readonly bytes joined
    """All the texts, end to end."""
    cdef readonly object n_runs
    """For each text."""

    def __init__(self, list texts, int shortest, const int32_t[::1] pauses):
        self.joined = b"".join([*texts, b" " * PADDING])
        if not (1 <= shortest <= 3 and pauses.shape[0] and len(self.joined) < 2**30):
            raise ValueError("runs must have one to three letters, and texts under a gigabyte")
        self.n_texts = len(texts)
        self.n_runs = np.zeros(self.n_texts)
        self.text_starts = np.zeros(self.n_texts + 1, np.int32)
        self.words, self.word_starts, self.word_places = np.empty((3, len(self.joined)), np.int32)
        self.runs = np.empty(2 * len(self.joined), np.uint16)
        self.word_starts[0] = 0
        self._index(np.cumsum([0, *map(len, texts)], dtype=np.intp), shortest, pauses)

    cdef _index(self, Py_ssize_t[::1] bounds, int shortest, const int32_t[::1] pauses):
        cdef int bits = 4
        cdef uint64_t[::1] memory = np.zeros(2 << bits, np.uint64)
        cdef double[::1] n_runs = self.n_runs
        cdef int32_t *starts = &self.word_starts[0]
        cdef int32_t *words = &self.words[0]
        cdef uint16_t *runs = &self.runs[0]
        cdef const uint8_t *joined = self.joined
        cdef const uint8_t *at
        cdef const uint8_t *after
        cdef Slot *slot
        cdef uint64_t key
        cdef uint32_t code
        cdef int32_t now = 0, used = 0, known = 0, counts, size, longest = pauses.shape[0] - 1
        cdef Py_ssize_t text, total
        with nogil:
            for text in range(self.n_texts):
                while 2 * known + bounds[text + 1] - bounds[text] >= 1 << bits:
                    with gil:
                        memory = doubled(memory, bits)
                    bits += 1
                at, now, total = joined + bounds[text], now + pauses[longest], 0
                while at < joined + bounds[text + 1]:
                    if shortest > 1:
                        after = hash_word(at, &key) + 1
                    else:
                        after = read_letter(at, &code)
                        after, key = after + (after[0] == SPACE), code * WORD_MIXER | 1
                    slot = find(<Slot *> &memory[0], bits, key)
                    if not slot.key:
                        slot.key, slot.word, self.word_places[known] = key, known, at - joined
                        starts[known + 1] = hash_runs(at, shortest, runs + starts[known]) - runs
                        known += 1
                    size, counts = starts[slot.word + 1] - starts[slot.word], slot.due <= now
                    slot.due += -counts & (now + pauses[min(size, longest)] - slot.due)
                    words[used] = slot.word
                    used, total, now, at = used + counts, total + counts * size, now + 1, after
                self.text_starts[text + 1], n_runs[text] = used, total
        self.n_words = known

    def list_words(self, int fewest_runs):
        """Return the words of all the texts, by their numbers, and how many each text has.

        A word with fewer runs than `fewest_runs` is left out, unless it is a text's first.
        """
        words = np.empty(self.text_starts[self.n_texts] + 1, np.intp)
        lengths = np.zeros(self.n_texts, np.intp)
        cdef Py_ssize_t[::1] listed = words, counts = lengths
        cdef Py_ssize_t text, index, first, size = 0
        cdef int32_t word
        with nogil:
            for text in range(self.n_texts):
                first = size
                for index in range(self.text_starts[text], self.text_starts[text + 1]):
                    listed[size] = word = self.words[index]
                    size += (size == first) | (
                        self.word_starts[word + 1] - self.word_starts[word] >= fewest_runs
                    )
                counts[text] = size - first
        return words[:size], lengths

    def vocabulary(self):
        """Return each word's place in `joined`, and the column of its last run."""
        lasts = np.asarray(self.word_starts)[1 : self.n_words + 1] - 1
        return np.array(self.word_places[: self.n_words]), np.asarray(self.runs)[lasts]

    def score(self, const float[:, ::1] table):
        """Return the sum of the rows of `table` over the runs of each text."""
        if table.shape[0] != N_COLUMNS or table.shape[1] != N_LANES:
            raise ValueError("the table has the wrong shape")
        scores = np.empty((self.n_texts, N_LANES), np.float32)
        cdef float[:, ::1] of_texts = scores
        cdef float[:, ::1] of_words = np.empty((self.n_words + 1, N_LANES), np.float32)
        cdef const uint16_t *runs = &self.runs[0]
        cdef const int32_t *words = &self.words[0]
        cdef Py_ssize_t at
        with nogil:
            for at in range(self.n_words):
                add_rows(
                    &table[0, 0],
                    runs + self.word_starts[at],
                    runs + self.word_starts[at + 1],
                    &of_words[at, 0],
                )
            for at in range(self.n_texts):
                add_rows(
                    &of_words[0, 0],
                    words + self.text_starts[at],
                    words + self.text_starts[at + 1],
                    &of_texts[at, 0],
                )
        return scores

    def learn(self, list groups, double rare):
        """Model up to `LANES` groups of texts, each given as an array of their indices.

        A run that makes up the share q of a group's runs scores log(1 + q / `rare`). Returns the
        table of those scores; each group's mean score for its own runs, leaving each out in turn;
        and for each text its group's score for it, leaving the whole text out.
        """
        if len(groups) > N_LANES or any(not 0 <= g.min() <= g.max() < self.n_texts for g in groups):
            raise ValueError("there are too many groups, or one names a text that is not there")
        table = np.zeros((N_COLUMNS, N_LANES), np.float32)
        expected, left_out = np.zeros(len(groups)), np.zeros(self.n_texts)
        cdef float[:, ::1] scores = table
        cdef double[::1] means = expected, held = left_out, n_runs = self.n_runs
        cdef int32_t[::1] counts = np.zeros(N_COLUMNS, np.int32)
        cdef int32_t[::1] own = np.zeros(N_COLUMNS, np.int32)
        cdef uint16_t[::1] listed = np.empty(int(self.n_runs.max(initial=0)) + SPILL, np.uint16)
        cdef int32_t[::1] columns = np.empty(N_COLUMNS + 1, np.int32)
        cdef const Py_ssize_t[::1] members
        cdef Py_ssize_t lane, at, run, size
        cdef double total
        cdef Logs logs
        for lane, members in enumerate(groups):
            with nogil:
                total = size = 0
                for at in range(members.shape[0]):
                    total += n_runs[members[at]]
                    for run in range(self._list(members[at], &listed[0])):
                        counts[listed[run]] += 1
                for at in range(members.shape[0]):
                    held[members[at]] = score_without(
                        &counts[0],
                        &own[0],
                        &listed[0],
                        self._list(members[at], &listed[0]),
                        1 / (rare * max(total - n_runs[members[at]], 1)),
                    )
                for run in range(N_COLUMNS):
                    columns[size] = run
                    size += counts[run] > 0
                prepare_logs(&logs, 1 / (rare * max(total, 1)))
                for at in range(size):
                    run = columns[at]
                    scores[run, lane] = log_of(&logs, counts[run])
                    means[lane] += counts[run] * log_of(&logs, counts[run] - 1) / total
                    counts[run] = 0
        return table, expected, left_out

    cdef Py_ssize_t _list(self, Py_ssize_t text, uint16_t *listed) noexcept nogil:
        """Write out the runs of a text, and up to `SPILL` more; return how many are the text's."""
        cdef Py_ssize_t index, run, length, size = 0
        cdef const uint16_t *runs
        for index in range(self.text_starts[text], self.text_starts[text + 1]):
            runs = &self.runs[self.word_starts[self.words[index]]]
            run, length = 0, &self.runs[self.word_starts[self.words[index] + 1]] - runs
            while run < length:
                memcpy(listed + size + run, runs + run, SPILL * sizeof(uint16_t))
                run += SPILL
            size += length
        return size

    def count(self, int bits):
        """Return the counts of each text's runs, folded into ``2**bits`` columns."""
        if not 0 < bits <= COLUMN_BITS:
            raise ValueError(f"there may be up to {COLUMN_BITS} bits")
        counts = np.zeros((self.n_texts, 1 << bits), np.float32)
        cdef float[:, ::1] rows = counts
        cdef uint16_t[::1] listed = np.empty(int(self.n_runs.max(initial=0)) + SPILL, np.uint16)
        cdef Py_ssize_t at, run
        with nogil:
            for at in range(self.n_texts):
                for run in range(self._list(at, &listed[0])):
                    rows[at, listed[run] >> (COLUMN_BITS - bits)] += 1
        return counts


cdef inline Slot *find(Slot *slots, int bits, uint64_t key) noexcept nogil:
    """Return the slot of `key` in an open-addressed table, or the empty one where it belongs."""
    cdef Py_ssize_t at = key >> (64 - bits)
    while slots[at].key != key and slots[at].key:
        at = (at + 1) & ((<Py_ssize_t> 1 << bits) - 1)
    return slots + at


cdef uint64_t[::1] doubled(uint64_t[::1] memory, int bits):
    """Return a table of twice as many slots, with the same entries."""
    cdef uint64_t[::1] larger = np.zeros(4 << bits, np.uint64)
    cdef Slot *slots = <Slot *> &memory[0]
    cdef Py_ssize_t at
    for at in range(1 << bits):
        if slots[at].key:
            find(<Slot *> &larger[0], bits + 1, slots[at].key)[0] = slots[at]
    return larger
