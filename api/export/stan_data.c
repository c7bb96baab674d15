/* The numbers are written straight to text: a tree of JSON values would cost more than the rest of
 * a small job. Stan skips the keys that start with an underscore, so those hold the names. */
#include "api/export/stan_data.h"

#include "api/export/translate.h"
#include "api/files.h"
#include "api/number_text.h"
#include "core/model/priors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, CHECKPOINT_ROWS = 256 };

static void put_number(bc_buffer *out, double value) {
    char text[API_NUMBER_TEXT_SIZE];
    bc_buffer_append(out, text, api_number_text(value, text));
    /* NumPy has no integers this large. */
    if (fabs(value) >= 0x1p53 && !strpbrk(text, ".e")) {
        bc_buffer_printf(out, ".0");
    }
}

static void put_array(bc_buffer *out, const double *values, size_t count, size_t stride) {
    bc_buffer_append(out, "[", 1);
    for (size_t i = 0; i < count; i++) {
        bc_buffer_append(out, ",", i > 0);
        put_number(out, values[i * stride]);
    }
    bc_buffer_append(out, "]", 1);
}

static void put_key(bc_buffer *out, const char *key) {
    bc_buffer_printf(out, ",\n\"%s\": ", key);
}

static void put_scalar(bc_buffer *out, const char *key, double value) {
    put_key(out, key);
    put_number(out, value);
}

static void put_vector(bc_buffer *out, const char *key, const double *values, size_t count) {
    put_key(out, key);
    put_array(out, values, count, 1);
}

/* One member of each item in an array of structs. */
#define PUT_MEMBERS(out, key, items, member, count)                                                \
    (put_key(out, key), put_array(out, &(items)->member, count, sizeof *(items) / sizeof(double)))

static void put_names(bc_buffer *out, const char *key, const bc_strings *names) {
    json_auto_t *list = api_strings(names);
    char *text = list ? json_dumps(list, JSON_ENSURE_ASCII) : NULL;
    put_key(out, key);
    bc_buffer_printf(out, "%s", text ? text : "");
    out->failed |= !text;
    free(text);
}

static void put_column(bc_buffer *out, const char *key, const bc_rows *rows, ptrdiff_t column) {
    if (column >= 0) {
        put_vector(out, key, bc_rows_column(rows, column), rows->count);
    }
}

static bc_status put_rows(bc_buffer *out, const bc_model *model, const bc_rows *rows,
                          const bc_runtime *runtime, bc_error *error) {
    BC_SCRATCH(scratch);
    double *values = BC_NEW(&scratch, double, model->term_count);
    BC_TRY(bc_arena_status(&scratch, error));
    put_scalar(out, "K", model->term_count);
    put_key(out, "X");
    for (size_t i = 0; i < rows->count; i++) {
        if (i % CHECKPOINT_ROWS == 0) {
            BC_TRY(bc_checkpoint(runtime, error));
        }
        bc_buffer_printf(out, "%s\n", i > 0 ? "," : "[");
        bc_rows row = bc_rows_slice(rows, i, 1);
        for (size_t j = 0; j < model->term_count; j++) {
            bc_term_values(&model->terms[j], &row, &values[j]);
        }
        put_array(out, values, model->term_count, 1);
    }
    bc_buffer_append(out, "]", 1);
    PUT_MEMBERS(out, "center", model->terms, center, model->term_count);
    PUT_MEMBERS(out, "scale", model->terms, scale, model->term_count);
    put_column(out, "offsets", rows, model->offset_at);
    put_column(out, "trials", rows, model->trials_at);
    if (model->family->response != BC_RESPONSE_CLASS) {
        put_column(out, "y", rows, model->response_at);
    }
    return BC_OK;
}

/* `room` holds a number for each row, and for each term. */
static void put_family(bc_buffer *out, const bc_model *model, const bc_rows *rows, double *room) {
    if (model->family->response == BC_RESPONSE_CLASS) {
        for (size_t i = 0; i < rows->count; i++) {
            room[i] = 1 + bc_rows_column(rows, model->response_at)[i];
        }
        put_scalar(out, "C", model->classes.count);
        put_vector(out, "y", room, rows->count);
    } else if (model->family->multimodal) {
        put_scalar(out, "C", model->spec->components);
    } else if (model->spec->variance > 0) {
        for (size_t j = 0; j < model->term_count; j++) {
            room[j] = sqrt(model->spec->variance) / model->terms[j].scale;
        }
        put_vector(out, "sigma", room, model->term_count);
    }
    if (model->classes.count > 0) {
        put_names(out, "_classes", &model->classes);
    }
}

/* `room` holds a number for each parameter. */
static void put_parameters(bc_buffer *out, const bc_model *model, const double *mode,
                           double *room) {
    size_t count = model->dimension, defaults = 0;
    put_scalar(out, "P", count);
    for (size_t j = 0; j < count; j++) {
        room[j] = mode[j] + bc_mix_of(model->parameters[j].prior_mix, mode);
    }
    put_vector(out, "theta", room, count);
    PUT_MEMBERS(out, "prior_sd", model->parameters, prior_sd, count);
    if (!model->family->report) {
        PUT_MEMBERS(out, "origin", model->parameters, shift, count);
        PUT_MEMBERS(out, "unit", model->parameters, scale, count);
    }
    for (size_t j = 0; j < count; j++) {
        if (!bc_named_prior_of(model, j)) {
            room[defaults++] = j + 1;
        }
    }
    if (defaults < count) {
        put_scalar(out, "D", defaults);
        put_vector(out, "default_prior", room, defaults);
    }
}

/* `room` holds a number for each parameter. */
static bc_status put_custom(bc_buffer *out, const api_saved_coreset *coreset, double *room,
                            const bc_runtime *runtime, bc_error *error) {
    const bc_model *model = coreset->model;
    for (size_t j = 0; j < model->term_count; j++) {
        BC_TRY(bc_checkpoint(runtime, error));
        bc_buffer_printf(out, ",\n\"x%zu\": ", j + 1);
        put_array(out, bc_rows_column(&coreset->rows, j), coreset->rows.count, 1);
    }
    bc_model_report(model, coreset->mode, room);
    for (size_t j = 0; j < model->dimension; j++) {
        /* A mode can round to its bound, where no sampler can start. */
        const bc_custom_parameter *parameter = &model->spec->parameters[j];
        double start = fmax(room[j], nextafter(parameter->lower, INFINITY));
        bc_buffer_printf(out, ",\n\"");
        api_parameter_identifier(model, j, out);
        bc_buffer_printf(out, "\": ");
        put_number(out, fmin(start, nextafter(parameter->upper, -INFINITY)));
    }
    return BC_OK;
}

bc_status api_write_stan_data(api_job *job, const api_saved_coreset *coreset, bc_error *error) {
    const bc_model *model = coreset->model;
    const bc_rows *rows = &coreset->rows;
    BC_SCRATCH(scratch);
    double *room = BC_NEW(&scratch, double, rows->count + model->dimension);
    bc_strings columns = {0};
    for (size_t j = 0; j < model->term_count; j++) {
        bc_strings_add(&columns, &scratch, "%s", model->terms[j].name);
    }
    BC_TRY(bc_arena_status(&scratch, error));

    BC_SCRATCH_BUFFER(out);
    bc_buffer_printf(&out, "{\"_version\": %d", FORMAT_VERSION);
    put_names(&out, "_names", &model->names);
    put_names(&out, "_columns", &columns);
    for (size_t i = 0; i < rows->count; i++) {
        room[i] = rows->ids[i];
    }
    put_vector(&out, "_rows", room, rows->count);
    put_scalar(&out, "N", rows->count);
    put_vector(&out, "weights", rows->weights, rows->count);
    if (model->family->input == BC_INPUT_EXPRESSION) {
        BC_TRY(put_custom(&out, coreset, room, job->runtime, error));
    } else {
        put_parameters(&out, model, coreset->mode, room);
        put_family(&out, model, rows, room);
        BC_TRY(put_rows(&out, model, rows, job->runtime, error));
    }
    bc_buffer_printf(&out, "}\n");
    BC_TRY(bc_buffer_status(&out, error));
    return api_write_bytes(job, "stan.json", API_FILE_LISTED, out.bytes, out.size, error);
}
