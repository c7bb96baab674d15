/* y has mean μ = exp(η) and variance μ + μ²/r, with φ = log r. It is the number of successes before
 * r failures, at log odds z = η - φ:
 *
 *     log p = log Γ(y + r) - log Γ(r) - log y! + y log chance(z) + r log chance(-z)
 *
 * Counts repeat, so where r does not vary, the gamma functions are taken once for each distinct
 * count. */
#include "core/base/products.h"
#include "core/model/elementary.h"
#include "core/model/families/count_intervals.h"
#include "core/model/families/counts.h"
#include "core/model/families/links.h"
#include "core/model/families/regression.h"
#include "core/model/families/zeros.h"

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

/* Completes the rows' φ, and sets their r in the work, and their log ways. */
BC_INLINE const double *find_shapes(const bc_outcomes *outcomes, size_t draw,
                                    const distinct_counts *distinct, double *log_ways) {
    size_t count = outcomes->count;
    double *phi = bc_eta(outcomes, 1, draw), *shapes = outcomes->work, shared[BC_CHUNK_ROWS];
    if (bc_varies(outcomes, 1)) {
        for (size_t i = 0; i < count; i++) {
            shapes[i] = exp(phi[i]);
            bc_log_rising_each(shapes[i], &outcomes->y[i], 1, &log_ways[i]);
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): set through a pointer. */
            log_ways[i] -= distinct->log_factorial[distinct->of_row[i]];
        }
        return shapes;
    }
    double log_shape = phi[0], shape = exp(log_shape);
    find_log_ways(distinct, shape, shared);
    for (size_t i = 0; i < count; i++) {
        phi[i] = log_shape;
        shapes[i] = shape;
        log_ways[i] = shared[distinct->of_row[i]];
    }
    return shapes;
}

BC_KERNEL static void values(const bc_outcomes *outcomes, double *out) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    distinct_counts distinct;
    find_distinct(outcomes, &distinct);
    for (size_t s = 0; s < outcomes->draws; s++, out += count) {
        double log_ways[BC_CHUNK_ROWS];
        const double *eta = bc_eta(outcomes, 0, s), *phi = bc_eta(outcomes, 1, s);
        const double *shapes = find_shapes(outcomes, s, &distinct, log_ways);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = log_ways[i] + bc_log_chance_of(y[i], shapes[i], eta[i] - phi[i]);
        }
    }
}

BC_KERNEL static void add_sums(const bc_outcomes *outcomes, double *sums) {
    const double *y = outcomes->y, *eta = outcomes->eta, *w = outcomes->weights;
    size_t count = outcomes->count;
    if (bc_varies(outcomes, 1)) {
        values(outcomes, outcomes->eta);
        bc_add_column_dots((bc_columns){eta, outcomes->draws, count}, w, count, sums);
        return;
    }
    distinct_counts distinct;
    find_distinct(outcomes, &distinct);
    double weight_of[BC_CHUNK_ROWS] = {0}, log_ways[BC_CHUNK_ROWS];
    for (size_t i = 0; i < count; i++) {
        weight_of[distinct.of_row[i]] += w[i];
    }
    for (size_t s = 0; s < outcomes->draws; s++, eta += count) {
        double log_shape = *bc_eta(outcomes, 1, s), shape = exp(log_shape), sum = 0;
        find_log_ways(&distinct, shape, log_ways);
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < count; i++) {
            sum += w[i] * bc_log_chance_of(y[i], shape, eta[i] - log_shape);
        }
        sums[s] += sum + bc_dot(weight_of, log_ways, distinct.count);
    }
}

/* out[i] = f(y_i + r_i) - f(r_i) */
static void find_differences(void (*f)(const double *, size_t, double *),
                             const bc_outcomes *outcomes, const distinct_counts *distinct,
                             const double *shapes, double *out) {
    bool varies = bc_varies(outcomes, 1);
    size_t count = varies ? outcomes->count : distinct->count;
    double below[BC_CHUNK_ROWS], *above = outcomes->work + outcomes->count;
    for (size_t k = 0; k < count; k++) {
        above[k] = varies ? outcomes->y[k] + shapes[k] : distinct->y[k] + shapes[0];
    }
    f(above, count, above);
    f(shapes, varies ? count : 1, below);
    for (size_t i = 0; i < outcomes->count; i++) {
        out[i] = varies ? above[i] - below[i] : above[distinct->of_row[i]] - below[0];
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    const double *y = outcomes->y, *eta = outcomes->eta, *phi = bc_eta(outcomes, 1, 0);
    size_t count = outcomes->count;
    double *value = out->value, *by_eta = out->slopes, *by_phi = by_eta + count;
    distinct_counts distinct;
    find_distinct(outcomes, &distinct);
    const double *r = find_shapes(outcomes, 0, &distinct, value);
    find_differences(bc_digamma_each, outcomes, &distinct, r, by_phi);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double z = eta[i] - phi[i];
        value[i] += bc_log_chance_of(y[i], r[i], z);
        by_eta[i] = y[i] * bc_chance(-z) - r[i] * bc_chance(z);
        by_phi[i] = r[i] * (by_phi[i] + bc_log_chance(-z)) - by_eta[i];
    }
    if (!out->curvatures) {
        return;
    }
    double *in_eta = out->curvatures, *across = in_eta + count, *in_phi = across + count;
    find_differences(bc_trigamma_each, outcomes, &distinct, r, in_phi);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double z = eta[i] - phi[i], p = bc_chance(z), q = bc_chance(-z);
        in_eta[i] = (y[i] + r[i]) * p * q;
        across[i] = -p * by_eta[i];
        in_phi[i] = -r[i] * (p + r[i] * in_phi[i]) - q * by_eta[i] - by_phi[i];
    }
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double mean, bc_random *random) {
    double shape = exp(bc_regression_eta(model, 1, rows, index, theta));
    return bc_random_negative_binomial(random, mean, shape);
}

#define SHAPE                                                                                      \
    { "shape", BC_LOG, .spread = true, .prior_sd = 2.5 }

static const bc_own_parameter own[] = {SHAPE};

static const bc_distribution negative_binomial = {.density =
                                                      "neg_binomial_2_log_lpmf(y, eta, shape)",
                                                  .log_zero = "-shape * log1p_exp(eta - eta1)",
                                                  .brms = "negbinomial()",
                                                  .own = own,
                                                  .own_count = BC_COUNT(own),
                                                  .hoists_constants = true,
                                                  .start = bc_log_start,
                                                  .values = values,
                                                  .add_sums = add_sums,
                                                  .derivatives = derivatives,
                                                  .mean = bc_log_mean};

const bc_family bc_negative_binomial_family = {
    .name = "negative_binomial",
    .link = "log",
    .response = BC_RESPONSE_COUNT,
    BC_REGRESSION(&negative_binomial),
    .takes_offset = true,
    .simulate = simulate,
    .exact_interval = bc_negative_binomial_mixture_interval,
};

static const bc_own_parameter inflated_own[] = {SHAPE, BC_INFLATION_PARAMETER};
static const bc_distribution inflated = {BC_WITH_ZEROS(&bc_negative_binomial_family, inflated_own),
                                         .brms = "zero_inflated_negbinomial()"};

const bc_family bc_zero_inflated_negative_binomial_family = {.name =
                                                                 "zero_inflated_negative_binomial",
                                                             .link = "log",
                                                             .response = BC_RESPONSE_COUNT,
                                                             BC_ZEROS_REGRESSION(&inflated)};

static const bc_own_parameter hurdle_own[] = {SHAPE, BC_HURDLE_PARAMETER};
static const bc_distribution hurdle = {BC_WITH_ZEROS(&bc_negative_binomial_family, hurdle_own),
                                       .hurdle = true, .brms = "hurdle_negbinomial()"};

const bc_family bc_hurdle_negative_binomial_family = {.name = "hurdle_negative_binomial",
                                                      .link = "log",
                                                      .response = BC_RESPONSE_COUNT,
                                                      BC_ZEROS_REGRESSION(&hurdle)};
