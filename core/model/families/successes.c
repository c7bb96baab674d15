#include "core/model/families/successes.h"

#include "core/model/elementary.h"
#include "core/model/families/counts.h"
#include "core/model/families/links.h"
#include "core/model/families/regression.h"
#include "core/model/families/tails.h"

BC_KERNEL void bc_log_ways(const bc_outcomes *outcomes, double *out) {
    const double *y = outcomes->y, *trials = outcomes->trials;
    size_t count = outcomes->count;
    double of_successes[BC_CHUNK_ROWS], of_failures[BC_CHUNK_ROWS];
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = trials[i] - y[i];
    }
    bc_log_factorials(outcomes->log_factorials, out, count, of_failures);
    bc_log_factorials(outcomes->log_factorials, y, count, of_successes);
    bc_log_factorials(outcomes->log_factorials, trials, count, out);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] -= of_successes[i] + of_failures[i];
    }
}

static bc_law law_of(const bc_model *model) {
    return model->family->distribution->law;
}

/* A count of 0 wins over an infinite tail. */
BC_KERNEL static void combine(const bc_outcomes *outcomes, const double *of_success,
                              const double *of_failure, const double *constant, double *out) {
    const double *y = outcomes->y, *trials = outcomes->trials;
    size_t count = outcomes->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double failures = trials[i] - y[i], missed = failures * of_failure[i];
        out[i] = y[i] * of_success[i] + (failures == 0 ? 0 : missed);
    }
#pragma omp simd
    for (size_t i = 0; i < (constant ? count : 0); i++) {
        out[i] += constant[i];
    }
}

/* `fixed` has each row's log ways or, with one trial, the side of η that its outcome is on. */
static void find_fixed(const bc_outcomes *outcomes, double *fixed) {
    if (outcomes->trials) {
        bc_log_ways(outcomes, fixed);
        return;
    }
    for (size_t i = 0; i < outcomes->count; i++) {
        fixed[i] = 2 * outcomes->y[i] - 1;
    }
}

static void evaluate(const bc_outcomes *outcomes, const double *eta, const double *fixed,
                     const bc_row_derivatives *out) {
    bc_law law = law_of(outcomes->model);
    if (!outcomes->trials) {
        bc_log_tails(law, outcomes->count, eta, fixed, out);
        return;
    }
    double of[2][3][BC_CHUNK_ROWS];
    for (size_t k = 0; k < 2; k++) {
        bc_log_tail(law, outcomes->count, eta, k ? BC_ABOVE : BC_BELOW,
                    &(bc_row_derivatives){of[k][0], out->slopes ? of[k][1] : NULL, of[k][2]});
    }
    combine(outcomes, of[0][0], of[1][0], fixed, out->value);
    if (out->slopes) {
        combine(outcomes, of[0][1], of[1][1], NULL, out->slopes);
        combine(outcomes, of[0][2], of[1][2], NULL, out->curvatures);
    }
}

static void values(const bc_outcomes *outcomes, double *out) {
    double fixed[BC_CHUNK_ROWS];
    find_fixed(outcomes, fixed);
    for (size_t s = 0; s < outcomes->draws; s++) {
        evaluate(outcomes, bc_eta(outcomes, 0, s), fixed,
                 &(bc_row_derivatives){.value = out + s * outcomes->count});
    }
}

static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    double fixed[BC_CHUNK_ROWS], *curvatures = out->curvatures ? out->curvatures : outcomes->work;
    find_fixed(outcomes, fixed);
    evaluate(outcomes, outcomes->eta, fixed,
             &(bc_row_derivatives){out->value, out->slopes, curvatures});
}

BC_KERNEL static void find_chances(const bc_outcomes *outcomes, double side, double *out) {
    size_t count = outcomes->count;
    bc_log_tail(law_of(outcomes->model), count, outcomes->eta, side,
                &(bc_row_derivatives){.value = out});
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = bc_exp(out[i]);
    }
}

static void mean(const bc_outcomes *outcomes, double *out) {
    if (!outcomes->trials) {
        find_chances(outcomes, BC_ABOVE, out);
        find_chances(outcomes, BC_BELOW, out + outcomes->count);
        return;
    }
    find_chances(outcomes, BC_BELOW, out);
    for (size_t i = 0; i < outcomes->count; i++) {
        out[i] *= outcomes->trials[i];
    }
}

double bc_successes_pearson(const bc_model *model, const bc_rows *rows, const double *theta,
                            double *work) {
    bc_outcomes outcomes = bc_regression_outcomes(model, rows, theta, 1, work);
    double hits[BC_CHUNK_ROWS], misses[BC_CHUNK_ROWS], sum = 0;
    find_chances(&outcomes, BC_BELOW, hits);
    find_chances(&outcomes, BC_ABOVE, misses);
    for (size_t i = 0; i < rows->count; i++) {
        double expected = outcomes.trials[i] * hits[i], residual = outcomes.y[i] - expected;
        sum += residual == 0 ? 0 : rows->weights[i] * residual * residual / (expected * misses[i]);
    }
    return sum;
}

static void write_density(const bc_model *model, bc_density_writer *writer) {
    BC_SCRATCH_BUFFER(hit);
    BC_SCRATCH_BUFFER(miss);
    bc_print_log_tail(law_of(model), BC_BELOW, "eta", &hit);
    bc_print_log_tail(law_of(model), BC_ABOVE, "eta", &miss);
    const char *success = bc_density_text(writer, &hit), *failure = bc_density_text(writer, &miss);
    if (model->trials_at >= 0) {
        bc_density_add(writer, BC_EVERY_ROW, "lchoose(trials, y) + y * (%s) + (trials - y) * (%s)",
                       success, failure);
        return;
    }
    bc_density_add(writer, (bc_row_condition){model->response_at, .value = 1}, "%s", success);
    bc_density_add(writer, (bc_row_condition){model->response_at, .value = 0}, "%s", failure);
}

#define SUCCESSES(of, name)                                                                        \
    {                                                                                              \
        .law = (of), .write_density = write_density, .brms = (name), .start = bc_chance_start,     \
        .values = values, .derivatives = derivatives, .mean = mean                                 \
    }

const bc_distribution bc_bernoulli_probit = SUCCESSES(BC_NORMAL_LAW, "bernoulli(\"probit\")");
const bc_distribution bc_bernoulli_cloglog = SUCCESSES(BC_EXTREME_LAW, "bernoulli(\"cloglog\")");
const bc_distribution bc_binomial_probit = SUCCESSES(BC_NORMAL_LAW, "binomial(\"probit\")");
const bc_distribution bc_binomial_cloglog = SUCCESSES(BC_EXTREME_LAW, "binomial(\"cloglog\")");
