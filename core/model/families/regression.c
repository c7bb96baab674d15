#include "core/model/families/regression.h"

#include "core/base/products.h"
#include "core/base/simd.h"
#include "core/model/tiles.h"

#include <string.h>

/* `work` holds arrays of a chunk's length: the distribution's own, then the predictors. For
 * derivatives, those are followed by one pair's curvature, bc_row_derivatives and the tiles' work.
 */
static size_t own_arrays(const bc_model *model) {
    return 2 * model->predictor_count + model->family->distribution->spare_arrays;
}

static size_t predictor_arrays(const bc_model *model) {
    /* Setting the zeros apart is done once a call, so it should serve a whole chunk of draws. */
    return model->family->distribution->rest ? BC_CHUNK_DRAWS * model->predictor_count
                                             : bc_max(BC_CHUNK_DRAWS, model->predictor_count);
}

static size_t curvature_arrays(const bc_model *model) {
    size_t k = model->predictor_count;
    return model->family->distribution->curvature ? 0 : k * (k + 1) / 2;
}

size_t bc_regression_work(const bc_model *model) {
    size_t k = model->predictor_count;
    return BC_CHUNK_ROWS *
               (own_arrays(model) + k + predictor_arrays(model) + 2 + curvature_arrays(model)) +
           bc_tiles_work(model);
}

bc_outcomes bc_regression_outcomes(const bc_model *model, const bc_rows *rows, const double *thetas,
                                   size_t draws, double *work) {
    bc_outcomes outcomes = {.model = model,
                            .rows = rows,
                            .count = rows->count,
                            .draws = draws,
                            .y = bc_column_or_null(rows, model->response_at),
                            .weights = rows->weights,
                            .trials = bc_column_or_null(rows, model->trials_at),
                            .log_factorials = model->family_state,
                            .eta = work + own_arrays(model) * BC_CHUNK_ROWS,
                            .work = work,
                            .spare = work + 2 * model->predictor_count * BC_CHUNK_ROWS};
    for (size_t k = 0; thetas && k < model->predictor_count; k++) {
        const bc_predictor *predictor = &model->predictors[k];
        if (predictor->varies || !model->family->distribution->hoists_constants) {
            bc_predictor_values(predictor, rows, thetas, model->dimension, draws,
                                bc_eta(&outcomes, k, 0));
            continue;
        }
        for (size_t s = 0; s < draws; s++) {
            *bc_eta(&outcomes, k, s) = thetas[s * model->dimension + (size_t)predictor->intercept];
        }
    }
    return outcomes;
}

double bc_regression_eta(const bc_model *model, size_t k, const bc_rows *rows, size_t index,
                         const double *theta) {
    const bc_predictor *predictor = &model->predictors[k];
    if (!predictor->varies) {
        return theta[predictor->intercept];
    }
    double eta;
    bc_rows row = bc_rows_slice(rows, index, 1);
    bc_predictor_values(predictor, &row, theta, model->dimension, 1, &eta);
    return eta;
}

bc_status bc_regression_start(const bc_model *model, const bc_rows *sample, bc_random *random,
                              const bc_runtime *runtime, double *theta, bc_error *error) {
    (void)random;
    BC_SCRATCH(scratch);
    double *constants = BC_NEW(&scratch, double, model->predictor_count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t j = 0; j < model->dimension; j++) {
        const bc_parameter *parameter = &model->parameters[j];
        theta[j] = parameter->prior == BC_HALF_T_PRIOR ? -1 : parameter->prior_mean;
    }
    for (size_t k = 0; k < model->predictor_count; k++) {
        ptrdiff_t intercept = model->predictors[k].intercept;
        constants[k] = intercept < 0 ? 0 : theta[intercept];
    }
    if (sample->count > 0 && model->family->distribution->start) {
        model->family->distribution->start(model, sample, constants);
    }
    for (size_t k = 0; k < model->predictor_count; k++) {
        if (model->predictors[k].intercept >= 0) {
            theta[model->predictors[k].intercept] = constants[k];
        }
    }
    return bc_checkpoint(runtime, error);
}

static size_t draws_at_once(const bc_model *model) {
    return predictor_arrays(model) / model->predictor_count;
}

void bc_regression_log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                                  size_t draws, double *out, double *work) {
    for (size_t s = 0, most = draws_at_once(model); s < draws; s += most) {
        bc_outcomes outcomes = bc_regression_outcomes(model, rows, thetas + s * model->dimension,
                                                      bc_min(most, draws - s), work);
        model->family->distribution->values(&outcomes, out + s * rows->count);
    }
}

void bc_add_outcome_sums(const bc_outcomes *outcomes, double *sums) {
    const bc_distribution *distribution = outcomes->model->family->distribution;
    if (distribution->add_sums) {
        distribution->add_sums(outcomes, sums);
    } else {
        bc_add_value_sums(outcomes, sums);
    }
}

void bc_add_value_sums(const bc_outcomes *outcomes, double *sums) {
    outcomes->model->family->distribution->values(outcomes, outcomes->eta);
    for (size_t s = 0; s < outcomes->draws; s++) {
        sums[s] += bc_dot(outcomes->weights, bc_eta(outcomes, 0, s), outcomes->count);
    }
}

void bc_regression_add_log_likelihood(const bc_model *model, const bc_rows *rows,
                                      const double *thetas, size_t draws, double *sums,
                                      double *work) {
    for (size_t s = 0, most = draws_at_once(model); s < draws; s += most) {
        bc_outcomes outcomes = bc_regression_outcomes(model, rows, thetas + s * model->dimension,
                                                      bc_min(most, draws - s), work);
        bc_add_outcome_sums(&outcomes, sums + s);
    }
}

typedef struct {
    bc_outcomes outcomes;
    bc_row_derivatives each;
    double *pair, *tile_work;
} differentiated;

static differentiated differentiate(const bc_model *model, const bc_rows *rows, const double *theta,
                                    bool second_order, double *work) {
    size_t k = model->predictor_count, curvatures = curvature_arrays(model);
    differentiated d = {.outcomes = bc_regression_outcomes(model, rows, theta, 1, work)};
    d.pair = d.outcomes.eta + k * BC_CHUNK_ROWS;
    d.each.value = d.pair + BC_CHUNK_ROWS;
    d.each.slopes = d.each.value + BC_CHUNK_ROWS;
    d.each.curvatures = second_order && curvatures ? d.each.slopes + k * BC_CHUNK_ROWS : NULL;
    d.tile_work = d.each.slopes + (k + curvatures) * BC_CHUNK_ROWS;
    model->family->distribution->derivatives(&d.outcomes, &d.each);
    return d;
}

static const double *curvature_of(const differentiated *d, size_t a, size_t b) {
    const bc_distribution *distribution = d->outcomes.model->family->distribution;
    if (!distribution->curvature) {
        return d->each.curvatures + (a * (a + 1) / 2 + b) * d->outcomes.count;
    }
    return distribution->curvature(&d->outcomes, a, b, d->pair) ? d->pair : NULL;
}

static const double *weighted_curvature(void *context, size_t a, size_t b) {
    const differentiated *d = context;
    const double *curvature = curvature_of(d, a, b);
    if (curvature) {
        bc_multiply(d->outcomes.weights, curvature, d->outcomes.count, d->pair);
    }
    return curvature ? d->pair : NULL;
}

void bc_regression_add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                   bc_derivatives *sums, double *work) {
    size_t count = rows->count;
    differentiated d = differentiate(model, rows, theta, sums->curvature != NULL, work);
    sums->value += bc_dot(rows->weights, d.each.value, count);
    for (size_t k = 0; k < model->predictor_count; k++) {
        bc_multiply(rows->weights, d.each.slopes + k * count, count, d.pair);
        bc_predictor_add_gradient(&model->predictors[k], rows, d.pair, sums->gradient);
    }
    if (sums->curvature) {
        bc_tiles_add(model, rows, weighted_curvature, &d, sums, d.tile_work);
    }
}

void bc_regression_partial(const bc_model *model, const bc_rows *rows, const double *theta,
                           size_t coordinate, double *out, double *work) {
    differentiated d = differentiate(model, rows, theta, false, work);
    memset(out, 0, rows->count * sizeof *out);
    for (size_t k = 0; k < model->predictor_count; k++) {
        bc_predictor_add_partial(&model->predictors[k], rows, d.each.slopes + k * rows->count,
                                 coordinate, out);
    }
}

void bc_regression_main_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                    double *slope, double *curvature, double *work) {
    differentiated d = differentiate(model, rows, theta, true, work);
    const double *own = curvature_of(&d, 0, 0);
    memcpy(slope, d.each.slopes, rows->count * sizeof *slope);
    own ? memcpy(curvature, own, rows->count * sizeof *own)
        : memset(curvature, 0, rows->count * sizeof *own);
}

BC_KERNEL double bc_regression_pearson(const bc_model *model, const bc_rows *rows,
                                       const double *theta, double *work) {
    differentiated d = differentiate(model, rows, theta, true, work);
    const double *w = rows->weights, *residuals = d.each.slopes, *variances = d.each.curvatures;
    size_t count = rows->count;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        double term = w[i] * residuals[i] * residuals[i] / variances[i];
        sum += residuals[i] == 0 ? 0 : term;
    }
    return sum;
}

void bc_regression_predict_mean(const bc_model *model, const bc_rows *rows, const double *theta,
                                double *mean, double *work) {
    bc_outcomes outcomes = bc_regression_outcomes(model, rows, theta, 1, work);
    model->family->distribution->mean(&outcomes, mean);
}
