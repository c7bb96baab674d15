#include "core/assess/fitted.h"

#include "core/model/design/sweep.h"

#include <math.h>
#include <string.h>

void bc_pack_numbers(bc_buffer *input, const double *values, size_t count) {
    uint64_t size = count;
    bc_buffer_append(input, &size, sizeof size);
    if (count > 0) {
        bc_buffer_append(input, values, count * sizeof *values);
    }
}

const double *bc_take_numbers(bc_reader *input, size_t *count) {
    const uint64_t *size = BC_TAKE(input, uint64_t, 1);
    const double *values = size ? BC_TAKE(input, double, *size) : NULL;
    *count = values ? *size : 0;
    return values;
}

void bc_pack_draws(bc_buffer *input, const bc_model *model, bc_fit_draws draws) {
    bc_pack_numbers(input, draws.thetas, draws.count * model->dimension);
}

bc_fit_draws bc_take_draws(bc_reader *input, const bc_model *model) {
    size_t count = 0;
    const double *thetas = bc_take_numbers(input, &count);
    return (bc_fit_draws){thetas, count / model->dimension};
}

/* By name, since another machine has only some of the columns. */
void bc_pack_column(bc_buffer *input, const bc_column *column) {
    static const char padding[8];
    size_t length = column ? strlen(column->name) : 0;
    uint64_t size = column ? length / 8 * 8 + 8 : 0;
    bc_buffer_append(input, &size, sizeof size);
    if (column) {
        bc_buffer_append(input, column->name, length);
        bc_buffer_append(input, padding, size - length);
    }
}

const bc_column *bc_take_column(bc_reader *input, const bc_data *data) {
    const bc_table *table = bc_binding_table(data->binding);
    const uint64_t *size = BC_TAKE(input, uint64_t, 1);
    const char *name = size && *size ? BC_TAKE(input, char, *size) : NULL;
    for (size_t c = 0; name && c < table->column_count; c++) {
        if (strncmp(table->columns[c].name, name, *size) == 0) {
            return &table->columns[c];
        }
    }
    input->failed |= name != NULL;
    return NULL;
}

void bc_pack_strata(bc_buffer *input, const bc_strata *strata) {
    bc_pack_column(input, strata->column);
    bc_pack_numbers(input, strata->values, strata->column ? strata->count : 0);
}

bc_strata bc_take_strata(bc_reader *input, const bc_data *data) {
    bc_strata strata = {.column = bc_take_column(input, data)};
    strata.values = bc_take_numbers(input, &strata.count);
    strata.count = bc_max(strata.count, 1);
    return strata;
}

double bc_value_in_row(const bc_data *data, const bc_column *column, int64_t row) {
    return column->values[row - bc_binding_table(data->binding)->first_row];
}

size_t bc_stratum_of(const bc_data *data, const bc_strata *strata, int64_t row) {
    double value = strata->column ? bc_value_in_row(data, strata->column, row) : NAN;
    if (isnan(value)) {
        return strata->count - 1;
    }
    size_t found = 0;
    for (size_t left = strata->count; left > 1; left -= left / 2) {
        found += (strata->values[found + left / 2] <= value) * (left / 2);
    }
    return found;
}

const double *bc_observed(const bc_data *data, const bc_rows *chunk, double *work) {
    const bc_table_reader *reader = bc_binding_reader(data->binding);
    size_t response = (size_t)reader->design->response;
    bc_row_subset rows = {.ids = chunk->ids, .count = chunk->count};
    return reader->design->variables[response].factor
               ? bc_read_levels(reader, response, &rows, work)
               : bc_read_values(reader, response, &rows, work);
}

size_t bc_first_outcome(const bc_model *model) {
    return model->family->response == BC_RESPONSE_BINARY;
}

size_t bc_outcome_count(const bc_model *model) {
    return bc_max(model->classes.count, 1) - bc_first_outcome(model);
}

bc_status bc_reach_row(const bc_data *data, const char *stage, double row, bc_error *error) {
    bc_progress(data->runtime, stage, row / bc_data_span(data));
    return bc_checkpoint(data->runtime, error);
}

size_t bc_fitted_pass_memory(const bc_model *model, size_t draws, size_t own, size_t threads) {
    size_t block = own + (BC_CHUNK_ROWS + 8) * (model->width + 2) + model->work_size;
    /* The input is a buffer, which grows by doubling. */
    return (2 * draws * model->dimension + threads * block) * sizeof(double);
}
