#include "core/cluster/sweep.h"

#include "core/cluster/passes.h"
#include "core/model/elementary.h"

enum { ROWS = BC_CHUNK_ROWS };

/* The input is kernels, then for a survey the number of pairs and the pairs. The sums are the
 * totals, then for a survey its merge and removal losses. */
typedef struct {
    bc_assignment assignment;
    bc_survey survey;
} sweep_state;

static bc_status begin(bc_block *block, bc_error *error) {
    bc_reader rest;
    BC_TRY(bc_cluster_block_begin(block, sizeof(sweep_state), &rest, error));
    sweep_state *state = block->state;
    if (rest.size > 0) {
        const uint64_t *count = BC_TAKE(&rest, uint64_t, 1);
        state->survey.pair_count = count ? *count : 0;
        state->survey.pairs = BC_TAKE(&rest, bc_cluster_pair, state->survey.pair_count);
    }
    return bc_reader_status(&rest, error);
}

/* Σ w [(a + b) log(a + b) - a log a - b log b], which is 0 unless both have a share. */
BC_KERNEL static double merge_loss(const double *a, const double *b, const bc_rows *chunk,
                                   uint16_t *both) {
    size_t count = 0;
    for (size_t i = 0; i < chunk->count; i++) {
        both[count] = (uint16_t)i;
        count += a[i] * b[i] > 0;
    }
    double loss = 0;
#pragma omp simd reduction(+ : loss)
    for (size_t i = 0; i < count; i++) {
        double x = a[both[i]], y = b[both[i]], inverse = 1 / (x + y);
        loss -= chunk->weights[both[i]] *
                (x * bc_log_of_normal(x * inverse) + y * bc_log_of_normal(y * inverse));
    }
    return loss;
}

/* A row loses -log(1 - share). For a share that rounds to 1, that is the gap to the next score. */
BC_KERNEL static void add_removal_losses(const bc_assignment *assignment, const bc_rows *chunk,
                                         double *losses) {
    const double sure = 1 - 1e-6;
    double *next = assignment->work;
    for (size_t i = 0; i < chunk->count; i++) {
        next[i] = assignment->log_totals[i] - 1e100;
    }
    for (size_t k = 0; k < assignment->kernels.count; k++) {
        const double *share = assignment->shares + k * ROWS;
        const double *distance = assignment->distances + k * ROWS;
        double offset = bc_kernel_at(&assignment->kernels, k)[0];
#pragma omp simd
        for (size_t i = 0; i < chunk->count; i++) {
            double score = offset - distance[i] / 2;
            next[i] = share[i] < sure && score > next[i] ? score : next[i];
        }
    }
    for (size_t k = 0; k < assignment->kernels.count; k++) {
        const double *share = assignment->shares + k * ROWS;
        double loss = 0;
#pragma omp simd reduction(+ : loss)
        for (size_t i = 0; i < chunk->count; i++) {
            double whole = share[i] < sure ? 0 : 1;
            loss += chunk->weights[i] * (whole * (assignment->log_totals[i] - next[i]) -
                                         log(1 - (1 - whole) * share[i]));
        }
        losses[k] += loss;
    }
}

static bc_status add(bc_block *block, const bc_rows *chunk, bc_error *error) {
    (void)error;
    sweep_state *state = block->state;
    bc_assignment *assignment = &state->assignment;
    bc_assignment_share(assignment, chunk);
    bc_assignment_add(assignment, chunk, block->sums);
    if (state->survey.pair_count > 0) {
        double *losses = block->sums + bc_totals_size(&assignment->kernels);
        for (size_t p = 0; p < state->survey.pair_count; p++) {
            bc_cluster_pair pair = state->survey.pairs[p];
            losses[p] +=
                merge_loss(assignment->shares + pair.first * ROWS,
                           assignment->shares + pair.second * ROWS, chunk, assignment->members);
        }
        add_removal_losses(assignment, chunk, losses + state->survey.pair_count);
    }
    return BC_OK;
}

const bc_pass_kind bc_cluster_sweep_pass = {.name = "cluster_sweep", .begin = begin, .add = add};

bc_status bc_sweep(const bc_data *data, const bc_kernels *kernels, bc_survey *survey,
                   bc_arena *arena, double **totals, bc_error *error) {
    size_t size = bc_totals_size(kernels);
    bc_pass pass = {.kind = &bc_cluster_sweep_pass,
                    .data = data,
                    .sum_count = size + (survey ? survey->pair_count + kernels->count : 0)};
    *totals = pass.sums = BC_RESERVE(arena, double, pass.sum_count);
    BC_TRY(bc_arena_status(arena, error));
    BC_SCRATCH_BUFFER(input);
    bc_kernels_pack(kernels, &input);
    if (survey) {
        uint64_t count = survey->pair_count;
        bc_buffer_append(&input, &count, sizeof count);
        bc_buffer_append(&input, survey->pairs, count * sizeof *survey->pairs);
        survey->merge_losses = pass.sums + size;
        survey->removal_losses = survey->merge_losses + count;
    }
    BC_TRY(bc_cluster_pass_run(pass, &input, error));
    bc_totals_centre(kernels, pass.sums);
    return BC_OK;
}

bc_status bc_full_step(const bc_data *data, bc_mixture *mixture, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_kernels kernels = bc_mixture_kernels(mixture);
    double *totals;
    BC_TRY(bc_sweep(data, &kernels, NULL, &scratch, &totals, error));
    return bc_mixture_absorb(mixture, totals, data->runtime, error);
}
