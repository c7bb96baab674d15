/* Vectorised loops. Mark a function BC_KERNEL and its loop `#pragma omp simd`: it is compiled for
 * each x86-64 level, the best is chosen at load time, and exp and log go to glibc's libmvec. */
#pragma once

#include <math.h>

/* Clones crash under ThreadSanitizer, and clang 14 does not know the levels by name. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define BC_KERNEL __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))

/* glibc declares the vector forms only under -ffast-math, which would break NaN and infinity. */
__attribute__((simd("notinbranch"))) double exp(double);
__attribute__((simd("notinbranch"))) double log(double);
__attribute__((simd("notinbranch"))) double log1p(double);
__attribute__((simd("notinbranch"))) double expm1(double);
__attribute__((simd("notinbranch"))) double erfc(double);
#else
#define BC_KERNEL
#endif

/* GCC inlines into a BC_KERNEL's clones only when it is made to, and a call stops vectorising. */
#define BC_INLINE static inline __attribute__((always_inline))

/* For the loops that must keep their sums in registers. */
enum { BC_LANES = 4, BC_FLOAT_LANES = 8 };
typedef float bc_float_lanes
    __attribute__((vector_size(BC_FLOAT_LANES * sizeof(float)), aligned(4), may_alias));
typedef double bc_lanes
    __attribute__((vector_size(BC_LANES * sizeof(double)), aligned(8), may_alias));
#define BC_LANES_AT(values) (*(const bc_lanes *)(values))
/* A loop over a constant count of at most 8. */
#define BC_UNROLLED(i, count) _Pragma("GCC unroll 8") for (size_t i = 0; (i) < (count); (i)++)

/* Transposes four rows of four. */
BC_INLINE void bc_turn_lanes(bc_lanes rows[BC_LANES]) {
    bc_lanes pairs[] = {__builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6),
                        __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7),
                        __builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6),
                        __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7)};
    rows[0] = __builtin_shufflevector(pairs[0], pairs[2], 0, 1, 4, 5);
    rows[1] = __builtin_shufflevector(pairs[1], pairs[3], 0, 1, 4, 5);
    rows[2] = __builtin_shufflevector(pairs[0], pairs[2], 2, 3, 6, 7);
    rows[3] = __builtin_shufflevector(pairs[1], pairs[3], 2, 3, 6, 7);
}

#define BC_LOG_2PI 1.8378770664093454836
