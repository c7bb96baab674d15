#include "core/model/families/links.h"

#include "core/base/products.h"
#include "core/model/elementary.h"
#include "core/model/families/tails.h"

void bc_chance_start(const bc_model *model, const bc_rows *sample, double *constants) {
    const double *trials = bc_column_or_null(sample, model->trials_at);
    const double *offset = bc_column_or_null(sample, model->offset_at);
    const double *y = bc_rows_column(sample, model->response_at);
    double successes = bc_dot(sample->weights, y, sample->count), total = 0, offsets = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double tries = sample->weights[i] * (trials ? trials[i] : 1);
        total += tries;
        offsets += offset ? tries * offset[i] : 0;
    }
    double log_odds = log((successes + 0.5) / (fmax(total - successes, 0) + 0.5));
    constants[0] = bc_point_of_odds(model->family->distribution->law, log_odds) -
                   (total > 0 ? offsets / total : 0);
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

void bc_log_start(const bc_model *model, const bc_rows *sample, double *constants) {
    const double *y = bc_rows_column(sample, model->response_at);
    constants[0] = log(bc_dot(sample->weights, y, sample->count) + 0.5) -
                   log_exposure(sample, bc_column_or_null(sample, model->offset_at));
}

BC_KERNEL void bc_log_mean(const bc_outcomes *outcomes, double *mean) {
    const double *eta = outcomes->eta;
    size_t count = outcomes->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        mean[i] = bc_exp(eta[i]);
    }
}

void bc_identity_mean(const bc_outcomes *outcomes, double *mean) {
    const bc_model *model = outcomes->model;
    for (size_t i = 0; i < outcomes->count; i++) {
        mean[i] = model->response_center + model->response_scale * outcomes->eta[i];
    }
}

void bc_identity_start(const bc_model *model, const bc_rows *sample, double *constants) {
    const double *y = bc_rows_column(sample, model->response_at);
    const double *offset = bc_column_or_null(sample, model->offset_at);
    double total = bc_rows_total_weight(sample), sum = 0, squares = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double value = y[i] - (offset ? offset[i] : 0);
        sum += sample->weights[i] * value;
        squares += sample->weights[i] * value * value;
    }
    double variance = squares / total - sum * sum / (total * total);
    constants[0] = sum / total;
    constants[1] = variance > 0 ? log(variance) / 2 : 0;
}
