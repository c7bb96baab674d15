/* The chance of class k is in proportion to exp(x·β_k), with β_0 = 0. θ is β_1, β_2, … */
#include "core/model/families/design_algebra.h"
#include "core/model/families/layout.h"
#include "core/model/families/shares.h"
#include "core/model/special.h"

#include <string.h>

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    size_t classes = model->classes.count, terms = model->term_count;
    BC_TRY(bc_allocate_parameters(model, (classes - 1) * terms,
                                  "Use fewer predictors, or merge rare classes.", arena, error));
    for (size_t k = 1; k < classes; k++) {
        bc_lay_out_coefficients(model, (k - 1) * terms, model->classes.items[k], arena);
    }
    model->work_size = classes * BC_CHUNK_ROWS + terms * terms + bc_design_gram_work(terms);
    return bc_arena_status(arena, error);
}

/* No effects, and intercepts that fit the classes' shares. */
static bc_status start(const bc_model *model, const bc_rows *sample, bc_random *random,
                       const bc_runtime *runtime, double *theta, bc_error *error) {
    (void)random;
    memset(theta, 0, model->dimension * sizeof *theta);
    if (!model->has_intercept) {
        return BC_OK;
    }
    const double *y = bc_rows_column(sample, model->response_at);
    double first_weight = 0;
    for (size_t i = 0; i < sample->count; i++) {
        size_t k = (size_t)y[i];
        *(k == 0 ? &first_weight : &theta[(k - 1) * model->term_count]) += sample->weights[i];
    }
    for (size_t j = 0; j < model->dimension; j += model->term_count) {
        theta[j] = log((theta[j] + 0.5) / (first_weight + 0.5));
    }
    return bc_checkpoint(runtime, error);
}

static void find_logits(const bc_model *model, const bc_rows *rows, const double *theta,
                        double *logits) {
    size_t terms = model->term_count;
    memset(logits, 0, rows->count * sizeof *logits);
    bc_design_times(rows, terms, NULL, theta, terms, model->classes.count - 1,
                    logits + rows->count);
}

/* Sets values[i] = log p(y_i), after `normalise` has overwritten the logits. */
static void evaluate(const bc_model *model, const bc_rows *rows, const double *theta,
                     void (*normalise)(double *, size_t, size_t, double *), double *logits,
                     double *values) {
    const double *y = bc_rows_column(rows, model->response_at);
    size_t count = rows->count;
    double log_totals[BC_CHUNK_ROWS];
    find_logits(model, rows, theta, logits);
    for (size_t i = 0; i < count; i++) {
        values[i] = isnan(y[i]) ? NAN : logits[(int)y[i] * count + i];
    }
    normalise(logits, model->classes.count, count, log_totals);
    for (size_t i = 0; i < count; i++) {
        values[i] -= log_totals[i];
    }
}

static void log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                           size_t draws, double *out, double *work) {
    for (size_t s = 0; s < draws; s++) {
        evaluate(model, rows, thetas + s * model->dimension, bc_log_totals, work,
                 out + s * rows->count);
    }
}

/* out[i] = factor[i] (1[y_i = k] - chance[i]) */
BC_KERNEL static void scaled_residuals(const double *y, size_t k, const double *chance,
                                       const double *factor, size_t count, double *out) {
    double class = k;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = factor[i] * ((y[i] == class ? 1 : 0) - chance[i]);
    }
}

/* Block (a, b) is Xᵀ diag(w p_a (1[a = b] - p_b)) X. It is symmetric, so half of it is computed. */
BC_KERNEL static void add_curvature(const bc_model *model, const bc_rows *rows,
                                    const double *chances, double *curvature, double *work) {
    size_t count = rows->count, terms = model->term_count, dimension = model->dimension;
    const double *w = rows->weights;
    double bend[BC_CHUNK_ROWS], *half = work;
    for (size_t a = 0; a + 1 < model->classes.count; a++) {
        for (size_t b = 0; b <= a; b++) {
            const double *p_a = chances + (a + 1) * count, *p_b = chances + (b + 1) * count;
            double same = a == b, *block = curvature + (a * dimension + b) * terms;
#pragma omp simd
            for (size_t i = 0; i < count; i++) {
                bend[i] = w[i] * p_a[i] * (same - p_b[i]);
            }
            memset(half, 0, terms * terms * sizeof *half);
            bc_design_add_gram(rows, terms, bend, half, terms, work + terms * terms);
            for (size_t i = 0; i < terms; i++) {
                for (size_t j = 0; j < terms; j++) {
                    block[i * dimension + j] += half[bc_max(i, j) * terms + bc_min(i, j)];
                }
            }
        }
    }
}

static void add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                            bc_derivatives *sums, double *work) {
    size_t count = rows->count, terms = model->term_count, classes = model->classes.count;
    const double *y = bc_rows_column(rows, model->response_at);
    double each[BC_CHUNK_ROWS], *chances = work;
    evaluate(model, rows, theta, bc_shares, chances, each);
    sums->value += bc_dot(rows->weights, each, count);
    for (size_t k = 1; k < classes; k++) {
        scaled_residuals(y, k, chances + k * count, rows->weights, count, each);
        bc_design_add_transposed(rows, terms, each, sums->gradient + (k - 1) * terms);
    }
    if (sums->curvature) {
        add_curvature(model, rows, chances, sums->curvature, work + classes * BC_CHUNK_ROWS);
    }
}

static void predict_mean(const bc_model *model, const bc_rows *rows, const double *theta,
                         double *mean, double *work) {
    (void)work;
    double log_totals[BC_CHUNK_ROWS];
    find_logits(model, rows, theta, mean);
    bc_shares(mean, model->classes.count, rows->count, log_totals);
}

static void partial(const bc_model *model, const bc_rows *rows, const double *theta,
                    size_t coordinate, double *out, double *work) {
    size_t k = 1 + coordinate / model->term_count;
    predict_mean(model, rows, theta, work, NULL);
    scaled_residuals(bc_rows_column(rows, model->response_at), k, work + k * rows->count,
                     bc_rows_column(rows, coordinate % model->term_count), rows->count, out);
}

const bc_family bc_softmax_family = {
    .name = "softmax",
    .input = BC_INPUT_REGRESSION,
    .response = BC_RESPONSE_CLASS,
    .layout = layout,
    .start = start,
    .log_likelihood = log_likelihood,
    .add_derivatives = add_derivatives,
    .partial = partial,
    .predict_mean = predict_mean,
};
