/* exp and log1p as straight-line code, within 3 units in the last place. A call to libmvec spills
 * every vector register; these stay in the loop, and share their work between the results. */
#pragma once

#include "core/model/special.h"

#include <stdint.h>
#include <string.h>

/* eˣ = 2ᵏ eʳ, for NaN or -709.1 ≤ x ≤ 709.5. At the two ends, 2ᵏ is 0 and infinity. */
BC_INLINE double bc_exp_in_range(double x) {
    const double ln2_high = 0x1.62e42fefa39efp-1, ln2_low = 0x1.abc9e3b39803fp-56;
    /* Adding 1.5 · 2⁵² rounds to a whole number, and leaves k + 1023 in the lowest bits. */
    const double rounder = 0x1.8p52 + 1023;
    double rounded = x * M_LOG2E + rounder, k = rounded - rounder;
    /* The leading 32 bits of ln 2 times k is exact, with or without a fused multiply. */
    const double ln2_short = 0x1.62e42feep-1;
    double r = x - k * ln2_short - k * (ln2_high - ln2_short + ln2_low), r2 = r * r;

    /* Taylor's series for |r| ≤ ln(2) / 2, as two chains that run side by side. */
    double even = 1.0 / 479001600, odd = 1.0 / 39916800;
    even = even * r2 + 1.0 / 3628800;
    odd = odd * r2 + 1.0 / 362880;
    even = even * r2 + 1.0 / 40320;
    odd = odd * r2 + 1.0 / 5040;
    even = even * r2 + 1.0 / 720;
    odd = odd * r2 + 1.0 / 120;
    even = even * r2 + 1.0 / 24;
    odd = odd * r2 + 1.0 / 6;
    even = even * r2 + 1.0 / 2;
    double series = (odd * r + even) * r2 + r + 1;

    uint64_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits <<= 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return series * power;
}

/* eˣ for x ≤ 0. Results that would be subnormal may be 0. */
BC_INLINE double bc_exp_negative(double x) {
    return bc_exp_in_range(x < -709.1 ? -709.1 : x);
}

/* eˣ for any x. It is infinite from 1.3e308 on. */
BC_INLINE double bc_exp(double x) {
    return bc_exp_negative(x > 709.5 ? 709.5 : x);
}

/* log(1 + x) for 0 ≤ x ≤ 1, from log((1 + s) / (1 - s)) = 2 (s + s³/3 + s⁵/5 + …). Above √2, 1 + x
 * is halved first, so that |s| < 0.172. */
BC_INLINE double bc_log1p_unit(double x) {
    double halved = x > M_SQRT2 - 1 ? 1 : 0;
    double s = (x - halved) / (x + 2 + halved), s2 = s * s, s4 = s2 * s2;
    double even = 2.0 / 19, odd = 2.0 / 17;
    even = even * s4 + 2.0 / 15;
    odd = odd * s4 + 2.0 / 13;
    even = even * s4 + 2.0 / 11;
    odd = odd * s4 + 2.0 / 9;
    even = even * s4 + 2.0 / 7;
    odd = odd * s4 + 2.0 / 5;
    even = even * s4 + 2.0 / 3;
    return ((odd * s2 + even) * s2 + 2) * s + halved * M_LN2;
}

/* The chance 1 / (1 + e⁻ᶻ) at log odds z, and its log, without cancellation. Calls with z and -z
 * have the same exp, log and quotient, which the compiler computes once. */
BC_INLINE double bc_chance(double z) {
    double small = bc_exp_negative(-fabs(z));
    return (z > 0 ? 1 : small) * (1 / (1 + small));
}

BC_INLINE double bc_log_chance(double z) {
    return (z < 0 ? z : 0) - bc_log1p_unit(bc_exp_negative(-fabs(z)));
}

/* The log chance of one sequence with these counts. */
BC_INLINE double bc_log_chance_of(double successes, double failures, double z) {
    double log_sum = bc_log1p_unit(bc_exp_negative(-fabs(z)));
    return (z < 0 ? successes : -failures) * z - (successes + failures) * log_sum;
}
