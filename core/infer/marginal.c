/* Newton's method on log p(φ), with its derivatives by differences. */
#include "core/infer/marginal.h"

#include "core/linalg/small.h"

#include <string.h>

enum { MOST_STEPS = 60, MOST_HALVINGS = 12 };
static const double longest_step = 1.5, first_difference = 0.02, longest_difference = 0.2;
/* In nats: of the mode given φ, and of φ's own decrement. */
static const double inner_tolerance = 1e-7, outer_tolerance = 0.02;

typedef struct {
    const bc_data *data;
    size_t count, fixed;
    size_t *at;
    bc_arena arena; /* of `mode` */
    bc_newton mode;
    double value;
    double *differences, *ahead, *gradient, *curvature, *step;
    double *theta, *pivots[2];
    bc_marginal *out;
} search;

static void free_search(search *s) {
    bc_arena_free(&s->arena);
}

size_t bc_marginal_count(const bc_model *model) {
    size_t count = 0;
    for (size_t j = 0; j < model->dimension - model->effect_count; j++) {
        count += model->parameters[j].marginal;
    }
    return count;
}

static double value_of(const bc_newton *at) {
    return isinf(at->posterior.value)
               ? -INFINITY
               : at->posterior.value + at->decrement / 2 - bc_factor_log_determinant(&at->factor);
}

static void return_to_mode(const search *s) {
    for (size_t j = 0; j < s->data->model->dimension; j++) {
        s->theta[j] = s->mode.theta[j] + s->mode.step[j];
    }
}

/* log p at the φ in s->theta, which is so near that one step finds its mode. */
static bc_status value_nearby(const search *s, double *value, double *pivots, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_newton there;
    double before, decrement;
    BC_TRY(bc_newton_step_with(s->data, &s->mode.factor, s->theta, &before, &decrement, error));
    BC_TRY(bc_newton_at(s->data, s->theta, &scratch, &there, error));
    *value = value_of(&there);
    if (!isfinite(*value)) {
        return BC_FAIL(error, BC_ERR_NUMERIC,
                       "The posterior is not finite near its mode. Rescale very large values, or "
                       "give the groups' standard deviations tighter priors.");
    }
    bc_factor_diagonal(&there.factor, pivots);
    return BC_OK;
}

static bc_status differentiate_along(const search *s, size_t a, bc_error *error) {
    double h = s->differences[a], sides[2];
    for (size_t side = 0; side < 2; side++) {
        return_to_mode(s);
        s->theta[s->at[a]] += side ? h : -h;
        BC_TRY(value_nearby(s, &sides[side], s->pivots[side], error));
    }
    s->ahead[a] = sides[1];
    s->gradient[a] = (sides[1] - sides[0]) / (2 * h);
    s->curvature[a * s->count + a] = (2 * s->value - sides[0] - sides[1]) / (h * h);
    bool spread = s->data->model->parameters[s->at[a]].link == BC_LOG;
    for (size_t j = 0; j < s->fixed; j++) {
        double share = log(s->pivots[0][j] / s->pivots[1][j]) / (2 * h);
        s->out->shares[j * s->count + a] = spread ? fmax(share, 0) : 0;
    }
    return BC_OK;
}

static bc_status differentiate_across(const search *s, bc_error *error) {
    for (size_t a = 0; a < s->count; a++) {
        for (size_t b = 0; b < a; b++) {
            double both;
            return_to_mode(s);
            s->theta[s->at[a]] += s->differences[a];
            s->theta[s->at[b]] += s->differences[b];
            BC_TRY(value_nearby(s, &both, s->pivots[0], error));
            s->curvature[a * s->count + b] = (s->ahead[a] + s->ahead[b] - both - s->value) /
                                             (s->differences[a] * s->differences[b]);
        }
    }
    return BC_OK;
}

/* Factors the curvature, made positive, and gives the decrement of the step. */
static double solve_step(const search *s) {
    size_t k = s->count;
    double *factor = s->out->factor, decrement = 0;
    for (int doublings = 0; doublings < 64; doublings++) {
        for (size_t a = 0; a < k; a++) {
            memcpy(factor + a * k, s->curvature + a * k, a * sizeof *factor);
            double own = fmax(fabs(s->curvature[a * k + a]), 0.25);
            factor[a * k + a] = own * (1 + (doublings ? ldexp(0.1, doublings) : 0));
        }
        bc_small_factor(k, factor);
        if (factor[k * k - 1] > 0) {
            break;
        }
    }
    memcpy(s->step, s->gradient, k * sizeof *s->step);
    bc_small_solve_lower(k, factor, s->step);
    for (size_t a = 0; a < k; a++) {
        decrement += s->step[a] * s->step[a];
    }
    bc_small_solve_upper(k, factor, s->step);
    return decrement;
}

/* Halves the step until log p rises. */
static bc_status take_step(search *s, bool *moved, bc_error *error) {
    double length = 1;
    for (size_t a = 0; a < s->count; a++) {
        length = fmin(length, longest_step / fabs(s->step[a]));
    }
    *moved = false;
    for (int halvings = 0; halvings < MOST_HALVINGS && !*moved; halvings++) {
        BC_SCRATCH(arena);
        bc_newton next;
        return_to_mode(s);
        for (size_t a = 0; a < s->count; a++) {
            s->theta[s->at[a]] += ldexp(length, -halvings) * s->step[a];
        }
        bc_status status =
            bc_newton_climb(s->data, s->theta, inner_tolerance, &arena, &next, error);
        BC_TRY(status == BC_ERR_NUMERIC ? BC_OK : status);
        *moved = status == BC_OK && value_of(&next) > s->value;
        if (*moved) {
            s->mode = next;
            s->value = value_of(&next);
            bc_arena_free(&s->arena);
            bc_arena_adopt(&s->arena, &arena);
        }
    }
    return BC_OK;
}

static bc_status iterate(search *s, bc_error *error) {
    size_t k = s->count;
    double decrement = INFINITY;
    bool moved = true;
    for (int steps = 0; steps < MOST_STEPS && moved; steps++) {
        for (size_t a = 0; a < k; a++) {
            BC_TRY(differentiate_along(s, a, error));
        }
        /* Far from the maximum, each parameter's own curvature is as good a guide. */
        decrement = solve_step(s);
        if (decrement < 25) {
            BC_TRY(differentiate_across(s, error));
            decrement = solve_step(s);
        }
        if (decrement < outer_tolerance) {
            break;
        }
        for (size_t a = 0; a < k; a++) {
            s->differences[a] = fmin(0.5 / s->out->factor[a * k + a], longest_difference);
        }
        BC_TRY(take_step(s, &moved, error));
    }
    s->mode.converged &= decrement < 1;
    return BC_OK;
}

bc_status bc_marginal_climb(const bc_data *data, const double *start, bc_arena *arena,
                            bc_newton *newton, bc_marginal *marginal, bc_error *error) {
    const bc_model *model = data->model;
    size_t d = model->dimension, k = bc_marginal_count(model), fixed = d - model->effect_count;
    BC_SCRATCH(scratch);
    *marginal = (bc_marginal){k, BC_NEW(arena, double, k *k), BC_NEW(arena, double, fixed *k)};
    search s __attribute__((cleanup(free_search))) = {
        .data = data,
        .fixed = fixed,
        .at = BC_NEW(&scratch, size_t, k),
        .differences = BC_NEW(&scratch, double, k),
        .ahead = BC_NEW(&scratch, double, k),
        .gradient = BC_NEW(&scratch, double, k),
        .curvature = BC_NEW(&scratch, double, k *k),
        .step = BC_NEW(&scratch, double, k),
        .theta = BC_NEW(&scratch, double, d),
        .pivots = {BC_NEW(&scratch, double, d), BC_NEW(&scratch, double, d)},
        .out = marginal};
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    for (size_t j = 0; j < fixed; j++) {
        if (model->parameters[j].marginal) {
            s.differences[s.count] = first_difference;
            s.at[s.count++] = j;
        }
    }
    BC_TRY(bc_newton_climb(data, start, inner_tolerance, &s.arena, &s.mode, error));
    s.value = value_of(&s.mode);
    BC_TRY(iterate(&s, error));
    *newton = s.mode;
    bc_arena_adopt(arena, &s.arena);
    return BC_OK;
}
