/* Vector types as wide as the instruction set being compiled for, so that one Cython loop
 * serves SSE2, NEON, AVX2 and AVX-512. Arithmetic is the compiler's; simd.pxd documents the rest. */
#pragma once
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define FLOAT_LANES (VECTOR_BYTES / 4)
#define DOUBLE_LANES (VECTOR_BYTES / 8)

#define VECTOR(name, element)                                                                   \
    typedef element v##name __attribute__((vector_size(VECTOR_BYTES), aligned(1)));             \
    INLINE v##name load_##name(const void *p) { v##name v; memcpy(&v, p, sizeof v); return v; } \
    INLINE void store_##name(void *p, v##name v) { memcpy(p, &v, sizeof v); }                   \
    INLINE v##name splat_##name(element x) { return x - (v##name){0}; }

VECTOR(float, float)
VECTOR(double, double)
VECTOR(int, int32_t)
