/* A fitted model is saved as its spec and its summary of the table, from which it is built again.
 */
#include "api/model.h"
#include "core/model/design/design.h"

#include <string.h>

/* Format 1 has no `keys`, `margins`, `learnt` or `constant`. A model from it keeps its terms and
 * priors, and that format.
 */
enum { PLAIN_FORMAT = 1, FORMAT_VERSION = 2 };

static const char *const column_types[] = {
    [BC_COLUMN_NUMBER] = "number", [BC_COLUMN_CATEGORY] = "category", [BC_COLUMN_MIXED] = "mixed"};

static json_t *lists_of(const bc_numbers *lists, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        api_append(&array, api_numbers(lists[i].items, lists[i].count));
    }
    return array;
}

json_t *api_model_save(const bc_model *model) {
    const bc_table_summary *summary = &model->design->summary;
    json_t *columns = json_array(), *levels = json_array(), *cells = json_array();
    for (size_t c = 0; c < summary->header.column_count; c++) {
        const bc_column *column = &summary->header.columns[c];
        api_append(&columns, json_pack("[s, s, b]", column->name, column_types[column->type],
                                       column->row_names));
    }
    for (size_t v = 0; v < summary->variable_count; v++) {
        api_append(&levels, api_strings(&summary->levels[v]));
    }
    for (size_t c = 0; c < summary->cell_count; c++) {
        api_append(&cells, json_pack("[f, f]", summary->cells[c].mean, summary->cells[c].sd));
    }
    bc_model_spec spec = *model->spec;
    spec.family = model->family->name;
    spec.prior_scale = spec.prior_scale > 0 ? spec.prior_scale : 1; /* points need not set it */
    json_t *saved = json_pack("{s:i, s:o, s:o, s:I, s:f, s:o, s:o, s:[f, f], s:o}", "version",
                              summary->plain ? PLAIN_FORMAT : FORMAT_VERSION, "spec",
                              api_model_spec_write(&spec), "columns", columns, "rows",
                              (json_int_t)summary->rows, "weight", summary->weight, "levels",
                              levels, "cells", cells, "response", summary->response.mean,
                              summary->response.sd, "names", api_strings(&model->names));
    if (!summary->plain) {
        bc_numbers constant = summary->constant_effects;
        api_set(&saved, "keys", lists_of(summary->keys, summary->list_count));
        api_set(&saved, "learnt", lists_of(summary->learnt, summary->learnt_count));
        api_set(&saved, "constant", api_numbers(constant.items, constant.count));
        api_set(&saved, "margins", api_numbers(summary->margins.items, summary->margins.count));
    }
    return saved;
}

static bc_status fail_damaged(bc_error *error) {
    return BC_FAIL(error, BC_ERR_CORRUPT, "The saved model is damaged. Run its job again.");
}

static bool read_column(json_t *saved, bc_arena *arena, bc_column *column) {
    const char *name, *type;
    int row_names;
    if (json_unpack(saved, "[s, s, b]", &name, &type, &row_names) != 0) {
        return false;
    }
    *column = (bc_column){bc_arena_printf(arena, "%s", name), .row_names = row_names};
    for (size_t t = 0; t < BC_COUNT(column_types); t++) {
        if (strcmp(type, column_types[t]) == 0) {
            column->type = (bc_column_type)t;
            return true;
        }
    }
    return false;
}

static bool read_strings(const json_t *array, bc_arena *arena, bc_strings *list) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (!text) {
            return false;
        }
        bc_strings_add(list, arena, "%s", text);
    }
    return json_is_array(array);
}

static bc_numbers read_numbers(const json_t *array, bc_arena *arena) {
    bc_numbers numbers = {BC_NEW(arena, double, json_array_size(array)), json_array_size(array)};
    for (size_t i = 0; i < numbers.count && numbers.items; i++) {
        numbers.items[i] = json_number_value(json_array_get(array, i));
    }
    return numbers;
}

static bc_numbers *read_lists(const json_t *array, bc_arena *arena, size_t *count) {
    *count = json_array_size(array);
    bc_numbers *lists = BC_NEW(arena, bc_numbers, *count);
    for (size_t i = 0; i < *count && lists; i++) {
        lists[i] = read_numbers(json_array_get(array, i), arena);
    }
    return lists;
}

static void read_later_fields(const json_t *saved, bc_arena *arena, bc_table_summary *summary) {
    summary->plain = json_integer_value(json_object_get(saved, "version")) == PLAIN_FORMAT;
    summary->margins = read_numbers(json_object_get(saved, "margins"), arena);
    summary->constant_effects = read_numbers(json_object_get(saved, "constant"), arena);
    summary->keys = read_lists(json_object_get(saved, "keys"), arena, &summary->list_count);
    summary->learnt = read_lists(json_object_get(saved, "learnt"), arena, &summary->learnt_count);
}

static bc_status read_summary(json_t *saved, bc_arena *arena, bc_table_summary *summary,
                              bc_error *error) {
    json_t *columns, *levels, *cells;
    json_int_t rows;
    json_error_t cause;
    if (json_unpack_ex(saved, &cause, 0, "{s:o, s:I, s:F, s:o, s:o, s:[F, F]}", "columns", &columns,
                       "rows", &rows, "weight", &summary->weight, "levels", &levels, "cells",
                       &cells, "response", &summary->response.mean, &summary->response.sd) != 0) {
        return json_error_code(&cause) == json_error_out_of_memory ? BC_FAIL_MEMORY(error)
                                                                   : fail_damaged(error);
    }
    summary->rows = rows;
    read_later_fields(saved, arena, summary);
    summary->header.column_count = json_array_size(columns);
    summary->variable_count = json_array_size(levels);
    summary->cell_count = json_array_size(cells);
    bc_column *header = BC_NEW(arena, bc_column, summary->header.column_count);
    summary->header.columns = header;
    summary->levels = BC_NEW(arena, bc_strings, summary->variable_count);
    summary->cells = BC_NEW(arena, bc_spread, summary->cell_count);
    BC_TRY(bc_arena_status(arena, error));
    bool valid = rows > 0 && summary->weight > 0;
    for (size_t c = 0; c < summary->header.column_count && valid; c++) {
        valid = read_column(json_array_get(columns, c), arena, &header[c]);
    }
    for (size_t v = 0; v < summary->variable_count && valid; v++) {
        valid = read_strings(json_array_get(levels, v), arena, &summary->levels[v]);
    }
    for (size_t c = 0; c < summary->cell_count && valid; c++) {
        bc_spread *cell = &summary->cells[c];
        valid = json_unpack(json_array_get(cells, c), "[F, F]", &cell->mean, &cell->sd) == 0;
    }
    return valid ? bc_arena_status(arena, error) : fail_damaged(error);
}

static const char *kept(bc_arena *arena, const char *text) {
    return text ? bc_arena_printf(arena, "%s", text) : NULL;
}

/* A spec that was read points into its JSON. Its lists are the arena's, and so can be changed. */
static void keep_text(bc_model_spec *spec, bc_arena *arena) {
    const char **texts[] = {&spec->family,         &spec->link,   &spec->formula, &spec->response,
                            &spec->offset,         &spec->trials, &spec->weights, &spec->log_prior,
                            &spec->log_likelihood, &spec->where};
    for (size_t t = 0; t < BC_COUNT(texts); t++) {
        *texts[t] = kept(arena, *texts[t]);
    }
    bc_strings *lists[] = {&spec->predictors, &spec->categorical, &spec->columns};
    for (size_t l = 0; l < BC_COUNT(lists); l++) {
        for (size_t i = 0; i < lists[l]->count; i++) {
            lists[l]->items[i] = kept(arena, lists[l]->items[i]);
        }
    }
    for (size_t l = 0; l < spec->level_count; l++) {
        ((bc_level_order *)spec->levels)[l].column = kept(arena, spec->levels[l].column);
    }
    for (size_t p = 0; p < spec->prior_count; p++) {
        ((bc_named_prior *)spec->priors)[p] = (bc_named_prior){
            kept(arena, spec->priors[p].parameter), kept(arena, spec->priors[p].distribution)};
    }
    for (size_t f = 0; f < spec->formula_count; f++) {
        ((bc_own_formula *)spec->formulas)[f] = (bc_own_formula){
            kept(arena, spec->formulas[f].parameter), kept(arena, spec->formulas[f].formula)};
    }
    for (size_t p = 0; p < spec->parameter_count; p++) {
        ((bc_custom_parameter *)spec->parameters)[p].name = kept(arena, spec->parameters[p].name);
    }
}

static bc_status rebuild(const json_t *saved, bc_arena *arena, const bc_model **model,
                         bc_error *error) {
    bc_model_spec *spec = BC_NEW(arena, bc_model_spec, 1);
    BC_TRY(bc_arena_status(arena, error));
    const bc_family *family;
    bc_table_summary summary = {0};
    BC_TRY(api_model_spec_read_saved(json_object_get(saved, "spec"), arena, spec, &family, error));
    keep_text(spec, arena);
    BC_TRY(read_summary((json_t *)saved, arena, &summary, error));
    BC_TRY(bc_model_rebuild(family, spec, &summary, arena, model, error));

    /* Saved draws are only of use to a model with the same parameters. */
    json_auto_t *names = api_strings(&(*model)->names);
    BC_TRY(api_built(names, error));
    return json_equal(names, json_object_get(saved, "names")) ? BC_OK : fail_damaged(error);
}

bc_status api_model_restore(const json_t *saved, bc_arena *arena, const bc_model **model,
                            bc_error *error) {
    json_int_t version = json_integer_value(json_object_get(saved, "version"));
    if (version > FORMAT_VERSION) {
        return BC_FAIL(error, BC_ERR_CORRUPT,
                       "The model was saved in format %lld, by a newer bcore. This one reads up to "
                       "format %d: upgrade it.",
                       version, FORMAT_VERSION);
    }
    bc_status status = version > 0 ? rebuild(saved, arena, model, error) : BC_ERR_CORRUPT;
    return status == BC_OK || status == BC_ERR_MEMORY ? status : fail_damaged(error);
}
