/* With weights that add up to 1, the least Σ x_k - Σ_i w_i log(p_i · x) over x ≥ 0 has Σ x_k = 1,
 * so only the bounds remain. A primal-dual interior-point method meets them: it holds each x_k z_k
 * at a falling μ, where z is the bounds' multipliers. */
#include "core/assess/stacking.h"

#include "core/base/arena.h"

#include <lapacke.h>
#include <math.h>

enum { MOST = BC_MOST_STACKED, MOST_STEPS = 200, CHECKPOINT_ROWS = 16384 };
static const double last_mu = 1e-13, tolerance = 1e-11;

typedef struct {
    const double *densities, *weights;
    size_t rows, models;
    double total_weight;
    double x[MOST], z[MOST], gradient[MOST], curvature[MOST * MOST];
} problem;

static bc_status differentiate(problem *p, const bc_runtime *runtime, bc_error *error) {
    size_t m = p->models;
    for (size_t k = 0; k < m * m; k++) {
        p->gradient[k % m] = p->curvature[k] = 0;
    }
    for (size_t i = 0; i < p->rows; i++) {
        if (i % CHECKPOINT_ROWS == 0) {
            BC_TRY(bc_checkpoint(runtime, error));
        }
        const double *densities = p->densities + i * m;
        double mixed = 0, weight = p->weights[i] / p->total_weight, ratios[MOST];
        for (size_t k = 0; k < m; k++) {
            mixed += p->x[k] * densities[k];
        }
        for (size_t k = 0; k < m; k++) {
            ratios[k] = densities[k] / mixed;
            p->gradient[k] += weight * (1 - ratios[k]);
            for (size_t j = 0; j <= k; j++) {
                p->curvature[k * m + j] += weight * ratios[k] * ratios[j];
            }
        }
    }
    return BC_OK;
}

/* False once there is no step left to take. */
static bool step(problem *p) {
    size_t m = p->models;
    double gap = 0, residual = 0, dx[MOST], dz[MOST], length = 1;
    for (size_t k = 0; k < m; k++) {
        gap += p->x[k] * p->z[k] / m;
        residual = fmax(residual, fabs(p->gradient[k] - p->z[k]));
    }
    double mu = fmax(gap * (residual > 10 * gap + tolerance ? 0.5 : 0.1), last_mu);
    for (size_t k = 0; k < m; k++) {
        p->curvature[k * m + k] += p->z[k] / p->x[k];
        dx[k] = mu / p->x[k] - p->gradient[k];
    }
    int n = (int)m;
    if ((gap < 2 * last_mu && residual < tolerance) ||
        LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', n, 1, p->curvature, n, dx, n) != 0) {
        return false;
    }
    for (size_t k = 0; k < m; k++) {
        dz[k] = (mu - p->z[k] * (p->x[k] + dx[k])) / p->x[k];
        length = fmin(length, 0.95 / fmax(fmax(-dx[k] / p->x[k], -dz[k] / p->z[k]), 0.95));
    }
    for (size_t k = 0; k < m; k++) {
        p->x[k] += length * dx[k];
        p->z[k] += length * dz[k];
    }
    return true;
}

bc_status bc_stack(double *elpds, const double *weights, size_t rows, size_t models,
                   const bc_runtime *runtime, double *shares, bc_error *error) {
    problem p = {elpds, weights, rows, models, .total_weight = 0};
    for (size_t i = 0; i < rows; i++) {
        double *own = elpds + i * models, best = own[0];
        for (size_t k = 1; k < models; k++) {
            best = fmax(best, own[k]);
        }
        for (size_t k = 0; k < models; k++) {
            own[k] = exp(own[k] - best);
        }
        p.total_weight += weights[i];
    }
    for (size_t k = 0; k < models; k++) {
        p.x[k] = 1.0 / models;
        p.z[k] = 1;
    }
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        BC_TRY(differentiate(&p, runtime, error));
        if (!step(&p)) {
            break;
        }
    }
    double total = 0;
    for (size_t k = 0; k < models; k++) {
        total += p.x[k];
    }
    for (size_t k = 0; k < models; k++) {
        shares[k] = p.x[k] / total;
    }
    return BC_OK;
}
