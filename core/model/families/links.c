#include "core/model/families/links.h"

#include "core/base/products.h"
#include "core/model/families/elementary.h"

static const double *column_or_null(const bc_rows *rows, ptrdiff_t at) {
    return at < 0 ? NULL : bc_rows_column(rows, (size_t)at);
}

void bc_logit_start(const bc_model *model, const bc_rows *sample, double *constants) {
    const double *trials = column_or_null(sample, model->trials_at);
    const double *offset = column_or_null(sample, model->offset_at);
    const double *y = bc_rows_column(sample, model->response_at);
    double successes = bc_dot(sample->weights, y, sample->count), total = 0, offsets = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double tries = sample->weights[i] * (trials ? trials[i] : 1);
        total += tries;
        offsets += offset ? tries * offset[i] : 0;
    }
    constants[0] = log((successes + 0.5) / (fmax(total - successes, 0) + 0.5)) -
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
                   log_exposure(sample, column_or_null(sample, model->offset_at));
}

BC_KERNEL void bc_log_mean(const bc_outcomes *outcomes, double *mean) {
    const double *eta = outcomes->eta;
    size_t count = outcomes->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        mean[i] = bc_exp(eta[i]);
    }
}
