/* y has mean μ = exp(η) and variance μ + μ²/r, with φ = log r. It is the number of successes before
 * r failures, at log odds z = η - φ:
 *
 *     log p = log Γ(y + r) - log Γ(r) - log y! + y log chance(z) + r log chance(-z)
 *
 * Counts repeat, so the gamma functions are taken once for each distinct count. */
#include "core/model/families/counts.h"
#include "core/model/families/design_algebra.h"
#include "core/model/families/elementary.h"
#include "core/model/families/regression.h"

typedef struct {
    size_t count;
    double y[BC_CHUNK_ROWS], log_factorial[BC_CHUNK_ROWS];
    int32_t of_row[BC_CHUNK_ROWS]; /* where each row's count is in y */
} distinct_counts;

static void find_distinct(const bc_outcomes *outcomes, distinct_counts *out) {
    uint16_t seen[BC_SMALL_COUNTS] = {0}; /* a small count's position, from 1 */
    size_t count = 0;
    for (size_t i = 0; i < outcomes->count; i++) {
        double y = outcomes->y[i];
        uint16_t unshared = 0,
                 *position = y >= 0 && y < BC_SMALL_COUNTS ? &seen[(int)y] : &unshared;
        if (*position == 0) {
            out->y[count++] = y;
            *position = count;
        }
        out->of_row[i] = *position - 1;
    }
    out->count = count;
    bc_log_factorials(outcomes->log_factorials, out->y, count, out->log_factorial);
}

/* log Γ(y + r) - log Γ(r) - log y! for each distinct count. */
BC_INLINE void find_log_ways(const distinct_counts *distinct, double shape, double *out) {
    size_t count = distinct->count;
    bc_log_rising_each(shape, distinct->y, count, out);
#pragma omp simd
    for (size_t k = 0; k < count; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): set through a pointer. */
        out[k] -= distinct->log_factorial[k];
    }
}

BC_KERNEL static void values(const bc_outcomes *outcomes, size_t draws, double *eta) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    distinct_counts distinct;
    find_distinct(outcomes, &distinct);
    for (size_t s = 0; s < draws; s++, eta += count) {
        double log_shape = outcomes->log_dispersions[s * outcomes->stride], shape = exp(log_shape);
        double log_ways[BC_CHUNK_ROWS];
        find_log_ways(&distinct, shape, log_ways);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            eta[i] = bc_log_chance_of(y[i], shape, eta[i] - log_shape);
        }
        for (size_t i = 0; i < count; i++) {
            eta[i] += log_ways[distinct.of_row[i]];
        }
    }
}

BC_KERNEL static void add_sums(const bc_outcomes *outcomes, size_t draws, const double *eta,
                               double *sums) {
    const double *y = outcomes->y, *w = outcomes->weights;
    size_t count = outcomes->count;
    distinct_counts distinct;
    find_distinct(outcomes, &distinct);
    double weight_of[BC_CHUNK_ROWS] = {0}, log_ways[BC_CHUNK_ROWS];
    for (size_t i = 0; i < count; i++) {
        weight_of[distinct.of_row[i]] += w[i];
    }
    for (size_t s = 0; s < draws; s++, eta += count) {
        double log_shape = outcomes->log_dispersions[s * outcomes->stride], shape = exp(log_shape);
        find_log_ways(&distinct, shape, log_ways);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < count; i++) {
            sum += w[i] * bc_log_chance_of(y[i], shape, eta[i] - log_shape);
        }
        sums[s] += sum + bc_dot(weight_of, log_ways, distinct.count);
    }
}

/* out[i] = factor · (f(y_i + r) - f(r)) */
static void spread_difference(void (*f)(const double *, size_t, double *), double shape,
                              double factor, const distinct_counts *distinct, size_t rows,
                              double *out) {
    double at[BC_CHUNK_ROWS + 1];
    size_t count = distinct->count;
    for (size_t k = 0; k < count; k++) {
        at[k] = distinct->y[k] + shape;
    }
    at[count] = shape;
    f(at, count + 1, at);
    for (size_t i = 0; i < rows; i++) {
        out[i] = factor * (at[distinct->of_row[i]] - at[count]);
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const double *eta, bool second_order,
                                  bc_row_derivatives *out) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    double log_shape = outcomes->log_dispersions[0], shape = exp(log_shape);
    distinct_counts distinct;
    find_distinct(outcomes, &distinct);
    double log_ways[BC_CHUNK_ROWS];
    find_log_ways(&distinct, shape, log_ways);
    for (size_t i = 0; i < count; i++) {
        out->value[i] = log_ways[distinct.of_row[i]];
    }
    spread_difference(bc_digamma_each, shape, shape, &distinct, count, out->dispersion_slope);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double z = eta[i] - log_shape, p = bc_chance(z), q = bc_chance(-z);
        double slope = y[i] * q - shape * p;
        out->value[i] += bc_log_chance_of(y[i], shape, z);
        out->slope[i] = slope;
        out->bend[i] = (y[i] + shape) * p * q;
        out->dispersion_slope[i] += shape * bc_log_chance(-z) - slope;
        out->cross_bend[i] = -p * slope;
        out->dispersion_bend[i] = -shape * p - q * slope;
    }
    if (second_order) {
        double of_gammas[BC_CHUNK_ROWS];
        spread_difference(bc_trigamma_each, shape, shape * shape, &distinct, count, of_gammas);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out->dispersion_bend[i] -= out->dispersion_slope[i] + of_gammas[i];
        }
    }
}

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    static const bc_distribution negative_binomial = {"shape", values, add_sums, derivatives};
    return bc_regression_layout(model, &negative_binomial, arena, error);
}

/* A Poisson count whose mean has a Gamma distribution. */
static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double mean, bc_random *random) {
    (void)rows, (void)index;
    double shape = exp(theta[model->term_count]);
    return bc_random_poisson(random, mean * bc_random_gamma(random, shape) / shape);
}

const bc_family bc_negative_binomial_family = {
    .name = "negative_binomial",
    .response = BC_RESPONSE_COUNT,
    BC_REGRESSION_ENTRIES,
    .layout = layout,
    .start = bc_log_start,
    .predict_mean = bc_log_predict_mean,
    .simulate = simulate,
};
