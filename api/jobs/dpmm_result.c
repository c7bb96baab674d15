#include "api/jobs/dpmm_result.h"

#include "api/jobs/dpmm_request.h"

#include <math.h>

/* Beyond this many columns, a diagonal covariance is reported as its diagonal. */
enum { MOST_PADDED_COLUMNS = 100, FACTORS_VERSION = 1 };

static size_t matrix_entries(bc_shape shape) {
    size_t d = shape.dimension;
    return d <= MOST_PADDED_COLUMNS ? d * d : bc_matrix_size(shape);
}

size_t api_dpmm_json_memory(bc_shape shape, size_t clusters) {
    const size_t bytes_a_number = 96;
    return bytes_a_number * clusters * (matrix_entries(shape) + 6 * shape.dimension + 64);
}

/* The record's symmetric matrix, as rows. */
static json_t *matrix_of(bc_shape shape, const double *record) {
    json_t *rows = json_array();
    for (size_t i = 0; i < shape.dimension; i++) {
        json_t *row = json_array();
        for (size_t j = 0; j < shape.dimension; j++) {
            size_t at = bc_diagonal_at(shape, bc_min(i, j)) + bc_max(i, j) - bc_min(i, j);
            bool stored = i == j || shape.covariance == BC_COVARIANCE_FULL;
            api_append(&row, api_number(stored ? record[at] : 0));
        }
        api_append(&rows, row);
    }
    return rows;
}

/* √(scatter / weight) of each column: the rows alone, without the prior. */
static json_t *spread_of(bc_shape shape, const double *moments) {
    json_t *spread = json_array();
    for (size_t j = 0; j < shape.dimension; j++) {
        double scatter = fmax(moments[bc_diagonal_at(shape, j)], 0);
        api_append(&spread, api_number(scatter > 0 ? sqrt(scatter / moments[0]) : 0));
    }
    return spread;
}

static json_t *cluster_of(const api_dpmm_state *fit, size_t c) {
    const bc_cluster_prior *prior = &fit->mixture.prior;
    size_t d = prior->shape.dimension;
    double *record = fit->mixture.work;
    const double *moments = bc_mixture_moments(&fit->mixture, fit->listing.components[c]);
    bc_component_summary(prior, moments, record);
    json_t *mean_sd = json_array();
    for (size_t j = 0; j < d; j++) {
        double variance = record[bc_diagonal_at(prior->shape, j)];
        api_append(&mean_sd, api_number(sqrt(variance / (prior->strength[j] + record[0]))));
    }
    json_t *cluster = json_object();
    api_set(&cluster, "weight", api_number(fit->listing.weights[c]));
    api_set(&cluster, "rows", json_integer((json_int_t)fit->listing.rows[c]));
    api_set(&cluster, "mean", api_numbers(record + 1, d));
    api_set(&cluster, "mean_sd", mean_sd);
    api_set(&cluster, "rows_mean", api_numbers(moments + 1, d));
    api_set(&cluster, "rows_sd", spread_of(prior->shape, moments));
    api_set(&cluster, "covariance",
            matrix_entries(prior->shape) == d * d ? matrix_of(prior->shape, record)
                                                  : api_numbers(record + 1 + d, d));
    return cluster;
}

json_t *api_dpmm_clusters(const api_dpmm_state *fit) {
    json_t *clusters = json_array();
    for (size_t c = 0; c < fit->listing.count; c++) {
        api_append(&clusters, cluster_of(fit, c));
    }
    return clusters;
}

json_t *api_dpmm_alpha(const bc_mixture *mixture) {
    return json_pack("{s:f, s:f}", "shape", mixture->sticks.shape, "rate", mixture->sticks.rate);
}

json_t *api_dpmm_trace(const bc_dpmm *fit) {
    static const char *const kinds[] = {"epoch", "merge", "delete", "split"};
    json_t *trace = json_array();
    for (const bc_elbo_point *point = fit->trace; point < fit->trace + fit->trace_count; point++) {
        json_t *item = json_pack("{s:I, s:s, s:I}", "step", (json_int_t)point->step, "after",
                                 kinds[point->kind], "components", (json_int_t)point->clusters);
        api_set(&item, "value", api_number(point->value));
        api_append(&trace, item);
    }
    return trace;
}

static json_t *column_names(const bc_model *model) {
    json_t *names = json_array();
    for (size_t j = 0; j < model->term_count; j++) {
        api_append(&names, json_string(model->terms[j].name));
    }
    return names;
}

json_t *api_dpmm_resolved(const api_dpmm_state *fit) {
    const bc_cluster_prior *prior = &fit->mixture.prior;
    size_t d = prior->shape.dimension;
    json_t *between = json_array();
    for (size_t j = 0; j < d; j++) {
        api_append(&between, api_number(prior->variance[j] / prior->strength[j]));
    }
    json_t *fields = json_pack("{s:[f, f]}", "alpha", prior->alpha_shape, prior->alpha_rate);
    api_set(&fields, "mean", api_numbers(prior->mean, d));
    api_set(&fields, "variance", between);
    if (prior->shape.covariance != BC_COVARIANCE_FIXED) {
        api_set(&fields, "degrees", api_number(prior->degrees));
        api_set(&fields, "resolution", api_numbers(prior->resolution, d));
    }
    json_t *resolved = json_object();
    api_set(&resolved, "columns", column_names(fit->model));
    api_set(&resolved, "variance", api_numbers(prior->variance, d));
    api_set(&resolved, "prior", fields);
    return resolved;
}

/* q(μ, Λ) of component k. */
static json_t *factor_of(const api_dpmm_state *fit, size_t k) {
    const bc_cluster_prior *prior = &fit->mixture.prior;
    size_t d = prior->shape.dimension;
    const double *moments = bc_mixture_moments(&fit->mixture, k);
    double *record = fit->mixture.work;
    bc_component_posterior(prior, moments, record);
    json_t *factor = json_pack("{s:n}", "cluster");
    for (size_t c = 0; c < fit->listing.count; c++) {
        if (fit->listing.components[c] == k) {
            api_set(&factor, "cluster", json_integer((json_int_t)c));
        }
    }
    api_set(&factor, "mean", api_numbers(record + 1, d));
    json_t *strength = json_array();
    for (size_t j = 0; j < d; j++) {
        api_append(&strength, api_number(prior->strength[j] + moments[0]));
    }
    api_set(&factor, "strength", strength);
    if (prior->shape.covariance != BC_COVARIANCE_FIXED) {
        api_set(&factor, "degrees", api_number(record[0]));
        api_set(&factor, "scatter",
                prior->shape.covariance == BC_COVARIANCE_FULL ? matrix_of(prior->shape, record)
                                                              : api_numbers(record + 1 + d, d));
    }
    return factor;
}

json_t *api_dpmm_factors(const api_dpmm_state *fit) {
    const bc_mixture *mixture = &fit->mixture;
    json_t *sticks = json_array(), *components = json_array();
    bc_sticks_remainders(&mixture->sticks, mixture->work);
    for (size_t k = 0; k < bc_sticks_free(&mixture->prior, &mixture->sticks); k++) {
        api_append(&sticks, json_pack("{s:f, s:f}", "a", 1 + mixture->sticks.sizes[k], "b",
                                      mixture->work[k]));
    }
    for (size_t k = 0; k < mixture->count; k++) {
        api_append(&components, factor_of(fit, k));
    }
    json_t *factors = json_pack("{s:i, s:s, s:i}", "version", FACTORS_VERSION, "covariance",
                                api_covariance_names[mixture->prior.shape.covariance], "truncation",
                                (int)mixture->prior.truncation);
    api_set(&factors, "resolved", api_dpmm_resolved(fit));
    api_set(&factors, "alpha", api_dpmm_alpha(mixture));
    api_set(&factors, "sticks", sticks);
    api_set(&factors, "components", components);
    return factors;
}
