/* Frank–Wolfe (Campbell and Broderick 2019): minimise the distance to the goal over the polytope
 * Σ‖v_i‖w_i = σ, whose vertices are the unit vectors. Each step goes toward the vertex that is best
 * aligned with the residual, by an exact line search. */
#include "core/select/support.h"

#include <cblas.h>
#include <math.h>

/* The share of the way from the sum to the vertex at which the residual is shortest. */
static double line_search(const bc_support *support, size_t place) {
    size_t length = support->vectors.length;
    const double *vertex = support->units + place * length;
    double along = 0, squares = 0;
    for (size_t s = 0; s < length; s++) {
        double edge = vertex[s] - support->sum[s];
        along += edge * support->residual[s];
        squares += edge * edge;
    }
    return along > 0 ? fmin(1, along / squares) : 0;
}

static bc_status frank_wolfe_select(const bc_selection_problem *problem, bc_arena *arena,
                                    bc_selection *selection, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_support support;
    BC_TRY(bc_support_open(problem, problem->size, 0, &scratch, &support, error));
    const bc_vectors *vectors = &support.vectors;

    size_t iterations = 0;
    double distance;
    for (;; iterations++) {
        for (size_t s = 0; s < vectors->length; s++) {
            support.residual[s] = vectors->goal[s] - support.sum[s];
        }
        distance = cblas_dnrm2(vectors->length, support.residual, 1);
        if (distance <= vectors->tolerance || iterations == problem->max_iterations) {
            break;
        }
        BC_TRY(bc_support_checkpoint(&support, iterations, error));
        size_t place;
        BC_TRY(bc_support_pick(&support, support.residual, NULL, NULL, -INFINITY, &place, error));
        if (place == SIZE_MAX) {
            break;
        }
        /* The first step lands on the polytope. */
        double step = iterations == 0 ? 1 : line_search(&support, place);
        if (step == 0) {
            break;
        }
        bc_support_step(&support, place, 1 - step, step);
    }
    return bc_support_finish(&support, distance, iterations, arena, selection, error);
}

const bc_selector bc_frank_wolfe_selector = {
    .name = "frank_wolfe", .select = frank_wolfe_select, .memory = bc_support_memory};
