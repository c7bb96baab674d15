/* exp, log and the logistic function as straight-line code. A call to libmvec spills every vector
 * register; these stay in the loop, and share their work. Each result is within a few units of
 * rounding of the exact one at an argument that is within one unit of the given one. */
#pragma once

#include "core/model/special.h"

#include <float.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Leaving the division to the caller lets a product or a second quotient absorb it. */
typedef struct {
    double above, below;
} bc_fraction;

/* The arguments at which 2ᵏ below is 0 and infinity. They are not literals, because GCC would then
 * fold the clamped case into a second path through the whole loop. */
extern const double bc_exp_floor, bc_exp_ceiling;

/* eˣ = 2ᵏ eʳ with |r| ≤ ln(2) / 2, and eʳ = (even + odd) / (even - odd). */
typedef struct {
    double power, even, odd;
} bc_exp_parts;

/* For x ≤ bc_exp_ceiling. */
BC_INLINE bc_exp_parts bc_exp_parts_of(double x) {
    double least = bc_exp_floor;
    x = x < least ? least : x;
    /* Adding 1.5 · 2⁵² rounds to a whole number, and leaves k + 1023 in the lowest bits. */
    const double rounder = 0x1.8p52 + 1023;
    double rounded = x * M_LOG2E + rounder, power;
    uint64_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits <<= 52;
    memcpy(&power, &bits, sizeof power);

    /* The [6/6] Padé approximant. */
    double r = x - (rounded - rounder) * M_LN2, r2 = r * r;
    double even = ((r2 * (1.0 / 665280) + 1.0 / 792) * r2 + 5.0 / 44) * r2 + 1;
    double odd = ((r2 * (1.0 / 15840) + 1.0 / 66) * r2 + 1.0 / 2);
    return (bc_exp_parts){power, even, odd * r};
}

/* eˣ, for such an x. `below` is between 0.84 and 1.19. */
BC_INLINE bc_fraction bc_exp_fraction(double x) {
    bc_exp_parts e = bc_exp_parts_of(x);
    return (bc_fraction){(e.even + e.odd) * e.power, e.even - e.odd};
}

/* 1 - eˣ for x ≤ 0, without cancellation. */
BC_INLINE double bc_one_less_exp(double x) {
    bc_exp_parts e = bc_exp_parts_of(x);
    return (e.even * (1 - e.power) - e.odd * (1 + e.power)) / (e.even - e.odd);
}

/* eˣ. It is 0 where it would be subnormal, and infinite from 1.3e308 on. */
BC_INLINE double bc_exp(double x) {
    double most = bc_exp_ceiling;
    bc_fraction value = bc_exp_fraction(x > most ? most : x);
    return value.above / value.below;
}

/* log((1 + s) / (1 - s)) = 2 (s + s³/3 + s⁵/5 + …), for |s| < 0.172. */
BC_INLINE double bc_log_series(double s) {
    double s2 = s * s, s4 = s2 * s2;
    double even = (((2.0 / 19 * s4 + 2.0 / 15) * s4 + 2.0 / 11) * s4 + 2.0 / 7) * s4 + 2.0 / 3;
    double odd = ((2.0 / 17 * s4 + 2.0 / 13) * s4 + 2.0 / 9) * s4 + 2.0 / 5;
    return ((odd * s2 + even) * s2 + 2) * s;
}

/* log(1 + x) for 0 ≤ x ≤ 1. Above √2, 1 + x is halved first. */
BC_INLINE double bc_log1p_fraction(bc_fraction x) {
    int halved = x.above > (M_SQRT2 - 1) * x.below;
    double top = x.above - (halved ? x.below : 0);
    return bc_log_series(top / (top + (halved ? 4 : 2) * x.below)) + (halved ? M_LN2 : 0);
}

/* x = 2ᵏ m with √½ ≤ m < √2, for a normal positive x. Gives m. */
BC_INLINE double bc_split_power(double x, double *k) {
    const uint64_t root_half = 0x3FE6A09E667F3BCD, one = 0x3FF0000000000000;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    uint64_t biased = (bits + (one - root_half)) >> 52;
    bits += one - (biased << 52);
    biased |= 0x4330000000000000; /* 2⁵², whose lowest bits count in ones */
    memcpy(k, &biased, sizeof *k);
    *k -= 0x1p52 + 1023;
    memcpy(&x, &bits, sizeof x);
    return x;
}

BC_INLINE double bc_log_of_normal(double x) {
    double k, m = bc_split_power(x, &k);
    return k * M_LN2 + bc_log_series((m - 1) / (m + 1));
}

/* log x for x ≥ 0, where a subnormal x counts as 0. */
BC_INLINE double bc_log(double x) {
    double value = bc_log_of_normal(x);
    return x < DBL_MIN ? -INFINITY : (x <= DBL_MAX ? value : x);
}

/* log(1 + x). The quotient restores what rounding took from the sum. */
BC_INLINE double bc_log1p(double x) {
    double sum = 1 + x, value = bc_log_of_normal(sum) + (x - (sum - 1)) / sum;
    double outside = sum == 0 ? -INFINITY : (sum > 0 ? sum : NAN);
    return ((sum > 0) & (sum <= DBL_MAX)) ? value : outside;
}

/* The chance 1 / (1 + e⁻ᶻ) at log odds z, and its log, without cancellation. Calls with z and -z
 * have the same exp, log and quotient, which the compiler computes once. */
BC_INLINE double bc_chance(double z) {
    bc_fraction odds = bc_exp_fraction(-fabs(z));
    return (z > 0 ? odds.below : odds.above) * (1 / (odds.above + odds.below));
}

BC_INLINE double bc_log_chance(double z) {
    return (z < 0 ? z : 0) - bc_log1p_fraction(bc_exp_fraction(-fabs(z)));
}

/* The log chance of one sequence with these counts. */
BC_INLINE double bc_log_chance_of(double successes, double failures, double z) {
    double log_sum = bc_log1p_fraction(bc_exp_fraction(-fabs(z)));
    return (z < 0 ? successes : -failures) * z - (successes + failures) * log_sum;
}

BC_INLINE void bc_repeat_first(double *values, size_t count) {
    double first = count > 0 ? values[0] : 0;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        values[i] = first;
    }
}

/* out[i] = exp(power · φ_i), from φ's first row alone unless it `varies`. */
BC_INLINE void bc_exp_own(const double *phi, bool varies, double power, size_t count, double *out) {
    if (!varies || count == 0) {
        out[0] = count > 0 ? exp(power * phi[0]) : 0;
        bc_repeat_first(out, count);
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = bc_exp(power * phi[i]);
    }
}

/* Σ w log x over a chunk, as bc_log has it. */
double bc_weighted_logs(const double *weights, const double *x, size_t count);
