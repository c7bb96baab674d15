#include "core/model/families/survival.h"

#include "core/model/elementary.h"
#include "core/model/families/location.h"
#include "core/model/families/regression.h"

enum { MOST_STEPS = 200 };

bool bc_has_tails(const bc_model *model) {
    return model->family->distribution && model->family->distribution->location;
}

static bool is_positive(const bc_model *model) {
    return model->family->response != BC_RESPONSE_REAL;
}

static double response_at(const bc_model *model, double point) {
    return is_positive(model) ? exp(point) : model->response_center + model->response_scale * point;
}

/* Sets the residuals, which come as a first guess, to those that have this log chance on `side`.
 * A log tail is concave, so Newton's method nears them from one side after its first step. */
static void invert(const bc_location *location, bc_residuals at, double side, double log_chance,
                   double *residuals) {
    double sides[BC_CHUNK_ROWS], value[BC_CHUNK_ROWS];
    double slopes[2 * BC_CHUNK_ROWS], curvatures[3 * BC_CHUNK_ROWS], miss = 1;
    sides[0] = side;
    bc_repeat_first(sides, at.count);
    at.values = residuals;
    for (int step = 0; step < MOST_STEPS && miss > 1e-7; step++) {
        location->tails(&at, sides, &(bc_row_derivatives){value, slopes, curvatures});
        miss = 0;
        for (size_t i = 0; i < at.count; i++) {
            residuals[i] += (value[i] - log_chance) / slopes[i];
            miss = fmax(miss, fabs(value[i] - log_chance));
        }
    }
}

double bc_censored_scale(const bc_model *model, const double *theta) {
    ptrdiff_t at = model->predictor_count > 1 ? model->predictors[1].intercept : -1;
    if (model->censoring_at < 0 || at < 0) {
        return INFINITY;
    }
    return exp(model->family->distribution->own->widens ? theta[at] : -theta[at]);
}

void bc_find_medians(const bc_model *model, const bc_rows *rows, const double *theta, double *out,
                     double *work) {
    bc_outcomes outcomes = bc_regression_outcomes(model, rows, theta, 1, work);
    size_t distinct = bc_distinct_count(&outcomes, 1);
    double residuals[BC_CHUNK_ROWS] = {0};
    bc_residuals at = {distinct, NULL, bc_eta(&outcomes, 1, 0), bc_varies(&outcomes, 1)};
    invert(model->family->distribution->location, at, BC_BELOW, -M_LN2, residuals);
    for (size_t i = 0; i < rows->count; i++) {
        out[i] = response_at(model, outcomes.eta[i] + residuals[at.varies ? i : 0]);
    }
}

BC_KERNEL void bc_find_survival(const bc_model *model, const bc_rows *rows, const double *theta,
                                double time, double *out, double *work) {
    bc_outcomes outcomes = bc_regression_outcomes(model, rows, theta, 1, work);
    size_t count = rows->count;
    double residuals[BC_CHUNK_ROWS], sides[BC_CHUNK_ROWS];
    double point = is_positive(model) ? log(fmax(time, 0))
                                      : (time - model->response_center) / model->response_scale;
    for (size_t i = 0; i < count; i++) {
        residuals[i] = point - outcomes.eta[i];
        sides[i] = BC_ABOVE;
    }
    bc_residuals at = {count, residuals, bc_eta(&outcomes, 1, 0), bc_varies(&outcomes, 1)};
    model->family->distribution->location->tails(&at, sides, &(bc_row_derivatives){.value = out});
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = bc_exp(out[i]);
    }
}

/* The bounds are in a row's units, and may be infinite. */
static double draw_between(const bc_model *model, const bc_rows *rows, size_t index,
                           const double *theta, const double bounds[2], bc_random *random) {
    const bc_location *location = model->family->distribution->location;
    double eta = bc_regression_eta(model, 0, rows, index, theta), ends[2], tails[2];
    double phi = bc_regression_eta(model, 1, rows, index, theta);
    for (size_t k = 0; k < 2; k++) {
        ends[k] = (is_positive(model) ? log(fmax(bounds[k], 0)) : bounds[k]) - eta;
    }
    double side = ends[0] + ends[1] < 0 ? BC_BELOW : BC_ABOVE;
    location->tails(&(bc_residuals){2, ends, &phi, false}, (double[]){side, side},
                    &(bc_row_derivatives){.value = tails});
    size_t outer = side > 0;
    double inner_share = isfinite(ends[1 - outer]) ? exp(tails[1 - outer] - tails[outer]) : 0;
    double log_chance = tails[outer] + log1p(-bc_random_uniform(random) * (1 - inner_share));
    /* Newton's first step is short from a bound that is far out, and on the smaller tail. */
    double residual = tails[outer] < -M_LN2 ? ends[outer] : 0;
    if (log_chance > -M_LN2) {
        log_chance = log(-expm1(log_chance));
        side = -side;
    }
    invert(location, (bc_residuals){1, NULL, &phi, false}, side, log_chance, &residual);
    return response_at(model, eta + fmin(fmax(residual, ends[0]), ends[1]));
}

double bc_complete_response(const bc_model *model, const bc_rows *rows, size_t index,
                            const double *theta, bc_random *random) {
    double y = bc_rows_column(rows, model->response_at)[index];
    double code = bc_rows_column(rows, model->censoring_at)[index], bounds[] = {y, INFINITY};
    if (code == BC_UNCENSORED) {
        return model->response_center + model->response_scale * y;
    }
    if (code == BC_LEFT_CENSORED) {
        bounds[0] = -INFINITY;
        bounds[1] = y;
    } else if (code == BC_INTERVAL_CENSORED) {
        bounds[1] = bc_rows_column(rows, model->upper_at)[index];
    }
    return draw_between(model, rows, index, theta, bounds, random);
}

double bc_response_after_start(const bc_model *model, const bc_rows *rows, size_t index,
                               const double *theta, bc_random *random) {
    double bounds[] = {bc_rows_column(rows, model->start_at)[index], INFINITY};
    return draw_between(model, rows, index, theta, bounds, random);
}
