"""Reduce a text to the words of its main script."""

import numpy as np

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset


cdef enum:
    SPACE = 32
    N_SCRIPTS = 256
    SMALL = 1
    CAPITAL = 2

SCRIPTS = N_SCRIPTS

ctypedef fused code_t:
    uint8_t
    uint16_t
    uint32_t


cdef struct Entry:
    uint8_t utf8[4]
    uint8_t length
    uint8_t script
    uint8_t weight
    uint8_t case  # 0 until the character has been met.


cdef class Alphabet:
    """Splits texts by what `classify` says of each character, which it is asked once.

    `classify` returns the character to write, which is a space for one that parts words or empty
    for one to leave out; the number of its script, or 0 for one that only continues a word; and
    how much it counts toward that script.
    """

    cdef uint8_t[::1] memory
    cdef object classify

    def __init__(self, classify):
        self.memory, self.classify = np.zeros(0x110000 * sizeof(Entry), np.uint8), classify

    def split(self, str text, bytes wanted, bint names):
        """Return the words of `text` in the scripts that `wanted` marks, and each script's weight.

        The words are UTF-8, with a space after each. The weights are a dict by script. Without
        `names`, a word is left out if it has a capital initial and follows a word in title case,
        or follows initials that do.
        """
        if len(wanted) != N_SCRIPTS:
            raise ValueError(f"there must be a mark for each of {N_SCRIPTS} scripts")
        cdef Py_ssize_t weights[N_SCRIPTS]
        cdef Py_ssize_t size, length = len(text)
        cdef void *codes = PyUnicode_DATA(text)
        cdef const uint8_t *marks = wanted
        cdef uint8_t *words = <uint8_t *> PyMem_Malloc(4 * length + 5)
        if not words:
            raise MemoryError
        memset(weights, 0, sizeof(weights))
        try:
            if PyUnicode_KIND(text) == 1:
                size = write(self, <uint8_t *> codes, length, marks, names, words, weights)
            elif PyUnicode_KIND(text) == 2:
                size = write(self, <uint16_t *> codes, length, marks, names, words, weights)
            else:
                size = write(self, <uint32_t *> codes, length, marks, names, words, weights)
            return (
                PyBytes_FromStringAndSize(<char *> words, size),
                {script: weights[script] for script in range(1, N_SCRIPTS) if weights[script]},
            )
        finally:
            PyMem_Free(words)

    cdef int _learn(self, uint32_t code, Entry *entry) except -1:
        written, entry.script, entry.weight = self.classify(chr(code))
        cdef bytes utf8 = written.encode()[:4]
        memcpy(entry.utf8, <char *> utf8, len(utf8))
        entry.length, entry.case = len(utf8), CAPITAL if chr(code).isupper() else SMALL
        return 0


cdef inline uint32_t choose(uint32_t bit, uint32_t if_set, uint32_t if_clear) noexcept nogil:
    return if_clear ^ ((if_set ^ if_clear) & -bit)


cdef Py_ssize_t write(
    Alphabet alphabet,
    code_t *codes,
    Py_ssize_t length,
    const uint8_t *wanted,
    bint names,
    uint8_t *words,
    Py_ssize_t *weights,
) except -1:
    # Whether a character is a letter is a coin's toss to the processor, so the loop writes every
    # one and decides without a branch how far to move on.
    cdef Entry *entries = <Entry *> &alphabet.memory[0]
    cdef Entry *entry
    cdef Py_ssize_t at, size = 0
    cdef uint32_t utf8, is_letter, continues, is_capital, starts
    cdef uint32_t inside = 0, has_initial = 0, is_titled = 0, kept = 1
    for at in range(length):
        entry = entries + codes[at]
        if not entry.case:
            alphabet._learn(codes[at], entry)
        if not entry.length:
            continue
        weights[entry.script] += entry.weight
        memcpy(&utf8, entry.utf8, 4)
        continues = (entry.script == 0) & (utf8 != SPACE)
        is_letter = (wanted[entry.script] & (entry.script != 0)) | (inside & continues)
        is_capital, starts = entry.case >> 1, is_letter & ~inside
        kept = choose(starts, names | (is_capital & is_titled) ^ 1, kept)
        has_initial = choose(starts, is_capital, has_initial)
        is_titled = choose(is_letter, has_initial & (~is_capital | starts & is_titled), is_titled)
        utf8 = choose(is_letter, utf8, SPACE)
        memcpy(words + size, &utf8, 4)
        size += choose(is_letter, entry.length, inside) & -kept
        inside = is_letter
    words[size] = SPACE
    return size + (inside & kept)
