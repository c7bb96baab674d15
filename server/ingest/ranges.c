#include "server/ingest/ranges.h"

#include <math.h>

enum { RANGE_ROWS = 1 << 14 };

typedef struct {
    double min, max;
    bool whole;
} value_range;

/* A missing value is NaN, for which every comparison is false. */
static value_range widened(value_range range, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        range.min = values[i] < range.min ? values[i] : range.min;
        range.max = values[i] > range.max ? values[i] : range.max;
    }
    for (size_t i = 0; range.whole && i < count; i++) {
        range.whole = !(values[i] > floor(values[i]));
    }
    return range;
}

static bc_status measure(store_dataset_writer *writer, size_t field, double *values,
                         value_range *range, bc_error *error) {
    *range = (value_range){INFINITY, -INFINITY, true};
    for (size_t row = 0; row < writer->rows; row += RANGE_ROWS) {
        size_t count = bc_min(RANGE_ROWS, writer->rows - row);
        BC_TRY(store_part_read(&writer->values, (field * writer->rows + row) * sizeof *values,
                               values, count * sizeof *values, error));
        *range = widened(*range, values, count);
    }
    return BC_OK;
}

bc_status ingest_add_ranges(ingest_draft *draft, json_t *summary, bc_error *error) {
    BC_SCRATCH(scratch);
    double *values = BC_RESERVE(&scratch, double, RANGE_ROWS);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t c = 0; c < draft->table.column_count; c++) {
        const bc_column *column = &draft->table.columns[c];
        if (column->type != BC_COLUMN_NUMBER || column->missing == draft->table.rows) {
            continue;
        }
        value_range range;
        BC_TRY(measure(&draft->writer, draft->fields[c], values, &range, error));
        if (json_object_set_new(json_array_get(json_object_get(summary, "columns"), c), "range",
                                json_pack("{s:f, s:f, s:b}", "min", range.min, "max", range.max,
                                          "whole", range.whole)) != 0) {
            return BC_FAIL_MEMORY(error);
        }
    }
    return BC_OK;
}
