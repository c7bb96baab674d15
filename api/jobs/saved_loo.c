#include "api/jobs/saved_loo.h"

#include "api/files.h"
#include "core/model/design/names.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* loo.state.json holds the version and the subject. loo.state.rows holds each row's weight and
 * elpd, as little-endian 8-byte numbers. */
enum { FORMAT_VERSION = 1 };
static const char state_file[] = "loo.state.json", rows_file[] = "loo.state.rows";

struct api_loo_writer {
    api_job *job;
    const bc_model *model;
    FILE *file;
    double *class_values;
    uint64_t rows_hash;
    double response, response_size;
};

static double uniform_of(const void *bytes, size_t size) {
    return (double)(XXH3_64bits(bytes, size) >> 11) * 0x1p-53;
}

/* The same whatever the order of the classes, and the same as a count's where the label is one. */
static double value_of_class(const char *label) {
    double value = isnan(bc_text_truth(label)) ? bc_text_number(label) : bc_text_truth(label);
    return isnan(value) ? uniform_of(label, strlen(label)) : value;
}

bc_status api_loo_writer_open(api_job *job, const bc_model *model, api_loo_writer **writer,
                              bc_error *error) {
    api_loo_writer fresh = {job, model,
                            .class_values = BC_NEW(&job->arena, double, model->classes.count)};
    *writer = BC_COPY(&job->arena, api_loo_writer, &fresh, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    for (size_t k = 0; k < model->classes.count; k++) {
        fresh.class_values[k] = value_of_class(model->classes.items[k]);
    }
    return job->host->create_file(job->host, rows_file, &(*writer)->file, error);
}

void api_loo_writer_add(api_loo_writer *writer, const bc_loo_row *row) {
    api_loo_record record = {row->weight, row->left_out.elpd};
    fwrite_unlocked(&record, sizeof record, 1, writer->file);
    const double identity[] = {row->row, row->weight};
    writer->rows_hash = XXH3_64bits_withSeed(identity, sizeof identity, writer->rows_hash);
    double y =
        writer->model->classes.count ? writer->class_values[(size_t)row->observed] : row->observed;
    double u = uniform_of(&row->row, sizeof row->row);
    writer->response += u * y;
    writer->response_size += u * fabs(y);
}

static json_t *columns_of(const bc_model *model) {
    uint64_t hash = 0; /* a sum, so in any order */
    for (size_t j = 0; model->family->input == BC_INPUT_COLUMNS && j < model->term_count; j++) {
        hash += XXH3_64bits(model->terms[j].name, strlen(model->terms[j].name));
    }
    return hash ? json_sprintf("%016llx", (unsigned long long)hash) : json_string("");
}

/* A "mixed" likelihood is a chance in some rows and a density in the others. */
static const char *measure_of(const bc_model *model) {
    const bc_family *family = model->family;
    if (family->input == BC_INPUT_EXPRESSION) {
        return "";
    }
    if (family->response == BC_RESPONSE_AMOUNT || model->censoring_at >= 0) {
        return "mixed";
    }
    return bc_has_whole_response(family) || model->classes.count ? "mass" : "density";
}

bc_status api_loo_writer_close(api_loo_writer *writer, bc_status status, bc_error *error) {
    api_job *job = writer->job;
    bc_error ignored;
    bc_status closed =
        job->host->close_file(job->host, writer->file, status == BC_OK ? error : &ignored);
    BC_TRY(status);
    BC_TRY(closed);
    const char *measure = measure_of(writer->model);
    json_auto_t *state = json_pack("{s:i, s:s}", "version", FORMAT_VERSION, "measure", measure);
    api_set(&state, "rows", json_sprintf("%016llx", (unsigned long long)writer->rows_hash));
    api_set(&state, "columns", columns_of(writer->model));
    api_set(&state, "response", api_number(writer->response));
    api_set(&state, "response_size", api_number(writer->response_size));
    return api_write_json(job, state_file, API_FILE_PRIVATE, state, error);
}

static bc_status fail_damaged(const char *id, bc_error *error) {
    return BC_FAIL(error, BC_ERR_CORRUPT,
                   "The stored rows of job %s are damaged, or from a later version of bcore. Run "
                   "that job again.",
                   id);
}

bc_status api_loo_load_subject(api_job *job, const char *id, api_loo_subject *subject,
                               bc_error *error) {
    json_auto_t *state = NULL;
    BC_TRY(api_read_json(job, id, state_file, &state, error));
    int version = 0;
    const char *rows = NULL, *columns = NULL, *measure = NULL;
    if (json_unpack(state, "{s:i, s:s, s:s, s:s}", "version", &version, "rows", &rows, "columns",
                    &columns, "measure", &measure) != 0 ||
        version != FORMAT_VERSION) {
        return fail_damaged(id, error);
    }
    *subject = (api_loo_subject){bc_arena_printf(&job->arena, "%s", rows),
                                 bc_arena_printf(&job->arena, "%s", columns),
                                 json_number_value(json_object_get(state, "response")),
                                 json_number_value(json_object_get(state, "response_size")),
                                 bc_arena_printf(&job->arena, "%s", measure)};
    return bc_arena_status(&job->arena, error);
}

bc_status api_loo_load_records(api_job *job, const char *id, size_t rows, bc_buffer *records,
                               bc_error *error) {
    BC_TRY(job->host->read_file(job->host, id, rows_file, records, error));
    return records->size == rows * sizeof(api_loo_record) ? BC_OK : fail_damaged(id, error);
}
