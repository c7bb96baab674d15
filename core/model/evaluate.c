#include "core/model/evaluate.h"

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

bc_status bc_log_likelihood_sums(const bc_data *data, const double *thetas, size_t draws,
                                 double *sums, bc_error *error) {
    size_t dimension = data->model->dimension;
    size_t most = bc_max(MOST_PASS_VALUES / dimension / BC_CHUNK_DRAWS, 1) * BC_CHUNK_DRAWS;
    for (size_t first = 0; first < draws; first += most) {
        size_t count = bc_min(most, draws - first);
        bc_pass pass = {.kind = &bc_log_likelihood_pass,
                        .data = data,
                        .input = thetas + first * dimension,
                        .input_size = count * dimension * sizeof(double),
                        .sums = sums + first,
                        .sum_count = count};
        BC_TRY(bc_pass_run(&pass, error));
    }
    return BC_OK;
}

/* Input: θ, and whether the curvature is wanted. Sums: value, gradient, curvature. */
static bc_status add_derivatives(bc_block *block, const bc_rows *chunk, bc_error *error) {
    const bc_model *model = block->model;
    bc_reader input = block->input;
    const double *theta = BC_TAKE(&input, double, model->dimension);
    const double *curved = BC_TAKE(&input, double, 1);
    BC_TRY(bc_reader_status(&input, error));
    double *gradient = block->sums + 1;
    bc_derivatives sums = {0, gradient, *curved != 0 ? gradient + model->dimension : NULL};
    model->family->add_derivatives(model, chunk, theta, &sums, block->work);
    block->sums[0] += sums.value;
    return BC_OK;
}

const bc_pass_kind bc_derivatives_pass = {.name = "derivatives", .add = add_derivatives};

bc_status bc_log_likelihood_derivatives(const bc_data *data, const double *theta,
                                        bc_derivatives *out, bc_error *error) {
    size_t d = data->model->dimension, count = 1 + d + (out->curvature ? d * d : 0);
    BC_SCRATCH(scratch);
    double *input = BC_RESERVE(&scratch, double, d + 1);
    double *sums = BC_RESERVE(&scratch, double, count);
    BC_TRY(bc_arena_status(&scratch, error));
    memcpy(input, theta, d * sizeof *theta);
    input[d] = out->curvature != NULL;
    bc_pass pass = {.kind = &bc_derivatives_pass,
                    .data = data,
                    .input = input,
                    .input_size = (d + 1) * sizeof *input,
                    .sums = sums,
                    .sum_count = count};
    BC_TRY(bc_pass_run(&pass, error));
    out->value = sums[0];
    memcpy(out->gradient, sums + 1, d * sizeof *sums);
    for (size_t i = 0; out->curvature && i < d; i++) {
        for (size_t j = 0; j <= i; j++) {
            out->curvature[i * d + j] = out->curvature[j * d + i] = sums[1 + d + i * d + j];
        }
    }
    return BC_OK;
}

double bc_log_posterior(const bc_model *model, const bc_rows *rows, const double *theta,
                        double *gradient, double *work) {
    bc_derivatives sums = {0, gradient, NULL};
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
    return sums.value;
}

size_t bc_log_posterior_work(const bc_model *model) {
    return model->work_size + BC_CHUNK_ROWS;
}

double bc_log_prior(const bc_model *model, const double *theta, double *work) {
    bc_derivatives sums = {0};
    bc_model_add_log_prior(model, theta, &sums, work);
    return sums.value;
}
