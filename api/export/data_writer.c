#include "api/export/data_writer.h"

#include "api/number_text.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum { NUMBERS_PER_CHECKPOINT = 65536 };

void api_data_key(api_data_writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs_unlocked(",\n\"", out->file);
    vfprintf(out->file, format, arguments);
    fputs_unlocked("\": ", out->file);
    va_end(arguments);
    out->in_list = false;
}

static bool begin_item(api_data_writer *out) {
    if (out->status == BC_OK && out->in_list) {
        putc_unlocked(',', out->file);
    }
    out->in_list = true;
    return out->status == BC_OK;
}

void api_data_open(api_data_writer *out) {
    if (begin_item(out)) {
        putc_unlocked('[', out->file);
    }
    out->in_list = false;
}

void api_data_close(api_data_writer *out) {
    if (out->status == BC_OK) {
        putc_unlocked(']', out->file);
    }
    out->in_list = true;
}

void api_data_number(api_data_writer *out, double value) {
    if (!begin_item(out)) {
        return;
    }
    char text[API_NUMBER_TEXT_SIZE];
    value = isfinite(value) ? value : 0;
    fwrite_unlocked(text, 1, api_number_text(value, text), out->file);
    /* NumPy has no integers this large. */
    if (fabs(value) >= 0x1p53 && !strpbrk(text, ".e")) {
        fputs_unlocked(".0", out->file);
    }
    if (++out->numbers % NUMBERS_PER_CHECKPOINT == 0) {
        out->status = bc_checkpoint(out->runtime, out->error);
    }
}

void api_data_text(api_data_writer *out, const char *text) {
    if (!begin_item(out)) {
        return;
    }
    json_auto_t *value = json_string(text);
    /* A failed write is reported when the file is closed. */
    if (json_dumpf(value, out->file, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) != 0 &&
        !ferror(out->file)) {
        out->status = BC_FAIL_MEMORY(out->error);
    }
}

void api_data_array(api_data_writer *out, const double *values, size_t count, size_t stride) {
    api_data_open(out);
    for (size_t i = 0; i < count; i++) {
        api_data_number(out, values[i * stride]);
    }
    api_data_close(out);
}

void api_data_matrix(api_data_writer *out, const double *values, size_t rows, size_t columns) {
    api_data_open(out);
    for (size_t i = 0; i < rows; i++) {
        api_data_array(out, values + i * columns, columns, 1);
    }
    api_data_close(out);
}

void api_data_columns(api_data_writer *out, const bc_rows *rows, size_t first, size_t count) {
    api_data_open(out);
    for (size_t i = 0; i < rows->count && out->status == BC_OK; i++) {
        api_data_array(out, bc_rows_column(rows, first) + i, count, rows->stride);
    }
    api_data_close(out);
}

void api_data_scalar(api_data_writer *out, const char *key, double value) {
    api_data_key(out, "%s", key);
    api_data_number(out, value);
}

void api_data_vector(api_data_writer *out, const char *key, const double *values, size_t count) {
    api_data_key(out, "%s", key);
    api_data_array(out, values, count, 1);
}

void api_data_names(api_data_writer *out, const char *key, const bc_strings *names) {
    api_data_key(out, "%s", key);
    api_data_open(out);
    for (size_t j = 0; j < names->count; j++) {
        api_data_text(out, names->items[j]);
    }
    api_data_close(out);
}

void api_data_column(api_data_writer *out, const char *key, const bc_rows *rows, ptrdiff_t column,
                     double shift) {
    api_data_key(out, "%s", key);
    api_data_open(out);
    for (size_t i = 0; i < rows->count; i++) {
        api_data_number(out, shift + (column < 0 ? 0 : bc_rows_column(rows, (size_t)column)[i]));
    }
    api_data_close(out);
}

typedef enum { VALUES, COLUMNS, STARTS } sparse_array;

struct api_sparse_pass {
    api_data_writer *out;
    sparse_array array;
    size_t count;
};

void api_data_entry(api_sparse_pass *pass, size_t column, double value) {
    pass->count++;
    if (pass->array != STARTS) {
        api_data_number(pass->out, pass->array == VALUES ? value : (double)column + 1);
    }
}

void api_data_sparse(api_data_writer *out, const char *name, size_t rows, api_sparse_row *row,
                     const void *context) {
    static const char *const suffixes[] = {"values", "columns", "starts"};
    api_sparse_pass pass = {0};
    for (sparse_array array = VALUES; array <= STARTS; array++) {
        pass = (api_sparse_pass){out, array, 0};
        api_data_key(out, "%s_%s", name, suffixes[array]);
        api_data_open(out);
        for (size_t i = 0; i < rows && out->status == BC_OK; i++) {
            if (array == STARTS) {
                api_data_number(out, (double)pass.count + 1);
            }
            row(context, i, &pass);
        }
        while (pass.count < 2) {
            api_data_entry(&pass, 0, 0);
        }
        if (array == STARTS) {
            api_data_number(out, (double)pass.count + 1);
        }
        api_data_close(out);
    }
    api_data_key(out, "%s_count", name);
    api_data_number(out, (double)pass.count);
}
