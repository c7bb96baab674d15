#include "core/model/families/regression.h"

#include "core/model/families/counts.h"
#include "core/model/families/design_algebra.h"
#include "core/model/families/elementary.h"
#include "core/model/families/layout.h"

typedef struct {
    const bc_distribution *distribution;
    const double *log_factorials;
} regression;

/* How `work` is used for derivatives. */
typedef struct {
    bc_row_derivatives rows;
    double eta[BC_CHUNK_ROWS];
    double gram[];
} derivative_work;

bc_status bc_regression_layout(bc_model *model, const bc_distribution *distribution,
                               bc_arena *arena, bc_error *error) {
    size_t terms = model->term_count;
    regression *state = BC_NEW(arena, regression, 1);
    BC_TRY(bc_allocate_parameters(model, terms + (distribution->dispersion ? 1 : 0),
                                  "Use fewer predictors, or merge rare levels.", arena, error));
    bc_lay_out_coefficients(model, 0, NULL, arena);
    if (distribution->dispersion) {
        model->parameters[terms] = bc_dispersion_parameter(model->response_scale);
        bc_strings_add(&model->names, arena, "%s", distribution->dispersion);
    }
    bc_response response = model->family->response;
    state->distribution = distribution;
    if (response == BC_RESPONSE_COUNT || response == BC_RESPONSE_SUCCESSES) {
        state->log_factorials = bc_log_factorial_table(arena);
    }
    model->family_state = state;
    model->work_size =
        bc_max((size_t)BC_CHUNK_ROWS * BC_CHUNK_DRAWS,
               sizeof(derivative_work) / sizeof(double) + bc_design_gram_work(terms));
    return bc_arena_status(arena, error);
}

static const double *column_or_null(const bc_rows *rows, ptrdiff_t at) {
    return at < 0 ? NULL : bc_rows_column(rows, at);
}

static const bc_distribution *distribution_of(const bc_model *model) {
    return ((const regression *)model->family_state)->distribution;
}

static bc_outcomes outcomes_of(const bc_model *model, const bc_rows *rows, const double *thetas) {
    const regression *state = model->family_state;
    return (bc_outcomes){.count = rows->count,
                         .y = bc_rows_column(rows, model->response_at),
                         .weights = rows->weights,
                         .trials = column_or_null(rows, model->trials_at),
                         .log_factorials = state->log_factorials,
                         .log_dispersions = thetas + model->term_count,
                         .stride = model->dimension};
}

void bc_linear_predictors(const bc_model *model, const bc_rows *rows, const double *thetas,
                          size_t draws, double *eta) {
    bc_design_times(rows, model->term_count, column_or_null(rows, model->offset_at), thetas,
                    model->dimension, draws, eta);
}

bc_status bc_logit_start(const bc_model *model, const bc_rows *sample, bc_random *random,
                         const bc_runtime *runtime, double *theta, bc_error *error) {
    (void)random;
    memset(theta, 0, model->dimension * sizeof *theta);
    if (model->has_intercept && sample->count > 0) {
        const double *trials = column_or_null(sample, model->trials_at);
        const double *offset = column_or_null(sample, model->offset_at);
        const double *y = bc_rows_column(sample, model->response_at);
        double successes = bc_dot(sample->weights, y, sample->count), total = 0, offsets = 0;
        for (size_t i = 0; i < sample->count; i++) {
            double tries = sample->weights[i] * (trials ? trials[i] : 1);
            total += tries;
            offsets += offset ? tries * offset[i] : 0;
        }
        theta[0] = log((successes + 0.5) / (fmax(total - successes, 0) + 0.5)) -
                   (total > 0 ? offsets / total : 0);
    }
    return bc_checkpoint(runtime, error);
}

/* log Σ w exp(offset) */
static double log_exposure(const bc_rows *rows, const double *offset) {
    if (!offset) {
        return log(bc_rows_total_weight(rows));
    }
    double largest = -INFINITY, sum = 0;
    for (size_t i = 0; i < rows->count; i++) {
        largest = fmax(largest, offset[i]);
    }
    for (size_t i = 0; i < rows->count; i++) {
        sum += rows->weights[i] * exp(offset[i] - largest);
    }
    return largest + log(sum);
}

bc_status bc_log_start(const bc_model *model, const bc_rows *sample, bc_random *random,
                       const bc_runtime *runtime, double *theta, bc_error *error) {
    (void)random;
    memset(theta, 0, model->dimension * sizeof *theta);
    if (model->has_intercept && sample->count > 0) {
        const double *y = bc_rows_column(sample, model->response_at);
        theta[0] = log(bc_dot(sample->weights, y, sample->count) + 0.5) -
                   log_exposure(sample, column_or_null(sample, model->offset_at));
    }
    return bc_checkpoint(runtime, error);
}

BC_KERNEL void bc_log_predict_mean(const bc_model *model, const bc_rows *rows, const double *theta,
                                   double *mean, double *work) {
    size_t count = rows->count;
    bc_linear_predictors(model, rows, theta, 1, work);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        mean[i] = bc_exp(work[i]);
    }
}

void bc_regression_log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                                  size_t draws, double *out, double *work) {
    (void)work;
    bc_outcomes outcomes = outcomes_of(model, rows, thetas);
    bc_linear_predictors(model, rows, thetas, draws, out);
    distribution_of(model)->values(&outcomes, draws, out);
}

void bc_regression_add_log_likelihood(const bc_model *model, const bc_rows *rows,
                                      const double *thetas, size_t draws, double *sums,
                                      double *work) {
    bc_outcomes outcomes = outcomes_of(model, rows, thetas);
    bc_linear_predictors(model, rows, thetas, draws, work);
    const bc_distribution *distribution = distribution_of(model);
    if (distribution->add_sums) {
        distribution->add_sums(&outcomes, draws, work, sums);
        return;
    }
    distribution->values(&outcomes, draws, work);
    for (size_t s = 0; s < draws; s++) {
        sums[s] += bc_dot(rows->weights, work + s * rows->count, rows->count);
    }
}

static derivative_work *differentiate(const bc_model *model, const bc_rows *rows,
                                      const double *theta, bool second_order, double *work) {
    derivative_work *own = (derivative_work *)work;
    bc_outcomes outcomes = outcomes_of(model, rows, theta);
    bc_linear_predictors(model, rows, theta, 1, own->eta);
    distribution_of(model)->derivatives(&outcomes, own->eta, second_order, &own->rows);
    return own;
}

void bc_regression_add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                   bc_derivatives *sums, double *work) {
    size_t count = rows->count, terms = model->term_count, dimension = model->dimension;
    const double *w = rows->weights;
    derivative_work *own = differentiate(model, rows, theta, sums->curvature != NULL, work);
    bc_row_derivatives *each = &own->rows;

    sums->value += bc_dot(w, each->value, count);
    bc_multiply(w, each->slope, count, each->slope);
    bc_design_add_transposed(rows, terms, each->slope, sums->gradient);
    if (dimension > terms) {
        sums->gradient[terms] += bc_dot(w, each->dispersion_slope, count);
    }
    if (!sums->curvature) {
        return;
    }
    bc_multiply(w, each->bend, count, each->bend);
    bc_design_add_gram(rows, terms, each->bend, sums->curvature, dimension, own->gram);
    if (dimension > terms) {
        double *last_row = sums->curvature + terms * dimension;
        bc_multiply(w, each->cross_bend, count, each->cross_bend);
        bc_design_add_transposed(rows, terms, each->cross_bend, last_row);
        last_row[terms] += bc_dot(w, each->dispersion_bend, count);
    }
}

void bc_regression_partial(const bc_model *model, const bc_rows *rows, const double *theta,
                           size_t coordinate, double *out, double *work) {
    const bc_row_derivatives *each = &differentiate(model, rows, theta, false, work)->rows;
    if (coordinate < model->term_count) {
        bc_multiply(each->slope, bc_rows_column(rows, coordinate), rows->count, out);
    } else {
        memcpy(out, each->dispersion_slope, rows->count * sizeof *out);
    }
}

void bc_regression_link_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                    double *slope, double *bend, double *work) {
    const bc_row_derivatives *each = &differentiate(model, rows, theta, false, work)->rows;
    memcpy(slope, each->slope, rows->count * sizeof *slope);
    memcpy(bend, each->bend, rows->count * sizeof *bend);
}

BC_KERNEL double bc_regression_pearson(const bc_model *model, const bc_rows *rows,
                                       const double *theta, double *work) {
    const bc_row_derivatives *each = &differentiate(model, rows, theta, false, work)->rows;
    const double *w = rows->weights;
    size_t count = rows->count;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        double residual = each->slope[i], term = w[i] * residual * residual / each->bend[i];
        sum += residual == 0 ? 0 : term;
    }
    return sum;
}
