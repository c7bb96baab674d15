#include "core/infer/newton.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MOST_STEPS = 200, MOST_HALVINGS = 60 };

typedef struct {
    const bc_data *data;
    bc_newton *at;
    double *origin, *scale, *earlier_curvature, *work;
    double ridge;
} climb;

static bool all_finite(const double *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) {
        finite &= isfinite(values[i]) != 0;
    }
    return finite;
}

/* The value is -inf unless every derivative is finite. */
static bc_status evaluate(climb *c, bc_error *error) {
    bc_newton *at = c->at;
    size_t d = at->dimension;
    bc_derivatives *posterior = &at->posterior;
    BC_TRY(bc_log_likelihood_derivatives(c->data, at->theta, &at->likelihood, error));
    posterior->value = at->likelihood.value;
    memcpy(posterior->gradient, at->likelihood.gradient, d * sizeof(double));
    memcpy(posterior->curvature, at->likelihood.curvature, d * d * sizeof(double));
    bc_model_add_log_prior(c->data->model, at->theta, posterior, c->work);
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j < i; j++) {
            posterior->curvature[j * d + i] = posterior->curvature[i * d + j];
        }
    }
    if (!isfinite(posterior->value) || !all_finite(posterior->gradient, d) ||
        !all_finite(posterior->curvature, d * d)) {
        posterior->value = -INFINITY;
    }
    return BC_OK;
}

/* √|Hᵢᵢ|, as long as H is positive. Where a parameter has no curvature of its own, as b in
 * a exp(b x) at a = 0, it takes the scale at which its cross terms are at most 1. */
static void set_scales(climb *c) {
    size_t d = c->at->dimension;
    const double *curvature = c->at->posterior.curvature;
    for (size_t i = 0; i < d; i++) {
        double square = fabs(curvature[i * d + i]);
        for (size_t j = 0; curvature[i * d + i] == 0 && j < d; j++) {
            double cross = fabs(curvature[i * d + j]), other = fabs(curvature[j * d + j]);
            square = fmax(square, other > 0 ? cross / other * cross : cross);
        }
        square = square > 0 ? square : fabs(c->at->posterior.gradient[i]);
        c->scale[i] = sqrt(fmax(square, 1e-100));
    }
}

/* Factors the curvature at a unit diagonal, so that parameters of any scale keep their digits, and
 * with the least ridge that makes it positive. Then solves for the step. */
static bc_status solve_step(climb *c, bc_error *error) {
    bc_newton *at = c->at;
    size_t d = at->dimension;
    const double *curvature = at->posterior.curvature;
    set_scales(c);
    double ridge = 0;
    for (;;) {
        BC_TRY(bc_checkpoint(c->data->runtime, error));
        for (size_t j = 0; j < d; j++) {
            for (size_t i = 0; i < d; i++) {
                at->factor[j * d + i] =
                    i < j ? 0 : curvature[j * d + i] / c->scale[i] / c->scale[j];
            }
            at->factor[j * d + j] += ridge;
        }
        if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)d, at->factor, (int)d) == 0) {
            break;
        }
        ridge = ridge == 0 ? 1e-13 : ridge * (ridge < 1e-4 || ridge > 1e3 ? 100 : 4);
        if (isinf(ridge)) {
            return BC_FAIL(error, BC_ERR_NUMERIC, "The posterior's curvature overflows.");
        }
    }
    for (size_t j = 0; j < d; j++) {
        for (size_t i = j; i < d; i++) {
            at->factor[j * d + i] *= c->scale[i];
        }
    }
    c->ridge = ridge;
    at->positive = ridge < 1e-10;
    memcpy(at->step, at->posterior.gradient, d * sizeof(double));
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', (int)d, 1, at->factor, (int)d, at->step, (int)d);
    at->decrement = cblas_ddot((int)d, at->posterior.gradient, 1, at->step, 1);
    return BC_OK;
}

static void move_to(climb *c, double length) {
    for (size_t j = 0; j < c->at->dimension; j++) {
        c->at->theta[j] = c->origin[j] + length * c->at->step[j];
    }
}

/* Halves the step until the posterior does not fall. `*length` is 0 if it always does. */
static bc_status take_step(climb *c, double *length, bc_error *error) {
    bc_newton *at = c->at;
    double least = at->posterior.value - 1e-13 * fabs(at->posterior.value);
    memcpy(c->origin, at->theta, at->dimension * sizeof(double));
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        *length = ldexp(1, -halvings);
        move_to(c, *length);
        /* The whole step nearly always holds, so it gets its derivatives at once. */
        if (halvings > 0) {
            double value = 0;
            BC_TRY(bc_log_likelihood_sums(c->data, at->theta, 1, &value, error));
            if (!(value + bc_log_prior(c->data->model, at->theta, c->work) >= least)) {
                continue;
            }
        }
        BC_TRY(evaluate(c, error));
        if (at->posterior.value >= least) {
            return BC_OK;
        }
    }
    *length = 0;
    memcpy(at->theta, c->origin, at->dimension * sizeof(double));
    return evaluate(c, error);
}

/* The KL between Gaussians with the earlier and the present curvature: ‖L⁻¹ ΔH L⁻ᵀ‖² / 4. */
static double curvature_change(climb *c) {
    int d = (int)c->at->dimension;
    double *change = c->earlier_curvature;
    cblas_daxpy(d * d, -1, c->at->posterior.curvature, 1, change, 1);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, d, d, 1,
                c->at->factor, d, change, d);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, d, d, 1,
                c->at->factor, d, change, d);
    return cblas_ddot(d * d, change, 1, change, 1) / 4;
}

static bc_status iterate(climb *c, double tolerance, bc_error *error) {
    bc_newton *at = c->at;
    size_t d = at->dimension;
    BC_TRY(solve_step(c, error));
    for (int steps = 0; steps < MOST_STEPS && !(at->converged |= at->decrement < 1e-12); steps++) {
        double earlier = at->decrement, length = 0;
        memcpy(c->earlier_curvature, at->posterior.curvature, d * d * sizeof(double));
        BC_TRY(take_step(c, &length, error));
        BC_TRY(solve_step(c, error));
        bool at_rounding = earlier < 1e-3 && (length < 1e-3 || at->decrement > 0.9 * earlier);
        /* The curvature changes in proportion to the step, whose square is the decrement. */
        bool near_enough = tolerance > 0 && length == 1 && at->decrement < 4 &&
                           curvature_change(c) * at->decrement < tolerance * earlier;
        at->converged = at_rounding || near_enough;
        if (at->converged || length == 0) {
            break;
        }
    }
    return BC_OK;
}

/* Whether the direction in which pivot k is flat moves a parameter whose prior is curved. */
static bool is_held(climb *c, size_t k, const double *prior_curvature) {
    size_t d = c->at->dimension;
    double *direction = memset(c->origin, 0, d * sizeof(double)), held = 0, all = 0;
    direction[k] = 1;
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, (int)k + 1, c->at->factor,
                (int)d, direction, 1);
    for (size_t j = 0; j <= k; j++) {
        double moved = fabs(direction[j]) * c->scale[j];
        held += prior_curvature[j * d + j] > 0 ? moved : 0;
        all += moved;
    }
    return held > 1e-6 * all;
}

/* Collinear terms leave a direction flat to rounding. A prior still makes the posterior proper,
 * though its curvature is lost beside the likelihood's. With none, it is improper. */
static bc_status check_flat_directions(climb *c, bc_error *error) {
    bc_newton *at = c->at;
    size_t d = at->dimension;
    bc_derivatives prior = {0, memset(c->origin, 0, d * sizeof(double)), NULL};
    for (size_t k = 0; k < d && at->positive; k++) {
        double pivot = at->factor[k * d + k] / c->scale[k];
        if (pivot * pivot > 1e-13 + 100 * c->ridge) {
            continue;
        }
        BC_TRY(bc_checkpoint(c->data->runtime, error));
        if (!prior.curvature) {
            prior.curvature = memset(c->earlier_curvature, 0, d * d * sizeof(double));
            bc_model_add_log_prior(c->data->model, at->theta, &prior, c->work);
        }
        at->positive = is_held(c, k, prior.curvature);
    }
    return BC_OK;
}

bc_status bc_newton_climb(const bc_data *data, const double *start, double tolerance,
                          bc_arena *arena, bc_newton *newton, bc_error *error) {
    size_t d = data->model->dimension, square = d * d;
    BC_SCRATCH(scratch);
    *newton =
        (bc_newton){.dimension = d,
                    .theta = BC_COPY(arena, double, start, d),
                    .likelihood = {0, BC_NEW(arena, double, d), BC_NEW(arena, double, square)},
                    .posterior = {0, BC_NEW(arena, double, d), BC_NEW(arena, double, square)},
                    .factor = BC_NEW(arena, double, square),
                    .step = BC_NEW(arena, double, d)};
    climb c = {.data = data,
               .at = newton,
               .origin = BC_NEW(&scratch, double, d),
               .scale = BC_NEW(&scratch, double, d),
               .earlier_curvature = BC_NEW(&scratch, double, square),
               .work = BC_RESERVE(&scratch, double, data->model->work_size)};
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(evaluate(&c, error));
    if (isinf(newton->posterior.value)) {
        return BC_FAIL(error, BC_ERR_NUMERIC,
                       "The log posterior or its derivatives are not finite at the starting "
                       "point. Rescale very large values, or give other starting values.");
    }
    BC_TRY(iterate(&c, tolerance, error));
    return check_flat_directions(&c, error);
}
