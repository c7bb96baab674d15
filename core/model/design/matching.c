/* Opening a reader: a design's columns are matched to a table's by name, and its levels by text. */
#include "core/model/design/levels.h"
#include "core/model/design/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bc_status map_equality(const bc_table_reader *reader, const bc_source *source,
                              bc_arena *arena, bc_bound_source *bound, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_column *column = bound->column;
    bc_case_rule rule = reader->design->case_rule;
    if (column->type == BC_COLUMN_NUMBER && column->missing < reader->table->rows) {
        return BC_FAIL_DATA(error, BC_ERR_DATA, source->pointer, -1, column->name,
                            "Column \"%.100s\" holds numbers, and the model compares it with the "
                            "text \"%.100s\".",
                            column->name, source->equals);
    }
    double *map = BC_NEW(arena, double, column->level_count);
    const char *wanted = bc_fold_case(&scratch, source->equals);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t l = 0; l < column->level_count; l++) {
        const char *folded = bc_fold_case(&scratch, column->levels[l]);
        BC_TRY(bc_arena_status(&scratch, error));
        bool same = !strcmp(column->levels[l], source->equals), alike = !strcmp(folded, wanted);
        if (alike && !same && rule == BC_CASE_REFUSE) {
            return bc_fail_letter_case(column->name, source->equals, column->levels[l], -1, error);
        }
        map[l] = rule == BC_CASE_FOLD ? alike : same;
    }
    bound->map = map;
    return bc_arena_status(&scratch, error);
}

static bc_status bind_source(const bc_table_reader *reader, const bc_variable *variable,
                             const bc_source *source, bc_arena *arena, bc_bound_source *bound,
                             bc_error *error) {
    const char *pointer = reader->predicting ? "" : source->pointer;
    size_t position;
    BC_TRY(
        bc_find_column(reader->table, source->column, source->position, pointer, &position, error));
    const bc_column *column = bound->column = &reader->table->columns[position];
    if (!source->equals && (variable->program || !variable->factor)) {
        return bc_require_numbers(column, pointer, "", error);
    }
    if (column->too_many_levels) {
        return bc_fail_many_levels(column->name, pointer, error);
    }
    return source->equals ? map_equality(reader, source, arena, bound, error) : BC_OK;
}

static bc_status bind_variable(bc_table_reader *reader, size_t index, bc_arena *arena,
                               bc_error *error) {
    const bc_variable *variable = &reader->design->variables[index];
    bool optional = reader->predicting && (ptrdiff_t)index == reader->design->response;
    bc_bound_source *sources = BC_NEW(arena, bc_bound_source, variable->source_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t s = 0; s < variable->source_count; s++) {
        bc_status status =
            bind_source(reader, variable, &variable->sources[s], arena, &sources[s], error);
        if (status != BC_OK) {
            return optional && status == BC_ERR_UNKNOWN_COLUMN ? BC_OK : status;
        }
    }
    reader->variables[index].sources = sources;
    for (size_t s = 0; s < variable->source_count; s++) {
        const bc_column *column = sources[s].column;
        bool *used = &reader->used[column - reader->table->columns];
        if (!*used && column->missing && !optional) {
            reader->incomplete[reader->incomplete_count++] = column;
        }
        *used = true;
    }
    return BC_OK;
}

bc_status bc_reader_open(const bc_design *design, const bc_table *table, bool predicting,
                         bc_arena *arena, bc_table_reader *reader, bc_error *error) {
    *reader = (bc_table_reader){design, table, .predicting = predicting};
    reader->variables = BC_NEW(arena, bc_bound_variable, design->variable_count);
    reader->used = BC_NEW(arena, bool, table->column_count);
    reader->incomplete = BC_NEW(arena, const bc_column *, table->column_count);
    BC_TRY(bc_arena_status(arena, error));
    /* The response goes last, so that a column which it shares is marked as needed first. */
    for (size_t v = 0; v < design->variable_count; v++) {
        if ((ptrdiff_t)v != design->response && !(predicting && (ptrdiff_t)v == design->weights)) {
            BC_TRY(bind_variable(reader, v, arena, error));
        }
    }
    if (design->response >= 0) {
        BC_TRY(bind_variable(reader, (size_t)design->response, arena, error));
    }
    if (design->weights >= 0 && reader->variables[design->weights].sources) {
        reader->weights = reader->variables[design->weights].sources->column->values;
    }
    return BC_OK;
}

static int by_value(const void *a, const void *b) {
    double first = ((const bc_level_value *)a)->value, second = ((const bc_level_value *)b)->value;
    return (first > second) - (first < second);
}

static bc_status match_values(const bc_variable *variable, bc_arena *arena,
                              bc_bound_variable *bound, bc_error *error) {
    bc_level_value *pairs = BC_NEW(arena, bc_level_value, variable->levels.count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t l = 0; l < variable->levels.count; l++) {
        const char *text = variable->levels.items[l];
        double value = variable->logical ? !strcmp(text, "TRUE") : bc_text_number(text);
        if (!isnan(value)) {
            pairs[bound->value_count++] = (bc_level_value){value, (double)l};
        }
    }
    qsort(pairs, bound->value_count, sizeof *pairs, by_value);
    bound->level_of_value = pairs;
    return BC_OK;
}

typedef struct {
    const char *key;
    size_t level;
} keyed_level;

static int by_key(const void *a, const void *b) {
    return strcmp(((const keyed_level *)a)->key, ((const keyed_level *)b)->key);
}

static bc_status match_texts(const bc_variable *variable, bc_case_rule rule, bc_arena *arena,
                             bc_bound_variable *bound, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_column *column = bound->sources->column;
    size_t count = variable->levels.count;
    double *map = BC_NEW(arena, double, column->level_count);
    keyed_level *keys = BC_NEW(&scratch, keyed_level, count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t l = 0; l < count && keys; l++) {
        keys[l] = (keyed_level){bc_level_key(rule, variable->levels.items[l], &scratch), l};
    }
    BC_TRY(bc_arena_status(&scratch, error));
    qsort(keys, count, sizeof *keys, by_key);
    for (size_t code = 0; code < column->level_count; code++) {
        keyed_level wanted = {.key = bc_level_key(rule, column->levels[code], &scratch)};
        BC_TRY(bc_arena_status(&scratch, error));
        const keyed_level *found = bsearch(&wanted, keys, count, sizeof *keys, by_key);
        map[code] = found ? (double)found->level : -1;
    }
    bound->level_of_code = map;
    return BC_OK;
}

bc_status bc_reader_match_levels(bc_table_reader *reader, bc_arena *arena, bc_error *error) {
    const bc_design *design = reader->design;
    for (size_t v = 0; v < design->variable_count; v++) {
        const bc_variable *variable = &design->variables[v];
        bc_bound_variable *bound = &reader->variables[v];
        if (variable->factor && bound->sources) {
            BC_TRY(bc_text_column(reader, v)
                       ? match_texts(variable, design->case_rule, arena, bound, error)
                       : match_values(variable, arena, bound, error));
        }
    }
    return BC_OK;
}
