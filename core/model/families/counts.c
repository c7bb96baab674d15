#include "core/model/families/counts.h"

#include "core/model/special.h"

#include <float.h>

/* Up to this mean, a count is drawn by walking up its distribution function. */
#define WALKED_MEAN 40.0

const double *bc_log_factorial_table(bc_arena *arena) {
    double *table = BC_RESERVE(arena, double, BC_SMALL_COUNTS);
    for (size_t k = 0; table && k < BC_SMALL_COUNTS; k++) {
        table[k] = bc_log_gamma(k + 1.0);
    }
    return table;
}

BC_KERNEL void bc_log_factorials(const double *table, const double *y, size_t count, double *out) {
    size_t small = 0;
#pragma omp simd reduction(+ : small)
    for (size_t i = 0; i < count; i++) {
        small += (y[i] >= 0) & (y[i] < BC_SMALL_COUNTS);
    }
    if (small == count) {
        for (size_t i = 0; i < count; i++) {
            out[i] = table[(int)y[i]];
        }
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = y[i] + 1;
    }
    bc_log_gamma_each(out, count, out);
}

/* Inverts a distribution with P(0) = `mass` and P(k + 1) / P(k) = (a - b k) / (k + 1). */
static double walk(bc_random *random, double mass, double a, double b) {
    double left = bc_random_uniform(random) - mass, k = 0;
    while (left > 0) {
        mass *= (a - b * k) / (k + 1);
        if (!(mass > DBL_EPSILON * DBL_EPSILON)) {
            break;
        }
        left -= mass;
        k++;
    }
    return k;
}

/* The number of `trials` uniforms below `chance`. The one of a given rank has a Beta distribution,
 * and only those on one side of it are then in doubt (Devroye 1986, chapter X). */
double bc_random_binomial(bc_random *random, double trials, double chance) {
    double below = 0;
    while (trials * fmin(chance, 1 - chance) > WALKED_MEAN) {
        double rank = floor(trials * chance), lower = bc_random_gamma(random, rank);
        double point = lower / (lower + bc_random_gamma(random, trials + 1 - rank));
        if (point <= chance) {
            below += rank;
            trials -= rank;
            chance = (chance - point) / (1 - point);
        } else {
            trials = rank - 1;
            chance /= point;
        }
    }
    double rarer = fmin(chance, 1 - chance), odds = rarer / (1 - rarer);
    double rare = fmin(trials, walk(random, exp(trials * log1p(-rarer)), trials * odds, odds));
    return below + (chance <= 0.5 ? rare : trials - rare);
}

/* The number of arrivals by time `mean`. The time of a given arrival has a Gamma distribution, and
 * the earlier ones are uniform before it. */
double bc_random_poisson(bc_random *random, double mean) {
    if (!isfinite(mean)) {
        return mean;
    }
    double arrived = 0;
    while (mean > WALKED_MEAN) {
        double rank = floor(mean), time = bc_random_gamma(random, rank);
        if (time > mean) {
            return arrived + bc_random_binomial(random, rank - 1, mean / time);
        }
        arrived += rank;
        mean -= time;
    }
    return arrived + walk(random, exp(-mean), mean, 0);
}

/* Where the walk would be long, a Poisson count whose mean has a Gamma distribution. */
double bc_random_negative_binomial(bc_random *random, double mean, double shape) {
    double odds = mean / shape, chance = odds / (1 + odds);
    return mean <= WALKED_MEAN && odds <= 10 * WALKED_MEAN && isfinite(shape)
               ? walk(random, exp(-shape * log1p(odds)), chance * shape, -chance)
               : bc_random_poisson(random, mean * bc_random_gamma(random, shape) / shape);
}
