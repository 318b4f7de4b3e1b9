"""Weigh the scripts of a text, and reduce it to its words in some of them."""

import numpy as np

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset


cdef enum:
    SPACE = 32
    N_SCRIPTS = 256
    TALLIES = 4  # Taken in turn, so that one addition need not wait for the last.

# The bits of `Entry.traits`.
cdef enum:
    MARK = 1
    CAPITAL = 2
    UNSTABLE = 4
    KNOWN = 8

SCRIPTS = N_SCRIPTS

ctypedef fused code_t:
    uint8_t
    uint16_t
    uint32_t


cdef struct Entry:
    uint32_t utf8
    uint8_t length
    uint8_t script
    uint8_t weight
    uint8_t traits


cdef class Alphabet:
    """Reads texts by what `classify` says of each character, which it is asked once.

    `classify` returns the character to write, which is a space for one that parts words or empty
    for one to leave out; the number of its script, or 0 for one that only continues a word; how
    much it counts toward that script; and whether it is unstable.
    """

    cdef uint8_t[::1] memory
    cdef object classify

    def __init__(self, classify):
        self.memory, self.classify = np.zeros(0x110000 * sizeof(Entry), np.uint8), classify

    def weigh(self, str text not None):
        """Return a dict of the weight of each script, and whether any character is unstable."""
        cdef void *codes = PyUnicode_DATA(text)
        if PyUnicode_KIND(text) == 1:
            return weigh(self, <uint8_t *> codes, len(text))
        if PyUnicode_KIND(text) == 2:
            return weigh(self, <uint16_t *> codes, len(text))
        return weigh(self, <uint32_t *> codes, len(text))

    def split(self, str text not None, bytes wanted not None, bint names):
        """Return the words, in the scripts that `wanted` marks, of a text that has been weighed.

        They are UTF-8, with a space after each. Without `names`, a word is left out if it has a
        capital initial and follows a word in title case, or follows initials that do.
        """
        if len(wanted) != N_SCRIPTS or wanted[0]:
            raise ValueError(f"there must be a mark for each of {N_SCRIPTS} scripts, the first 0")
        cdef Py_ssize_t size, length = len(text)
        cdef void *codes = PyUnicode_DATA(text)
        cdef Entry *entries = <Entry *> &self.memory[0]
        cdef const uint8_t *marks = wanted
        cdef uint8_t *words = <uint8_t *> PyMem_Malloc(4 * length + 5)
        if not words:
            raise MemoryError
        try:
            if PyUnicode_KIND(text) == 1:
                size = write(entries, <uint8_t *> codes, length, marks, names, words)
            elif PyUnicode_KIND(text) == 2:
                size = write(entries, <uint16_t *> codes, length, marks, names, words)
            else:
                size = write(entries, <uint32_t *> codes, length, marks, names, words)
            return PyBytes_FromStringAndSize(<char *> words, size)
        finally:
            PyMem_Free(words)

    cdef int _learn(self, uint32_t code, Entry *entry) except -1:
        written, entry.script, entry.weight, is_unstable = self.classify(chr(code))
        cdef bytes utf8 = written.encode()[:4]
        cdef int traits = KNOWN | UNSTABLE * is_unstable | CAPITAL * chr(code).isupper()
        memcpy(&entry.utf8, <char *> utf8, len(utf8))
        entry.length, entry.traits = len(utf8), traits | MARK * (not entry.script and utf8 != b" ")
        return 0


cdef tuple weigh(Alphabet alphabet, code_t *codes, Py_ssize_t length):
    cdef Entry *entries = <Entry *> &alphabet.memory[0]
    cdef Entry *entry
    cdef uint32_t tallies[N_SCRIPTS][TALLIES]
    cdef uint32_t traits = 0, highest = 0, script, weight
    cdef size_t at
    memset(tallies, 0, sizeof(tallies))
    for at in range(<size_t> length):
        entry = entries + codes[at]
        if not entry.traits:
            alphabet._learn(codes[at], entry)
        tallies[entry.script][at % TALLIES] += entry.weight
        traits, highest = traits | entry.traits, highest | entry.script
    weights = {}
    for script in range(1, highest + 1):
        weight = 0
        for at in range(TALLIES):
            weight += tallies[script][at]
        if weight:
            weights[script] = weight
    return weights, traits & UNSTABLE != 0


cdef Py_ssize_t write(
    const Entry *entries,
    code_t *codes,
    Py_ssize_t length,
    const uint8_t *wanted,
    bint names,
    uint8_t *words,
) noexcept:
    # Where a word ends is a coin's toss to the processor, so the outer loop writes every character
    # and decides without a branch how far to move on. Only the few capitals leave it.
    cdef Entry entry
    cdef Py_ssize_t at = 0, size = 0, start, letters, after_title = -1
    cdef uint32_t utf8, is_letter, inside = 0
    cdef bint ends_small = False, follows_title
    while at < length:
        entry = entries[codes[at]]
        is_letter = wanted[entry.script] | (inside & entry.traits & MARK)
        if not entry.traits & CAPITAL or inside or not is_letter:
            utf8 = SPACE ^ ((entry.utf8 ^ SPACE) & -is_letter)
            memcpy(words + size, &utf8, 4)
            size += inside ^ ((entry.length ^ inside) & -is_letter)
            at, inside = at + 1, is_letter
            continue
        start, letters, follows_title = size, 0, size == after_title
        while at < length:
            entry = entries[codes[at]]
            if not (wanted[entry.script] or entry.traits & MARK):
                break
            memcpy(words + size, &entry.utf8, 4)
            if entry.length:
                letters, ends_small = letters + 1, not entry.traits & CAPITAL
            at, size = at + 1, size + entry.length
        words[size] = SPACE
        size = start if follows_title and not names else size + 1
        after_title = size if (follows_title if letters == 1 else ends_small) else -1
    words[size] = SPACE
    return size + inside
