# Memory, bits and Ctrl-C.
#
# The shared .pxd files hold only structs and inline functions. So no compiled module imports
# another, and each can be built for several instruction sets. Loops that step by a named constant
# use ``for ... from ... by``, as Cython compiles only a literal step of ``range``.

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint64_t, uintptr_t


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
    HUGE_BLOCK = 1 << 22  # From this size NumPy asks for huge pages, which malloc does not.
    POLL_EVERY = 1 << 25  # Steps of an inner loop between two looks at pending signals.


cdef inline void *address(object array) except? NULL:
    """Where a C-ordered array starts, or NULL for None. The caller must keep the array alive."""
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void *start = view.buf
    PyBuffer_Release(&view)
    return start


cdef inline void *allocate(list arena, intp size) except NULL:
    """Return memory that starts on a cache line, and lasts as long as `arena` does."""
    if size < HUGE_BLOCK:
        block = PyByteArray_FromStringAndSize(NULL, size + CACHE_LINE)
    else:
        import numpy
        block = numpy.empty(size + CACHE_LINE, numpy.uint8)
    arena.append(block)
    cdef char *start = <char *>address(block)
    return start + (-<uintptr_t>start) % CACHE_LINE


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
