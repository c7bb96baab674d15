/* From a regression's term lists to its predictors, groups and parameters. */
#include "core/model/families/coefficients.h"
#include "core/model/families/counts.h"
#include "core/model/families/layout.h"
#include "core/model/families/regression.h"
#include "core/model/groups.h"
#include "core/model/tiles.h"

#include <math.h>
#include <string.h>

#define INTERCEPT_PRIOR_SD 10.0
#define LOG_STEP_PRIOR_SD 2.5

typedef struct {
    bc_model *model;
    size_t mains; /* predictors before the own parameters' */
    bc_arena *arena;
} layout;

static const bc_own_parameter *own_of(const layout *l, size_t k) {
    return k < l->mains ? NULL : &l->model->family->distribution->own[k - l->mains];
}

/* The thresholds after the first. */
static size_t step_count(const layout *l) {
    return l->model->family->distribution->thresholds ? l->mains - 1 : 0;
}

static bool belongs(const layout *l, const bc_term_list *list, size_t k) {
    if (k > 0 && k <= step_count(l)) {
        return false;
    }
    const bc_own_parameter *own = own_of(l, k);
    return own ? list->parameter && strcmp(list->parameter, own->name) == 0 : !list->parameter;
}

/* NULL for an own parameter with no formula. */
static const bc_term_list *formula_of(const layout *l, size_t k) {
    for (size_t i = 0; i < l->model->list_count; i++) {
        if (!l->model->lists[i].group && belongs(l, &l->model->lists[i], k)) {
            return &l->model->lists[i];
        }
    }
    return NULL;
}

static bc_predictor_units units_of(const layout *l, size_t k) {
    const bc_model *model = l->model;
    const bc_own_parameter *own = own_of(l, k);
    if (own) {
        return (bc_predictor_units){bc_arena_printf(l->arena, "%s/", own->name),
                                    own->in_response_units ? log(model->response_scale) : 0, 1,
                                    own->prior_mean, own->prior_sd};
    }
    const char *prefix = model->family->distribution->predictor_a_class
                             ? bc_arena_printf(l->arena, "%s/", model->classes.items[k + 1])
                             : "";
    return (bc_predictor_units){prefix, model->response_center, model->response_scale,
                                model->typical_eta, INTERCEPT_PRIOR_SD};
}

/* Places the groups after `fixed` other parameters, and gives the dimension. */
static size_t place_groups(const layout *l, size_t fixed) {
    bc_model *model = l->model;
    for (size_t k = 0; k < model->predictor_count; k++) {
        for (const bc_term_list *list = model->lists; list < model->lists + model->list_count;
             list++) {
            if (list->group && belongs(l, list, k)) {
                size_t q = list->level_at < 0 ? 1 : list->term_count;
                model->groups[model->group_count++] =
                    (bc_group){.list = list,
                               .predictor = k,
                               .levels = list->level_at < 0 ? list->term_count : list->levels.count,
                               .width = q,
                               .first_sd = fixed,
                               .correlation_count = list->correlated ? q * (q - 1) / 2 : 0,
                               .lkj = 1};
                fixed += q;
            }
        }
    }
    bc_group *end = model->groups + model->group_count;
    for (bc_group *group = model->groups; group < end; group++) {
        group->first_correlation = fixed;
        fixed += group->correlation_count;
    }
    for (bc_group *group = model->groups; group < end; group++) {
        group->first_effect = fixed + model->effect_count;
        model->effect_count += group->levels * group->width;
    }
    return fixed + model->effect_count;
}

/* A run of dense terms is one block, and so is a run of levels in one column. */
static size_t add_term_blocks(const bc_model *model, const bc_term_list *list, size_t first,
                              bc_row_block *blocks) {
    size_t count = 0;
    for (size_t j = 0; j < list->term_count; j++) {
        const bc_term *term = &model->terms[list->first_term + j];
        if (term->level > 0) {
            blocks[count - 1].levels++;
        } else if (term->level == 0) {
            blocks[count++] = (bc_row_block){first + j, 1, 1, term->column, -1, NULL};
        } else if (count > 0 && blocks[count - 1].level_at < 0) {
            blocks[count - 1].width++;
        } else {
            blocks[count++] = (bc_row_block){first + j, 1, 1, -1, term->column, NULL};
        }
    }
    return count;
}

static bc_row_block block_of_group(const bc_model *model, const bc_group *group) {
    const bc_term_list *list = group->list;
    return (bc_row_block){.first = group->first_effect,
                          .width = list->term_count,
                          .levels = list->level_at < 0 ? 1 : group->levels,
                          .level_at = list->level_at,
                          .values_at = model->terms[list->first_term].column,
                          .group = group};
}

/* Lays out predictor k from θ[first] on. */
static bc_status add_predictor(const layout *l, size_t k, size_t first, bc_predictor *predictor,
                               bc_error *error) {
    bc_model *model = l->model;
    const bc_term_list *list = formula_of(l, k);
    const bc_own_parameter *own = own_of(l, k);
    bc_predictor_units units = units_of(l, k);
    BC_SCRATCH(scratch);
    bc_row_block *blocks =
        BC_RESERVE(&scratch, bc_row_block, (list ? list->term_count : 1) + model->group_count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(l->arena, error));
    *predictor = (bc_predictor){.offset_at = -1, .intercept = (ptrdiff_t)first, .varies = list};
    if (list) {
        predictor->block_count = add_term_blocks(model, list, first, blocks);
        predictor->offset_at = list->offset_at;
        predictor->shift = list->constant < 0 ? -units.shift / units.scale : 0;
        predictor->intercept =
            list->constant < 0 ? -1 : (ptrdiff_t)(first - list->first_term) + list->constant;
        BC_TRY(bc_lay_out_coefficients(model, list, &units, first, l->arena, error));
    } else if (own) {
        blocks[predictor->block_count++] = (bc_row_block){first, 1, 1, -1, -1, NULL};
        model->parameters[first] = (bc_parameter){.prior_mean = own->prior_mean,
                                                  .prior_sd = own->prior_sd,
                                                  .shift = units.shift,
                                                  .scale = 1,
                                                  .link = own->link,
                                                  .marginal = own->spread && model->group_count};
        bc_strings_add(&model->names, l->arena, "%s", own->name);
    }
    for (const bc_group *g = model->groups; g < model->groups + model->group_count; g++) {
        if (g->predictor == k) {
            blocks[predictor->block_count++] = block_of_group(model, g);
        }
    }
    predictor->blocks = BC_COPY(l->arena, bc_row_block, blocks, predictor->block_count);
    return bc_arena_status(l->arena, error);
}

static size_t coefficient_count(const layout *l, size_t k) {
    const bc_term_list *list = formula_of(l, k);
    return list ? list->term_count : 1;
}

/* θ starts with the thresholds: the constant, and then the steps. The main predictor has been laid
 * out after as many places as there are steps, so only its constant has to move. */
static bc_status add_thresholds(const layout *l, bc_predictor *predictors, bc_error *error) {
    bc_model *model = l->model;
    size_t steps = step_count(l), count = predictors->block_count;
    bc_row_block *constants = BC_NEW(l->arena, bc_row_block, steps + 1 + count);
    BC_TRY(bc_arena_status(l->arena, error));
    bc_parameter *first = model->parameters;
    *first = model->parameters[steps];
    first->scale = -1;
    for (size_t k = 0; k < first->mix.count; k++) {
        first->mix.weights[k] *= -1;
    }
    for (size_t k = 0; k <= steps; k++) {
        constants[steps - k] = (bc_row_block){k, 1, 1, -1, -1, NULL};
        model->names.items[k] = bc_arena_printf(l->arena, "threshold[%zu]", k + 1);
        if (k > 0) {
            predictors[k] = (bc_predictor){&constants[steps - k], 1, .offset_at = -1,
                                           .intercept = (ptrdiff_t)k};
            model->parameters[k] =
                (bc_parameter){.prior_sd = LOG_STEP_PRIOR_SD, .scale = 1, .link = BC_STEP};
        }
    }
    bc_row_block *blocks = constants + steps, rest = predictors->blocks[0];
    rest.first++, rest.values_at++, rest.width--;
    predictors->block_count = 1;
    for (size_t b = rest.width == 0; b < count; b++) {
        blocks[predictors->block_count++] = b == 0 ? rest : predictors->blocks[b];
    }
    predictors->blocks = blocks;
    predictors->intercept = 0;
    return bc_arena_status(l->arena, error);
}

static bc_status add_predictors(const layout *l, bc_predictor *predictors, bc_error *error) {
    bc_model *model = l->model;
    if (model->family->distribution->thresholds) {
        for (size_t k = 0; k < step_count(l); k++) {
            bc_strings_add(&model->names, l->arena, "threshold");
        }
        BC_TRY(add_predictor(l, 0, step_count(l), predictors, error));
        return add_thresholds(l, predictors, error);
    }
    for (size_t k = 0, first = 0; k < model->predictor_count; first += coefficient_count(l, k++)) {
        BC_TRY(add_predictor(l, k, first, &predictors[k], error));
    }
    return BC_OK;
}

bc_status bc_regression_layout(bc_model *model, bc_arena *arena, bc_error *error) {
    const bc_distribution *distribution = model->family->distribution;
    bool by_class = distribution->predictor_a_class || distribution->thresholds;
    layout l = {model, by_class ? model->classes.count - 1 : 1, arena};
    size_t count = model->predictor_count = l.mains + distribution->own_count, fixed = 0;
    if (count > BC_MAX_PARAMETERS) {
        return BC_FAIL(error, BC_ERR_LIMIT,
                       "The response has %zu classes, and the limit is %d. Merge rare classes.",
                       model->classes.count, BC_MAX_PARAMETERS);
    }
    bc_predictor *predictors = BC_NEW(arena, bc_predictor, count);
    bc_predictor_units *units = BC_NEW(arena, bc_predictor_units, count);
    model->predictors = predictors;
    model->groups = BC_NEW(arena, bc_group, l.mains * model->list_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t k = 0; k < count; k++) {
        fixed += coefficient_count(&l, k);
        units[k] = units_of(&l, k);
    }
    const char *remedy = "Use fewer predictors, or merge rare levels or classes.";
    BC_TRY(bc_allocate_parameters(model, place_groups(&l, fixed), remedy, arena, error));
    BC_TRY(add_predictors(&l, predictors, error));
    bc_lay_out_groups(model, units, arena);
    BC_TRY(bc_tiles_lay_out(model, arena, error));
    if (!model->pivots && model->dimension > BC_MAX_DENSE_PARAMETERS) {
        return BC_FAIL(error, BC_ERR_LIMIT,
                       "This %s model has %zu parameters, and the limit is %d. %s",
                       model->family->name, model->dimension, BC_MAX_DENSE_PARAMETERS, remedy);
    }
    if (bc_has_whole_response(model->family)) {
        model->family_state = bc_log_factorial_table(arena);
    }
    model->work_size = bc_regression_work(model);
    return bc_arena_status(arena, error);
}
