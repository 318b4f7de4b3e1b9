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

    vdouble min_double(vdouble a, vdouble b)
    vdouble max_double(vdouble a, vdouble b)
    vdouble abs_double(vdouble a)
    vdouble sqrt_double(vdouble a)
    double sum_double(vdouble a)
    vdouble widen_float(const float *source)  # Loads DOUBLE_LANES floats.
    vdouble shift_double(vdouble before, vdouble a)  # The last lane of before, then a's but one.
    vint max_int(vint a, vint b)
    int32_t sum_int(vint a)

    # Comparisons give a bit a lane, the first lane in the lowest bit.
    unsigned less_int(vint a, vint b)
    unsigned at_least_double(vdouble a, vdouble b)

    # These read each lane of a and b as two int16 values.
    vint min_shorts(vint a, vint b)
    vint add_dot_shorts(vint sum, vint a, vint b)  # Adds both products to the lane of sum.
