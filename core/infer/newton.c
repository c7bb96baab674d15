#include "core/infer/newton.h"

#include "core/linalg/probes.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { MOST_STEPS = 200, MOST_HALVINGS = 60, CHANGE_PROBES = 16 };

/* A rough curvature serves while its scaled eigenvalues, and its diagonal, are above these. */
static const double least_rough_eigenvalue = 1e-4, least_rough_entry = 1e-25;
/* In double precision, sums of many rows leave errors of about 1e-15 in those. */
static const double least_eigenvalue = 3e-14;

static bool all_finite(const double *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) {
        finite &= isfinite(values[i]) != 0;
    }
    return finite;
}

static bc_status evaluate(const bc_data *data, const double *theta, bool rough, bc_arena *arena,
                          bc_newton *at, bc_error *error) {
    const bc_model *model = data->model;
    size_t d = model->dimension;
    BC_SCRATCH(scratch);
    bool *held = BC_NEW(&scratch, bool, d);
    *at = (bc_newton){.theta = BC_COPY(arena, double, theta, d), .step = BC_NEW(arena, double, d)};
    bc_expansion prior, *posterior = &at->posterior;
    BC_TRY((rough ? bc_rough_expansion : bc_log_likelihood_expansion)(data, theta, arena,
                                                                      &at->likelihood, error));
    BC_TRY(bc_log_prior_expansion(model, theta, &scratch, &prior, error));
    posterior->value = at->likelihood.value + prior.value;
    posterior->gradient = BC_NEW(arena, double, d);
    BC_TRY(bc_symmetric_sum(&at->likelihood.curvature, 1, &prior.curvature, arena,
                            &posterior->curvature, error));
    for (size_t j = 0; j < d; j++) {
        held[j] = model->parameters[j].marginal;
        posterior->gradient[j] = held[j] ? 0 : at->likelihood.gradient[j] + prior.gradient[j];
    }
    bc_symmetric_clear(&posterior->curvature, held);
    if (!isfinite(posterior->value) || !all_finite(posterior->gradient, d) ||
        !bc_symmetric_is_finite(&posterior->curvature)) {
        posterior->value = -INFINITY;
    }
    return BC_OK;
}

/* |Hᵢᵢ|, as long as H is positive. Where a parameter has no curvature of its own, as b in
 * a exp(b x) at a = 0, it takes the scale at which its cross terms are at most 1.
 * Between two corners it has no slope either, and takes 1. */
static void find_scales(const bc_expansion *at, double *squares) {
    size_t d = at->curvature.order;
    const double *dense = at->curvature.dense;
    bc_symmetric_diagonal(&at->curvature, squares);
    for (size_t i = 0; i < d; i++) {
        double square = fabs(squares[i]);
        for (size_t j = 0; dense && squares[i] == 0 && j < d; j++) {
            double cross = fabs(dense[i * d + j]), other = fabs(dense[j * d + j]);
            square = fmax(square, other > 0 ? cross / other * cross : cross);
        }
        square = square > 0 ? square : fabs(at->gradient[i]);
        squares[i] = square > 0 ? fmax(square, 1e-100) : 1;
    }
}

/* Factors the curvature with the least ridge that makes it positive, and solves for the step. */
static bc_status solve_step(const bc_data *data, bc_arena *arena, bc_newton *at, bc_error *error) {
    const bc_model *model = data->model;
    size_t d = model->dimension;
    BC_SCRATCH(scratch);
    double *squares = BC_NEW(&scratch, double, d), *ridge = BC_NEW(&scratch, double, d);
    BC_TRY(bc_arena_status(&scratch, error));
    find_scales(&at->posterior, squares);
    for (;;) {
        BC_SCRATCH(attempt);
        BC_TRY(bc_checkpoint(data->runtime, error));
        for (size_t j = 0; j < d; j++) {
            ridge[j] = model->parameters[j].marginal ? 1 : at->ridge * squares[j];
        }
        BC_TRY(bc_factor_of(&at->posterior.curvature, ridge, model->pivots,
                            data->runtime->memory_budget, &attempt, &at->factor, error));
        if (at->factor.values) {
            bc_arena_adopt(arena, &attempt);
            break;
        }
        double last = at->ridge;
        at->ridge = last == 0 ? 1e-13 : last * (last < 1e-4 || last > 1e3 ? 100 : 4);
        if (isinf(at->ridge)) {
            return BC_FAIL(error, BC_ERR_NUMERIC, "The posterior's curvature overflows.");
        }
    }
    at->positive = at->ridge < 1e-10;
    memcpy(at->step, at->posterior.gradient, d * sizeof(double));
    bc_factor_solve(&at->factor, at->step);
    at->decrement = cblas_ddot((int)d, at->posterior.gradient, 1, at->step, 1);
    return BC_OK;
}

bc_status bc_newton_at(const bc_data *data, const double *theta, bc_arena *arena, bc_newton *newton,
                       bc_error *error) {
    BC_TRY(evaluate(data, theta, false, arena, newton, error));
    return isinf(newton->posterior.value) ? BC_OK : solve_step(data, arena, newton, error);
}

bc_status bc_newton_step_with(const bc_data *data, const bc_factor *factor, double *theta,
                              double *value, double *decrement, bc_error *error) {
    const bc_model *model = data->model;
    size_t d = model->dimension;
    BC_SCRATCH(scratch);
    bc_derivatives sums = {.gradient = BC_NEW(&scratch, double, d)};
    double *work = BC_RESERVE(&scratch, double, model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_log_likelihood_gradient(data, theta, &sums.value, sums.gradient, error));
    bc_model_add_log_prior(model, theta, &sums, work);
    for (size_t j = 0; j < d; j++) {
        sums.gradient[j] = model->parameters[j].marginal ? 0 : sums.gradient[j];
    }
    bc_factor_solve_lower(factor, sums.gradient);
    *value = sums.value;
    *decrement = cblas_ddot((int)d, sums.gradient, 1, sums.gradient, 1);
    bc_factor_solve_upper(factor, sums.gradient);
    if (isfinite(*decrement)) {
        cblas_daxpy((int)d, 1, sums.gradient, 1, theta, 1);
    }
    return BC_OK;
}

typedef struct {
    const bc_data *data;
    bc_newton at;
    bc_arena arena; /* of `at` */
    double *spare[2], *work;
    bool rough; /* curvatures are in single precision */
} climb;

static void free_climb(climb *c) {
    bc_arena_free(&c->arena);
}

static bool may_be_rough(const climb *c, const bc_newton *at) {
    double *squares = c->spare[0];
    find_scales(&at->posterior, squares);
    bool large = at->ridge == 0;
    for (size_t j = 0; j < at->factor.order; j++) {
        large &= squares[j] >= least_rough_entry || c->data->model->parameters[j].marginal;
    }
    return large &&
           bc_factor_least_eigenvalue(&at->factor, squares, c->spare[1]) >= least_rough_eigenvalue;
}

/* Solves for the step at a point that has been evaluated. Nearly collinear terms need every digit,
 * and then get them from here on. */
static bc_status settle(climb *c, bc_arena *arena, bc_newton *at, bc_error *error) {
    bool finite = !isinf(at->posterior.value);
    BC_TRY(finite ? solve_step(c->data, arena, at, error) : BC_OK);
    if (!c->rough || (finite && may_be_rough(c, at))) {
        return BC_OK;
    }
    c->rough = false;
    double *theta = memcpy(c->spare[0], at->theta, c->data->model->dimension * sizeof *theta);
    bc_arena_free(arena);
    return bc_newton_at(c->data, theta, arena, at, error);
}

/* Halves the step until the posterior does not fall. `*length` is 0 if it always does. */
static bc_status take_step(climb *c, bc_arena *arena, bc_newton *next, double *length,
                           bc_error *error) {
    const bc_newton *at = &c->at;
    double least = at->posterior.value - 1e-13 * fabs(at->posterior.value), *theta = c->spare[0];
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        *length = ldexp(1, -halvings);
        for (size_t j = 0; j < c->data->model->dimension; j++) {
            theta[j] = at->theta[j] + *length * at->step[j];
        }
        /* The whole step nearly always holds, so it gets its derivatives at once. */
        if (halvings > 0) {
            double value = 0;
            BC_TRY(bc_log_likelihood_sums(c->data, theta, 1, &value, error));
            if (!(value + bc_log_prior(c->data->model, theta, c->work) >= least)) {
                continue;
            }
        }
        bc_arena_free(arena);
        BC_TRY(evaluate(c->data, theta, c->rough, arena, next, error));
        if (next->posterior.value >= least) {
            return settle(c, arena, next, error);
        }
    }
    *length = 0;
    return BC_OK;
}

/* The KL between Gaussians with the present and the next curvature: ‖L⁻¹ ΔH L⁻ᵀ‖² / 4. */
static double curvature_change(const climb *c, const bc_newton *next) {
    size_t d = next->factor.order;
    double *z = c->spare[0], *change = c->spare[1], sum = 0;
    for (size_t k = 0; k < bc_probe_count(d, CHANGE_PROBES); k++) {
        bc_probe(d, CHANGE_PROBES, k, z);
        bc_factor_solve_upper(&next->factor, z);
        memset(change, 0, d * sizeof *change);
        bc_symmetric_add_product(&next->posterior.curvature, 1, z, change);
        bc_symmetric_add_product(&c->at.posterior.curvature, -1, z, change);
        bc_factor_solve_lower(&next->factor, change);
        sum += cblas_ddot((int)d, change, 1, change, 1);
    }
    return sum / 4;
}

static bc_status iterate(climb *c, double tolerance, bc_error *error) {
    bc_newton *at = &c->at;
    for (int steps = 0; steps < MOST_STEPS && !(at->converged |= at->decrement < 1e-12); steps++) {
        BC_SCRATCH(arena);
        bc_newton next;
        double earlier = at->decrement, length = 0;
        BC_TRY(take_step(c, &arena, &next, &length, error));
        if (length == 0) {
            at->converged = earlier < 1e-3;
            break;
        }
        bool at_rounding = earlier < 1e-3 && (length < 1e-3 || next.decrement > 0.9 * earlier);
        /* The curvature changes in proportion to the step, whose square is the decrement. */
        next.converged =
            at_rounding || (tolerance > 0 && length == 1 && next.decrement < 4 &&
                            curvature_change(c, &next) * next.decrement < tolerance * earlier);
        *at = next;
        bc_arena_free(&c->arena);
        bc_arena_adopt(&c->arena, &arena);
    }
    return BC_OK;
}

/* Whether the direction in which pivot k is flat moves a parameter whose prior is curved. */
static bool is_held(const climb *c, size_t k, const double *squares, const double *of_prior) {
    size_t d = c->at.factor.order;
    double *direction = memset(c->spare[0], 0, d * sizeof(double)), held = 0, all = 0;
    direction[k] = 1;
    bc_factor_solve_upper(&c->at.factor, direction);
    for (size_t j = 0; j < d; j++) {
        double moved = fabs(direction[j]) * sqrt(squares[j]);
        held += of_prior[j] > 0 ? moved : 0;
        all += moved;
    }
    return held > 1e-6 * all;
}

/* Collinear terms leave a direction flat to rounding. A prior still makes the posterior proper,
 * though its curvature is lost beside the likelihood's. With none, it is improper. */
static bc_status check_flat_directions(climb *c, bc_error *error) {
    bc_newton *at = &c->at;
    size_t d = at->factor.order;
    BC_SCRATCH(scratch);
    double *squares = BC_NEW(&scratch, double, d), *pivots = BC_NEW(&scratch, double, d);
    BC_TRY(bc_arena_status(&scratch, error));
    find_scales(&at->posterior, squares);
    bc_factor_diagonal(&at->factor, pivots);
    bc_expansion prior = {0};
    for (size_t k = 0; k < d && at->positive; k++) {
        if (pivots[k] * pivots[k] / squares[k] > 1e-13 + 100 * at->ridge) {
            continue;
        }
        BC_TRY(bc_checkpoint(c->data->runtime, error));
        if (!prior.gradient) {
            BC_TRY(bc_log_prior_expansion(c->data->model, at->theta, &scratch, &prior, error));
            bc_symmetric_diagonal(&prior.curvature, c->spare[1]);
        }
        at->positive = is_held(c, k, squares, c->spare[1]);
    }
    at->lacks_digits =
        at->positive && (at->ridge > 0 || bc_factor_least_eigenvalue(&at->factor, squares, pivots) <
                                              least_eigenvalue);
    return BC_OK;
}

bc_status bc_newton_climb(const bc_data *data, const double *start, double tolerance,
                          bc_arena *arena, bc_newton *newton, bc_error *error) {
    size_t d = data->model->dimension;
    BC_SCRATCH(scratch);
    climb c __attribute__((cleanup(free_climb))) = {
        .data = data,
        .spare = {BC_NEW(&scratch, double, d), BC_NEW(&scratch, double, d)},
        .work = BC_RESERVE(&scratch, double, data->model->work_size),
        .rough = tolerance > 0 && data->model->width > BC_WIDE_GRAM &&
                 !bc_remainder_is_exact(data->model)};
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(evaluate(data, start, c.rough, &c.arena, &c.at, error));
    BC_TRY(settle(&c, &c.arena, &c.at, error));
    if (isinf(c.at.posterior.value)) {
        return BC_FAIL(error, BC_ERR_NUMERIC,
                       "The log posterior or its derivatives are not finite at the starting "
                       "point. Rescale very large values, or give other starting values.");
    }
    BC_TRY(iterate(&c, tolerance, error));
    BC_TRY(check_flat_directions(&c, error));
    *newton = c.at;
    bc_arena_adopt(arena, &c.arena);
    return BC_OK;
}
