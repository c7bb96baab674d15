#include "core/model/evaluate.h"

#include "core/model/series.h"
#include "core/model/tiles.h"

#include <cblas.h>
#include <string.h>

/* Draws in one pass, times the dimension: it bounds the work between two checkpoints. */
enum { MOST_PASS_VALUES = 1 << 18 };

/* `values` has room for BC_CHUNK_ROWS × `draws` doubles. */
static void add_chunk(const bc_model *model, const bc_rows *chunk, const double *thetas,
                      size_t draws, double *sums, double *values, double *work) {
    if (model->family->add_log_likelihood) {
        model->family->add_log_likelihood(model, chunk, thetas, draws, sums, work);
        return;
    }
    model->family->log_likelihood(model, chunk, thetas, draws, values, work);
    for (size_t s = 0; s < draws; s++) {
        sums[s] += cblas_ddot((int)chunk->count, values + s * chunk->count, 1, chunk->weights, 1);
    }
}

static bc_status begin_sums(bc_block *block, bc_error *error) {
    if (!block->model->family->add_log_likelihood) {
        block->state = BC_RESERVE(block->arena, double, (size_t)BC_CHUNK_ROWS *BC_CHUNK_DRAWS);
    }
    return bc_arena_status(block->arena, error);
}

/* Input: the draws. Sums: one a draw. */
static bc_status add_sums(bc_block *block, const bc_rows *chunk, bc_error *error) {
    bc_reader input = block->input;
    size_t dimension = block->model->dimension, draws = input.size / sizeof(double) / dimension;
    const double *thetas = BC_TAKE(&input, double, draws *dimension);
    for (size_t s = 0; s < draws; s += BC_CHUNK_DRAWS) {
        add_chunk(block->model, chunk, thetas + s * dimension, bc_min(BC_CHUNK_DRAWS, draws - s),
                  block->sums + s, block->state, block->work);
    }
    return bc_reader_status(&input, error);
}

const bc_pass_kind bc_log_likelihood_pass = {
    .name = "log_likelihood", .begin = begin_sums, .add = add_sums};

static const bc_remainder *remainder_of(const bc_data *data) {
    return data->rows ? data->rows->remainder : NULL;
}

/* `gradient` may be NULL. */
static bc_status add_remainder(const bc_data *data, const double *thetas, size_t draws,
                               double *sums, double *gradient, bc_error *error) {
    const bc_remainder *remainder = remainder_of(data);
    size_t d = data->model->dimension;
    BC_SCRATCH(scratch);
    double *work = BC_RESERVE(&scratch, double, remainder ? 2 * d : 0);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; remainder && s < draws; s++) {
        BC_TRY(bc_checkpoint(data->runtime, error));
        sums[s] += bc_remainder_add(remainder, thetas + s * d, gradient, work);
    }
    return BC_OK;
}

bc_status bc_log_likelihood_sums(const bc_data *data, const double *thetas, size_t draws,
                                 double *sums, bc_error *error) {
    size_t dimension = data->model->dimension;
    size_t most = bc_max(MOST_PASS_VALUES / dimension / BC_CHUNK_DRAWS, 1) * BC_CHUNK_DRAWS;
    for (size_t first = 0; first < draws; first += most) {
        size_t count = bc_min(most, draws - first);
        bc_pass pass = {.kind = bc_series_applies(data, count) ? &bc_series_pass
                                                               : &bc_log_likelihood_pass,
                        .data = data,
                        .input = thetas + first * dimension,
                        .input_size = count * dimension * sizeof(double),
                        .sums = sums + first,
                        .sum_count = count};
        BC_TRY(bc_pass_run(&pass, error));
    }
    return add_remainder(data, thetas, draws, sums, NULL, error);
}

typedef enum { NO_CURVATURE, ROUGH_CURVATURE, EXACT_CURVATURE } curvature_wanted;

/* Input: θ, and which curvature is wanted. Sums: value, gradient, curvature. Records: the
 * entries that have no place among those. */
static bc_status add_derivatives(bc_block *block, const bc_rows *chunk, bc_error *error) {
    const bc_model *model = block->model;
    bc_reader input = block->input;
    const double *theta = BC_TAKE(&input, double, model->dimension);
    const double *wanted = BC_TAKE(&input, double, 1);
    BC_TRY(bc_reader_status(&input, error));
    double *gradient = block->sums + 1;
    bc_derivatives sums = {0, gradient,
                           *wanted != NO_CURVATURE ? gradient + model->dimension : NULL,
                           block->records, *wanted == ROUGH_CURVATURE};
    model->family->add_derivatives(model, chunk, theta, &sums, block->work);
    block->sums[0] += sums.value;
    return BC_OK;
}

const bc_pass_kind bc_derivatives_pass = {.name = "derivatives", .add = add_derivatives};

/* The sums come from `arena`. `entries` is needed only with a curvature. */
static bc_status sum_derivatives(const bc_data *data, const double *theta, curvature_wanted wanted,
                                 bc_buffer *entries, bc_arena *arena, double **sums,
                                 bc_error *error) {
    size_t d = data->model->dimension;
    size_t count = 1 + d + (wanted != NO_CURVATURE ? data->model->curvature_size : 0);
    double *input = BC_RESERVE(arena, double, d + 1);
    *sums = BC_RESERVE(arena, double, count);
    BC_TRY(bc_arena_status(arena, error));
    memcpy(input, theta, d * sizeof *theta);
    input[d] = wanted;
    bc_pass pass = {.kind = &bc_derivatives_pass,
                    .data = data,
                    .input = input,
                    .input_size = (d + 1) * sizeof *input,
                    .sums = *sums,
                    .sum_count = count,
                    .records = entries};
    return bc_pass_run(&pass, error);
}

bc_status bc_log_likelihood_gradient(const bc_data *data, const double *theta, double *value,
                                     double *gradient, bc_error *error) {
    BC_SCRATCH(scratch);
    double *sums;
    BC_TRY(sum_derivatives(data, theta, NO_CURVATURE, NULL, &scratch, &sums, error));
    *value = sums[0];
    memcpy(gradient, sums + 1, data->model->dimension * sizeof *sums);
    return add_remainder(data, theta, 1, value, gradient, error);
}

static bc_status expansion_of(const bc_model *model, const bc_derivatives *sums, bc_arena *arena,
                              bc_expansion *expansion, bc_error *error) {
    size_t d = model->dimension;
    *expansion = (bc_expansion){sums->value, BC_COPY(arena, double, sums->gradient, d), {0}};
    if (model->pivots) {
        BC_TRY(bc_buffer_status(sums->entries, error));
        return bc_symmetric_sparse(d, (const bc_entry *)sums->entries->bytes,
                                   sums->entries->size / sizeof(bc_entry), arena,
                                   &expansion->curvature, error);
    }
    double *square = BC_COPY(arena, double, sums->curvature, d *d);
    BC_TRY(bc_arena_status(arena, error));
    expansion->curvature = bc_symmetric_dense(d, square);
    return BC_OK;
}

static bc_status expand(const bc_data *data, const double *theta, curvature_wanted wanted,
                        bc_arena *arena, bc_expansion *expansion, bc_error *error) {
    const bc_model *model = data->model;
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(entries);
    double *sums;
    BC_TRY(sum_derivatives(data, theta, wanted, &entries, &scratch, &sums, error));
    bc_derivatives all = {sums[0], sums + 1, sums + 1 + model->dimension, .entries = &entries};
    if (model->pivots) {
        bc_tiles_list(model, all.curvature, &entries);
    }
    BC_TRY(expansion_of(model, &all, arena, expansion, error));
    return remainder_of(data)
               ? bc_remainder_expand(remainder_of(data), theta, arena, expansion, error)
               : BC_OK;
}

bc_status bc_log_likelihood_expansion(const bc_data *data, const double *theta, bc_arena *arena,
                                      bc_expansion *expansion, bc_error *error) {
    return expand(data, theta, EXACT_CURVATURE, arena, expansion, error);
}

bc_status bc_rough_expansion(const bc_data *data, const double *theta, bc_arena *arena,
                             bc_expansion *expansion, bc_error *error) {
    return expand(data, theta, ROUGH_CURVATURE, arena, expansion, error);
}

bc_status bc_log_prior_expansion(const bc_model *model, const double *theta, bc_arena *arena,
                                 bc_expansion *expansion, bc_error *error) {
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(entries);
    bc_derivatives sums = {0, BC_NEW(&scratch, double, model->dimension),
                           BC_NEW(&scratch, double, model->pivots ? 1 : model->curvature_size),
                           .entries = &entries};
    double *work = BC_RESERVE(&scratch, double, model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_model_add_log_prior(model, theta, &sums, work);
    return expansion_of(model, &sums, arena, expansion, error);
}

size_t bc_curvature_entries(const bc_model *model, size_t rows) {
    return model->curvature_size + (model->pivots ? rows * bc_tiles_entries_a_row(model) : 0);
}

double bc_log_posterior(const bc_model *model, const bc_rows *rows, const double *theta,
                        double *gradient, double *work) {
    bc_derivatives sums = {.gradient = gradient};
    if (gradient) {
        memset(gradient, 0, model->dimension * sizeof *gradient);
    }
    for (size_t first = 0; first < rows->count; first += BC_CHUNK_ROWS) {
        bc_rows chunk = bc_rows_slice(rows, first, BC_CHUNK_ROWS);
        if (gradient) {
            model->family->add_derivatives(model, &chunk, theta, &sums, work);
        } else {
            add_chunk(model, &chunk, theta, 1, &sums.value, work + model->work_size, work);
        }
    }
    bc_model_add_log_prior(model, theta, &sums, work);
    return sums.value +
           (rows->remainder ? bc_remainder_add(rows->remainder, theta, gradient, work) : 0);
}

size_t bc_log_posterior_work(const bc_model *model) {
    return bc_max(model->work_size + BC_CHUNK_ROWS, 2 * model->dimension);
}

double bc_log_prior(const bc_model *model, const double *theta, double *work) {
    bc_derivatives sums = {0};
    bc_model_add_log_prior(model, theta, &sums, work);
    return sums.value;
}
