/* The chance of class k is in proportion to exp(η_k), where the first class has η = 0. */
#include "core/model/families/regression.h"
#include "core/model/families/shares.h"
#include "core/model/special.h"

#include <string.h>

/* Intercepts that fit the classes' shares. */
static void start(const bc_model *model, const bc_rows *sample, double *constants) {
    const double *y = bc_rows_column(sample, model->response_at);
    double first_weight = 0;
    for (size_t i = 0; i < sample->count; i++) {
        size_t k = (size_t)y[i];
        *(k == 0 ? &first_weight : &constants[k - 1]) += sample->weights[i];
    }
    for (size_t k = 0; k < model->predictor_count; k++) {
        constants[k] = log((constants[k] + 0.5) / (first_weight + 0.5));
    }
}

static void find_logits(const bc_outcomes *outcomes, size_t draw, double *logits) {
    size_t count = outcomes->count;
    memset(logits, 0, count * sizeof *logits);
    for (size_t k = 0; k < outcomes->model->predictor_count; k++) {
        memcpy(logits + (k + 1) * count, bc_eta(outcomes, k, draw), count * sizeof *logits);
    }
}

/* Sets out[i] = log p(y_i), after `normalise` has overwritten the logits in the work. */
static void evaluate(const bc_outcomes *outcomes, size_t draw,
                     void (*normalise)(double *, size_t, size_t, double *), double *out) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    double log_totals[BC_CHUNK_ROWS], *logits = outcomes->work;
    find_logits(outcomes, draw, logits);
    for (size_t i = 0; i < count; i++) {
        out[i] = isnan(y[i]) ? NAN : logits[(int)y[i] * count + i];
    }
    normalise(logits, outcomes->model->classes.count, count, log_totals);
    for (size_t i = 0; i < count; i++) {
        out[i] -= log_totals[i];
    }
}

static void values(const bc_outcomes *outcomes, double *out) {
    for (size_t s = 0; s < outcomes->draws; s++) {
        evaluate(outcomes, s, bc_log_totals, out + s * outcomes->count);
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    evaluate(outcomes, 0, bc_shares, out->value);
    for (size_t k = 1; k < outcomes->model->classes.count; k++) {
        const double *chance = outcomes->work + k * count;
        double class = k, *slope = out->slopes + (k - 1) * count;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            slope[i] = (y[i] == class ? 1 : 0) - chance[i];
        }
    }
}

/* p_a (1[a = b] - p_b) */
BC_KERNEL static bool curvature(const bc_outcomes *outcomes, size_t a, size_t b, double *out) {
    size_t count = outcomes->count;
    const double *p_a = outcomes->work + (a + 1) * count, *p_b = outcomes->work + (b + 1) * count;
    double same = a == b;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = p_a[i] * (same - p_b[i]);
    }
    return true;
}

static void mean(const bc_outcomes *outcomes, double *chances) {
    double log_totals[BC_CHUNK_ROWS];
    find_logits(outcomes, 0, chances);
    bc_shares(chances, outcomes->model->classes.count, outcomes->count, log_totals);
}

static void write_density(const bc_model *model, bc_density_writer *writer) {
    BC_SCRATCH_BUFFER(logits);
    for (size_t k = 0; k < model->predictor_count; k++) {
        bc_density_add(writer, (bc_row_condition){model->response_at, .value = k + 1}, "eta%zu", k);
        bc_buffer_printf(&logits, ", eta%zu", k);
    }
    bc_density_add(writer, BC_EVERY_ROW, "-log_sum_exp(0%s)", logits.failed ? "," : logits.bytes);
}

static const bc_distribution categorical = {.write_density = write_density,
                                            .brms = "categorical()",
                                            .predictor_a_class = true,
                                            .start = start,
                                            .values = values,
                                            .derivatives = derivatives,
                                            .curvature = curvature,
                                            .mean = mean};

const bc_family bc_softmax_family = {
    .name = "softmax",
    .link = "logit",
    .concave = true,
    .response = BC_RESPONSE_CLASS,
    BC_REGRESSION(&categorical),
};
