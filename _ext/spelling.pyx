"""Find the words of two vocabularies that differ only in a letter or two in the middle."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t


cdef enum:
    SPACE = 32
    LONGEST_WORD = 20
    LONGEST_CHANGE = 2
    SHORTEST_REST = 4  # Letters that two words must share.
    MOST_GAPS = (LONGEST_CHANGE + 1) * LONGEST_WORD
    MOST_FILLINGS = 8  # Of one gap. More are a paradigm, and would take quadratic time.

cdef uint64_t FORWARD = 0x9E3779B97F4A7C15u, BACKWARD = 0xC2B2AE3D27D4EB4Fu


cdef struct Gap:
    uint32_t around  # A hash of the letters before and after it.
    uint32_t first, last  # Those in it: the same if it has one, and 0 if it has none.
    int32_t length
    int32_t earlier  # The gap before it in its chain of the hash table, or -1.


cdef int cut_gaps(const uint8_t *at, const uint8_t *end, Gap *gaps) noexcept nogil:
    """Write each way to cut a gap within a word, and return how many there are."""
    cdef uint32_t letters[LONGEST_WORD]
    cdef uint64_t before[LONGEST_WORD + 1]
    cdef uint64_t after[LONGEST_WORD + 1]
    cdef int size = 0, count = 0, start, length
    while at < end and at[0] != SPACE:
        if at[0] & 0xC0 == 0x80 and size:
            letters[size - 1] = letters[size - 1] << 8 | at[0]
        elif size == LONGEST_WORD:
            return 0
        else:
            letters[size] = at[0]
            size += 1
        at += 1
    before[0] = after[size] = 1
    for start in range(size):
        before[start + 1] = (before[start] + letters[start]) * FORWARD
        after[size - 1 - start] = (after[size - start] + letters[size - 1 - start]) * BACKWARD
    for length in range(min(LONGEST_CHANGE, size - SHORTEST_REST) + 1):
        for start in range(1, size - length):
            gaps[count].around = (before[start] ^ after[start + length]) * FORWARD >> 32
            gaps[count].first = letters[start] if length else 0
            gaps[count].last = letters[start + length - 1] if length else 0
            gaps[count].length = length
            count += 1
    return count


cdef inline uint64_t filling(const Gap *gap) noexcept nogil:
    return ((gap.first * FORWARD + gap.last) * BACKWARD + gap.length) * FORWARD >> 32


def changes(const uint8_t[::1] text, const int32_t[::1] ours, const int32_t[::1] theirs):
    """List each change of spelling that turns one of our words into one of theirs.

    Words are given by their places in UTF-8 `text`, and end at a space. A change keeps a word's
    first and last letters, and takes in no letter that stays. Each is a hash of the old letters in
    the upper 32 bits, and one of the new in the lower.
    """
    for places in (np.asarray(ours), np.asarray(theirs)):
        if not ((places >= 0) & (places < text.shape[0])).all():
            raise ValueError("a word lies outside the text")
    found = np.empty(theirs.shape[0] * MOST_GAPS * MOST_FILLINGS, np.uint64)
    if not ours.shape[0]:
        return found[:0]
    cdef uint64_t[::1] listed = found
    cdef int shift = 32 - min((16 * len(ours)).bit_length(), 24)
    cdef int32_t[::1] chains = np.full(1 << (32 - shift), -1, np.int32)
    cdef uint8_t[::1] memory = np.empty(ours.shape[0] * MOST_GAPS * sizeof(Gap), np.uint8)
    cdef const uint8_t *end = &text[0] + text.shape[0]
    cdef Gap *gaps = <Gap *> &memory[0]
    cdef Gap others[MOST_GAPS]
    cdef Gap *old
    cdef Gap *new
    cdef Py_ssize_t word, at, link, tried, size = 0, count = 0
    for word in range(ours.shape[0]):
        size += cut_gaps(&text[ours[word]], end, gaps + size)
    for at in range(size):
        gaps[at].earlier = chains[gaps[at].around >> shift]
        chains[gaps[at].around >> shift] = at
    for word in range(theirs.shape[0]):
        for at in range(cut_gaps(&text[theirs[word]], end, others)):
            new, link, tried = others + at, chains[others[at].around >> shift], 0
            while link >= 0 and tried < MOST_FILLINGS:
                old, link = gaps + link, gaps[link].earlier
                if old.around != new.around:
                    continue
                tried += 1
                if old.first != new.first and old.last != new.last:
                    listed[count] = filling(old) << 32 | filling(new)
                    count += 1
    return found[:count].copy()
