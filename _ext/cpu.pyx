"""Ask the processor which builds of the other modules it can run.

Only the baseline's copy is loaded. The others show the loader which builds are installed.
"""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define RUNS_AVX2 (HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2") && HAS("popcnt"))
    #define RUNS_AVX512 (RUNS_AVX2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") \
                         && HAS("avx512vl") && HAS("avx512vnni"))
    """
    const bint RUNS_AVX2
    const bint RUNS_AVX512


def instruction_sets():
    """Return the names of the builds that this processor can run, slowest first."""
    runs = {"baseline": True, "avx2": RUNS_AVX2, "avx512": RUNS_AVX512}
    return [name for name in runs if runs[name]]
