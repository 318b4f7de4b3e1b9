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

/* Loads and stores go through a type that may alias anything. memcpy would be as safe, but for
 * AVX2 GCC makes it two halves on the stack, and reading those back whole stalls the loop. */
#define VECTOR(name, element)                                                                   \
    typedef element v##name __attribute__((vector_size(VECTOR_BYTES), aligned(1)));             \
    typedef element any##name __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias)); \
    INLINE v##name load_##name(const void *p) { return *(const any##name *)p; }                 \
    INLINE void store_##name(void *p, v##name v) { *(any##name *)p = v; }                       \
    INLINE v##name splat_##name(element x) { return x - (v##name){0}; }

VECTOR(float, float)
VECTOR(double, double)
VECTOR(int, int32_t)

/* What the compiler's operators do not offer, for each family of processors. */
#if defined(__x86_64__)

#if VECTOR_BYTES == 64
#define X86(operation) _mm512_##operation
typedef __m512i vbits;
#define add_dot_shorts(sum, a, b) ((vint)X86(dpwssd_epi32)((vbits)(sum), (vbits)(a), (vbits)(b)))
#define less_int(a, b) X86(cmplt_epi32_mask)((vbits)(a), (vbits)(b))
#define at_least_double(a, b) X86(cmp_pd_mask)(a, b, _CMP_GE_OQ)
#define shift_double(before, a) ((vdouble)X86(alignr_epi64)((vbits)(a), (vbits)(before), 7))
#define widen_float(p) X86(cvtps_pd)(_mm256_loadu_ps(p))
#define sum_double X86(reduce_add_pd)
#define sum_int(a) X86(reduce_add_epi32)((vbits)(a))
#elif VECTOR_BYTES == 32
#define X86(operation) _mm256_##operation
typedef __m256i vbits;
#define shift_double(before, a) X86(shuffle_pd)(X86(permute2f128_pd)(before, a, 0x21), a, 5)
#define widen_float(p) X86(cvtps_pd)(_mm_loadu_ps(p))
INLINE double sum_double(vdouble a) { return (a[0] + a[2]) + (a[1] + a[3]); }
#else
#define X86(operation) _mm_##operation
typedef __m128i vbits;
#endif

#if VECTOR_BYTES < 64
#define add_dot_shorts(sum, a, b) ((sum) + (vint)X86(madd_epi16)((vbits)(a), (vbits)(b)))
#define less_int(a, b) X86(movemask_ps)((vfloat)((a) < (b)))
#define at_least_double(a, b) X86(movemask_pd)((vdouble)((a) >= (b)))
#endif
#define min_double X86(min_pd)
#define max_double X86(max_pd)
#define sqrt_double X86(sqrt_pd)
#define min_shorts(a, b) ((vint)X86(min_epi16)((vbits)(a), (vbits)(b)))

#elif defined(__aarch64__)

#define min_double(a, b) ((vdouble)vminq_f64((float64x2_t)(a), (float64x2_t)(b)))
#define max_double(a, b) ((vdouble)vmaxq_f64((float64x2_t)(a), (float64x2_t)(b)))
#define sqrt_double(a) ((vdouble)vsqrtq_f64((float64x2_t)(a)))
#define min_shorts(a, b) ((vint)vminq_s16((int16x8_t)(a), (int16x8_t)(b)))
#define less_int(a, b) vaddvq_u32((uint32x4_t)(((a) < (b)) & (vint){1, 2, 4, 8}))
INLINE vint add_dot_shorts(vint sum, vint a, vint b) {
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    int32x4_t low = vmull_s16(vget_low_s16(x), vget_low_s16(y));
    return sum + (vint)vpaddq_s32(low, vmull_high_s16(x, y));
}

#else

typedef int16_t vshort __attribute__((vector_size(VECTOR_BYTES)));
#define CHOOSE(type, mask, a, b) ((type)(((vint)(mask) & (vint)(a)) | (~(vint)(mask) & (vint)(b))))
INLINE vdouble min_double(vdouble a, vdouble b) { return CHOOSE(vdouble, a < b, a, b); }
INLINE vdouble max_double(vdouble a, vdouble b) { return CHOOSE(vdouble, a > b, a, b); }
INLINE vint min_shorts(vint a, vint b) { return CHOOSE(vint, (vshort)a < (vshort)b, a, b); }
INLINE vdouble sqrt_double(vdouble a) {
    return (vdouble){__builtin_sqrt(a[0]), __builtin_sqrt(a[1])};
}
INLINE unsigned less_int(vint a, vint b) {
    vint bits = (a < b) & (vint){1, 2, 4, 8};
    return bits[0] + bits[1] + bits[2] + bits[3];
}
INLINE vint add_dot_shorts(vint sum, vint a, vint b) {
    vshort x = (vshort)a, y = (vshort)b;
    for (int i = 0; i < 4; i++) sum[i] += x[2 * i] * y[2 * i] + x[2 * i + 1] * y[2 * i + 1];
    return sum;
}

#endif

#if !defined(__x86_64__)
INLINE unsigned at_least_double(vdouble a, vdouble b) {
    return (a[0] >= b[0]) | (a[1] >= b[1]) << 1;
}
#endif

#if VECTOR_BYTES == 16
INLINE vdouble shift_double(vdouble before, vdouble a) { return (vdouble){before[1], a[0]}; }
INLINE vdouble widen_float(const float *p) { return (vdouble){p[0], p[1]}; }
INLINE double sum_double(vdouble a) { return a[0] + a[1]; }
INLINE vint max_int(vint a, vint b) { return (a & (a > b)) | (b & ~(a > b)); }
#else
#define max_int(a, b) ((vint)X86(max_epi32)((vbits)(a), (vbits)(b)))
#endif

#if VECTOR_BYTES < 64
INLINE int32_t sum_int(vint a) {
    int32_t sum = 0;
    for (int i = 0; i < FLOAT_LANES; i++) sum += a[i];
    return sum;
}
#endif

INLINE vdouble abs_double(vdouble a) { return (vdouble)((vint)a & ~(vint)splat_double(-0.0)); }
