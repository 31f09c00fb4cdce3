/* What this machine's processors can do. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Vector code is compiled for AVX2 function by function, and chosen at run time. */
#if defined(__x86_64__)
#define CPU_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

static inline bool cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
#endif

/* The processors that affinity and the cgroup's quota leave to this process; at least 1. */
size_t cpu_count_usable(void);
