# Aligned memory and Ctrl-C.

cdef extern from * nogil:
    """
    /* GCC drops calls to a function that only prefetches, unless it has a side effect. */
    #define prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
    """
    int lowest_bit "__builtin_ctzll" (uint64_t bits)
    void prefetch(const void *address)

ctypedef Py_ssize_t intp

cdef enum:
    CACHE_LINE = 64
    POLL_EVERY = 1 << 25  # Steps of an inner loop between two looks at pending signals.


@cython.final
cdef class Arena:
    """Hands out memory aligned to cache lines, which lasts as long as the arena does."""

    cdef list blocks

    def __cinit__(self):
        self.blocks = []

    cdef void *take(self, intp size) except NULL:
        # NumPy asks for huge pages, which malloc does not.
        block = np.empty(size + CACHE_LINE, np.uint8)
        cdef uint8_t[::1] view = block
        self.blocks.append(block)
        return &view[0] + (-<uintptr_t>&view[0]) % CACHE_LINE


cdef inline intp round_up(intp count, intp step) noexcept nogil:
    return (count + step - 1) // step * step


cdef inline int poll(intp *work, intp steps) except -1 nogil:
    """Count `steps` of a long serial loop, and let Ctrl-C through every so often."""
    work[0] += steps
    if work[0] > POLL_EVERY:
        work[0] = 0
        with gil:
            PyErr_CheckSignals()
    return 0
