#include "api/saved_coreset.h"

#include "api/files.h"
#include "core/model/remainder.h"

/* coreset.state.json holds the version, the model and the mode. coreset.state.rows holds the packed
 * rows, as little-endian 8-byte numbers. In format 2, their packed remainder comes before them. */
enum { FIRST_FORMAT = 1, FORMAT_VERSION = 2 };
static const char state_file[] = "coreset.state.json", rows_file[] = "coreset.state.rows";

bc_status api_coreset_save(api_job *job, const api_saved_coreset *coreset, bc_error *error) {
    const bc_model *model = coreset->model;
    json_auto_t *state =
        json_pack("{s:i, s:I}", "version", FORMAT_VERSION, "rows", (json_int_t)coreset->rows.count);
    api_set(&state, "model", api_model_save(model));
    api_set(&state, "mode",
            coreset->mode ? api_numbers(coreset->mode, model->dimension) : json_null());
    BC_TRY(api_write_json(job, state_file, API_FILE_PRIVATE, state, error));
    BC_SCRATCH_BUFFER(packed);
    bc_remainder_pack(coreset->rows.remainder, &packed);
    bc_rows_pack(&coreset->rows, &packed);
    BC_TRY(bc_buffer_status(&packed, error));
    return api_write_bytes(job, rows_file, API_FILE_PRIVATE, packed.bytes, packed.size, error);
}

bc_status api_coreset_load(api_job *job, const char *id, api_saved_coreset *coreset,
                           bc_error *error) {
    json_auto_t *state = NULL;
    BC_TRY(api_read_json(job, id, state_file, &state, error));
    json_int_t version = json_integer_value(json_object_get(state, "version"));
    if (version < FIRST_FORMAT || version > FORMAT_VERSION) {
        return BC_FAIL(error, BC_ERR_CORRUPT,
                       "Job %s was stored in a format that this version of bcore cannot read.", id);
    }
    *coreset = (api_saved_coreset){0};
    BC_TRY(api_model_restore(json_object_get(state, "model"), &job->arena, &coreset->model, error));
    BC_SCRATCH_BUFFER(packed);
    BC_TRY(job->host->read_file(job->host, id, rows_file, &packed, error));
    size_t dimension = coreset->model->dimension;
    bc_reader rest = {packed.bytes, packed.size, false};
    const bc_remainder *remainder = NULL;
    if (version > FIRST_FORMAT) {
        BC_TRY(bc_remainder_unpack(&rest, dimension, &job->arena, &remainder, error));
    }
    BC_TRY(bc_rows_unpack(rest.bytes, rest.size, coreset->model->width, &job->arena, &coreset->rows,
                          error));
    coreset->rows.remainder = remainder;
    const json_t *saved_mode = json_object_get(state, "mode");
    if ((json_int_t)coreset->rows.count != json_integer_value(json_object_get(state, "rows")) ||
        (!json_is_null(saved_mode) && json_array_size(saved_mode) != dimension)) {
        return BC_FAIL(error, BC_ERR_CORRUPT, "The stored rows of job %s are damaged.", id);
    }
    if (!json_is_null(saved_mode)) {
        double *mode = BC_NEW(&job->arena, double, dimension);
        BC_TRY(bc_arena_status(&job->arena, error));
        for (size_t j = 0; j < dimension; j++) {
            mode[j] = json_number_value(json_array_get(saved_mode, j));
        }
        coreset->mode = mode;
    }
    return BC_OK;
}
