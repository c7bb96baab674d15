#include "core/infer/sample.h"

#include "core/infer/chain.h"
#include "core/infer/draws.h"
#include "core/infer/start.h"
#include "core/linalg/small.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { MISFIT_DRAWS = 64 };
static const double widest_spread = 1e6;

size_t bc_sample_memory(const bc_model *model, const bc_sample_settings *settings, size_t threads) {
    size_t d = model->dimension;
    size_t draws =
        settings->chains * settings->draws * (sizeof(bc_draw_stats) + d * sizeof(double));
    if (settings->method == BC_METHOD_LAPLACE) {
        return draws;
    }
    /* The draws are in the tasks' outputs as well. */
    size_t inputs = (settings->chains + 2) * bc_chain_input_memory(model);
    return 2 * draws + inputs +
           bc_min(threads, settings->chains) * bc_chain_memory(model, settings);
}

static bc_status draw_gaussian(const bc_runtime *runtime, const bc_laplace *laplace, uint64_t seed,
                               bc_chains *draws, bc_error *error) {
    size_t d = laplace->dimension;
    bc_random random = bc_random_stream(seed, "laplace chain", 0);
    for (size_t s = 0; s < draws->chains * draws->length; s++) {
        if (s % draws->length == 0) {
            bc_random_seek(&random, s / draws->length);
        }
        if (s % BC_CHUNK_DRAWS == 0) {
            BC_TRY(bc_checkpoint(runtime, error));
        }
        double fall = bc_laplace_draw_one(laplace, &random, draws->thetas + s * d);
        draws->stats[s] =
            (bc_draw_stats){.log_density = laplace->log_posterior + fall, .acceptance = 1};
    }
    return BC_OK;
}

static bc_status run_chains(const bc_task_batch *batch, bc_chains *draws, bc_error *error) {
    size_t length = draws->length, values = length * batch->model->dimension;
    BC_TRY(bc_tasks_run(batch, error));
    for (size_t c = 0; c < batch->count; c++) {
        bc_reader output = {.bytes = batch->tasks[c].output.bytes,
                            .size = batch->tasks[c].output.size};
        const bc_draw_stats *stats = BC_TAKE(&output, bc_draw_stats, length);
        const double *thetas = BC_TAKE(&output, double, values);
        BC_TRY(bc_reader_status(&output, error));
        memcpy(draws->stats + c * length, stats, length * sizeof *stats);
        memcpy(draws->thetas + c * values, thetas, values * sizeof *thetas);
    }
    return BC_OK;
}

/* A likelihood with corners has no curvature, so what stands in for its Laplace approximation is
 * endlessly wide. The chains then start from unit spreads. */
static bc_laplace with_usable_spread(const bc_laplace *laplace, bc_arena *arena) {
    size_t d = laplace->dimension;
    bc_laplace usable = *laplace;
    double *room = laplace->proper || laplace->transport ? NULL : BC_NEW(arena, double, (d * d));
    if (room) {
        bc_factor_inverse_root(&laplace->factor, room);
        if (!(cblas_dnrm2((int)(d * d), room, 1) < widest_spread)) {
            bc_small_identity(d, room);
            usable.factor.values = room;
        }
    }
    return usable;
}

static bc_status make_tasks(const bc_data *data, const bc_laplace *laplace,
                            const bc_sample_settings *settings, bc_arena *arena, bc_task **tasks,
                            bc_error *error) {
    size_t d = laplace->dimension, chains = settings->chains;
    double *starts = BC_NEW(arena, double, (chains * d));
    double *log_densities = BC_NEW(arena, double, chains);
    *tasks = BC_NEW(arena, bc_task, chains);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(bc_chain_starts(data, laplace, settings->seed, chains, starts, log_densities, error));
    for (size_t c = 0; c < chains; c++) {
        BC_SCRATCH_BUFFER(input);
        bc_chain_pack(data, settings, c, starts + c * d, laplace, &input);
        BC_TRY(bc_buffer_status(&input, error));
        (*tasks)[c] = (bc_task){.rows = data->rows,
                                .input = bc_arena_copy(arena, input.bytes, input.size, 1),
                                .input_size = input.size};
    }
    return bc_arena_status(arena, error);
}

bc_status bc_sample(const bc_data *data, const bc_laplace *laplace,
                    const bc_sample_settings *settings, double progress_from, double progress_to,
                    bc_arena *arena, bc_chains *draws, bc_error *error) {
    size_t count = settings->chains * settings->draws;
    *draws = (bc_chains){.chains = settings->chains,
                         .length = settings->draws,
                         .thetas = BC_RESERVE(arena, double, (count * laplace->dimension)),
                         .stats = BC_RESERVE(arena, bc_draw_stats, count)};
    BC_TRY(bc_arena_status(arena, error));
    bc_progress(data->runtime, "sampling", progress_from);
    if (settings->method == BC_METHOD_LAPLACE) {
        return draw_gaussian(data->runtime, laplace, settings->seed, draws, error);
    }

    BC_SCRATCH(scratch);
    bc_task_batch batch = {.kind = &bc_chain_task,
                           .model = data->model,
                           .runtime = data->runtime,
                           .count = settings->chains,
                           .stage = "sampling",
                           .progress_from = progress_from,
                           .progress_to = progress_to};
    bc_laplace usable = with_usable_spread(laplace, &scratch);
    BC_TRY(make_tasks(data, &usable, settings, &scratch, &batch.tasks, error));
    bc_status status = run_chains(&batch, draws, error);
    for (size_t c = 0; c < batch.count; c++) {
        bc_buffer_free(&batch.tasks[c].output);
    }
    return status;
}

bc_status bc_laplace_misfit(const bc_data *data, const bc_chains *draws, double *misfit,
                            bc_error *error) {
    size_t count = bc_min(MISFIT_DRAWS, draws->chains * draws->length);
    double ratios[MISFIT_DRAWS];
    BC_TRY(bc_log_posteriors(data, draws->thetas, count, ratios, error));
    for (size_t s = 0; s < count; s++) {
        ratios[s] -= draws->stats[s].log_density;
    }
    *misfit = sqrt(bc_variance(ratios, count));
    return BC_OK;
}
