/* It walks up the distribution function, by P(k + 1) = P(k) μ / (k + 1) for all means at once. */
#include "core/model/families/poisson_interval.h"

#include "core/model/special.h"

/* A stride is this many counts for one reading of the means. */
enum { STRIDE = 8, MOST_STEPS = 1000 };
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

/* Moves each mass from count k to k + STRIDE. sums[j] is their total at k + j. */
BC_KERNEL static void stride(const double *means, size_t count, double k, double *masses,
                             double sums[STRIDE]) {
    double factors[STRIDE + 1] = {1}; /* k! / (k + j)! */
    for (size_t j = 1; j <= STRIDE; j++) {
        factors[j] = factors[j - 1] / (k + j);
    }
    /* An array would keep the loop from vectorising. */
    double t0 = 0, t1 = 0, t2 = 0, t3 = 0, t4 = 0, t5 = 0, t6 = 0, t7 = 0, last = factors[STRIDE];
#pragma omp simd reduction(+ : t0, t1, t2, t3, t4, t5, t6, t7)
    for (size_t s = 0; s < count; s++) {
        double mean = means[s], square = mean * mean;
        double p0 = masses[s], p2 = p0 * square, p4 = p2 * square, p6 = p4 * square;
        t0 += p0, t1 += p0 * mean, t2 += p2, t3 += p2 * mean;
        t4 += p4, t5 += p4 * mean, t6 += p6, t7 += p6 * mean;
        masses[s] = p6 * square * last;
    }
    const double totals[STRIDE] = {t0, t1, t2, t3, t4, t5, t6, t7};
    for (size_t j = 0; j < STRIDE; j++) {
        sums[j] = totals[j] * factors[j];
    }
}

bool bc_poisson_mixture_interval(const double *means, size_t count, double *work,
                                 double bounds[2]) {
    double least = 0, most = 0;
    find_range(means, count, &least, &most);
    /* By Chernoff's bound, under 2e-11 of the mass lies more than 7 sd below a mean. */
    double first = fmax(floor(least - 7 * sqrt(least)), 0), last = most + 2 * sqrt(most) + 3;
    if (!(last - first < MOST_STEPS) ||
        first * log(fmax(most, 1)) - most - bc_log_gamma(first + 1) < least_log_mass) {
        return false;
    }
    find_masses(means, count, first, work);
    const double wanted[] = {0.05 * count, 0.95 * count};
    double below = 0, sums[STRIDE];
    size_t found = 0;
    for (size_t step = 0; step < MOST_STEPS && found < 2; step++) {
        if (step % STRIDE == 0) {
            stride(means, count, first + step, work, sums);
        }
        below += sums[step % STRIDE];
        while (found < 2 && below >= wanted[found]) {
            bounds[found++] = first + step;
        }
    }
    return found == 2;
}
