#include "api/export/outline.h"

#include "core/model/design/design.h"

/* An all-rows coreset can be far larger than its factors' indexes, once they are columns. */
enum { MOST_EXPANDED_VALUES = 4000000 };

api_block_kind api_kind_of(const bc_row_block *block) {
    if (block->group) {
        return block->level_at < 0 ? API_SMOOTH : API_GROUP;
    }
    if (block->level_at >= 0) {
        return API_FACTOR;
    }
    return block->values_at < 0 ? API_CONSTANT : API_DENSE;
}

bool api_mixes_terms(const bc_model *model) {
    return model->design->reduced_count > 0 ||
           model->has_intercept != (model->lists->constant >= 0);
}

ptrdiff_t api_intercept_of(const bc_model *model, const bc_group *group) {
    return group->list->constant < 0 ? -1 : model->predictors[group->predictor].intercept;
}

bool api_centres_intercepts(const bc_model *model) {
    bool found = false;
    for (size_t g = 0; g < model->group_count; g++) {
        found |= api_intercept_of(model, &model->groups[g]) >= 0;
    }
    return found;
}

bool api_centres_factors(const api_outline *outline) {
    bool found = false;
    for (size_t j = 0; j < outline->beta_count; j++) {
        found |= outline->model->parameters[j].prior_mix.count > 0;
    }
    return found;
}

const bc_own_parameter *api_own_parameter_of(const bc_model *model, size_t predictor) {
    const bc_distribution *distribution = model->family->distribution;
    size_t mains = model->predictor_count - distribution->own_count;
    return predictor < mains ? NULL : &distribution->own[predictor - mains];
}

const char *api_predictor_name(const bc_model *model, size_t predictor, bc_arena *arena) {
    static const char *const links[] = {
        [BC_IDENTITY] = "eta", [BC_LOG] = "log", [BC_LOGIT] = "logit"};
    const bc_own_parameter *own = api_own_parameter_of(model, predictor);
    size_t number = predictor + 1 + model->family->distribution->predictor_a_class;
    const char *name = "eta";
    if (own) {
        name = bc_arena_printf(arena, "%s_%s", links[own->link], own->name);
    } else if (number > 1) {
        name = bc_arena_printf(arena, "eta_%zu", number);
    }
    return name ? name : "";
}

const char *api_offsets_key(const bc_model *model, size_t predictor, bc_arena *arena) {
    if (model->predictors[predictor].offset_at < 0 && model->predictors[predictor].shift == 0) {
        return NULL;
    }
    return predictor == 0
               ? "offsets"
               : bc_arena_printf(arena, "offsets_%s", api_predictor_name(model, predictor, arena));
}

static void mark_columns(const bc_syntax *tree, bool *read) {
    if (tree->meaning == BC_MEANS_DATA) {
        read[tree->index] = true;
    }
    for (size_t a = 0; a < tree->count; a++) {
        mark_columns(tree->args[a], read);
    }
}

static bool has_a_row(const bc_rows *rows, bc_row_condition condition) {
    size_t i = 0;
    while (i < rows->count && !bc_row_meets(condition, rows, i)) {
        i++;
    }
    return i < rows->count;
}

static bc_status set_density(api_outline *outline, bc_arena *arena, bc_error *error) {
    const bc_model *model = outline->model;
    bc_density all;
    BC_TRY(bc_density_of(model, arena, &all, error));
    bc_density_part *parts = BC_NEW(arena, bc_density_part, all.count);
    BC_TRY(bc_arena_status(arena, error));
    outline->density.parts = parts;
    outline->observed = true;
    for (const bc_density_part *part = all.parts; part < all.parts + all.count; part++) {
        outline->observed &= part->rows.column < 0 || part->rows.column == model->response_at;
        if (has_a_row(outline->rows, part->rows)) {
            parts[outline->density.count++] = *part;
            mark_columns(part->tree, outline->read);
        }
    }
    for (ptrdiff_t c = 0; c < (ptrdiff_t)model->width; c++) {
        outline->observed &= !outline->read[c] || c == model->response_at || c == model->trials_at;
    }
    return BC_OK;
}

static bool suits_first_version(const api_outline *outline) {
    static const char *const families[] = {"linear",   "logistic", "poisson", "negative_binomial",
                                           "binomial", "softmax"};
    const bc_model *model = outline->model;
    const bc_rows *rows = outline->rows;
    bool known = false;
    for (size_t f = 0; f < BC_COUNT(families); f++) {
        known |= model->family == bc_family_named(families[f]);
    }
    bool swells = (int64_t)rows->count == model->rows_used && model->term_count > model->width &&
                  rows->count * model->term_count > MOST_EXPANDED_VALUES;
    return known && outline->observed && model->list_count == 1 && !rows->remainder &&
           model->dimension <= BC_MAX_PARAMETERS && !swells;
}

/* The classes of a softmax share their columns, which keep their first name. */
static void name_column(api_outline *outline, ptrdiff_t column, const char *stem, size_t number,
                        bc_arena *arena) {
    if (column >= 0 && !outline->keys[column]) {
        outline->keys[column] = bc_arena_printf(arena, "%s_%zu", stem, number);
    }
}

static void name_blocks(api_outline *outline, bc_arena *arena) {
    const bc_model *model = outline->model;
    size_t matrices = 0, factors = 0;
    for (size_t k = 0; k < model->predictor_count; k++) {
        for (size_t b = 0; b < model->predictors[k].block_count; b++) {
            const bc_row_block *block = &model->predictors[k].blocks[b];
            if (block->group) {
                size_t number = (size_t)(block->group - model->groups) + 1;
                name_column(outline, block->values_at, "Z", number, arena);
                name_column(outline, block->level_at, "group", number, arena);
            } else if (block->level_at >= 0 && !outline->keys[block->level_at]) {
                name_column(outline, block->level_at, "factor", ++factors, arena);
            } else if (block->values_at >= 0 && !outline->keys[block->values_at]) {
                name_column(outline, block->values_at, "X", ++matrices, arena);
            }
        }
    }
    if (outline->first_version && factors == 0 && !api_mixes_terms(model)) {
        outline->keys[0] = "X";
    }
}

static void name_outcomes(api_outline *outline, bc_arena *arena) {
    const bc_model *model = outline->model;
    if (!model->family->distribution->predictor_a_class) {
        outline->keys[model->response_at] = "y";
    }
    if (model->trials_at >= 0) {
        outline->keys[model->trials_at] = "trials";
    }
    for (size_t c = 0; c < model->width; c++) {
        name_column(outline, outline->read[c] ? (ptrdiff_t)c : -1, "column", c + 1, arena);
    }
}

bc_status api_outline_of(const api_saved_coreset *coreset, bc_arena *arena, api_outline *outline,
                         bc_error *error) {
    const bc_model *model = coreset->model;
    *outline =
        (api_outline){.model = model,
                      .rows = &coreset->rows,
                      .mode = coreset->mode,
                      .beta_count = model->group_count ? model->groups->first_sd : model->dimension,
                      .weights = coreset->rows.remainder ? "sample_weights" : "weights",
                      .keys = BC_NEW(arena, const char *, model->width),
                      .read = BC_NEW(arena, bool, model->width)};
    BC_TRY(bc_arena_status(arena, error));
    for (size_t g = 0; g < model->group_count; g++) {
        outline->sd_count += model->groups[g].width;
    }
    if (model->family->distribution) {
        BC_TRY(set_density(outline, arena, error));
        outline->first_version = suits_first_version(outline);
        name_blocks(outline, arena);
        name_outcomes(outline, arena);
    }
    return bc_arena_status(arena, error);
}
