#include "core/cluster/labels.h"

#include "core/base/simd.h"
#include "core/cluster/passes.h"

#include <string.h>

enum { ROWS = BC_CHUNK_ROWS };

/* The input is kernels, and the sums are how many rows each labels. */
static bc_status add_counts(bc_block *block, const bc_rows *chunk, bc_error *error) {
    (void)error;
    bc_assignment_share(block->state, chunk);
    for (size_t i = 0; i < chunk->count; i++) {
        block->sums[bc_assignment_best(block->state, i)]++;
    }
    return BC_OK;
}

const bc_pass_kind bc_cluster_count_pass = {
    .name = "cluster_count", .begin = bc_cluster_block_plain, .add = add_counts};

bc_status bc_list_clusters(const bc_data *data, const bc_mixture *mixture, bc_arena *arena,
                           bc_listing *listing, bc_error *error) {
    size_t count = mixture->count;
    *listing = (bc_listing){0, BC_NEW(arena, size_t, count), BC_NEW(arena, double, count),
                            BC_NEW(arena, double, count)};
    double *rows = BC_NEW(arena, double, count), *weights = BC_NEW(arena, double, count);
    BC_TRY(bc_arena_status(arena, error));
    bc_kernels kernels = bc_mixture_kernels(mixture);
    BC_SCRATCH_BUFFER(input);
    bc_kernels_pack(&kernels, &input);
    bc_pass pass = {.kind = &bc_cluster_count_pass, .data = data, .sums = rows, .sum_count = count};
    BC_TRY(bc_cluster_pass_run(pass, &input, error));

    bc_sticks_weights(&mixture->prior, &mixture->sticks, weights);
    double total = 0;
    for (size_t k = 0; k < count; k++) {
        if (rows[k] > 0) {
            size_t at = listing->count++;
            for (; at > 0 && weights[listing->components[at - 1]] < weights[k]; at--) {
                listing->components[at] = listing->components[at - 1];
            }
            listing->components[at] = k;
            total += weights[k];
        }
    }
    for (size_t c = 0; c < listing->count; c++) {
        listing->rows[c] = rows[listing->components[c]];
        listing->weights[c] = weights[listing->components[c]] / total;
    }
    return BC_OK;
}

/* The input is the listed kernels, the predictive kernels, their powers, and whether shares are
 * wanted. Records are bc_label. */
typedef struct {
    bc_assignment listed, predictive;
    const double *powers;
    size_t share_count;
} label_state;

static bc_status begin_labels(bc_block *block, bc_error *error) {
    bc_reader rest;
    bc_kernels predictive;
    BC_TRY(bc_cluster_block_begin(block, sizeof(label_state), &rest, error));
    BC_TRY(bc_kernels_unpack(&rest, block->model->width, &predictive, error));
    label_state *state = block->state;
    state->predictive = bc_assignment_new(&predictive, block->arena);
    state->powers = BC_TAKE(&rest, double, predictive.count);
    const uint64_t *with_shares = BC_TAKE(&rest, uint64_t, 1);
    state->share_count = with_shares && *with_shares ? state->listed.kernels.count : 0;
    return bc_reader_status(&rest, error);
}

/* Replaces each distance by the one at which a normal kernel would give Student's density. */
BC_KERNEL static void fatten_tails(label_state *state, const bc_rows *chunk) {
    bc_assignment *predictive = &state->predictive;
    bc_shape shape = predictive->kernels.shape;
    size_t n = chunk->count;
    for (size_t k = 0; k < predictive->kernels.count; k++) {
        double *distance = predictive->distances + k * ROWS, power = 2 * state->powers[k];
        if (shape.covariance == BC_COVARIANCE_FULL) {
#pragma omp simd
            for (size_t i = 0; i < n; i++) {
                distance[i] = power * log1p(distance[i]);
            }
            continue;
        }
        bc_assignment_whiten(predictive, chunk, k);
        memset(distance, 0, n * sizeof *distance);
        for (size_t j = 0; j < shape.dimension; j++) {
            const double *y = predictive->work + j * BC_WORK_STRIDE;
#pragma omp simd
            for (size_t i = 0; i < n; i++) {
                distance[i] += power * log1p(y[i] * y[i] < BC_FARTHEST ? y[i] * y[i] : BC_FARTHEST);
            }
        }
    }
}

static bc_status add_labels(bc_block *block, const bc_rows *chunk, bc_error *error) {
    label_state *state = block->state;
    bc_assignment_share(&state->listed, chunk);
    bc_assignment_measure(&state->predictive, chunk);
    if (state->predictive.kernels.shape.covariance != BC_COVARIANCE_FIXED) {
        fatten_tails(state, chunk);
    }
    bc_assignment_normalise(&state->predictive, chunk->count);
    size_t size = sizeof(bc_label) + state->share_count * sizeof(double);
    char *records = bc_buffer_extend(block->records, chunk->count * size);
    BC_TRY(bc_buffer_status(block->records, error));
    for (size_t i = 0; i < chunk->count; i++) {
        bc_label *label = (bc_label *)(records + i * size);
        size_t best = bc_assignment_best(&state->listed, i);
        *label = (bc_label){chunk->ids[i], (int64_t)best, state->listed.shares[best * ROWS + i],
                            state->predictive.log_totals[i]};
        for (size_t c = 0; c < state->share_count; c++) {
            label->shares[c] = state->listed.shares[c * ROWS + i];
        }
    }
    return BC_OK;
}

const bc_pass_kind bc_cluster_label_pass = {
    .name = "cluster_label", .begin = begin_labels, .add = add_labels};

/* The stick that is left over goes to one more component, which is the prior. */
static bc_status pack_predictive(const bc_mixture *mixture, const bc_runtime *runtime,
                                 bc_buffer *input, bc_error *error) {
    const bc_cluster_prior *prior = &mixture->prior;
    size_t count = mixture->count, record = bc_record_size(prior->shape);
    BC_SCRATCH(scratch);
    double *records = BC_NEW(&scratch, double, (count + 1) * record);
    double *weights = BC_NEW(&scratch, double, count + 1);
    double *powers = BC_NEW(&scratch, double, count + 1), *empty = BC_NEW(&scratch, double, record);
    BC_TRY(bc_arena_status(&scratch, error));
    memcpy(empty + 1, prior->mean, prior->shape.dimension * sizeof *empty);
    weights[count] = bc_sticks_weights(prior, &mixture->sticks, weights);
    for (size_t k = 0; k <= count; k++) {
        BC_TRY(bc_checkpoint(runtime, error));
        const double *moments = k < count ? bc_mixture_moments(mixture, k) : empty;
        powers[k] = bc_component_predictive(prior, moments, records + k * record);
        records[k * record] += weights[k] > 0 ? log(weights[k]) : -BC_FARTHEST;
    }
    bc_kernels_pack(&(bc_kernels){prior->shape, count + 1, records}, input);
    bc_buffer_append(input, powers, (count + 1) * sizeof *powers);
    return BC_OK;
}

typedef struct {
    const bc_label_sink *sink;
    size_t size;
} label_stream;

static bc_status hand_over(void *context, const void *records, size_t size, bc_error *error) {
    const label_stream *stream = context;
    for (size_t at = 0; at + stream->size <= size; at += stream->size) {
        const bc_label *label = (const bc_label *)((const char *)records + at);
        BC_TRY(stream->sink->take(stream->sink->context, label, error));
    }
    return BC_OK;
}

bc_status bc_label_rows(const bc_data *data, const bc_mixture *mixture, const bc_listing *listing,
                        const bc_label_sink *sink, bc_error *error) {
    bc_kernels all = bc_mixture_kernels(mixture);
    size_t record = bc_record_size(all.shape);
    BC_SCRATCH(scratch);
    double *listed = BC_RESERVE(&scratch, double, listing->count *record);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t c = 0; c < listing->count; c++) {
        memcpy(listed + c * record, bc_kernel_at(&all, listing->components[c]),
               record * sizeof *listed);
    }
    BC_SCRATCH_BUFFER(input);
    bc_kernels_pack(&(bc_kernels){all.shape, listing->count, listed}, &input);
    BC_TRY(pack_predictive(mixture, data->runtime, &input, error));
    uint64_t with_shares = sink->with_shares;
    bc_buffer_append(&input, &with_shares, sizeof with_shares);
    label_stream stream = {sink, sizeof(bc_label) + with_shares * listing->count * sizeof(double)};
    bc_pass pass = {
        .kind = &bc_cluster_label_pass, .data = data, .consume = hand_over, .context = &stream};
    return bc_cluster_pass_run(pass, &input, error);
}

size_t bc_label_memory(const bc_data *data, bc_shape shape, size_t clusters, bool with_shares) {
    size_t records = (size_t)bc_block_rows(bc_data_span(data)) * (4 + (with_shares ? clusters : 0));
    size_t block = 4 * records + ROWS * (4 * clusters + 3 * shape.dimension + 16);
    return (8 * (clusters + 1) * bc_record_size(shape) +
            bc_runtime_threads(data->runtime) * block) *
           sizeof(double);
}
