/* What this machine's processors can do. */
#pragma once

#include <stddef.h>

/* Vector code is compiled for its instructions function by function, and chosen at run time. */
#if defined(__x86_64__)
#define CPU_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define CPU_AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,avx512vbmi2,bmi,bmi2,popcnt")))
#endif

enum vectors {
    VECTORS_NONE,
    VECTORS_AVX2,
    VECTORS_AVX512, /* with VBMI2: from Ice Lake and Zen 4 on, where it does not slow the clock */
};

/* The widest that this processor has. Tests lower it, to hold each routine equal to its twins. */
extern enum vectors cpu_vectors;

/* The processors that affinity and the cgroup's quota leave to this process; at least 1. */
size_t cpu_count_usable(void);
