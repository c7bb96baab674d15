#include "api/jobs/effects_values.h"

#include "core/infer/ordering.h"
#include "core/model/design/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 100, GRID_POINTS = 15 };
/* The share of the rows that the grid leaves out at each end. */
static const double grid_margin = 0.01;

typedef struct {
    api_job *job;
    const bc_column *column;
    const bc_strings *known; /* the fit's levels, or NULL */
    bc_strings added;        /* those that this column lacks */
    double *values;
    size_t count;
} chooser;

static bool alike(const char *a, const char *b, bc_arena *scratch) {
    const char *first = bc_fold_case(scratch, a), *second = bc_fold_case(scratch, b);
    return first && second && strcmp(first, second) == 0;
}

/* The position of `text` among `levels`, or else of one that differs only in letter case; or -1. */
static ptrdiff_t find_level(const bc_strings *levels, const char *text) {
    BC_SCRATCH(scratch);
    ptrdiff_t found = bc_strings_find(levels, text);
    for (size_t l = 0; found < 0 && l < levels->count; l++) {
        found = alike(levels->items[l], text, &scratch) ? (ptrdiff_t)l : -1;
    }
    return found;
}

static bc_status add_level(chooser *self, const char *text, const char *pointer, bc_error *error) {
    const bc_column *column = self->column;
    bc_strings own = {(const char **)column->levels, column->level_count, 0};
    const bc_strings *allowed = self->known ? self->known : &own;
    ptrdiff_t found = find_level(allowed, text);
    if (found < 0) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                             "\"%.100s\" has no level \"%.100s\" in this fit. The nearest is "
                             "\"%.100s\".",
                             column->name, text,
                             bc_nearest_name(text, allowed->items, allowed->count));
    }
    text = allowed->items[found];
    bool truth = !isnan(bc_text_truth(text));
    found = truth ? find_level(&own, text) : bc_strings_find(&own, text);
    if (found < 0) {
        found = (ptrdiff_t)(own.count + self->added.count);
        bc_strings_add(&self->added, &self->job->arena, "%s", text);
    }
    self->values[self->count++] = found;
    return BC_OK;
}

static bc_status add_text(chooser *self, const char *text, const char *pointer, bc_error *error) {
    if (self->column->type != BC_COLUMN_NUMBER) {
        return add_level(self, text, pointer, error);
    }
    double number = isnan(bc_text_truth(text)) ? bc_text_number(text) : bc_text_truth(text);
    if (isnan(number)) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                             "Column \"%.100s\" holds numbers, and \"%.100s\" is not one.",
                             self->column->name, text);
    }
    self->values[self->count++] = number;
    return BC_OK;
}

static bc_status add_given(chooser *self, const json_t *values, bc_error *error) {
    BC_SCRATCH(scratch);
    if (json_array_size(values) < 1 || json_array_size(values) > MOST_VALUES) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/values",
                             "\"values\" must list from 1 to %d values, and lists %zu.",
                             MOST_VALUES, json_array_size(values));
    }
    for (size_t v = 0; v < json_array_size(values); v++) {
        const json_t *value = json_array_get(values, v);
        const char *pointer = bc_arena_printf(&scratch, "/values/%zu", v);
        const char *text = json_is_number(value)
                               ? bc_number_text(&scratch, json_number_value(value))
                           : json_is_boolean(value) ? json_is_true(value) ? "TRUE" : "FALSE"
                                                    : json_string_value(value);
        BC_TRY(bc_arena_status(&scratch, error));
        if (!text) {
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                                 "Each of \"values\" must be a number or a level's text.");
        }
        BC_TRY(add_text(self, text, pointer, error));
    }
    return BC_OK;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bc_status add_all_levels(chooser *self, bc_error *error) {
    const bc_column *column = self->column;
    size_t count = self->known ? self->known->count : column->level_count;
    if (count > MOST_VALUES) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, "/values",
                             "\"%.100s\" has %zu levels. Give up to %d of them in \"values\".",
                             column->name, count, MOST_VALUES);
    }
    const char *levels[MOST_VALUES];
    memcpy((void *)levels, (const void *)(self->known ? self->known->items : column->levels),
           count * sizeof *levels);
    if (!self->known) {
        qsort((void *)levels, count, sizeof *levels, by_text);
    }
    for (size_t l = 0; l < count; l++) {
        BC_TRY(add_text(self, levels[l], "/variable", error));
    }
    return BC_OK;
}

/* The column's own values if they are few, and otherwise round ones at even steps. */
static void add_grid(chooser *self, const bc_placed *sorted, size_t count) {
    bool whole = true;
    for (size_t i = 0; i < count; i++) {
        whole &= sorted[i].value == floor(sorted[i].value);
        if (self->count <= GRID_POINTS && (i == 0 || sorted[i].value != sorted[i - 1].value)) {
            self->values[self->count++] = sorted[i].value;
        }
    }
    if (self->count <= GRID_POINTS) {
        return;
    }
    size_t margin = (size_t)(grid_margin * count);
    margin = sorted[margin].value < sorted[count - 1 - margin].value ? margin : 0;
    double low = sorted[margin].value, high = sorted[count - 1 - margin].value;
    double step = (high - low) / (GRID_POINTS - 1), digits = 1 - floor(log10(step));
    double power = pow(10, whole ? 0 : fmax(digits, 0));
    self->count = 0;
    for (size_t k = 0; k < GRID_POINTS; k++) {
        double value = fmin(fmax(round((low + k * step) * power) / power, low), high);
        if (k == 0 || value > self->values[self->count - 1]) {
            self->values[self->count++] = value;
        }
    }
}

static bc_status plan_slope(chooser *self, const api_fit_rows *rows, bc_effects_plan *plan,
                            bc_error *error) {
    size_t count = rows->census.sample_count;
    BC_SCRATCH(scratch);
    double *sample = BC_NEW(&scratch, double, count);
    uint64_t *keys = BC_NEW(&scratch, uint64_t, 2 * count);
    bc_placed *sorted = BC_NEW(&scratch, bc_placed, count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t i = 0; i < count; i++) {
        sample[i] = bc_value_in_row(&rows->data, self->column, rows->census.sample[i]);
    }
    bc_sort_placed(sample, count, keys, sorted);
    add_grid(self, sorted, count);
    double range = self->values[self->count - 1] - self->values[0];
    plan->slope_scale = range > 0 ? range / 4 : fmax(fabs(self->values[0]), 1);
    return BC_OK;
}

/* Binds the rows to a copy of their table, in which the column has the added levels too. */
static bc_status extend_levels(chooser *self, api_fit_rows *rows, bc_error *error) {
    bc_arena *arena = &self->job->arena;
    const bc_table *former = bc_binding_table(rows->data.binding);
    size_t own = self->column->level_count, added = self->added.count;
    bc_table *table = BC_COPY(arena, bc_table, former, 1);
    bc_column *columns = BC_COPY(arena, bc_column, former->columns, former->column_count);
    const char **levels = BC_NEW(arena, const char *, own + added);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t l = 0; l < own + added; l++) {
        levels[l] = l < own ? self->column->levels[l] : self->added.items[l - own];
    }
    bc_column *column = &columns[self->column - former->columns];
    column->levels = levels;
    column->level_count += added;
    column->places = NULL;
    table->columns = columns;
    self->column = column;
    BC_TRY(bc_model_bind(rows->data.model, table, bc_binding_purpose(rows->data.binding),
                         self->job->runtime, arena, &rows->data.binding, error));
    if (rows->census.strata.column) {
        bc_binding_carry(rows->data.binding,
                         (size_t)(rows->census.strata.column - former->columns));
    }
    return BC_OK;
}

bc_status api_plan_effects(api_job *job, api_fit_rows *rows, const char *variable,
                           const json_t *values, bc_effects_plan *plan, bc_error *error) {
    chooser self = {job, .values = BC_NEW(&job->arena, double, MOST_VALUES)};
    BC_TRY(bc_arena_status(&job->arena, error));
    BC_TRY(api_fit_rows_column(job, rows, variable, "/variable", &self.column, error));
    bc_column_role role = bc_role_of_column(&rows->data, self.column);
    if (!role.read) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/variable",
                             "No predictor of this fit uses column \"%.100s\", so it has no "
                             "effect. Name a column from the right of the formula.",
                             self.column->name);
    }
    self.known = role.levels;
    *plan = (bc_effects_plan){.strata = rows->census.strata};
    bool factor = role.levels || self.column->type != BC_COLUMN_NUMBER;
    BC_TRY(values   ? add_given(&self, values, error)
           : factor ? add_all_levels(&self, error)
                    : plan_slope(&self, rows, plan, error));
    BC_TRY(self.added.count ? extend_levels(&self, rows, error) : BC_OK);
    plan->column = self.column;
    plan->values = self.values;
    plan->value_count = self.count;
    return bc_arena_status(&job->arena, error);
}
