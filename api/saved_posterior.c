#include "api/saved_posterior.h"

#include "api/files.h"

#include <string.h>

/* posterior.state.json holds the version, the model and the number of draws. posterior.state.draws
 * holds each draw's θ, as little-endian 8-byte numbers. */
enum { FORMAT_VERSION = 1 };
static const char state_file[] = "posterior.state.json", draws_file[] = "posterior.state.draws";

/* NULL if there is no memory. */
static const double *thinned(const api_saved_posterior *all, size_t draws, bc_arena *arena) {
    size_t d = all->model->dimension;
    double *thetas = bc_arena_reserve(arena, draws, d * sizeof *thetas);
    for (size_t s = 0; thetas && s < draws; s++) {
        memcpy(thetas + s * d, all->thetas + s * all->draws / draws * d, d * sizeof *thetas);
    }
    return thetas;
}

bc_status api_posterior_save(api_job *job, const api_saved_posterior *posterior, bc_error *error) {
    size_t draws = bc_min(posterior->draws, API_MOST_SAVED_DRAWS);
    BC_SCRATCH(scratch);
    const double *thetas = thinned(posterior, draws, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(api_write_bytes(job, draws_file, API_FILE_PRIVATE, thetas,
                           draws * posterior->model->dimension * sizeof *thetas, error));
    json_auto_t *state = json_pack("{s:i, s:i}", "version", FORMAT_VERSION, "draws", (int)draws);
    api_set(&state, "model", api_model_save(posterior->model));
    return api_write_json(job, state_file, API_FILE_PRIVATE, state, error);
}

static bc_status fail_damaged(const char *id, bc_error *error) {
    return BC_FAIL(error, BC_ERR_CORRUPT, "The stored draws of job %s are damaged.", id);
}

bc_status api_posterior_load(api_job *job, const char *id, api_saved_posterior *posterior,
                             bc_error *error) {
    json_auto_t *state = NULL;
    BC_TRY(api_read_json(job, id, state_file, &state, error));
    if (json_integer_value(json_object_get(state, "version")) != FORMAT_VERSION) {
        return BC_FAIL(error, BC_ERR_CORRUPT,
                       "The draws of job %s are in a format that this version of bcore cannot "
                       "read. Upgrade bcore, or run that job again.",
                       id);
    }
    json_int_t draws = json_integer_value(json_object_get(state, "draws"));
    if (draws < 1 || draws > API_MOST_SAVED_DRAWS) {
        return fail_damaged(id, error);
    }
    *posterior = (api_saved_posterior){.draws = (size_t)draws};
    return api_model_restore(json_object_get(state, "model"), &job->arena, &posterior->model,
                             error);
}

bc_status api_posterior_load_draws(api_job *job, const char *id, size_t draws,
                                   api_saved_posterior *posterior, bc_error *error) {
    BC_SCRATCH_BUFFER(stored);
    BC_TRY(job->host->read_file(job->host, id, draws_file, &stored, error));
    if (stored.size != posterior->draws * posterior->model->dimension * sizeof(double)) {
        return fail_damaged(id, error);
    }
    api_saved_posterior all = *posterior;
    all.thetas = (const double *)stored.bytes;
    posterior->thetas = thinned(&all, draws, &job->arena);
    posterior->draws = draws;
    return bc_arena_status(&job->arena, error);
}
