# Vectors are declared as their element type, so that Cython passes + - * through to C.
# Loads and stores need no alignment.

from libc.stdint cimport int32_t


cdef extern from "simd.h" nogil:
    enum: VECTOR_BYTES, FLOAT_LANES, DOUBLE_LANES

    ctypedef float vfloat
    vfloat load_float(const void *source)
    void store_float(void *target, vfloat vector)
    vfloat splat_float(float value)

    ctypedef double vdouble
    vdouble load_double(const void *source)
    void store_double(void *target, vdouble vector)
    vdouble splat_double(double value)

    ctypedef int32_t vint
    vint load_int(const void *source)
    void store_int(void *target, vint vector)
    vint splat_int(int32_t value)
