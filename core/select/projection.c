#include "core/select/projection.h"

#include "core/base/floats.h"
#include "core/base/simd.h"

#include <cblas.h>
#include <math.h>

size_t bc_projection_work(const bc_model *model) {
    return model->work_size + (size_t)BC_CHUNK_ROWS * BC_CHUNK_DRAWS;
}

static void centre_weighted(double *vector, const double *weights, size_t length) {
    double first = vector[0], sum = 0, total = 0;
#pragma omp simd reduction(+ : sum, total)
    for (size_t s = 0; s < length; s++) {
        sum += weights[s] * weights[s] * (vector[s] - first);
        total += weights[s] * weights[s];
    }
    double mean = sum / total, scale = 1 / sqrt(total);
#pragma omp simd
    for (size_t s = 0; s < length; s++) {
        vector[s] = (vector[s] - first - mean) * weights[s] * scale;
    }
}

BC_KERNEL void bc_projection_centre(const bc_projection *projection, double *vector) {
    size_t length = projection->length;
    if (projection->weights) {
        centre_weighted(vector, projection->weights, length);
        return;
    }
    /* From the first value, so that a large constant costs no digits. */
    double first = vector[0], sum = 0, scale = 1 / sqrt(length);
#pragma omp simd reduction(+ : sum)
    for (size_t s = 0; s < length; s++) {
        sum += vector[s] - first;
    }
    double mean = sum / length;
#pragma omp simd
    for (size_t s = 0; s < length; s++) {
        vector[s] = (vector[s] - first - mean) * scale;
    }
}

/* values[s * chunk->count + i], for the `draws` draws from `first`, before any centring. */
static void evaluate_draws(const bc_projection *projection, const bc_model *model,
                           const bc_rows *chunk, size_t first, size_t draws, double *values,
                           double *work) {
    const double *thetas = projection->thetas + first * model->dimension;
    if (projection->norm == BC_NORM_L2) {
        model->family->log_likelihood(model, chunk, thetas, draws, values, work);
        return;
    }
    for (size_t s = 0; s < draws; s++) {
        model->family->partial(model, chunk, thetas + s * model->dimension,
                               (size_t)projection->coordinates[first + s],
                               values + s * chunk->count, work);
    }
    cblas_dscal((int)(draws * chunk->count), sqrt((double)model->dimension / projection->length),
                values, 1);
}

void bc_project(const bc_projection *projection, const bc_model *model, const bc_rows *rows,
                double *vectors, double *work) {
    size_t length = projection->length;
    double *values = work + model->work_size;
    for (size_t first = 0; first < rows->count; first += BC_CHUNK_ROWS) {
        bc_rows chunk = bc_rows_slice(rows, first, BC_CHUNK_ROWS);
        double *out = vectors + first * length;
        for (size_t s = 0; s < length; s += BC_CHUNK_DRAWS) {
            size_t draws = bc_min(BC_CHUNK_DRAWS, length - s);
            evaluate_draws(projection, model, &chunk, s, draws, values, work);
            cblas_domatcopy(CblasRowMajor, CblasTrans, (int)draws, (int)chunk.count, 1, values,
                            (int)chunk.count, out + s, (int)length);
        }
        for (size_t i = 0; projection->norm == BC_NORM_L2 && i < chunk.count; i++) {
            bc_projection_centre(projection, out + i * length);
        }
    }
}

enum { ROWS_AT_ONCE = 128 };

/* As bc_project, for up to ROWS_AT_ONCE rows. `vector` has room for one. Values are rounded as
 * changes from the first draw, so that a large constant costs no digits. */
static void project_rounded(const bc_projection *projection, const bc_model *model,
                            const bc_rows *rows, float *vectors, double *vector, double *work) {
    size_t length = projection->length, n = rows->count;
    double *values = work + model->work_size, firsts[ROWS_AT_ONCE] = {0};
    bool centred = projection->norm == BC_NORM_L2;
    for (size_t s = 0; s < length; s += BC_CHUNK_DRAWS) {
        size_t draws = bc_min(BC_CHUNK_DRAWS, length - s);
        evaluate_draws(projection, model, rows, s, draws, values, work);
        for (size_t i = 0; i < n; i++) {
            firsts[i] = centred && s == 0 ? values[i] : firsts[i];
            for (size_t k = 0; k < draws; k++) {
                vectors[i * length + s + k] = (float)(values[k * n + i] - firsts[i]);
            }
        }
    }
    for (float *own = vectors; centred && own < vectors + n * length; own += length) {
        bc_to_doubles(own, length, vector);
        bc_projection_centre(projection, vector);
        bc_to_floats(vector, length, own);
    }
}

typedef struct {
    const bc_projection *projection;
    const bc_data *data;
    double *vectors; /* one of these two is NULL */
    float *rounded;
} projected_rows;

static bc_status project_slice(void *context, size_t index, bc_error *error) {
    const projected_rows *job = context;
    BC_SCRATCH(scratch);
    double *work = BC_RESERVE(&scratch, double, bc_projection_work(job->data->model));
    size_t first = index * ROWS_AT_ONCE, length = job->projection->length;
    double *vector = BC_RESERVE(&scratch, double, job->rounded ? length : 0);
    BC_TRY(bc_arena_status(&scratch, error));
    const bc_model *model = job->data->model;
    bc_rows slice = bc_rows_slice(job->data->rows, first, ROWS_AT_ONCE);
    if (job->rounded) {
        project_rounded(job->projection, model, &slice, job->rounded + first * length, vector,
                        work);
    } else {
        bc_project(job->projection, model, &slice, job->vectors + first * length, work);
    }
    return BC_OK;
}

static bc_status project_slices(projected_rows job, bc_error *error) {
    size_t slices = (job.data->rows->count + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE;
    return bc_for_each(job.data->runtime, slices, project_slice, &job, error);
}

bc_status bc_project_rows(const bc_projection *projection, const bc_data *data, double *vectors,
                          bc_error *error) {
    return project_slices((projected_rows){projection, data, .vectors = vectors}, error);
}

bc_status bc_project_rows_rounded(const bc_projection *projection, const bc_data *data,
                                  float *vectors, bc_error *error) {
    return project_slices((projected_rows){projection, data, .rounded = vectors}, error);
}

typedef struct {
    bc_projection projection;
    double *values;
} target_block;

static bc_status begin_target(bc_block *block, bc_error *error) {
    target_block *state = block->state = BC_NEW(block->arena, target_block, 1);
    double *values = BC_RESERVE(block->arena, double, BC_CHUNK_ROWS);
    BC_TRY(bc_arena_status(block->arena, error));
    state->values = values;
    bc_reader input = block->input;
    return bc_projection_unpack(&input, block->model, &state->projection, error);
}

static bc_status add_target(bc_block *block, const bc_rows *chunk, bc_error *error) {
    (void)error;
    const target_block *state = block->state;
    for (size_t s = 0; s < state->projection.length; s++) {
        evaluate_draws(&state->projection, block->model, chunk, s, 1, state->values, block->work);
        block->sums[s] += cblas_ddot((int)chunk->count, state->values, 1, chunk->weights, 1);
    }
    return BC_OK;
}

const bc_pass_kind bc_target_pass = {
    .name = "fisher_target", .begin = begin_target, .add = add_target};

bc_status bc_projection_target(const bc_projection *projection, const bc_data *data, double *target,
                               bc_error *error) {
    if (projection->norm == BC_NORM_L2) {
        BC_TRY(bc_log_likelihood_sums(data, projection->thetas, projection->length, target, error));
        bc_projection_centre(projection, target);
        return BC_OK;
    }
    BC_SCRATCH_BUFFER(input);
    bc_projection_pack(projection, data->model, &input);
    BC_TRY(bc_buffer_status(&input, error));
    bc_pass pass = {.kind = &bc_target_pass,
                    .data = data,
                    .input = input.bytes,
                    .input_size = input.size,
                    .sums = target,
                    .sum_count = projection->length};
    return bc_pass_run(&pass, error);
}

void bc_projection_pack(const bc_projection *projection, const bc_model *model, bc_buffer *packed) {
    uint64_t head[] = {projection->norm, projection->length, projection->weights != NULL};
    bc_buffer_append(packed, head, sizeof head);
    bc_buffer_append(packed, projection->thetas,
                     projection->length * model->dimension * sizeof(double));
    if (projection->norm == BC_NORM_FISHER) {
        bc_buffer_append(packed, projection->coordinates, projection->length * sizeof(int64_t));
    }
    if (projection->weights) {
        bc_buffer_append(packed, projection->weights, projection->length * sizeof(double));
    }
}

bc_status bc_projection_unpack(bc_reader *packed, const bc_model *model, bc_projection *projection,
                               bc_error *error) {
    const uint64_t *head = BC_TAKE(packed, uint64_t, 3);
    BC_TRY(bc_reader_status(packed, error));
    *projection = (bc_projection){.norm = (bc_norm)head[0], .length = head[1]};
    projection->thetas = bc_reader_take(packed, head[1], model->dimension * sizeof(double));
    if (projection->norm == BC_NORM_FISHER) {
        projection->coordinates = BC_TAKE(packed, int64_t, head[1]);
    }
    projection->weights = head[2] ? BC_TAKE(packed, double, head[1]) : NULL;
    return bc_reader_status(packed, error);
}
