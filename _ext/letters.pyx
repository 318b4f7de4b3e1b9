"""Split text into words, and count the runs of letters within them."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset


cdef enum:
    SPACE = 32
    SEEN_BITS = 10
    SEEN_SLOTS = 1 << SEEN_BITS

cdef uint32_t MIXER = 0x9E3779B1u
cdef uint64_t WORD_MIXER = 0x9E3779B97F4A7C15u


def keep_letters(str text, int32_t[::1] table, translate):
    """Return `text` with each code point replaced, and with single spaces between words only.

    `table` caches what `translate` makes of each code point: another, or -1 to drop it. An entry
    of 0 is not known yet.
    """
    cdef Py_UCS4 character
    cdef Py_ssize_t length = 0
    cdef int32_t code, last = SPACE
    cdef uint32_t *kept = <uint32_t *> PyMem_Malloc(sizeof(uint32_t) * (len(text) + 1))
    if not kept:
        raise MemoryError
    try:
        for character in text:
            code = table[<uint32_t> character]
            if code == 0:
                code = table[<uint32_t> character] = translate(character)
            if code > 0:
                kept[length] = code
                length += (code != SPACE) | (last != SPACE)
                last = code
        return PyUnicode_FromKindAndData(
            PyUnicode_4BYTE_KIND, kept, length - (length > 0 and last == SPACE)
        )
    finally:
        PyMem_Free(kept)


cdef inline uint32_t extend(uint32_t run, uint32_t code) noexcept nogil:
    return ((run ^ (run >> 15)) + code) * MIXER


cdef inline bint is_new(uint64_t *seen, uint64_t word) noexcept nogil:
    """Add a word's hash to an open-addressed set that is never full."""
    cdef Py_ssize_t slot = word >> (64 - SEEN_BITS)
    while seen[slot] and seen[slot] != word:
        slot = (slot + 1) % SEEN_SLOTS
    if seen[slot]:
        return False
    seen[slot] = word
    return True


def count_runs(const uint32_t[::1] codes, Py_ssize_t passage, int bits, float[::1] counts):
    """Count the runs of one to three code points within words, hashed to `bits`; return how many.

    `codes` begins and ends with a space, and has one between each two words. A space counts as a
    letter at the ends of a run. A word counts once in each stretch of `passage` words.
    """
    if not 0 < passage < SEEN_SLOTS or counts.shape[0] != 1 << bits:
        raise ValueError("the passage is too long, or the counts do not match the bits")
    cdef uint64_t seen[SEEN_SLOTS]
    cdef uint64_t word = 0
    cdef uint32_t one, two
    cdef Py_ssize_t start = 0, stop, at, words = 0, total = 0
    cdef int shift = 32 - bits
    with nogil:
        for stop in range(1, codes.shape[0]):
            word = (word ^ (word >> 29) ^ codes[stop]) * WORD_MIXER
            if codes[stop] != SPACE:
                continue
            if words % passage == 0:
                memset(seen, 0, sizeof(seen))
            words += 1
            if is_new(seen, word | 1):
                for at in range(start, stop):
                    one = codes[at] * MIXER
                    two = extend(one, codes[at + 1])
                    counts[two >> shift] += 1
                    if at > start:
                        counts[one >> shift] += 1
                    if at + 1 < stop:
                        counts[extend(two, codes[at + 2]) >> shift] += 1
                total += 3 * (stop - start) - 2
            start, word = stop, 0
    return total
