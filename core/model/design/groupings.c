#include "core/model/design/groupings.h"

#include "core/base/simd.h"
#include "core/model/design/levels.h"
#include "core/model/families/distribution.h"
#include "core/model/groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const bc_strings *levels_of(const bc_design *design, const bc_effect_list *list, size_t f) {
    return &design->variables[list->factors[f]].levels;
}

/* NaN where a factor's level is new. */
BC_KERNEL static void read_keys(const bc_table_reader *reader, const bc_effect_list *list,
                                const bc_row_subset *rows, double *keys, double *work) {
    size_t count = rows->count;
    bc_rescale(count, NULL, 0, 0, keys);
    for (size_t f = 0; f < list->factor_count; f++) {
        const double *levels = bc_read_levels(reader, list->factors[f], rows, work);
        double base = (double)levels_of(reader->design, list, f)->count;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double key = keys[i] * base + levels[i];
            keys[i] = levels[i] >= 0 ? key : NAN;
        }
    }
}

static uint64_t hash_of_label(const bc_column *texts, double value) {
    uint64_t hash = texts ? 0 : bc_number_hash(value);
    for (const char *c = texts ? texts->levels[(size_t)value] : ""; *c; c++) {
        hash = (hash ^ (unsigned char)*c) * 0x100000001B3U + 1;
    }
    return hash;
}

static void number_unseen(const bc_table_reader *reader, const bc_effect_list *list,
                          const bc_row_subset *rows, double *levels, double *work) {
    uint64_t hashes[BC_CHUNK_ROWS] = {0};
    for (size_t f = 0; f < list->factor_count; f++) {
        const double *values = bc_read_values(reader, list->factors[f], rows, work);
        const bc_column *texts = bc_text_column(reader, list->factors[f]);
        for (size_t i = 0; i < rows->count; i++) {
            hashes[i] = (hashes[i] + 1 + hash_of_label(texts, values[i])) * 0x9E3779B97F4A7C15U;
            hashes[i] ^= hashes[i] >> 29;
        }
    }
    for (size_t i = 0; i < rows->count; i++) {
        levels[i] = levels[i] >= 0 ? levels[i] : BC_NO_LEVEL - 1 - (double)(hashes[i] >> 12);
    }
}

BC_KERNEL static bool all_seen(const double *levels, size_t count) {
    size_t seen = 0;
#pragma omp simd reduction(+ : seen)
    for (size_t i = 0; i < count; i++) {
        seen += levels[i] >= 0;
    }
    return seen == count;
}

void bc_read_group(const bc_table_reader *reader, const bc_effect_list *list,
                   const bc_row_subset *rows, double *levels, double *work) {
    double keys[BC_CHUNK_ROWS];
    read_keys(reader, list, rows, list->factor_count > 1 ? keys : levels, work);
    if (list->factor_count > 1) {
        bc_number_index_find(&list->level_of_key, rows->count, keys, levels);
    }
    if (!all_seen(levels, rows->count)) {
        number_unseen(reader, list, rows, levels, work);
    }
}

static int by_number(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static bc_status find_keys(const bc_table_reader *reader, const bc_effect_list *list,
                           const bc_runtime *runtime, bc_arena *arena, bc_numbers *keys,
                           bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_table *table = reader->table;
    double *work = BC_RESERVE(&scratch, double, reader->design->work_size), combinations = 1;
    bc_tally tally = {0};
    for (size_t f = 0; f < list->factor_count; f++) {
        combinations *= (double)levels_of(reader->design, list, f)->count;
    }
    for (int64_t first = 0; first < table->rows; first += BC_CHUNK_ROWS) {
        BC_TRY(bc_arena_status(&scratch, error));
        BC_TRY(bc_checkpoint(runtime, error));
        int64_t ids[BC_CHUNK_ROWS];
        double values[BC_CHUNK_ROWS];
        bc_row_subset all = {.first = table->first_row + first,
                             .count = bc_min(BC_CHUNK_ROWS, (size_t)(table->rows - first))};
        bc_row_subset used = bc_select(reader, all, ids, work);
        read_keys(reader, list, &used, values, work);
        bc_tally_add(&tally, values, &used, BC_MAX_LEVELS, &scratch);
        if (tally.count > BC_MAX_LEVELS || combinations > 0x1p53) {
            return BC_FAIL_AT(error, BC_ERR_LIMIT, list->syntax,
                              "\"%.100s\" has more than %d levels. Group by fewer columns.",
                              list->group, BC_MAX_LEVELS);
        }
    }
    keys->items = BC_NEW(arena, double, tally.count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    for (size_t e = 0; e < tally.capacity; e++) {
        if (tally.entries[e].rows) {
            keys->items[keys->count++] = tally.entries[e].value;
        }
    }
    qsort(keys->items, keys->count, sizeof *keys->items, by_number);
    return BC_OK;
}

bc_status bc_design_combine_levels(bc_design *design, const bc_table *table,
                                   const bc_runtime *runtime, bc_arena *arena, bc_error *error) {
    design->summary.list_count = design->list_count;
    design->summary.keys = BC_NEW(arena, bc_numbers, design->list_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t i = 0; i < design->list_count; i++) {
        if (design->lists[i].factor_count > 1) {
            BC_SCRATCH(scratch);
            bc_table_reader reader;
            BC_TRY(bc_reader_open(design, table, BC_BIND_FIT, runtime, &scratch, &reader, error));
            BC_TRY(bc_reader_match_levels(&reader, &scratch, error));
            BC_TRY(find_keys(&reader, &design->lists[i], runtime, arena, &design->summary.keys[i],
                             error));
        }
    }
    return BC_OK;
}

/* As in brms, the labels are joined by "_". With `escaped`, one in a label follows a backslash. */
static void print_label(const bc_design *design, const bc_effect_list *list, size_t factors,
                        uint64_t key, bool escaped, bc_buffer *label) {
    const bc_strings *levels = levels_of(design, list, factors - 1);
    if (factors > 1) {
        print_label(design, list, factors - 1, key / levels->count, escaped, label);
        bc_buffer_append(label, "_", 1);
    }
    for (const char *c = levels->items[key % levels->count]; *c; c++) {
        bc_buffer_append(label, "\\", escaped && (*c == '_' || *c == '\\'));
        bc_buffer_append(label, c, 1);
    }
}

static bc_strings label_combinations(const bc_design *design, const bc_effect_list *list,
                                     bc_numbers keys, bool escaped, bc_arena *arena) {
    bc_strings labels = {0};
    for (size_t k = 0; k < keys.count; k++) {
        BC_SCRATCH_BUFFER(label);
        print_label(design, list, list->factor_count, (uint64_t)keys.items[k], escaped, &label);
        arena->failed |= label.failed;
        bc_strings_add(&labels, arena, "%s", label.size ? label.bytes : "");
    }
    return labels;
}

bc_status bc_settle_group(bc_design *design, size_t index, bc_arena *arena, bc_term_list *list,
                          bc_error *error) {
    bc_effect_list *plan = &design->lists[index];
    if (list->term_count == 0 || list->term_count > BC_MAX_GROUP_TERMS) {
        return BC_FAIL_AT(error, list->term_count ? BC_ERR_LIMIT : BC_ERR_DATA, plan->syntax,
                          "This group term has %zu effects a level, and may have from 1 to %d. For "
                          "a factor f of many levels, write (1 | %.100s:f).",
                          list->term_count, BC_MAX_GROUP_TERMS, plan->group);
    }
    if (plan->factor_count == 1) {
        list->levels = *levels_of(design, plan, 0);
        return BC_OK;
    }
    bc_numbers keys = design->summary.keys[index];
    const char *repeated;
    plan->level_of_key = bc_number_index_of(keys.items, keys.count, arena);
    list->levels = label_combinations(design, plan, keys, false, arena);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(bc_strings_find_repeat(&list->levels, &repeated, error));
    if (repeated) {
        list->levels = label_combinations(design, plan, keys, true, arena);
    }
    return bc_arena_status(arena, error);
}

/* Sets varies[t] where term t differs between two rows of one level. It is soon known of most. */
static bc_status find_varying(const bc_data *data, const bc_term_list *list, bool *varies,
                              bc_error *error) {
    const bc_model *model = data->model;
    size_t q = list->term_count, open = q - 1;
    BC_SCRATCH(scratch);
    bc_rows room = bc_rows_new(&scratch, BC_CHUNK_ROWS, model->width);
    double *work = BC_RESERVE(&scratch, double, model->work_size);
    double *latest = BC_NEW(&scratch, double, list->levels.count *q);
    BC_TRY(bc_arena_status(&scratch, error));
    for (int64_t first = 0; first < bc_data_span(data) && open > 0; first += BC_CHUNK_ROWS) {
        BC_TRY(bc_checkpoint(data->runtime, error));
        size_t count = bc_min(BC_CHUNK_ROWS, (size_t)(bc_data_span(data) - first));
        bc_rows rows = bc_data_chunk(data, first, count, &room, work);
        for (size_t i = 0; i < rows.count; i++) {
            double *own = latest + q * (size_t)bc_rows_column(&rows, (size_t)list->level_at)[i];
            bool met = own[0] != 0; /* the intercept's 1 */
            for (size_t t = 0; t < q; t++) {
                size_t column = (size_t)model->terms[list->first_term + t].column;
                double value = bc_rows_column(&rows, column)[i];
                if (met && value != own[t] && !varies[t]) {
                    varies[t] = true;
                    open--;
                }
                own[t] = value;
            }
        }
    }
    return BC_OK;
}

static bool fits_own_sigma(const bc_model *model) {
    const bc_distribution *distribution = model->family->distribution;
    bool fitted = distribution->own_count > 0 && distribution->own->widens;
    for (size_t i = 1; i < model->list_count; i++) {
        fitted &= !model->lists[i].parameter || model->lists[i].term_count > 0;
    }
    return fitted;
}

static bool is_same_factor(const bc_variable *a, const bc_variable *b) {
    bool plain = !a->program && !a->transform && !a->sources->equals && !b->program &&
                 !b->transform && !b->sources->equals;
    return plain ? a->sources->position == b->sources->position : strcmp(a->label, b->label) == 0;
}

static bool crosses_factors_of(const bc_design *design, const bc_effect *effect,
                               const bc_effect_list *group) {
    bool all = bc_has_only_factors(design, effect, false);
    for (size_t f = 0; f < group->factor_count && all; f++) {
        all = false;
        for (size_t p = 0; p < effect->count; p++) {
            all |= is_same_factor(&design->variables[effect->parts[p].variable],
                                  &design->variables[group->factors[f]]);
        }
    }
    return all;
}

/* Whether the group's formula also has a coefficient for each of its levels, as in g + (1 | g). */
static bool has_fixed_levels(const bc_design *design, const bc_effect_list *group) {
    bool found = false;
    for (size_t i = 0; i < design->list_count; i++) {
        const bc_effect_list *list = &design->lists[i];
        bool same_formula = list->parameter && group->parameter
                                ? strcmp(list->parameter, group->parameter) == 0
                                : list->parameter == group->parameter;
        for (size_t e = 0; same_formula && !list->group && e < list->effect_count; e++) {
            found |= crosses_factors_of(design, &design->effects[list->first_effect + e], group);
        }
    }
    return found;
}

static bc_status check_group(const bc_data *data, size_t index, bc_arena *arena,
                             bc_strings *warnings, bc_error *error) {
    const bc_model *model = data->model;
    const bc_term_list *list = &model->lists[index];
    const bc_syntax *bar = model->design->lists[index].syntax;
    if (list->levels.count == 1) {
        return BC_FAIL_AT(
            error, BC_ERR_DATA, bar,
            "\"%.100s\" has one level in the used rows, \"%.100s\", so nothing varies "
            "by it. Leave the group term out.",
            list->group, list->levels.items[0]);
    }
    if (list->constant < 0) {
        return BC_OK;
    }
    bool like_sigma = (int64_t)list->levels.count == model->rows_used && !list->parameter &&
                      model->total_weight <= (double)model->rows_used && fits_own_sigma(model);
    if (like_sigma && model->family->distribution->normal) {
        return BC_FAIL_AT(error, BC_ERR_DATA, bar,
                          "\"%.100s\" has a level for every row, so its spread cannot be told from "
                          "sigma. Leave the group term out, or give each row's known standard "
                          "deviation, as in y | se(s) ~ (1 | g).",
                          list->group);
    }
    if (like_sigma) {
        bc_strings_add(warnings, arena,
                       "\"%s\" has a level for every row, so its spread can hardly be told from "
                       "sigma. Leave the group term out.",
                       list->group);
    }
    if (has_fixed_levels(model->design, &model->design->lists[index])) {
        bc_strings_add(
            warnings, arena,
            "Each level of \"%s\" has both a coefficient and a varying intercept, so the "
            "priors alone divide its effect between them and decide the spread. Keep "
            "one of the two.",
            list->group);
    }
    bool varies[BC_MAX_GROUP_TERMS] = {false};
    BC_TRY(find_varying(data, list, varies, error));
    for (size_t t = 1; t < list->term_count; t++) {
        if (!varies[t]) {
            bc_strings_add(
                warnings, arena,
                "\"%s\" never varies within a level of \"%s\", so its slope there cannot "
                "be told from the level's intercept. Keep it out of the group term.",
                model->terms[list->first_term + t].name, list->group);
        }
    }
    return bc_arena_status(arena, error);
}

bc_status bc_check_groups(const bc_data *data, bc_arena *arena, bc_strings *warnings,
                          bc_error *error) {
    for (size_t i = 0; i < data->model->list_count; i++) {
        if (data->model->lists[i].level_at >= 0) {
            BC_TRY(check_group(data, i, arena, warnings, error));
        }
    }
    return BC_OK;
}
