#include "core/select/figures.h"

#include "core/infer/bulk.h"
#include "core/select/exploration.h"

#include <math.h>

/* Rows times parameters, which a sampler gets through in a second or two. */
enum { SMALL_TABLE_VALUES = 100000 };

/* Of its logarithm. That is about 23 levels. */
static const double most_spread_sd = 0.15;

static bc_status of_laplace(const bc_model *model, const bc_laplace *laplace, bc_mean_sd *out,
                            bc_error *error) {
    size_t count = model->names.count;
    BC_SCRATCH(scratch);
    double *means = BC_NEW(&scratch, double, count), *sds = BC_NEW(&scratch, double, count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_laplace_report(model, laplace, means, sds, error));
    for (size_t j = 0; j < count; j++) {
        out[j] = (bc_mean_sd){means[j], sds[j]};
    }
    return BC_OK;
}

/* With no `weights`, the draws count alike. */
static bc_status of_draws(const bc_model *model, const double *thetas, const double *weights,
                          size_t draws, bc_mean_sd *out, bc_error *error) {
    size_t count = model->names.count;
    BC_SCRATCH(scratch);
    double *values = bc_arena_alloc(&scratch, draws, count * sizeof(double));
    double *equal = BC_NEW(&scratch, double, draws);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; s < draws; s++) {
        bc_model_report(model, thetas + s * model->dimension, values + s * count);
        equal[s] = 1 / (double)draws;
    }
    for (size_t j = 0; j < count; j++) {
        out[j] = bc_weighted_mean_sd(values + j, count, weights ? weights : equal, draws);
    }
    return BC_OK;
}

static bc_status of_new_draws(const bc_data *data, const bc_laplace *start, uint64_t seed,
                              bc_mean_sd *out, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_rows rows;
    BC_TRY(bc_data_load_all(data, &scratch, &rows, error));
    bc_data loaded = data->rows ? *data : bc_data_of_rows(data, &rows);
    bc_exploration run;
    BC_TRY(bc_explore(&loaded, start, 0, seed, &scratch, &run, error));
    return of_draws(data->model, run.draws.thetas, NULL, run.draws.count, out, error);
}

/* A group of few levels leaves its spread so uncertain that it has a long tail. */
static bool has_uncertain_spread(const bc_marginal *marginal) {
    bool uncertain = false;
    for (size_t a = 0; a < marginal->count; a++) {
        uncertain |= marginal->factor[a * marginal->count + a] * most_spread_sd < 1;
    }
    return uncertain;
}

/* Of a coreset that has the mode and curvature of all rows, and is close enough to stand for them.
 */
static bc_status of_stand_in(const bc_reference *reference, const bc_data *coreset, bc_mean_sd *out,
                             bool *from_draws, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_laplace laplace = *reference->posterior;
    *from_draws = has_uncertain_spread(&laplace.marginal);
    if (!*from_draws && reference->normality != BC_GAUSSIAN) {
        BC_TRY(bc_move_to_bulk(coreset, reference->posterior, reference->seed, &scratch, &laplace,
                               error));
        *from_draws = !laplace.bulk.center;
    }
    return *from_draws ? of_new_draws(coreset, reference->posterior, reference->seed, out, error)
                       : of_laplace(coreset->model, &laplace, out, error);
}

bc_status bc_figures_of(const bc_reference *reference, const bc_data *coreset,
                        const bc_quality *quality, bc_arena *arena, bc_figures *figures,
                        bc_error *error) {
    const bc_data *data = reference->data;
    const bc_model *model = data->model;
    size_t count = reference->posterior ? model->names.count : 0;
    bc_mean_sd *full = BC_NEW(arena, bc_mean_sd, count), *own = BC_NEW(arena, bc_mean_sd, count);
    BC_TRY(bc_arena_status(arena, error));
    *figures = (bc_figures){.count = count, .full = full, .coreset = own};
    for (size_t j = 0; j < count; j++) {
        own[j] = (bc_mean_sd){NAN, NAN};
    }
    if (count == 0) {
        return BC_OK;
    }
    const bc_comparison *c = &quality->at_own_draws;
    bool weighable = c->count > 0 && bc_verdict_of(quality->kl) != BC_POOR;
    bool small = (size_t)bc_data_count(data) * model->dimension <= SMALL_TABLE_VALUES;
    /* An improper posterior has no moments, so it is not worth a run on all rows. */
    bool worth_a_run = small && quality->doubt != BC_DOUBT_IMPROPER;
    figures->from_draws = reference->normality != BC_GAUSSIAN && (weighable || worth_a_run);
    if (!figures->from_draws && quality->posterior == reference->posterior) {
        figures->coreset = full;
        return quality->verdict == BC_GOOD || quality->verdict == BC_FAIR
                   ? of_stand_in(reference, coreset, full, &figures->from_draws, error)
                   : of_laplace(model, reference->posterior, full, error);
    }
    if (!figures->from_draws) {
        BC_TRY(of_laplace(model, reference->posterior, full, error));
        return quality->posterior ? of_laplace(model, quality->posterior, own, error) : BC_OK;
    }
    BC_TRY(weighable ? of_draws(model, c->thetas, c->full_weights, c->count, full, error)
                     : of_new_draws(data, reference->posterior, reference->seed, full, error));
    if (c->count > 0) {
        return of_draws(model, c->thetas, c->coreset_weights, c->count, own, error);
    }
    return quality->posterior
               ? of_new_draws(coreset, quality->posterior, reference->seed, own, error)
               : BC_OK;
}
