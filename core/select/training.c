#include "core/select/training.h"

#include "core/infer/rwmh.h"

#include <math.h>

/* With fewer rows than this for each draw, the exact target costs little beside the solver. */
enum { TAYLOR_ROWS_A_DRAW = 150 };

/* Spread evenly over the columns that are not held out. */
static void choose_columns(const bc_model *model, bc_draws *draws) {
    size_t available = bc_training_columns(model);
    draws->count = bc_min(draws->count, available);
    for (size_t s = 0; s < draws->count; s++) {
        size_t column = s * available / draws->count;
        draws->thetas[s] = (double)column;
    }
}

/* A coreset that has lost a direction has draws far outside the posterior, which would outweigh all
 * others. They keep their direction, at no more than twice a typical distance. */
static void copy_within_reach(const bc_laplace *posterior, const bc_draws *extra, double *thetas) {
    size_t d = posterior->dimension;
    for (size_t s = 0; s < extra->count; s++) {
        double *z = thetas + s * d;
        double distance = sqrt(bc_laplace_distance(posterior, extra->thetas + s * d, z));
        double shrink = fmin(1, 2 * sqrt(d) / distance);
        for (size_t j = 0; j < d; j++) {
            z[j] *= shrink;
        }
        bc_laplace_point(posterior, z, z);
    }
}

static bc_status draw_thetas(const bc_reference *reference, const bc_training *training,
                             bc_draws *draws, bc_error *error) {
    const bc_laplace *posterior = reference->posterior;
    if (!posterior) {
        choose_columns(reference->data->model, draws);
        return BC_OK;
    }
    if (training->extra) {
        copy_within_reach(posterior, training->extra,
                          draws->thetas + training->draws * posterior->dimension);
    }
    if (training->sampler == BC_DRAWS_BY_RWMH) {
        return bc_rwmh_draw(reference->data, posterior, training->seed, training->draws,
                            draws->thetas, error);
    }
    bc_random random = bc_random_stream(training->seed, "training draws", 0);
    bc_laplace_draw(posterior, &random, training->draws, draws->thetas);
    return BC_OK;
}

bc_status bc_training_prepare(const bc_reference *reference, const bc_training *training,
                              bc_arena *arena, bc_selection_problem *problem, bc_error *error) {
    const bc_data *data = reference->data;
    size_t count = training->draws + (training->extra ? training->extra->count : 0);
    bc_draws draws = bc_draws_new(arena, data->model, count);
    bc_projection *projection = BC_NEW(arena, bc_projection, 1);
    int64_t *coordinates = BC_NEW(arena, int64_t, count);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(draw_thetas(reference, training, &draws, error));
    bc_random random = bc_random_stream(training->seed, "fisher coordinates", 0);
    for (size_t s = 0; s < count; s++) {
        coordinates[s] = (int64_t)bc_random_below(&random, data->model->dimension);
    }
    *projection = (bc_projection){training->norm, draws.count, draws.thetas, coordinates};
    problem->projection = projection;
    if (!reference->posterior) {
        return BC_OK;
    }

    bool gaussian = reference->doubt == BC_NO_DOUBT &&
                    reference->gap_sd * reference->gap_sd / 2 < training->taylor_kl;
    if (gaussian && (size_t)bc_data_count(data) > TAYLOR_ROWS_A_DRAW * count) {
        problem->near_gaussian = training->norm == BC_NORM_L2;
        return BC_OK;
    }
    if (training->sampler == BC_DRAWS_BY_RWMH && !training->extra) {
        return BC_OK;
    }
    BC_TRY(bc_draws_tame(data, reference->posterior, &draws, error));
    if (training->norm == BC_NORM_L2) {
        bc_centre_vector(draws.sums, draws.count);
        problem->target = draws.sums;
    }
    return BC_OK;
}
