#include "api/export/group_data.h"

#include "core/model/evaluate.h"

#include <math.h>
#include <string.h>

/* The diagonal of the likelihood's curvature at the mode, where that is positive. */
static bc_status measure_information(const api_data_writer *out, const api_outline *outline,
                                     double *information) {
    BC_SCRATCH(scratch);
    bc_data data = {.model = outline->model, .runtime = out->runtime, .rows = outline->rows};
    bc_expansion expansion;
    BC_TRY(bc_log_likelihood_expansion(&data, outline->mode, &scratch, &expansion, out->error));
    bc_symmetric_diagonal(&expansion.curvature, information);
    for (size_t j = 0; j < outline->model->dimension; j++) {
        information[j] = isfinite(information[j]) ? fmax(information[j], 0) : 0;
    }
    return BC_OK;
}

/* One level's, such that its effects are at their mode where z is 0. */
static void put_pulls(api_data_writer *out, size_t width, const double *root, const double *effects,
                      const double *information) {
    double standard[BC_MAX_GROUP_TERMS];
    api_data_open(out);
    for (size_t t = 0; t < width; t++) {
        double sd = root[t * width + t], mean = 0;
        for (size_t j = 0; j < t; j++) {
            mean += root[t * width + j] * standard[j];
        }
        standard[t] = (effects[t] - mean) / sd;
        api_data_number(out, information[t] * effects[t] + standard[t] / sd);
    }
    api_data_close(out);
}

static void put_effects(api_data_writer *out, const bc_group *group, size_t number,
                        const double *mode, const double *information) {
    static const double zeros[BC_MAX_GROUP_TERMS] = {0};
    double root[BC_GROUP_SQUARE];
    bc_group_root(group, mode, root);
    api_data_key(out, "J_%zu", number);
    api_data_number(out, (double)group->levels);
    api_data_key(out, "information_%zu", number);
    api_data_matrix(out, information + group->first_effect, group->levels, group->width);
    api_data_key(out, "pull_%zu", number);
    api_data_open(out);
    for (size_t l = 0; l < group->levels; l++) {
        size_t at = group->first_effect + l * group->width;
        put_pulls(out, group->width, root, mode + at, information + at);
    }
    api_data_close(out);
    api_data_key(out, "z_%zu", number);
    api_data_open(out);
    for (size_t l = 0; l < group->levels; l++) {
        api_data_array(out, zeros, group->width, 1);
    }
    api_data_close(out);
}

/* Their mode: for Stan as a Cholesky factor, and for Python as partial correlations. */
static void put_correlations(api_data_writer *out, const bc_group *group, size_t number,
                             const double *mode) {
    double root[BC_GROUP_SQUARE];
    bc_group_root(group, mode, root);
    for (size_t k = 0; k < group->width * group->width; k++) {
        root[k] /= exp(mode[group->first_sd + k / group->width]);
    }
    api_data_key(out, "L_%zu", number);
    api_data_matrix(out, root, group->width, group->width);
    api_data_key(out, "partial_%zu", number);
    api_data_open(out);
    for (size_t c = 0; c < group->correlation_count; c++) {
        api_data_number(out, tanh(mode[group->first_correlation + c]));
    }
    api_data_close(out);
}

/* Each level's share of the information on the group's intercept. Gives the mean effect. */
static double put_shares(api_data_writer *out, const bc_group *group, size_t number,
                         const double *mode, const double *information) {
    size_t end = group->first_effect + group->levels * group->width;
    double total = 0, mean = 0;
    for (size_t at = group->first_effect; at < end; at += group->width) {
        total += information[at];
    }
    api_data_key(out, "share_%zu", number);
    api_data_open(out);
    for (size_t at = group->first_effect; at < end; at += group->width) {
        double share = total > 0 ? information[at] / total : 0;
        api_data_number(out, share);
        mean += share * mode[at];
    }
    api_data_close(out);
    return mean;
}

bc_status api_put_groups(api_data_writer *out, const api_outline *outline, double *beta) {
    const bc_model *model = outline->model;
    BC_SCRATCH(scratch);
    double *information = BC_NEW(&scratch, double, model->dimension);
    BC_TRY(bc_arena_status(&scratch, out->error));
    BC_TRY(measure_information(out, outline, information));
    api_data_scalar(out, "S", (double)outline->sd_count);
    api_data_key(out, "group_sd");
    api_data_open(out);
    for (size_t s = 0; s < outline->sd_count; s++) {
        api_data_number(out, exp(outline->mode[outline->beta_count + s]));
    }
    api_data_close(out);
    for (size_t g = 0; g < model->group_count; g++) {
        const bc_group *group = &model->groups[g];
        put_effects(out, group, g + 1, outline->mode, information);
        if (group->correlation_count > 0) {
            put_correlations(out, group, g + 1, outline->mode);
        }
        ptrdiff_t intercept = api_intercept_of(model, group);
        if (intercept >= 0) {
            beta[intercept] += put_shares(out, group, g + 1, outline->mode, information);
        }
    }
    if (api_centres_intercepts(model)) {
        api_data_vector(out, "centred", beta, outline->beta_count);
    }
    return BC_OK;
}
