#include "api/export/first_version.h"

#include "core/linalg/factor.h"
#include "core/model/evaluate.h"
#include "core/model/priors.h"

#include <math.h>
#include <string.h>

enum { COMPARED_DRAWS = 64 };
/* Between the posteriors under the two priors. It moves no mean by more than 0.1 sd. */
static const double most_kl = 0.005;

typedef struct {
    const bc_model *model;
    bool mixed;
    size_t coefficients;                /* of the main predictors */
    double *center, *scale;             /* [term_count] */
    double *origin, *unit, *prior_sd;   /* [dimension] */
    double *theta, *converted, *values; /* room for a θ each */
} plain_terms;

static bool sums_to_constant(const bc_model *model, size_t term) {
    return model->terms[term].in_constant || (ptrdiff_t)term == model->lists->constant;
}

static void set_units(const plain_terms *plain) {
    const bc_model *model = plain->model;
    size_t terms = model->term_count;
    for (size_t t = 0; t < terms; t++) {
        const bc_term *term = &model->terms[t];
        bool rescaled = plain->mixed && (ptrdiff_t)t != model->lists->constant;
        double spread = model->has_intercept ? term->sd : hypot(term->mean, term->sd);
        plain->center[t] = rescaled ? model->has_intercept * term->mean : term->center;
        plain->scale[t] = rescaled ? (term->indicator ? 1 : spread) : term->scale;
    }
    for (size_t j = 0; j < model->dimension; j++) {
        const bc_parameter *parameter = &model->parameters[j];
        plain->origin[j] = (parameter->base ? parameter->base : parameter)->shift;
        plain->unit[j] = parameter->scale;
        plain->prior_sd[j] = parameter->prior_sd;
    }
    for (size_t t = 0; plain->mixed && t < terms; t++) {
        for (size_t j = t; j < plain->coefficients; j += terms) {
            plain->unit[j] = model->response_scale / plain->scale[t];
        }
    }
}

/* From bcore's θ to plain->converted. */
static void convert(const plain_terms *plain, const double *theta) {
    const bc_model *model = plain->model;
    double *out = plain->converted;
    for (size_t j = 0; j < model->dimension; j++) {
        out[j] = plain->mixed ? bc_parameter_value(model, j, theta)
                              : theta[j] + bc_mix_of(model->parameters[j].prior_mix, theta);
    }
    for (size_t t = 1; plain->mixed && t < model->term_count; t++) {
        for (size_t j = t; j < plain->coefficients; j += model->term_count) {
            out[j - t] += plain->center[t] * out[j];
        }
    }
    for (size_t j = 0; plain->mixed && j < model->dimension; j++) {
        out[j] = (out[j] - plain->origin[j]) / plain->unit[j];
    }
}

/* Each default prior moves the converted θ along one direction. */
static void set_marginal_priors(const plain_terms *plain) {
    const bc_model *model = plain->model;
    size_t d = model->dimension;
    memset(plain->prior_sd, 0, d * sizeof(double));
    for (size_t k = 0; k < d; k++) {
        memset(plain->theta, 0, d * sizeof(double));
        plain->theta[k] = model->parameters[k].prior_sd;
        for (size_t j = 0; j < d; j++) {
            plain->theta[j] -= bc_mix_of(model->parameters[j].prior_mix, plain->theta);
        }
        convert(plain, plain->theta);
        for (size_t j = 0; j < d; j++) {
            plain->prior_sd[j] = hypot(plain->prior_sd[j], plain->converted[j]);
        }
    }
}

static double log_prior_ratio(const plain_terms *plain, const double *theta) {
    const bc_model *model = plain->model;
    double sum = 0;
    convert(plain, theta);
    for (size_t j = 0; j < model->dimension; j++) {
        const bc_parameter *parameter = &model->parameters[j];
        double own = (theta[j] + bc_mix_of(parameter->prior_mix, theta)) / parameter->prior_sd;
        double other = plain->converted[j] / plain->prior_sd[j];
        sum += bc_named_prior_of(model, j) ? 0 : (other * other - own * own) / 2;
    }
    return sum;
}

/* The divergence is about half the variance of the priors' log ratio, over the posterior. */
static bc_status compare_priors(const plain_terms *plain, const api_outline *outline,
                                const bc_runtime *runtime, bool *agree, bc_error *error) {
    const bc_model *model = plain->model;
    BC_SCRATCH(scratch);
    bc_data data = {.model = model, .runtime = runtime, .rows = outline->rows};
    bc_expansion likelihood, prior;
    bc_symmetric curvature;
    bc_factor factor;
    double *no_ridge = BC_NEW(&scratch, double, model->dimension);
    BC_TRY(bc_log_likelihood_expansion(&data, outline->mode, &scratch, &likelihood, error));
    BC_TRY(bc_log_prior_expansion(model, outline->mode, &scratch, &prior, error));
    BC_TRY(
        bc_symmetric_sum(&likelihood.curvature, 1, &prior.curvature, &scratch, &curvature, error));
    BC_TRY(bc_factor_of(&curvature, no_ridge, model->pivots, 0, &scratch, &factor, error));
    bc_random random = bc_random_stream(0, "independent priors", 0);
    double at_mode = log_prior_ratio(plain, outline->mode), mean = 0, square = 0;
    for (size_t s = 0; s < COMPARED_DRAWS && factor.values; s++) {
        for (size_t j = 0; j < model->dimension; j++) {
            plain->theta[j] = bc_random_normal(&random);
        }
        bc_factor_solve_upper(&factor, plain->theta);
        for (size_t j = 0; j < model->dimension; j++) {
            plain->theta[j] += outline->mode[j];
        }
        double ratio = log_prior_ratio(plain, plain->theta) - at_mode;
        mean += ratio / COMPARED_DRAWS;
        square += ratio * ratio / COMPARED_DRAWS;
    }
    *agree = factor.values && (square - mean * mean) / 2 <= most_kl;
    return BC_OK;
}

/* Puts back what was taken out of each term's column, and standardises that. */
static void unmix_row(const plain_terms *plain) {
    const bc_model *model = plain->model;
    double *columns = plain->theta, *values = plain->values, others = 0;
    memcpy(columns, values, model->term_count * sizeof *values);
    for (size_t t = 0; t < model->term_count; t++) {
        const bc_term *term = &model->terms[t];
        values[t] = columns[t] * term->scale + term->center + bc_mix_of(term->margins, columns);
        others += term->in_constant ? values[t] : 0;
    }
    for (size_t t = 0; t < model->term_count; t++) {
        double value = values[t] - ((ptrdiff_t)t == model->lists->constant ? others : 0);
        bool whole = model->terms[t].indicator || sums_to_constant(model, t);
        values[t] = ((whole ? round(value) : value) - plain->center[t]) / plain->scale[t];
    }
}

static void put_design(api_data_writer *out, const plain_terms *plain, const bc_rows *rows) {
    const bc_model *model = plain->model;
    api_data_key(out, "X");
    api_data_open(out);
    for (size_t i = 0; i < rows->count && out->status == BC_OK; i++) {
        bc_rows row = bc_rows_slice(rows, i, 1);
        for (size_t t = 0; t < model->term_count; t++) {
            bc_term_values(&model->terms[t], &row, &plain->values[t]);
        }
        if (plain->mixed) {
            unmix_row(plain);
        }
        api_data_array(out, plain->values, model->term_count, 1);
    }
    api_data_close(out);
}

static bc_status put_priors(api_data_writer *out, const plain_terms *plain,
                            const api_outline *outline) {
    const bc_model *model = plain->model;
    bool independent = true;
    if (plain->mixed) {
        set_marginal_priors(plain);
        BC_TRY(compare_priors(plain, outline, out->runtime, &independent, out->error));
    }
    api_data_vector(out, "prior_sd", plain->prior_sd, model->dimension);
    api_data_scalar(out, "prior_sd_suffices", independent);
    size_t defaults = 0;
    for (size_t j = 0; j < model->dimension; j++) {
        if (!bc_named_prior_of(model, j)) {
            plain->values[defaults++] = (double)j + 1;
        }
    }
    if (defaults < model->dimension) {
        api_data_scalar(out, "D", (double)defaults);
        api_data_vector(out, "default_prior", plain->values, defaults);
    }
    return BC_OK;
}

bc_status api_put_first_version(api_data_writer *out, const api_outline *outline) {
    const bc_model *model = outline->model;
    const bc_distribution *distribution = model->family->distribution;
    size_t terms = model->term_count, d = model->dimension;
    api_data_key(out, "_columns");
    api_data_open(out);
    for (size_t t = 0; t < terms; t++) {
        api_data_text(out, model->terms[t].name);
    }
    api_data_close(out);
    if (model->family->input == BC_INPUT_EXPRESSION) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    plain_terms plain = {.model = model,
                         .mixed = distribution && api_mixes_terms(model),
                         .coefficients = distribution ? d - distribution->own_count : 0};
    double **arrays[] = {&plain.center,   &plain.scale, &plain.origin,    &plain.unit,
                         &plain.prior_sd, &plain.theta, &plain.converted, &plain.values};
    for (size_t a = 0; a < BC_COUNT(arrays); a++) {
        *arrays[a] = BC_NEW(&scratch, double, d);
    }
    BC_TRY(bc_arena_status(&scratch, out->error));
    set_units(&plain);
    api_data_scalar(out, "K", (double)terms);
    if (distribution && strcmp(outline->keys[0], "X") != 0) {
        put_design(out, &plain, outline->rows);
    }
    api_data_vector(out, "center", plain.center, terms);
    api_data_vector(out, "scale", plain.scale, terms);
    convert(&plain, outline->mode);
    api_data_vector(out, "theta", plain.converted, d);
    if (!model->family->report) {
        api_data_vector(out, "origin", plain.origin, d);
        api_data_vector(out, "unit", plain.unit, d);
    }
    return put_priors(out, &plain, outline);
}
