#include "core/assess/census.h"

#include "core/model/design/sweep.h"

#include <math.h>
#include <string.h>

typedef struct {
    const bc_data *data;
    const bc_table_reader *checker; /* or NULL */
    bc_census *census;
    double *values; /* the strata's */
    bool by_missing;
    int64_t spacing;
} counter;

static bc_status note_stratum(counter *self, int64_t row, bc_error *error) {
    bc_strata *strata = &self->census->strata;
    double value = bc_value_in_row(self->data, strata->column, row), *values = self->values;
    if (isnan(value)) {
        self->by_missing = true;
        return BC_OK;
    }
    size_t at = bc_stratum_of(self->data, strata, row);
    if (at < strata->count && values[at] == value) {
        return BC_OK;
    }
    if (strata->count == BC_MOST_STRATA) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, "/by",
                             "Column \"%.100s\" has more than %d distinct values. Split the rows "
                             "by a column that has fewer.",
                             strata->column->name, BC_MOST_STRATA);
    }
    at += at < strata->count && values[at] < value;
    memmove(values + at + 1, values + at, (strata->count++ - at) * sizeof *values);
    values[at] = value;
    return BC_OK;
}

static void note_sample(counter *self, int64_t row) {
    bc_census *census = self->census;
    if (census->rows != (int64_t)census->sample_count * self->spacing) {
        return;
    }
    if (census->sample_count == BC_CENSUS_SAMPLE) {
        census->sample_count /= 2;
        self->spacing *= 2;
        for (size_t i = 0; i < census->sample_count; i++) {
            census->sample[i] = census->sample[2 * i];
        }
    }
    census->sample[census->sample_count++] = row;
}

static bc_status count_rows(void *context, size_t block, const bc_row_subset *rows, double *work,
                            bc_error *error) {
    (void)block;
    counter *self = context;
    bc_census *census = self->census;
    const bc_table_reader *reader = bc_binding_reader(self->data->binding);
    if (self->checker) {
        BC_TRY(bc_check_rows(self->data->model->family, self->checker, rows, work, error));
    }
    for (size_t i = 0; i < rows->count; i++, census->rows++) {
        int64_t row = bc_selected_row(rows, i);
        double weight = reader->weights ? reader->weights[row] * reader->design->weight_scale : 1;
        census->weight += weight;
        census->heaviest = weight > census->heaviest ? weight : census->heaviest;
        note_sample(self, row);
        if (census->strata.column) {
            BC_TRY(note_stratum(self, row, error));
        }
    }
    return BC_OK;
}

bc_status bc_take_census(const bc_data *data, const bc_column *by, bool foreign, bc_arena *arena,
                         bc_census *census, bc_error *error) {
    const bc_table_reader *reader = bc_binding_reader(data->binding);
    bc_table_reader checker = *reader;
    checker.predicting = true;
    counter self = {data, foreign ? &checker : NULL, census,
                    BC_NEW(arena, double, BC_MOST_STRATA + 1), .spacing = 1};
    *census = (bc_census){.strata = {by, self.values, 0},
                          .sample = BC_NEW(arena, int64_t, BC_CENSUS_SAMPLE)};
    BC_TRY(bc_arena_status(arena, error));
    bc_runtime in_order = bc_runtime_inline(data->runtime);
    bc_sweep sweep = {reader, reader->design->work_size, count_rows, &self};
    BC_TRY(bc_sweep_run(&sweep, &in_order, error));
    if (self.by_missing || !by) {
        self.values[census->strata.count++] = NAN;
    }
    return BC_OK;
}
