#include "core/model/families/coefficients.h"

#include "core/model/groups.h"

#include <math.h>
#include <string.h>

/* Each term's column, as a mix of the terms' centred values. Terms count from the list's first. */
typedef struct {
    const bc_term *terms;
    size_t first_term, count;
    bc_mix *columns; /* a mix with no room is yet to be found */
    double *sums;
    bc_arena *arena;
} expansion;

static void expand_column(const expansion *e, size_t j) {
    const bc_term *term = &e->terms[j];
    if (e->columns[j].at || e->arena->failed) {
        return;
    }
    for (size_t k = 0; k < term->margins.count; k++) {
        expand_column(e, term->margins.at[k] - e->first_term);
    }
    bc_mix *column = &e->columns[j];
    *column = bc_mix_new(e->arena, term->margins.count + 1);
    if (e->arena->failed) {
        return;
    }
    /* A margin's margins are margins too. */
    for (size_t k = 0; k < term->margins.count; k++) {
        bc_mix margin = e->columns[term->margins.at[k] - e->first_term];
        for (size_t m = 0; m < margin.count; m++) {
            e->sums[margin.at[m]] -= term->margins.weights[k] * margin.weights[m] / term->scale;
        }
    }
    bc_mix_add(column, j, 1 / term->scale);
    for (size_t k = 0; k < term->margins.count; k++) {
        size_t m = term->margins.at[k] - e->first_term;
        bc_mix_add(column, m, e->sums[m]);
        e->sums[m] = 0;
    }
}

/* A term's reported coefficient gathers from every column that it is in. */
static bc_status set_mixes(const expansion *e, double unit, size_t first, bc_parameter *parameters,
                           bc_arena *arena, bc_error *error) {
    size_t *counts = BC_NEW(e->arena, size_t, e->count);
    for (size_t j = 0; j < e->count; j++) {
        expand_column(e, j);
    }
    BC_TRY(bc_arena_status(e->arena, error));
    for (size_t j = 0; j < e->count; j++) {
        for (size_t k = 1; k < e->columns[j].count; k++) {
            counts[e->columns[j].at[k]]++;
        }
    }
    for (size_t j = 0; j < e->count; j++) {
        parameters[j].mix = counts[j] ? bc_mix_new(arena, counts[j]) : (bc_mix){0};
    }
    BC_TRY(bc_arena_status(arena, error));
    for (size_t j = 0; j < e->count; j++) {
        bc_mix column = e->columns[j];
        for (size_t k = 1; k < column.count; k++) {
            bc_mix_add(&parameters[column.at[k]].mix, first + j, unit * column.weights[k]);
        }
    }
    return BC_OK;
}

/* The dense terms are centred in the rows, and the indexed ones only in the prior. */
static bc_parameter intercept_of(const expansion *e, const bc_predictor_units *units, size_t first,
                                 bc_arena *arena) {
    bc_parameter intercept = {.prior_mean = units->prior_mean,
                              .prior_sd = units->prior_sd,
                              .shift = units->shift,
                              .scale = units->scale,
                              .mix = bc_mix_new(arena, e->count),
                              .prior_mix = bc_mix_new(arena, e->count)};
    for (size_t j = 0; j < e->count && !arena->failed; j++) {
        double center = 0;
        for (size_t k = 0; k < e->columns[j].count; k++) {
            center += e->columns[j].weights[k] * e->terms[e->columns[j].at[k]].center;
        }
        if (e->terms[j].level < 0) {
            bc_mix_add(&intercept.mix, first + j, -units->scale * center);
        } else {
            bc_mix_add(&intercept.prior_mix, first + j, center);
        }
    }
    return intercept;
}

bc_status bc_lay_out_coefficients(bc_model *model, const bc_term_list *list,
                                  const bc_predictor_units *units, size_t first, bc_arena *arena,
                                  bc_error *error) {
    BC_SCRATCH(scratch);
    size_t count = list->term_count;
    expansion e = {
        model->terms + list->first_term, list->first_term, count, BC_NEW(&scratch, bc_mix, count),
        BC_NEW(&scratch, double, count), &scratch};
    BC_TRY(bc_arena_status(&scratch, error));
    bc_parameter *parameters = model->parameters + first;
    bc_parameter *intercept =
        list->constant < 0 ? NULL : &parameters[(size_t)list->constant - list->first_term];
    for (size_t j = 0; j < count; j++) {
        parameters[j] = (bc_parameter){.prior_sd = model->spec->prior_scale,
                                       .scale = units->scale / e.terms[j].scale,
                                       .base = e.terms[j].in_constant ? intercept : NULL};
        bc_strings_add(&model->names, arena, "%s%s", units->prefix, e.terms[j].name);
    }
    BC_TRY(set_mixes(&e, units->scale, first, parameters, arena, error));
    if (intercept) {
        *intercept = intercept_of(&e, units, first, arena);
    }
    for (size_t j = 0; j < count; j++) {
        if (e.terms[j].effect) {
            parameters[j].whole =
                j > 0 && e.terms[j].effect == e.terms[j - 1].effect
                    ? parameters[j - 1].whole
                    : bc_arena_printf(arena, "%s%s", units->prefix, e.terms[j].effect);
        }
    }
    return bc_arena_status(arena, error);
}

static const bc_term *term_of(const bc_model *model, const bc_group *group, size_t t) {
    return &model->terms[group->list->first_term + t];
}

static void add_spreads(bc_model *model, const bc_group *group, const bc_predictor_units *units,
                        bc_arena *arena) {
    for (size_t t = 0; t < group->width; t++) {
        const bc_term *term = term_of(model, group, t);
        model->parameters[group->first_sd + t] =
            (bc_parameter){.prior = BC_HALF_T_PRIOR,
                           .prior_sd = model->spec->prior_scale,
                           .shift = log(units->scale / term->scale),
                           .scale = 1,
                           .link = BC_LOG,
                           .marginal = true};
        if (group->list->level_at < 0) {
            bc_strings_add(&model->names, arena, "sds_%s%s", units->prefix, group->list->group);
        } else {
            bc_strings_add(&model->names, arena, "sd_%s__%s%s", group->list->group, units->prefix,
                           term->name);
        }
    }
}

static void add_correlations(bc_model *model, const bc_group *group,
                             const bc_predictor_units *units, bc_arena *arena) {
    bc_parameter *parameter = &model->parameters[group->first_correlation];
    for (size_t i = 1; i < group->width && group->correlation_count > 0; i++) {
        for (size_t j = 0; j < i; j++) {
            *parameter++ = (bc_parameter){.prior = BC_GROUP_PRIOR, .scale = 1, .marginal = true};
            bc_strings_add(&model->names, arena, "cor_%s__%s%s__%s%s", group->list->group,
                           units->prefix, term_of(model, group, j)->name, units->prefix,
                           term_of(model, group, i)->name);
        }
    }
}

static void add_effects(bc_model *model, const bc_group *group, const bc_predictor_units *units,
                        bc_arena *arena) {
    const bc_term_list *list = group->list;
    for (size_t e = 0; e < group->levels * group->width; e++) {
        const bc_term *term = term_of(model, group, e % list->term_count);
        model->parameters[group->first_effect + e] =
            (bc_parameter){.prior = BC_GROUP_PRIOR, .scale = units->scale / term->scale};
        if (list->level_at < 0) {
            bc_strings_add(&model->names, arena, "%s%s", units->prefix, term->name);
        } else {
            bc_strings_add(&model->names, arena, "r_%s[%s,%s%s]", list->group,
                           list->levels.items[e / group->width], units->prefix, term->name);
        }
    }
}

void bc_lay_out_groups(bc_model *model, const bc_predictor_units *units, bc_arena *arena) {
    void (*const steps[])(bc_model *, const bc_group *, const bc_predictor_units *,
                          bc_arena *) = {add_spreads, add_correlations, add_effects};
    for (size_t s = 0; s < BC_COUNT(steps); s++) {
        for (size_t g = 0; g < model->group_count; g++) {
            steps[s](model, &model->groups[g], &units[model->groups[g].predictor], arena);
        }
    }
}
