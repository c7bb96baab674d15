#include "core/infer/sample.h"

#include "core/infer/chain.h"
#include "core/infer/draws.h"
#include "core/infer/start.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { MOST_DOUBLINGS = 20, MOST_HALVINGS = 60 };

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

/* How far the log density at θ ± step, in parameter j, is below a straight line through θ. */
static double sag_of(const bc_data *data, double *theta, size_t j, double step, double *work) {
    double own = theta[j], sag = 2 * bc_log_posterior(data->model, data->rows, theta, NULL, work);
    for (int side = -1; side <= 1; side += 2) {
        theta[j] = own + side * step;
        sag -= bc_log_posterior(data->model, data->rows, theta, NULL, work);
    }
    theta[j] = own;
    return sag;
}

/* A Gaussian sags by 1 over a standard deviation. */
static double probed_spread(const bc_data *data, double *theta, size_t j, double *work) {
    double step = 1;
    for (int k = 0; k < MOST_DOUBLINGS && fabs(sag_of(data, theta, j, step, work)) < 0.5; k++) {
        step *= 2;
    }
    for (int k = 0; k < MOST_HALVINGS && !(fabs(sag_of(data, theta, j, step, work)) < 2); k++) {
        step /= 2;
    }
    return step;
}

/* With no proper mode, as at a likelihood's corners, the curvature may say nothing of the spread.
 * Unless the density's own values bear it out, the chains start from the spreads that those give.
 */
static bc_status find_usable_spread(const bc_data *data, bc_laplace *laplace, bc_arena *arena,
                                    bc_error *error) {
    size_t d = laplace->dimension;
    if (laplace->proper || laplace->transport) {
        return BC_OK;
    }
    double *theta = BC_COPY(arena, double, laplace->mode, d);
    double *work = BC_NEW(arena, double, bc_log_posterior_work(data->model));
    double *diagonal = BC_NEW(arena, double, (d * d));
    BC_TRY(bc_arena_status(arena, error));
    bool borne_out = true;
    for (size_t j = 0; j < d; j++) {
        BC_TRY(bc_checkpoint(data->runtime, error));
        diagonal[j * d + j] = 1 / probed_spread(data, theta, j, work);
        double ratio =
            cblas_dnrm2((int)d, laplace->factor.values + j, (int)d) / diagonal[j * d + j];
        borne_out &= fabs(log2(ratio)) < 2;
    }
    laplace->factor.values = borne_out ? laplace->factor.values : diagonal;
    return BC_OK;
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
    bc_laplace usable = *laplace;
    BC_TRY(find_usable_spread(data, &usable, &scratch, error));
    BC_TRY(make_tasks(data, &usable, settings, &scratch, &batch.tasks, error));
    bc_status status = run_chains(&batch, draws, error);
    for (size_t c = 0; c < batch.count; c++) {
        bc_buffer_free(&batch.tasks[c].output);
    }
    return status;
}

bc_status bc_laplace_misfit(const bc_data *data, const bc_chains *draws, size_t most,
                            double *misfit, bc_error *error) {
    size_t count = bc_min(most, draws->chains * draws->length);
    BC_SCRATCH(scratch);
    double *ratios = BC_NEW(&scratch, double, count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_log_posteriors(data, draws->thetas, count, ratios, error));
    for (size_t s = 0; s < count; s++) {
        ratios[s] -= draws->stats[s].log_density;
    }
    *misfit = sqrt(bc_variance(ratios, count));
    return BC_OK;
}
