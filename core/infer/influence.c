/* With Σ the posterior's covariance and P the default priors' precision, Σ P Σ is the part of Σ
 * that is the priors', and Σ P θ is how far they pull the mode. */
#include "core/infer/influence.h"

#include "core/linalg/probes.h"
#include "core/model/families/distribution.h"
#include "core/model/families/survival.h"
#include "core/model/priors.h"

#include <math.h>

enum { PROBES = 128 };

/* Of the variance, the prior's share; how many times wider than it would be with the others known;
 * and the step that the likelihood alone would take, which under separation moves a logit by 1. */
static const double most_share = 0.5, most_inflation = 4, most_step = 0.7;
static const double normal_steepness = 4;

bool bc_is_saturated(const bc_model *model) {
    return bc_remainder_is_exact(model) && model->total_weight <= (double)model->term_count;
}

/* Of θ[j] and of its reported value. */
typedef struct {
    double own, reported;
} variances;

typedef struct {
    const bc_model *model;
    const bc_laplace *posterior;
    size_t count;
    double *roots; /* of the default priors' precisions, or 0 */
    double *vector;
} study;

static void add_squares(const study *s, variances *sums) {
    for (size_t j = 0; j < s->count; j++) {
        const bc_parameter *own = &s->model->parameters[j];
        double change = bc_parameter_value(s->model, j, s->vector) - own->shift -
                        (own->base ? own->base->shift : 0);
        sums[j].own += s->vector[j] * s->vector[j];
        sums[j].reported += change * change;
    }
}

static void find_variances(const study *s, variances *all, variances *of_prior) {
    size_t d = s->model->dimension;
    for (size_t k = 0; k < bc_probe_count(d, PROBES); k++) {
        bc_probe(d, PROBES, k, s->vector);
        bc_factor_solve_upper(&s->posterior->factor, s->vector);
        add_squares(s, all);
        bc_probe(d, PROBES, k, s->vector);
        bc_multiply(s->roots, s->vector, d, s->vector);
        bc_factor_solve(&s->posterior->factor, s->vector);
        add_squares(s, of_prior);
    }
}

/* The dense term, of any formula, that θ[j] multiplies, or NULL. */
static const bc_term *term_of(const bc_model *model, size_t j) {
    ptrdiff_t column = -1;
    for (size_t k = 0; k < model->predictor_count; k++) {
        for (size_t b = 0; b < model->predictors[k].block_count; b++) {
            const bc_row_block *block = &model->predictors[k].blocks[b];
            if (block->level_at < 0 && block->values_at >= 0 && j - block->first < block->width) {
                column = block->values_at + (ptrdiff_t)(j - block->first);
            }
        }
    }
    const bc_term_list *last = &model->lists[model->list_count - 1];
    for (size_t t = 0; t < last->first_term + last->term_count && column >= 0; t++) {
        if (model->terms[t].column == column) {
            return &model->terms[t];
        }
    }
    return NULL;
}

static bool is_binary(const bc_term *term) {
    return term->indicator || fabs(term->sd * term->sd - term->mean * (1 - term->mean)) < 1e-9;
}

/* How far apart, at least, a unit of its coefficient moves two rows' predictors. */
static double reach_of(const bc_term *term) {
    if (!term || term->sd == 0) {
        return 1;
    }
    double spread = term->margins.count > 0 ? fmin(term->sd, term->scale) : term->sd;
    return (is_binary(term) ? 1 : 2 * spread) / term->scale;
}

static bool is_in_main_predictor(const bc_model *model, size_t j) {
    bool found = false;
    for (size_t b = 0; b < model->predictors->block_count; b++) {
        const bc_row_block *block = &model->predictors->blocks[b];
        found |= j >= block->first && j < block->first + block->width * block->levels;
    }
    return found;
}

/* Where θ[j] sets apart rows of one outcome, their shortfall from certainty falls as exp(-k η), so
 * a Newton step is 1 / k. This is k where it may be above a logit's 1, or else 0. A normal tail's
 * grows slowly with η, and a default prior stops it near normal_steepness. */
static double steepness_of(const study *s, size_t j, const bc_term *term) {
    const bc_model *model = s->model;
    const bc_distribution *distribution = model->family->distribution;
    if (!is_in_main_predictor(model, j) || (term && !is_binary(term))) {
        return 0;
    }
    if (model->censoring_at < 0) {
        return distribution->law == BC_NORMAL_LAW ? normal_steepness : 0;
    }
    return (distribution->own->widens ? normal_steepness : 1) /
           bc_censored_scale(model, s->posterior->mode);
}

/* The pull is in s->vector. */
static bc_influence influence_of(const study *s, size_t j, variances all, variances of_prior) {
    const bc_model *model = s->model;
    double curvature = bc_symmetric_diagonal_entry(&s->posterior->likelihood.curvature, j);
    bool prior_decides = of_prior.reported > most_share * all.reported;
    if (prior_decides &&
        all.own * curvature > most_inflation * (1 + all.own * pow(s->roots[j], 2))) {
        return BC_COLLINEAR;
    }
    const bc_term *term = term_of(model, j);
    double reach = reach_of(term);
    double step = reach * s->vector[j] / fmax(1 - of_prior.own / all.own, 0.3);
    bool discrete = model->family->response != BC_RESPONSE_REAL;
    /* By its own prior alone: in a steep tail, the others' small pulls would add up to a step. */
    double own_step = reach * all.own * pow(s->roots[j], 2) *
                      fabs(s->posterior->mode[j] - model->parameters[j].prior_mean);
    if ((discrete && fabs(step) > most_step && step * s->posterior->mode[j] > 0) ||
        steepness_of(s, j, term) * own_step > most_step) {
        return BC_SEPARATED;
    }
    if (!prior_decides) {
        return BC_DECIDED_BY_DATA;
    }
    return of_prior.own * pow(s->roots[j], 2) < most_share * most_share ? BC_COLLINEAR
                                                                        : BC_UNINFORMED;
}

bc_status bc_find_influences(const bc_model *model, const bc_laplace *posterior,
                             bc_influence *influences, bc_error *error) {
    size_t d = model->dimension, count = d - model->effect_count;
    BC_SCRATCH(scratch);
    study s = {model, posterior, count, BC_NEW(&scratch, double, d), BC_NEW(&scratch, double, d)};
    variances *all = BC_NEW(&scratch, variances, count), *own = BC_NEW(&scratch, variances, count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t j = 0; j < count; j++) {
        const bc_parameter *parameter = &model->parameters[j];
        bool by_default = parameter->prior == BC_NORMAL_PRIOR && parameter->link == BC_IDENTITY &&
                          !bc_named_prior_of(model, j);
        s.roots[j] = by_default ? 1 / parameter->prior_sd : 0;
    }
    find_variances(&s, all, own);
    for (size_t j = 0; j < d; j++) {
        s.vector[j] =
            s.roots[j] * s.roots[j] * (posterior->mode[j] - model->parameters[j].prior_mean);
    }
    bc_factor_solve(&posterior->factor, s.vector);
    for (size_t j = 0; j < count; j++) {
        influences[j] = s.roots[j] > 0 ? influence_of(&s, j, all[j], own[j]) : BC_DECIDED_BY_DATA;
    }
    return BC_OK;
}
