#include "api/plots/plot_file.h"

#include "api/files.h"
#include "api/number_text.h"
#include "api/plots/plots.h"

#include <math.h>
#include <string.h>

enum { PLOTS_VERSION = 1 };

static void put(bc_buffer *text, const char *bytes, size_t size) {
    if (text->size > 0 && !strchr("[{:", text->bytes[text->size - 1])) {
        bc_buffer_append(text, ",", 1);
    }
    bc_buffer_append(text, bytes, size);
}

void api_plot_key(bc_buffer *text, const char *key) {
    put(text, "\"", 1);
    bc_buffer_printf(text, "%s\":", key);
}

void api_plot_open(bc_buffer *text, char bracket) {
    put(text, &bracket, 1);
}

void api_plot_close(bc_buffer *text, char bracket) {
    bc_buffer_append(text, &bracket, 1);
}

static int append(const char *bytes, size_t size, void *text) {
    bc_buffer_append(text, bytes, size);
    return 0;
}

void api_plot_string(bc_buffer *text, const char *value) {
    json_auto_t *string = value ? json_string(value) : json_null();
    put(text, "", 0);
    if (!string || json_dump_callback(string, append, text, JSON_ENCODE_ANY) != 0) {
        text->failed = true;
    }
}

void api_plot_number(bc_buffer *text, double value) {
    char digits[API_NUMBER_TEXT_SIZE] = "null";
    size_t size = isfinite(value) ? api_number_text(value, digits) : strlen(digits);
    put(text, digits, size);
}

void api_plot_numbers(bc_buffer *text, const char *key, const double *values, size_t count) {
    api_plot_key(text, key);
    api_plot_open(text, '[');
    for (size_t i = 0; i < count; i++) {
        api_plot_number(text, values[i]);
    }
    api_plot_close(text, ']');
}

void api_plot_rows(bc_buffer *text, const int64_t *rows, size_t count) {
    api_plot_key(text, "rows");
    api_plot_open(text, '[');
    for (size_t i = 0; i < count; i++) {
        api_plot_number(text, (double)rows[i]);
    }
    api_plot_close(text, ']');
}

void api_plot_begin(bc_buffer *text, const char *dataset_name) {
    bc_buffer_printf(text, "{\"version\":%d", PLOTS_VERSION);
    api_plot_key(text, "dataset_name");
    api_plot_string(text, dataset_name);
}

bc_status api_plot_finish(api_job *job, bc_buffer *text, bc_error *error) {
    bc_buffer_printf(text, "}\n");
    BC_TRY(bc_buffer_status(text, error));
    BC_TRY(api_write_bytes(job, API_PLOTS_FILE, API_FILE_LISTED, text->bytes, text->size, error));
    bc_strings_add(&job->files, &job->arena, API_REPORT_FILE);
    return bc_arena_status(&job->arena, error);
}
