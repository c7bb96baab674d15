#include "api/jobs/dpmm_state.h"

#include "api/files.h"
#include "api/model.h"

#include <string.h>

enum { VERSION = 1 };
static const char FILE_NAME[] = "mixture.json";

bc_status api_dpmm_state_save(api_job *job, const api_dpmm_state *state, bc_error *error) {
    const bc_mixture *mixture = &state->mixture;
    const bc_cluster_prior *prior = &mixture->prior;
    size_t d = prior->shape.dimension;
    json_t *listed = json_array();
    for (size_t c = 0; c < state->listing.count; c++) {
        api_append(&listed, json_integer((json_int_t)state->listing.components[c]));
    }
    json_auto_t *saved =
        json_pack("{s:i, s:i, s:i, s:i, s:f, s:[f, f], s:[f, f, f]}", "version", VERSION,
                  "covariance", (int)prior->shape.covariance, "truncation", (int)prior->truncation,
                  "clusters", (int)mixture->count, "degrees", prior->degrees, "alpha",
                  prior->alpha_shape, prior->alpha_rate, "sticks", mixture->sticks.concentration,
                  mixture->sticks.shape, mixture->sticks.rate);
    api_set(&saved, "listed", listed);
    api_set(&saved, "model", api_model_save(state->model));
    api_set(&saved, "mean", api_numbers(prior->mean, d));
    api_set(&saved, "variance", api_numbers(prior->variance, d));
    api_set(&saved, "strength", api_numbers(prior->strength, d));
    api_set(&saved, "resolution", api_numbers(prior->resolution, d));
    api_set(&saved, "moments",
            api_numbers(mixture->moments, mixture->count * bc_record_size(prior->shape)));
    return api_write_json(job, FILE_NAME, API_FILE_PRIVATE, saved, error);
}

static bool take_numbers(const json_t *saved, const char *key, size_t count, double *into) {
    const json_t *array = json_object_get(saved, key);
    bool sound = json_array_size(array) == count;
    for (size_t i = 0; sound && i < count; i++) {
        sound = json_is_number(json_array_get(array, i));
        into[i] = json_number_value(json_array_get(array, i));
    }
    return sound;
}

static bc_status damaged(bc_error *error) {
    return BC_FAIL(error, BC_ERR_CORRUPT, "The stored mixture is damaged. Fit it again.");
}

static bc_status restore_mixture(const json_t *saved, size_t d, bc_arena *arena,
                                 bc_mixture *mixture, bc_error *error) {
    json_int_t covariance = json_integer_value(json_object_get(saved, "covariance"));
    json_int_t truncation = json_integer_value(json_object_get(saved, "truncation"));
    json_int_t count = json_integer_value(json_object_get(saved, "clusters"));
    if (covariance < 0 || covariance > BC_COVARIANCE_FIXED || count < 1 || count > truncation ||
        (size_t)count > json_array_size(json_object_get(saved, "moments"))) {
        return damaged(error);
    }
    bc_cluster_prior blank = bc_cluster_prior_new((bc_shape){(bc_covariance)covariance, d}, arena);
    BC_TRY(bc_mixture_new(&blank, (size_t)count, arena, mixture, error));
    bc_cluster_prior *prior = &mixture->prior;
    double alpha[2], sticks[3];
    if (!take_numbers(saved, "alpha", 2, alpha) || !take_numbers(saved, "sticks", 3, sticks) ||
        !take_numbers(saved, "mean", d, prior->mean) ||
        !take_numbers(saved, "variance", d, prior->variance) ||
        !take_numbers(saved, "strength", d, prior->strength) ||
        !take_numbers(saved, "resolution", d, prior->resolution) ||
        !take_numbers(saved, "moments", count * bc_record_size(prior->shape), mixture->moments)) {
        return damaged(error);
    }
    prior->truncation = (size_t)truncation;
    prior->degrees = json_number_value(json_object_get(saved, "degrees"));
    prior->alpha_shape = alpha[0];
    prior->alpha_rate = alpha[1];
    mixture->count = (size_t)count;
    mixture->sticks = (bc_sticks){mixture->sticks.sizes, 0, sticks[0], sticks[1], sticks[2]};
    return BC_OK;
}

bc_status api_dpmm_state_load(api_job *job, const char *id, api_dpmm_state *state,
                              bc_error *error) {
    json_auto_t *saved = NULL;
    BC_TRY(api_read_json(job, id, FILE_NAME, &saved, error));
    if (json_integer_value(json_object_get(saved, "version")) > VERSION) {
        return BC_FAIL(error, BC_ERR_UNSUPPORTED,
                       "Job %s was stored by a newer bcore. Upgrade, or fit it again.", id);
    }
    BC_TRY(api_model_restore(json_object_get(saved, "model"), &job->arena, &state->model, error));
    BC_TRY(restore_mixture(saved, state->model->width, &job->arena, &state->mixture, error));

    const json_t *listed = json_object_get(saved, "listed");
    size_t count = json_array_size(listed);
    state->listing = (bc_listing){.count = count, .components = BC_NEW(&job->arena, size_t, count)};
    BC_TRY(bc_arena_status(&job->arena, error));
    bool sound = count > 0;
    for (size_t c = 0; c < count; c++) {
        state->listing.components[c] = (size_t)json_integer_value(json_array_get(listed, c));
        sound &= state->listing.components[c] < state->mixture.count;
    }
    return sound ? bc_mixture_refresh(&state->mixture, job->runtime, error) : damaged(error);
}
