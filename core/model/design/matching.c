/* Opening a reader: a design's columns are matched to a table's by name, and its levels by text. */
#include "core/base/numerals.h"
#include "core/model/design/censoring.h"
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

/* Only as much is compared as the date has, so a day includes its hours. */
static bc_status map_dates(const bc_source *source, bc_arena *arena, bc_bound_source *bound,
                           bc_error *error) {
    const bc_column *column = bound->column;
    double *map = BC_NEW(arena, double, column->level_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t l = 0; l < column->level_count; l++) {
        if (!bc_is_iso_date(column->levels[l])) {
            return BC_FAIL_DATA(error, BC_ERR_DATA, source->pointer, -1, column->name,
                                "Column \"%.100s\" is compared with a date, and has \"%.100s\". "
                                "Write its dates as 2024-01-31.",
                                column->name, column->levels[l]);
        }
        int order = strncmp(column->levels[l], source->equals, strlen(source->equals));
        map[l] = strchr(source->relation, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL;
    }
    bound->map = map;
    return BC_OK;
}

/* Numerals count as their numbers, and TRUE and FALSE as 1 and 0. */
static bc_status map_numbers(const bc_source *source, const char *pointer, bc_arena *arena,
                             bc_bound_source *bound, bc_error *error) {
    const bc_column *column = bound->column;
    double *map = BC_NEW(arena, double, column->level_count);
    BC_TRY(bc_arena_status(arena, error));
    bool numeric = column->level_count > 0;
    for (size_t l = 0; l < column->level_count && numeric; l++) {
        const char *text = column->levels[l];
        map[l] = column->type == BC_COLUMN_NUMERALS ? bc_text_number(text) : bc_text_truth(text);
        numeric = !isnan(map[l]);
    }
    if (numeric) {
        bound->map = map;
        return BC_OK;
    }
    bool in_expression = source->name && *pointer;
    bc_status status =
        bc_require_numbers(column, pointer, in_expression ? BC_COMPARE_ADVICE : "", error);
    if (status != BC_OK && in_expression) {
        bc_syntax_locate(source->name, error);
    }
    return status;
}

static bc_status bind_source(const bc_table_reader *reader, const bc_variable *variable,
                             const bc_source *source, const bc_runtime *runtime, bc_arena *arena,
                             bc_bound_source *bound, bc_error *error) {
    const char *pointer = reader->predicting ? "" : source->pointer;
    size_t position;
    BC_TRY(
        bc_find_column(reader->table, source->column, source->position, pointer, &position, error));
    BC_TRY(bc_table_load(reader->table, position, runtime, error));
    const bc_column *column = bound->column = &reader->table->columns[position];
    if (!source->equals && (variable->program || (!variable->factor && !variable->filters))) {
        return column->type == BC_COLUMN_NUMBER ? BC_OK
                                                : map_numbers(source, pointer, arena, bound, error);
    }
    if (column->too_many_levels) {
        return bc_fail_many_levels(column->name, pointer, error);
    }
    if (source->equals && source->relation) {
        return map_dates(source, arena, bound, error);
    }
    return source->equals ? map_equality(reader, source, arena, bound, error) : BC_OK;
}

static bc_status bind_variable(bc_table_reader *reader, size_t index, const bc_runtime *runtime,
                               bc_arena *arena, bc_error *error) {
    const bc_variable *variable = &reader->design->variables[index];
    bool response = reader->predicting && bc_is_outcome(reader->design, index);
    bool optional = response || variable->filters || (ptrdiff_t)index == reader->design->upper;
    bool trials = reader->predicting && variable->sums_response;
    bc_bound_source *sources = BC_NEW(arena, bc_bound_source, variable->source_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t s = 0; s < variable->source_count; s++) {
        bc_status status = bind_source(reader, variable, &variable->sources[s], runtime, arena,
                                       &sources[s], error);
        bool absent = status == BC_ERR_UNKNOWN_COLUMN;
        if (trials &&
            (absent || (status == BC_OK && sources[s].column->missing == reader->table->rows))) {
            reader->variables[index] = (bc_bound_variable){sources, .one_trial = true};
            return BC_OK;
        }
        if (status != BC_OK) {
            return response && absent ? BC_OK : status;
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

/* With `plain`, only of the levels that are written as a number column's are. */
static bc_number_index index_levels(const bc_variable *variable, bool plain, bc_arena *arena) {
    double *numbers = BC_NEW(arena, double, variable->levels.count);
    for (size_t l = 0; l < variable->levels.count && numbers; l++) {
        const char *text = variable->levels.items[l];
        numbers[l] = variable->transform
                         ? (double)bc_strings_find(&variable->transform->levels, text)
                     : variable->logical ? bc_text_truth(text)
                                         : bc_text_number(text);
        if (plain && !isnan(numbers[l])) {
            char written[BC_NUMERAL_SIZE];
            bc_write_numeral(numbers[l], written);
            numbers[l] = strcmp(written, text) == 0 ? numbers[l] : NAN;
        }
    }
    return bc_number_index_of(numbers, numbers ? variable->levels.count : 0, arena);
}

/* A number column is read by its texts where the model compares it with text, or has two levels
 * that read as one number. Until a factor has levels, the column's own texts decide. */
static bc_status find_numerals(const bc_table *table, const bc_variable *variable,
                               const bc_source *source, const bc_runtime *runtime, size_t *position,
                               const bc_column **numerals, bc_error *error) {
    BC_SCRATCH(scratch);
    *numerals = NULL;
    if (!source->equals && (!variable->factor || variable->program || variable->binary)) {
        return BC_OK;
    }
    bc_status status = bc_find_column(table, source->column, source->position, "", position, error);
    if (status != BC_OK || table->columns[*position].type != BC_COLUMN_NUMBER) {
        return status == BC_ERR_MEMORY ? status : BC_OK; /* binding reports the rest */
    }
    bool needed = source->equals || index_levels(variable, false, &scratch).repeats;
    BC_TRY(bc_arena_status(&scratch, error));
    return needed || !variable->levels.count
               ? table->source->spell(table->source, *position, !needed, runtime, numerals, error)
               : BC_OK;
}

static bc_status use_numerals(bc_table_reader *reader, const bc_runtime *runtime, bc_arena *arena,
                              bc_error *error) {
    const bc_design *design = reader->design;
    bc_column *columns = NULL;
    for (size_t v = 0; v < design->variable_count; v++) {
        const bc_variable *variable = &design->variables[v];
        bool read = !variable->filters || !reader->predicting;
        for (size_t s = 0; s < variable->source_count && read; s++) {
            size_t position;
            const bc_column *numerals;
            BC_TRY(find_numerals(reader->table, variable, &variable->sources[s], runtime, &position,
                                 &numerals, error));
            if (numerals && !columns) {
                bc_table *table = BC_COPY(arena, bc_table, reader->table, 1);
                columns =
                    BC_COPY(arena, bc_column, reader->table->columns, reader->table->column_count);
                BC_TRY(bc_arena_status(arena, error));
                table->columns = columns;
                reader->table = table;
            }
            if (numerals) {
                columns[position] = *numerals;
            }
        }
    }
    return BC_OK;
}

static bc_status bind_weights(bc_table_reader *reader, bc_error *error) {
    const bc_bound_source *weights = reader->variables[reader->design->weights].sources;
    if (weights->map) {
        return BC_FAIL_DATA(error, BC_ERR_DATA, "/weights", -1, weights->column->name,
                            "Column \"%.100s\" holds text or levels, and numbers are needed here.",
                            weights->column->name);
    }
    reader->weights = weights->column->values;
    return BC_OK;
}

static bool only_groups(const bc_design *design, size_t variable) {
    bool only = design->variables[variable].grouping;
    for (size_t e = 0; e < design->effect_count && only; e++) {
        for (size_t p = 0; p < design->effects[e].count; p++) {
            only &= design->effects[e].parts[p].variable != variable;
        }
    }
    return only;
}

bc_status bc_reader_open(const bc_design *design, const bc_table *table, bc_bind_purpose purpose,
                         const bc_runtime *runtime, bc_arena *arena, bc_table_reader *reader,
                         bc_error *error) {
    bool predicting = purpose != BC_BIND_FIT;
    *reader = (bc_table_reader){design, table, purpose, .predicting = predicting};
    reader->variables = BC_NEW(arena, bc_bound_variable, design->variable_count);
    reader->used = BC_NEW(arena, bool, table->column_count);
    reader->incomplete = BC_NEW(arena, const bc_column *, table->column_count);
    BC_TRY(bc_arena_status(arena, error));
    if (table->source) {
        BC_TRY(use_numerals(reader, runtime, arena, error));
    }
    /* The outcomes go last, so that a column which they share is marked as needed first. */
    for (size_t v = 0; v < design->variable_count; v++) {
        if (!bc_is_outcome(design, v) && !design->variables[v].filters &&
            !(predicting && (ptrdiff_t)v == design->weights) &&
            !(purpose == BC_BIND_POPULATION && only_groups(design, v))) {
            BC_TRY(bind_variable(reader, v, runtime, arena, error));
        }
    }
    if (design->response >= 0 &&
        !(design->trials >= 0 && reader->variables[design->trials].one_trial)) {
        BC_TRY(bind_variable(reader, (size_t)design->response, runtime, arena, error));
    }
    const ptrdiff_t of_censoring[] = {design->censoring, design->start, design->upper};
    for (size_t k = 0; k < BC_COUNT(of_censoring); k++) {
        if (of_censoring[k] >= 0) {
            BC_TRY(bind_variable(reader, (size_t)of_censoring[k], runtime, arena, error));
        }
    }
    for (size_t v = 0; v < design->variable_count && !predicting; v++) {
        BC_TRY(design->variables[v].filters ? bind_variable(reader, v, runtime, arena, error)
                                            : BC_OK);
    }
    BC_TRY(bc_match_censoring(reader, arena, error));
    return design->weights >= 0 && !predicting ? bind_weights(reader, error) : BC_OK;
}

typedef struct {
    const char *key;
    size_t level;
} keyed_level;

static int by_key(const void *a, const void *b) {
    return strcmp(((const keyed_level *)a)->key, ((const keyed_level *)b)->key);
}

/* A text that is no level still finds the one that is its number, as 1.0 finds 1. */
static bc_status match_numbers(const bc_variable *variable, const bc_column *column, double *map,
                               bc_error *error) {
    BC_SCRATCH(scratch);
    bc_number_index index = {0};
    for (size_t code = 0; code < column->level_count; code++) {
        double number = map[code] < 0 ? bc_text_number(column->levels[code]) : NAN;
        if (!isnan(number) && !index.slots) {
            if (index_levels(variable, false, &scratch).repeats) {
                return BC_OK; /* the model tells such texts apart */
            }
            index = index_levels(variable, true, &scratch);
            BC_TRY(bc_arena_status(&scratch, error));
        }
        if (!isnan(number)) {
            bc_number_index_find(&index, 1, &number, &map[code]);
        }
    }
    return BC_OK;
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
    return match_numbers(variable, column, map, error);
}

bc_status bc_reader_match_levels(bc_table_reader *reader, bc_arena *arena, bc_error *error) {
    const bc_design *design = reader->design;
    for (size_t v = 0; v < design->variable_count; v++) {
        const bc_variable *variable = &design->variables[v];
        bc_bound_variable *bound = &reader->variables[v];
        if (!variable->factor || !bound->sources || (ptrdiff_t)v == design->censoring) {
            continue;
        }
        if (bc_text_column(reader, v)) {
            BC_TRY(match_texts(variable, design->case_rule, arena, bound, error));
        } else {
            bound->level_of_value = index_levels(variable, false, arena);
        }
    }
    return bc_arena_status(arena, error);
}
