#include "core/cluster/cells.h"

#include "core/cluster/passes.h"

#include <math.h>
#include <string.h>

enum { ROWS = BC_CHUNK_ROWS, SEED_TRIALS = 3, LLOYD_STEPS = 3 };

/* The input is the cells, then kernels with their centres in the shape that is wanted. */
typedef struct {
    bc_assignment assignment;
    bc_kernels cells, wanted;
} cells_state;

static bc_status begin_cells(bc_block *block, bc_error *error) {
    bc_reader rest;
    BC_TRY(bc_cluster_block_begin(block, sizeof(cells_state), &rest, error));
    cells_state *state = block->state;
    state->cells = state->assignment.kernels;
    return bc_kernels_unpack(&rest, block->model->width, &state->wanted, error);
}

static bc_status add_cells(bc_block *block, const bc_rows *chunk, bc_error *error) {
    (void)error;
    cells_state *state = block->state;
    state->assignment.kernels = state->cells;
    bc_assignment_share(&state->assignment, chunk);
    bc_assignment_harden(&state->assignment, chunk->count);
    state->assignment.kernels = state->wanted;
    bc_assignment_add(&state->assignment, chunk, block->sums);
    return BC_OK;
}

const bc_pass_kind bc_cluster_cells_pass = {
    .name = "cluster_cells", .begin = begin_cells, .add = add_cells};

bc_status bc_cells_measure(const bc_data *data, const bc_kernels *cells, bc_covariance covariance,
                           bc_arena *arena, double **totals, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_shape shape = {covariance, cells->shape.dimension};
    double *origins = BC_NEW(&scratch, double, cells->count *bc_record_size(shape));
    bc_kernels wanted = {shape, cells->count, origins};
    bc_pass pass = {
        .kind = &bc_cluster_cells_pass, .data = data, .sum_count = bc_totals_size(&wanted)};
    *totals = pass.sums = BC_RESERVE(arena, double, pass.sum_count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    for (size_t k = 0; k < cells->count; k++) {
        memcpy(origins + k * bc_record_size(shape), bc_kernel_at(cells, k),
               (1 + shape.dimension) * sizeof *origins);
    }
    BC_SCRATCH_BUFFER(input);
    bc_kernels_pack(cells, &input);
    bc_kernels_pack(&wanted, &input);
    BC_TRY(bc_cluster_pass_run(pass, &input, error));
    bc_totals_centre(&wanted, pass.sums);
    pass.sums[BC_TOTAL_ENTROPY] = 0;
    return BC_OK;
}

size_t bc_draw_row(const bc_rows *rows, const double *odds, double total, bc_random *random) {
    double left = total * bc_random_uniform(random);
    size_t chosen = 0;
    for (size_t i = 0; i < rows->count && left > 0; i++) {
        left -= rows->weights[i] * odds[i];
        chosen = odds[i] > 0 ? i : chosen;
    }
    return chosen;
}

/* Centres the kernel of `single` on a row. Sets `out` to each row's distance from the nearest
 * centre, that one included, and returns the weighted sum. */
static double try_seed(const bc_rows *rows, size_t seed, double *kernel, bc_assignment *single,
                       const double *nearest, double *out) {
    for (size_t j = 0; j < rows->width; j++) {
        kernel[1 + j] = bc_rows_column(rows, j)[seed];
    }
    single->kernels.records = kernel;
    double cost = 0;
    for (size_t first = 0; first < rows->count; first += ROWS) {
        bc_rows chunk = bc_rows_slice(rows, first, ROWS);
        bc_assignment_measure(single, &chunk);
        for (size_t i = 0; i < chunk.count; i++) {
            double distance = single->distances[i];
            out[first + i] =
                nearest && nearest[first + i] < distance ? nearest[first + i] : distance;
            cost += chunk.weights[i] * out[first + i];
        }
    }
    return cost;
}

static bc_status seed_cells(const bc_data *sample, size_t count, bc_random *random, double *records,
                            bc_kernels *cells, bc_error *error) {
    const bc_rows *rows = sample->rows;
    BC_SCRATCH(scratch);
    bc_assignment single = bc_assignment_new(&(bc_kernels){cells->shape, 1, NULL}, &scratch);
    double *nearest = BC_RESERVE(&scratch, double, rows->count);
    double *trial = BC_RESERVE(&scratch, double, rows->count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t i = 0; i < rows->count; i++) {
        nearest[i] = 1;
    }
    double cost = bc_rows_total_weight(rows);
    for (size_t k = 0; k < count && cost > 0; k++) {
        double *kernel = records + k * bc_record_size(cells->shape), least = INFINITY;
        const double *known = k > 0 ? nearest : NULL;
        size_t best = 0;
        for (int t = 0; t < SEED_TRIALS; t++) {
            BC_TRY(bc_checkpoint(sample->runtime, error));
            size_t seed = bc_draw_row(rows, nearest, cost, random);
            double trial_cost = try_seed(rows, seed, kernel, &single, known, trial);
            /* Ties are common, and rounding must not settle them. */
            if (t == 0 || trial_cost < least * (1 - 1e-9)) {
                best = seed;
                least = trial_cost;
            }
        }
        cost = try_seed(rows, best, kernel, &single, known, nearest);
        cells->count++;
    }
    return BC_OK;
}

bc_status bc_cells_find(const bc_data *sample, const double *scales, size_t count,
                        bc_random *random, bc_arena *arena, bc_kernels *cells, bc_error *error) {
    bc_shape shape = {BC_COVARIANCE_DIAGONAL, sample->rows->width};
    size_t record = bc_record_size(shape);
    double *records = BC_NEW(arena, double, count *record);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t k = 0; k < count; k++) {
        for (size_t j = 0; j < shape.dimension; j++) {
            records[k * record + bc_diagonal_at(shape, j)] = 1 / scales[j];
        }
    }
    *cells = (bc_kernels){shape, 0, records};
    BC_TRY(seed_cells(sample, count, random, records, cells, error));
    for (int step = 0; step < LLOYD_STEPS; step++) {
        BC_SCRATCH(scratch);
        double *totals;
        BC_TRY(bc_cells_measure(sample, cells, shape.covariance, &scratch, &totals, error));
        for (size_t k = 0; k < cells->count; k++) {
            memcpy(records + k * record + 1, totals + BC_TOTAL_MOMENTS + k * record + 1,
                   shape.dimension * sizeof *records);
        }
    }
    return BC_OK;
}

/* The input is the cells, a seed, the chance for a unit of squared distance, and the chance for a
 * unit of weight in each cell. Records are packed rows. */
static bc_status begin_coreset(bc_block *block, bc_error *error) {
    return bc_cluster_block_sampling(block, "cluster coreset", 1, error);
}

static bc_status add_coreset(bc_block *block, const bc_rows *chunk, bc_error *error) {
    (void)error;
    bc_sampling_block *state = block->state;
    bc_assignment_share(&state->assignment, chunk);
    bc_random_seek(&state->random, (uint64_t)chunk->ids[0]);
    for (size_t i = 0; i < chunk->count; i++) {
        size_t k = bc_assignment_best(&state->assignment, i);
        double distance = state->assignment.distances[k * ROWS + i];
        double chance = chunk->weights[i] * (state->rates[0] * distance + state->rates[1 + k]);
        if (bc_random_uniform(&state->random) < chance) {
            bc_rows_pack_row(chunk, i, chunk->weights[i] / fmin(chance, 1), block->records);
        }
    }
    return BC_OK;
}

const bc_pass_kind bc_cluster_coreset_pass = {
    .name = "cluster_coreset", .begin = begin_coreset, .add = add_coreset};

/* A third of the rows follow distance, a third are spread evenly over the cells, and a third are
 * uniform, which bounds every weight. */
bc_status bc_cells_coreset(const bc_data *data, const bc_kernels *cells, size_t size, uint64_t seed,
                           bc_arena *arena, bc_rows *coreset, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_shape shape = cells->shape;
    double *totals, *rates = BC_NEW(&scratch, double, 1 + cells->count), cost = 0;
    BC_TRY(bc_cells_measure(data, cells, shape.covariance, &scratch, &totals, error));
    for (size_t k = 0; k < cells->count; k++) {
        double *moments = totals + BC_TOTAL_MOMENTS + k * bc_record_size(shape);
        const double *cell = bc_kernel_at(cells, k);
        bc_record_add_outer(shape, moments, moments[0], moments + 1, cell + 1);
        for (size_t j = 0; j < shape.dimension; j++) {
            size_t at = bc_diagonal_at(shape, j);
            cost += moments[at] * cell[at] * cell[at];
        }
        double even = moments[0] > 0 ? 1 / (cells->count * moments[0]) : 0;
        rates[1 + k] = size / 3.0 * (even + 1 / bc_data_weight(data));
    }
    rates[0] = cost > 0 ? size / 3.0 / cost : 0;

    BC_SCRATCH_BUFFER(input);
    BC_SCRATCH_BUFFER(records);
    bc_kernels_pack(cells, &input);
    bc_buffer_append(&input, &seed, sizeof seed);
    bc_buffer_append(&input, rates, (1 + cells->count) * sizeof *rates);
    bc_pass pass = {.kind = &bc_cluster_coreset_pass, .data = data, .records = &records};
    BC_TRY(bc_cluster_pass_run(pass, &input, error));
    return bc_rows_unpack(records.bytes, records.size, shape.dimension, arena, coreset, error);
}
