/* Each walks up the distribution function for all draws at once. P(k + 1) / P(k) is μ / (k + 1) for
 * Poisson, and p (k + r) / (k + 1) with p = μ / (μ + r) for the negative binomial. */
#include "core/model/families/count_intervals.h"

#include "core/model/special.h"

#include <string.h>

/* A stride is this many counts for one reading of the means. */
enum { STRIDE = 8, MOST_STEPS = 1000, MOST_REACH = 2500 };
/* A first mass below e to this power would underflow, and never recover. */
static const double least_log_mass = -600;

BC_KERNEL static void find_range(const double *means, size_t count, double *least, double *most) {
    double low = means[0], high = means[0];
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t s = 0; s < count; s++) {
        low = means[s] < low ? means[s] : low;
        high = means[s] > high ? means[s] : high;
    }
    *least = low;
    *most = high;
}

BC_KERNEL static void find_masses(const double *means, size_t count, double k, double *masses) {
    double log_factorial = bc_log_gamma(k + 1);
    if (k == 0) {
#pragma omp simd
        for (size_t s = 0; s < count; s++) {
            masses[s] = exp(-means[s]);
        }
        return;
    }
#pragma omp simd
    for (size_t s = 0; s < count; s++) {
        masses[s] = exp(k * log(means[s]) - means[s] - log_factorial);
    }
}

/* Moves each mass from count k to k + STRIDE, with `last` = k! / (k + STRIDE)!. Their total at
 * k + j is totals[j] · k! / (k + j)!. */
typedef void stride_function(const bc_predictive *mixture, double k, double last,
                             double totals[STRIDE]);

BC_KERNEL static void poisson_stride(const bc_predictive *mixture, double k, double last,
                                     double totals[STRIDE]) {
    (void)k;
    size_t count = mixture->draws;
    const double *means = mixture->means;
    double *masses = mixture->work;
    /* An array would keep the loop from vectorising. */
    double t0 = 0, t1 = 0, t2 = 0, t3 = 0, t4 = 0, t5 = 0, t6 = 0, t7 = 0;
#pragma omp simd reduction(+ : t0, t1, t2, t3, t4, t5, t6, t7)
    for (size_t s = 0; s < count; s++) {
        double mean = means[s], square = mean * mean;
        double p0 = masses[s], p2 = p0 * square, p4 = p2 * square, p6 = p4 * square;
        t0 += p0, t1 += p0 * mean, t2 += p2, t3 += p2 * mean;
        t4 += p4, t5 += p4 * mean, t6 += p6, t7 += p6 * mean;
        masses[s] = p6 * square * last;
    }
    memcpy(totals, (double[]){t0, t1, t2, t3, t4, t5, t6, t7}, STRIDE * sizeof *totals);
}

/* From the masses at count `first`. Gives whether it came to both bounds. */
static bool walk(const bc_predictive *mixture, stride_function *stride, double first, size_t most,
                 double tail, double bounds[2]) {
    const double wanted[] = {tail * mixture->draws, (1 - tail) * mixture->draws};
    double below = 0, totals[STRIDE], factors[STRIDE + 1] = {1};
    size_t found = 0;
    for (size_t step = 0; step < most && found < 2; step++) {
        if (step % STRIDE == 0) {
            double k = first + step;
            for (size_t j = 1; j <= STRIDE; j++) {
                factors[j] = factors[j - 1] / (k + j);
            }
            stride(mixture, k, factors[STRIDE], totals);
        }
        below += totals[step % STRIDE] * factors[step % STRIDE];
        while (found < 2 && below >= wanted[found]) {
            bounds[found++] = first + step;
        }
    }
    return found == 2;
}

bool bc_poisson_mixture_interval(const bc_predictive *mixture, double tail, double bounds[2]) {
    const double *means = mixture->means;
    double *work = mixture->work;
    size_t count = mixture->draws;
    double least = 0, most = 0;
    find_range(means, count, &least, &most);
    /* By Chernoff's bound, under 2e-11 of the mass lies more than 7 sd below a mean. */
    double first = fmax(floor(least - 7 * sqrt(least)), 0), last = most + 2 * sqrt(most) + 3;
    if (!(last - first < MOST_STEPS) ||
        first * log(fmax(most, 1)) - most - bc_log_gamma(first + 1) < least_log_mass) {
        return false;
    }
    find_masses(means, count, first, work);
    return walk(mixture, poisson_stride, first, MOST_STEPS, tail, bounds);
}

/* Sets each P(0) and p. Gives the least log P(0), and the mean over draws of μ + 2 sd in `reach`.
 */
BC_KERNEL static double start_negative_binomial(const bc_predictive *mixture, double *reach) {
    size_t count = mixture->draws;
    const double *means = mixture->means, *shapes = mixture->own;
    double *masses = mixture->work, *chances = masses + count, least = 0, sum = 0;
#pragma omp simd reduction(min : least) reduction(+ : sum)
    for (size_t s = 0; s < count; s++) {
        double odds = means[s] / shapes[s], log_mass = -shapes[s] * log1p(odds);
        masses[s] = exp(log_mass);
        chances[s] = odds / (1 + odds);
        least = log_mass < least ? log_mass : least;
        sum += means[s] + 2 * sqrt(means[s] * (1 + odds));
    }
    *reach = sum / count;
    return least;
}

BC_KERNEL static void negative_binomial_stride(const bc_predictive *mixture, double k, double last,
                                               double totals[STRIDE]) {
    size_t count = mixture->draws;
    const double *shapes = mixture->own, *chances = mixture->work + count;
    double *masses = mixture->work;
    double t0 = 0, t1 = 0, t2 = 0, t3 = 0, t4 = 0, t5 = 0, t6 = 0, t7 = 0;
#pragma omp simd reduction(+ : t0, t1, t2, t3, t4, t5, t6, t7)
    for (size_t s = 0; s < count; s++) {
        double p = chances[s], ratio = p * (k + shapes[s]), mass = masses[s];
        t0 += mass, mass *= ratio, ratio += p;
        t1 += mass, mass *= ratio, ratio += p;
        t2 += mass, mass *= ratio, ratio += p;
        t3 += mass, mass *= ratio, ratio += p;
        t4 += mass, mass *= ratio, ratio += p;
        t5 += mass, mass *= ratio, ratio += p;
        t6 += mass, mass *= ratio, ratio += p;
        t7 += mass;
        masses[s] = mass * ratio * last;
    }
    memcpy(totals, (double[]){t0, t1, t2, t3, t4, t5, t6, t7}, STRIDE * sizeof *totals);
}

bool bc_negative_binomial_mixture_interval(const bc_predictive *mixture, double tail,
                                           double bounds[2]) {
    double reach = 0;
    if (!mixture->own || start_negative_binomial(mixture, &reach) < least_log_mass ||
        !(reach < MOST_REACH)) {
        return false;
    }
    return walk(mixture, negative_binomial_stride, 0, 2 * (size_t)MOST_REACH, tail, bounds);
}
