#include "core/infer/intervals.h"

#include "core/base/arena.h"
#include "core/base/simd.h"

/* Newton's method from 0, which cannot overshoot on a convex tail. */
bc_tail bc_tail_of(double interval) {
    bc_tail tail = {bc_interval_tail(interval), 0};
    double step = 1;
    while (step > 1e-12) {
        step = (erfc(tail.z * M_SQRT1_2) / 2 - tail.mass) * exp((tail.z * tail.z + BC_LOG_2PI) / 2);
        tail.z += step;
    }
    return tail;
}

typedef struct {
    double mean, variance;
} moments;

BC_KERNEL static moments moments_of(const double *values, size_t count) {
    double origin = values[0], sum = 0, square = 0;
#pragma omp simd reduction(+ : sum, square)
    for (size_t s = 0; s < count; s++) {
        sum += values[s] - origin;
        square += (values[s] - origin) * (values[s] - origin);
    }
    double shift = sum / count;
    return (moments){origin + shift, fmax(square / count - shift * shift, 0)};
}

/* Moves the values below `pivot`, and with `ties` those equal to it, to the front, and counts them.
 * It has no branch to mispredict. */
static size_t partition(double *values, size_t count, double pivot, bool ties) {
    size_t low = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[low];
        values[low] = value;
        low += (value < pivot) | (ties & (value == pivot));
    }
    return low;
}

/* Quickselect: the value that would be at `rank` after sorting. No larger one is left before it. */
static double select_rank(double *values, size_t count, size_t rank) {
    for (;;) {
        double pivot = values[count / 2];
        size_t below = partition(values, count, pivot, false);
        if (rank < below) {
            count = below;
            continue;
        }
        size_t settled = below + partition(values + below, count - below, pivot, true);
        if (rank < settled) {
            return pivot;
        }
        values += settled;
        count -= settled;
        rank -= settled;
    }
}

/* The lower bound for sign · values. Most often it is among the few below `guess`. */
static double lower_bound(const double *values, size_t count, double tail, double sign,
                          double guess, bool discrete, double *work) {
    /* The kth smallest of n draws has, on average, k / (n + 1) of the mass below it. */
    double position = fmax(tail * (count + 1) - 1, 0);
    size_t rank = (size_t)position, next = discrete ? rank : bc_min(rank + 1, count - 1), kept = 0;
    for (size_t s = 0; s < count; s++) {
        work[kept] = sign * values[s];
        kept += work[kept] <= guess;
    }
    if (kept <= next) {
        for (kept = 0; kept < count; kept++) {
            work[kept] = sign * values[kept];
        }
    }
    double high = select_rank(work, kept, next), low = next == rank ? high : work[0];
    for (size_t s = 1; s < next; s++) {
        low = work[s] > low ? work[s] : low;
    }
    return low + (position - rank) * (high - low);
}

void bc_sample_interval(const double *values, size_t count, bc_tail tail, bool discrete,
                        double *work, double bounds[2]) {
    moments m = moments_of(values, count);
    if (!isfinite(m.mean)) {
        bounds[0] = bounds[1] = NAN;
        return;
    }
    double reach = 0.73 * tail.z * sqrt(m.variance);
    bounds[0] = lower_bound(values, count, tail.mass, 1, m.mean - reach, discrete, work);
    bounds[1] =
        0 - lower_bound(values, count, tail.mass, -1, -m.mean - reach, discrete, work); /* not -0 */
}

/* The mixture's mass below x, and its density there. */
BC_KERNEL static double mixture_mass(const double *means, const double *sds, size_t count, double x,
                                     double *density) {
    double mass = 0, height = 0;
#pragma omp simd reduction(+ : mass, height)
    for (size_t s = 0; s < count; s++) {
        double scale = M_SQRT1_2 / sds[s], u = (means[s] - x) * scale;
        mass += erfc(u);
        height += scale * exp(-u * u);
    }
    *density = height * (M_2_SQRTPI / 2) / count;
    return mass / 2 / count;
}

/* Newton's method from `x`, with bisection wherever it would leave the bracket. */
static double mixture_quantile(const double *means, const double *sds, size_t count,
                               double probability, double x, moments mixture) {
    /* By Cantelli's inequality, a quantile with the tail t is within √(1/t - 1) sd of the mean. */
    double tail = fmin(probability, 1 - probability),
           reach = sqrt((1 / tail - 1) * mixture.variance);
    double low = mixture.mean - reach, high = mixture.mean + reach;
    for (int round = 0; round < 100; round++) {
        double density = 0, excess = mixture_mass(means, sds, count, x, &density) - probability;
        double next = x - excess / density;
        if (fabs(excess) < 1e-3 * tail && next >= low && next <= high) {
            return next;
        }
        *(excess > 0 ? &high : &low) = x;
        x = next > low && next < high ? next : (low + high) / 2;
    }
    return x;
}

void bc_normal_mixture_interval(const double *means, const double *sds, size_t count, bc_tail tail,
                                double bounds[2]) {
    moments mixture = moments_of(means, count), noise = moments_of(sds, count);
    mixture.variance += noise.variance + noise.mean * noise.mean;
    double reach = tail.z * sqrt(mixture.variance);
    bounds[0] = mixture_quantile(means, sds, count, tail.mass, mixture.mean - reach, mixture);
    bounds[1] = mixture_quantile(means, sds, count, 1 - tail.mass, mixture.mean + reach, mixture);
}
