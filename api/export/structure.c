#include "api/export/structure.h"

#include "api/number_text.h"
#include "core/model/remainder.h"

#include <string.h>

const char *api_brms_family(const api_outline *outline) {
    return outline->observed ? outline->model->family->distribution->brms : NULL;
}

/* brms allows a parameter of a custom family no underscore, and no digit at its end. */
const char *api_brms_name(const api_outline *outline, size_t predictor, bc_arena *arena) {
    const bc_own_parameter *own = api_own_parameter_of(outline->model, predictor);
    const char *name = "mu";
    if (outline->model->family->distribution->predictor_a_class) {
        name = bc_arena_printf(arena, "mu%zu", predictor + 2);
    } else if (own && api_brms_family(outline)) {
        name = own->brms ? own->brms : own->name;
    } else if (own) {
        name = bc_arena_printf(arena, "%s%s", own->link == BC_LOGIT ? "logit" : "log", own->name);
    } else if (predictor > 0) {
        name = bc_arena_printf(arena, "mu%zux", predictor + 1);
    }
    return name ? name : "";
}

static void set_group(const api_outline *outline, const bc_group *group, api_blanks *item) {
    size_t first_sd = group->first_sd - outline->beta_count;
    ptrdiff_t intercept = api_intercept_of(outline->model, group);
    api_blank_count(item, "g", (size_t)(group - outline->model->groups) + 1);
    api_blank_count(item, "M", group->width);
    api_blank_range(item, group->first_effect, group->levels * group->width);
    api_blank_count(item, "sd_start", first_sd);
    api_blank_count(item, "sd_first", first_sd + 1);
    api_blank_count(item, "sd_last", first_sd + group->width);
    if (group->correlation_count > 0) {
        char lkj[API_NUMBER_TEXT_SIZE];
        api_number_text(group->lkj, lkj);
        api_blank_set(item, "lkj", "%s", lkj);
        api_blank_count(item, "correlations", group->correlation_count);
        api_blank_count(item, "cor_first", group->first_correlation + 1);
        api_blank_count(item, "cor_last", group->first_correlation + group->correlation_count);
    }
    if (intercept >= 0) {
        api_blank_count(item, "intercept_start", (size_t)intercept);
        api_blank_count(item, "intercept", (size_t)intercept + 1);
    }
}

static void set_block(const api_outline *outline, const bc_row_block *block, api_blanks *item) {
    static const char *const kinds[] = {[API_CONSTANT] = "constant",
                                        [API_DENSE] = "dense",
                                        [API_FACTOR] = "factor",
                                        [API_GROUP] = "group",
                                        [API_SMOOTH] = "smooth"};
    api_blank_flag(item, kinds[api_kind_of(block)], true);
    api_blank_range(item, block->first, block->levels * block->width);
    api_blank_count(item, "width", block->width);
    api_blank_count(item, "levels", block->levels);
    if (block->values_at >= 0) {
        api_blank_set(item, "values", "%s", outline->keys[block->values_at]);
    }
    if (block->level_at >= 0) {
        api_blank_set(item, "level", "%s", outline->keys[block->level_at]);
    }
    if (block->group) {
        set_group(outline, block->group, item);
    }
}

static void set_predictor(const api_outline *outline, size_t k, api_blanks *blanks) {
    const bc_model *model = outline->model;
    const bc_predictor *predictor = &model->predictors[k];
    api_blanks *item = api_blank_item(blanks, "predictors");
    const char *offsets = api_offsets_key(model, k, blanks->arena);
    api_blank_set(item, "predictor", "%s", api_predictor_name(model, k, blanks->arena));
    api_blank_set(item, "dpar", "%s", api_brms_name(outline, k, blanks->arena));
    api_blank_set(item, "offsets", "%s", offsets ? offsets : "");
    api_blank_flag(item, "varies", predictor->varies);
    /* The classes of a softmax share their data. */
    bool repeats = k > 0 && model->family->distribution->predictor_a_class;
    for (size_t b = 0; b < predictor->block_count; b++) {
        set_block(outline, &predictor->blocks[b], api_blank_item(item, "blocks"));
        if (api_kind_of(&predictor->blocks[b]) == API_FACTOR) {
            api_blank_flag(blanks, "factors", true);
        }
        if (!repeats) {
            set_block(outline, &predictor->blocks[b], api_blank_item(blanks, "data_blocks"));
        }
    }
}

static void set_regression(const api_outline *outline, api_blanks *blanks) {
    const bc_model *model = outline->model;
    const char *brms = api_brms_family(outline);
    api_blank_flag(blanks, "regression", true);
    api_blank_flag(blanks, "by_class", model->family->distribution->predictor_a_class);
    api_blank_flag(blanks, "trials", model->trials_at >= 0);
    api_blank_set(blanks, "brms_family", "%s", brms ? brms : "");
    api_blank_flag(blanks, "centres_intercepts", api_centres_intercepts(model));
    for (size_t k = 0; k < model->predictor_count; k++) {
        set_predictor(outline, k, blanks);
    }
    for (const bc_group *g = model->groups; g < model->groups + model->group_count; g++) {
        set_group(outline, g, api_blank_item(blanks, "groups"));
        if (g->correlation_count > 0) {
            api_blank_flag(blanks, "correlated", true);
        }
    }
}

/* Each run of parameters that are reported through one link. */
static void set_links(const api_outline *outline, api_blanks *blanks) {
    const bc_parameter *parameters = outline->model->parameters;
    size_t end = outline->beta_count + outline->sd_count;
    for (size_t j = 0, count = 1; j < end; j += count) {
        for (count = 1; j + count < end && parameters[j + count].link == parameters[j].link;) {
            count++;
        }
        if (parameters[j].link != BC_IDENTITY) {
            api_blanks *item = api_blank_item(blanks, "links");
            api_blank_range(item, j, count);
            api_blank_flag(item, "logit", parameters[j].link == BC_LOGIT);
            api_blank_flag(item, "steps", parameters[j].link == BC_STEP);
        }
    }
}

void api_set_structure(const api_outline *outline, api_blanks *blanks) {
    const bc_model *model = outline->model;
    const bc_remainder *remainder = outline->rows->remainder;
    if (!model->family->distribution) {
        api_blank_flag(blanks, model->family->name, true);
    }
    api_blank_set(blanks, "weights", "%s", outline->weights);
    api_blank_flag(blanks, "known_variance", model->spec->variance > 0);
    api_blank_flag(blanks, "remainder", remainder);
    if (remainder && remainder->sigma >= 0) {
        api_blank_count(blanks, "sigma_start", (size_t)remainder->sigma);
        api_blank_count(blanks, "sigma_at", (size_t)remainder->sigma + 1);
    }
    if (model->family->report) {
        return;
    }
    api_blank_flag(blanks, "has_beta", outline->beta_count > 0);
    api_blank_flag(blanks, "centres_factors", api_centres_factors(outline));
    set_links(outline, blanks);
    if (model->family->distribution) {
        set_regression(outline, blanks);
    }
}
