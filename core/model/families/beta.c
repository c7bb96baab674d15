/* y ~ Beta(a, b), with a = μ n and b = (1 - μ) n, for the mean μ = chance(η) and the precision
 * n = exp(φ). */
#include "core/base/products.h"
#include "core/model/elementary.h"
#include "core/model/families/regression.h"

typedef struct {
    double log_y[BC_CHUNK_ROWS], log_rest[BC_CHUNK_ROWS];
    double n[BC_CHUNK_ROWS], a[BC_CHUNK_ROWS], b[BC_CHUNK_ROWS];
} row_shapes;

BC_KERNEL static void find_logs(const bc_outcomes *outcomes, row_shapes *row) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        row->log_y[i] = bc_log(y[i]);
        row->log_rest[i] = bc_log(1 - y[i]);
    }
}

/* out = f(n) */
static void of_precision(void (*f)(const double *, size_t, double *), const bc_outcomes *outcomes,
                         const row_shapes *row, double *out) {
    f(row->n, bc_distinct_count(outcomes, 1), out);
    bc_repeat_first(out, bc_varies(outcomes, 1) ? 0 : outcomes->count);
}

/* ℓ is out[i] plus the log of the work's first array. */
BC_KERNEL static void split(const bc_outcomes *outcomes, size_t draw, row_shapes *row,
                            double *out) {
    const double *eta = bc_eta(outcomes, 0, draw);
    size_t count = outcomes->count;
    double *factors = outcomes->work, *of_n = factors + count;
    bc_exp_own(bc_eta(outcomes, 1, draw), bc_varies(outcomes, 1), 1, count, row->n);
    of_precision(bc_log_gamma_each, outcomes, row, of_n);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        bc_fraction odds = bc_exp_fraction(-fabs(eta[i]));
        double unit = row->n[i] / (odds.above + odds.below), less = unit * odds.above;
        double more = unit * odds.below, a = eta[i] > 0 ? more : less, b = eta[i] > 0 ? less : more;
        row->a[i] = a;
        row->b[i] = b;
        out[i] = of_n[i] + (a - 1) * row->log_y[i] + (b - 1) * row->log_rest[i];
        factors[i] = 1;
    }
    bc_divide_by_gammas(row->a, count, out, factors);
    bc_divide_by_gammas(row->b, count, out, factors);
}

BC_KERNEL static void evaluate(const bc_outcomes *outcomes, size_t draw, row_shapes *row,
                               double *out) {
    const double *factors = outcomes->work;
    size_t count = outcomes->count;
    split(outcomes, draw, row, out);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] += bc_log(factors[i]);
    }
}

static void add_sums(const bc_outcomes *outcomes, double *sums) {
    row_shapes row;
    find_logs(outcomes, &row);
    for (size_t s = 0; s < outcomes->draws; s++) {
        double *logs = bc_eta(outcomes, 0, s);
        split(outcomes, s, &row, logs);
        sums[s] += bc_dot(outcomes->weights, logs, outcomes->count) +
                   bc_weighted_logs(outcomes->weights, outcomes->work, outcomes->count);
    }
}

static void values(const bc_outcomes *outcomes, double *out) {
    row_shapes row;
    find_logs(outcomes, &row);
    for (size_t s = 0; s < outcomes->draws; s++) {
        evaluate(outcomes, s, &row, out + s * outcomes->count);
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    size_t count = outcomes->count;
    row_shapes row;
    find_logs(outcomes, &row);
    evaluate(outcomes, 0, &row, out->value);
    double *of_a = outcomes->work, *of_b = of_a + count, *of_n = of_b + count;
    double *by_eta = out->slopes, *by_phi = by_eta + count, *curvatures = out->curvatures;
    bc_digamma_each(row.a, count, of_a);
    bc_digamma_each(row.b, count, of_b);
    of_precision(bc_digamma_each, outcomes, &row, of_n);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double by_a = row.log_y[i] - of_a[i] + of_n[i], by_b = row.log_rest[i] - of_b[i] + of_n[i];
        by_eta[i] = row.a[i] * row.b[i] / row.n[i] * (by_a - by_b);
        by_phi[i] = row.a[i] * by_a + row.b[i] * by_b;
    }
    if (!curvatures) {
        return;
    }
    bc_trigamma_each(row.a, count, of_a);
    bc_trigamma_each(row.b, count, of_b);
    of_precision(bc_trigamma_each, outcomes, &row, of_n);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double a = row.a[i], b = row.b[i], n = row.n[i], moved = a * b / n;
        curvatures[i] = moved * moved * (of_a[i] + of_b[i]) - by_eta[i] * (b - a) / n;
        curvatures[count + i] = moved * (a * of_a[i] - b * of_b[i]) - by_eta[i];
        curvatures[2 * count + i] = a * a * of_a[i] + b * b * of_b[i] - n * n * of_n[i] - by_phi[i];
    }
}

/* The variance is μ (1 - μ) / (1 + n). */
static void start(const bc_model *model, const bc_rows *sample, double *constants) {
    const double *y = bc_rows_column(sample, model->response_at);
    const double *offset = bc_column_or_null(sample, model->offset_at);
    double total = bc_rows_total_weight(sample), mean = 0, squares = 0, offsets = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double share = sample->weights[i] / total;
        mean += share * y[i];
        squares += share * y[i] * y[i];
        offsets += offset ? share * offset[i] : 0;
    }
    double precision = mean * (1 - mean) / (squares - mean * mean) - 1;
    constants[0] = log(mean / (1 - mean)) - offsets;
    constants[1] = precision > 0 && precision < 1e12 ? log(precision) : constants[1];
}

BC_KERNEL static void find_mean(const bc_outcomes *outcomes, double *mean) {
    const double *eta = outcomes->eta;
    size_t count = outcomes->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        mean[i] = bc_chance(eta[i]);
    }
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double mean, bc_random *random) {
    double precision = exp(bc_regression_eta(model, 1, rows, index, theta));
    double part = bc_random_gamma(random, mean * precision);
    double whole = part + bc_random_gamma(random, (1 - mean) * precision);
    return whole > 0 ? part / whole : bc_random_uniform(random) < mean;
}

static const bc_own_parameter own[] = {
    {"precision", BC_LOG, .spread = true, .prior_mean = 2, .prior_sd = 2.5, .brms = "phi"}};

static const bc_distribution beta = {
    .own = own,
    .own_count = BC_COUNT(own),
    .hoists_constants = true,
    .density = "beta_lpdf(y, precision * inv_logit(eta), precision * inv_logit(-eta))",
    .brms = "Beta()",
    .start = start,
    .values = values,
    .add_sums = add_sums,
    .derivatives = derivatives,
    .mean = find_mean};

const bc_family bc_beta_family = {
    .name = "beta",
    .link = "logit",
    .response = BC_RESPONSE_SHARE,
    BC_REGRESSION(&beta),
    .takes_offset = true,
    .simulate = simulate,
};
