#include "core/infer/bulk.h"

#include "core/infer/whitened.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { PAIRS = 6, MOST_STEPS = 12 };

/* In nats: a step that would gain less is the last. */
static const double least_gain = 0.1;

typedef struct {
    bc_whitened whitened;
    size_t held; /* the marginal parameters lead z, and are at their own mode already */
    double *normals, *z, *pull;
} search;

/* Each has the usual length, since a σ would follow any other. */
static void draw_normals(const search *s, uint64_t seed) {
    size_t d = s->whitened.laplace->dimension;
    int count = (int)(d - s->held);
    bc_random random = bc_random_stream(seed, "bulk", 0);
    for (size_t k = 0; k < PAIRS; k++) {
        double *normal = s->normals + k * d + s->held;
        for (int j = 0; j < count; j++) {
            normal[j] = bc_random_normal(&random);
        }
        cblas_dscal(count, sqrt(count) / cblas_dnrm2(count, normal, 1), normal, 1);
    }
}

/* The variational bound at `at`, from opposite pairs of draws. At its maximum, the gradient's mean
 * is 0 and its product with the draws is a standard normal's. `next` solves for both. */
static double bound_at(const search *s, const bc_bulk *at, bc_bulk *next) {
    size_t d = s->whitened.laplace->dimension;
    double height = 0, squares = 0, restoring = 0;
    memset(next->center, 0, d * sizeof(double));
    for (size_t k = 0; k < (size_t)2 * PAIRS; k++) {
        const double *normal = s->normals + k / 2 * d;
        double step = k % 2 ? at->spread : -at->spread;
        for (size_t j = s->held; j < d; j++) {
            s->z[j] = at->center[j] + step * normal[j];
        }
        height += bc_whitened_height(&s->whitened, s->z, s->pull) / (2 * PAIRS);
        for (size_t j = s->held; j < d; j++) {
            next->center[j] += s->pull[j] / (2 * PAIRS);
            squares += normal[j] * normal[j];
            restoring += step * normal[j] * (s->z[j] - s->pull[j]);
        }
    }
    next->spread = at->spread * sqrt(squares / restoring);
    return height + squares / (2 * PAIRS) * log(at->spread);
}

bc_status bc_move_to_bulk(const bc_data *data, const bc_laplace *laplace, uint64_t seed,
                          bc_arena *arena, bc_laplace *moved, bc_error *error) {
    size_t d = laplace->dimension;
    BC_SCRATCH(scratch);
    search s = {bc_whitened_new(data, laplace, &scratch), laplace->marginal.count,
                BC_NEW(&scratch, double, (PAIRS * d)), BC_NEW(&scratch, double, d),
                BC_NEW(&scratch, double, d)};
    bc_bulk at = {BC_NEW(arena, double, d), 1}, next = {BC_NEW(arena, double, d), 1};
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    draw_normals(&s, seed);
    *moved = *laplace;
    double highest = -INFINITY;
    for (int steps = 0; steps < MOST_STEPS && !moved->bulk.center; steps++) {
        BC_TRY(bc_checkpoint(data->runtime, error));
        double bound = bound_at(&s, &at, &next);
        if (!(bound > highest)) {
            break;
        }
        highest = bound;
        double gain = (double)d * pow(log(next.spread / at.spread), 2);
        for (size_t j = 0; j < d; j++) {
            gain += pow(next.center[j] - at.center[j], 2) / 2;
        }
        bc_bulk spare = at;
        at = next;
        next = spare;
        moved->bulk = gain < least_gain ? at : moved->bulk;
    }
    return BC_OK;
}
