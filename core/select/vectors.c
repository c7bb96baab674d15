#include "core/select/vectors.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* A tile of vectors is computed or multiplied in one call, and fits the cache. A block is the tiles
 * that one thread takes at a time. Both depend only on the number of rows. */
enum { TILE_ROWS = 128, LEAST_BLOCK_ROWS = 4 * TILE_ROWS, MOST_BLOCKS = 64 };

/* One thread's room. */
typedef struct {
    double *tile, *work;
} lane;

typedef struct bc_vector_store {
    double *kept; /* the vectors of the first `kept_rows` rows: whole tiles, or all */
    size_t kept_rows;
    size_t block_rows, block_count;
    double *block_sums;
    lane *lanes;
    size_t lane_count;
} vector_store;

/* One visit to every tile: to multiply by `direction`, or if that is NULL to compute it afresh. */
typedef struct {
    bc_vectors *vectors;
    const double *direction;
    atomic_size_t next_block;
} sweep;

static size_t lane_bytes(const bc_model *model, size_t length) {
    size_t gathered = BC_CHUNK_ROWS * (model->width + 2) * 2 + model->work_size;
    return sizeof(double) * (TILE_ROWS * length + bc_projection_work(model) + gathered);
}

void bc_vectors_memory(const bc_model *model, int64_t rows, size_t length, bool keep, size_t *least,
                       size_t *wanted) {
    size_t row_bytes = BC_DISTINCT_BYTES + bc_max(BC_DISTINCT_SCRATCH_BYTES, 2 * sizeof(double));
    *least = (size_t)rows * row_bytes + (MOST_BLOCKS + 1) * length * sizeof(double) +
             lane_bytes(model, length);
    /* A lane for every block, as threads are served before any vector is kept. */
    size_t more_lanes = bc_min((size_t)rows / LEAST_BLOCK_ROWS, MOST_BLOCKS - 1);
    *wanted = *least + more_lanes * lane_bytes(model, length) +
              (keep ? (size_t)rows * length * sizeof(double) : 0);
}

/* What is left of the budget goes to threads first, and then to keeping vectors. */
static void plan_store(const bc_vectors *vectors, size_t reserved, bool keep, vector_store *store) {
    const bc_data *data = vectors->data;
    size_t count = vectors->rows.count, least, wanted;
    size_t tiles = (count + TILE_ROWS - 1) / TILE_ROWS;
    store->block_rows = bc_max(LEAST_BLOCK_ROWS, (tiles / MOST_BLOCKS + 1) * TILE_ROWS);
    store->block_count = (count + store->block_rows - 1) / store->block_rows;

    bc_vectors_memory(data->model, bc_data_count(data), vectors->length, keep, &least, &wanted);
    size_t budget = data->runtime->memory_budget ? data->runtime->memory_budget : SIZE_MAX;
    size_t spare = budget - bc_min(budget, least + reserved);
    size_t threads = bc_runtime_threads(data->runtime);
    size_t each = lane_bytes(data->model, vectors->length);
    store->lane_count = bc_max(1, bc_min(bc_min(threads, store->block_count), 1 + spare / each));
    spare -= (store->lane_count - 1) * each;

    size_t room = keep ? spare / (vectors->length * sizeof(double)) : 0;
    store->kept_rows = room >= count ? count : room - room % TILE_ROWS;
}

bc_status bc_vectors_open(const bc_data *data, size_t length, size_t reserved, bool keep,
                          bc_arena *arena, bc_vectors *vectors, bc_error *error) {
    *vectors = (bc_vectors){.data = data, .length = length};
    BC_TRY(bc_distinct_find(data, arena, &vectors->rows, error));
    vector_store store = {0};
    plan_store(vectors, reserved, keep, &store);
    store.lanes = BC_NEW(arena, lane, store.lane_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t l = 0; l < store.lane_count; l++) {
        store.lanes[l].tile = BC_RESERVE(arena, double, length *TILE_ROWS);
        store.lanes[l].work = BC_RESERVE(arena, double, bc_projection_work(data->model));
    }
    store.kept = BC_RESERVE(arena, double, store.kept_rows *length);
    store.block_sums = BC_RESERVE(arena, double, store.block_count *length);
    vectors->norms = BC_RESERVE(arena, double, vectors->rows.count);
    vectors->products = BC_RESERVE(arena, double, vectors->rows.count);
    vectors->goal = BC_RESERVE(arena, double, length);
    vectors->store = BC_COPY(arena, vector_store, &store, 1);
    return bc_arena_status(arena, error);
}

static bool usable(const bc_vectors *vectors, size_t index) {
    return vectors->norms[index] > vectors->least_norm;
}

static bc_status compute_tile(const bc_vectors *vectors, const int64_t *positions, size_t count,
                              double *tile, double *work, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_rows rows;
    BC_TRY(bc_data_gather(vectors->data, positions, count, &scratch, &rows, error));
    bc_project(vectors->projection, vectors->data->model, &rows, tile, work);
    return BC_OK;
}

static bc_status sweep_block(const sweep *job, size_t block, const lane *room, bc_error *error) {
    bc_vectors *vectors = job->vectors;
    const vector_store *store = vectors->store;
    size_t end = bc_min(vectors->rows.count, (block + 1) * store->block_rows);
    size_t length = vectors->length;
    for (size_t first = block * store->block_rows; first < end; first += TILE_ROWS) {
        BC_TRY(bc_checkpoint(vectors->data->runtime, error));
        size_t count = bc_min(TILE_ROWS, end - first);
        bool kept = first < store->kept_rows;
        double *tile = kept ? store->kept + first * length : room->tile;
        if (!kept || !job->direction) {
            BC_TRY(compute_tile(vectors, vectors->rows.positions + first, count, tile, room->work,
                                error));
        }
        if (job->direction) {
            cblas_dgemv(CblasRowMajor, CblasNoTrans, count, length, 1, tile, length, job->direction,
                        1, 0, vectors->products + first, 1);
            for (size_t i = first; i < first + count; i++) {
                vectors->products[i] /= usable(vectors, i) ? vectors->norms[i] : NAN;
            }
        } else {
            cblas_dgemv(CblasRowMajor, CblasTrans, count, length, 1, tile, length,
                        vectors->rows.weights + first, 1, 1, store->block_sums + block * length, 1);
            for (size_t i = 0; i < count; i++) {
                vectors->norms[first + i] = cblas_dnrm2(length, tile + i * length, 1);
            }
        }
    }
    return BC_OK;
}

static bc_status sweep_lane(void *context, size_t index, bc_error *error) {
    sweep *job = context;
    const vector_store *store = job->vectors->store;
    for (size_t block; (block = atomic_fetch_add(&job->next_block, 1)) < store->block_count;) {
        BC_TRY(sweep_block(job, block, &store->lanes[index], error));
    }
    return BC_OK;
}

bc_status bc_vectors_multiply(bc_vectors *vectors, const double *direction, bc_error *error) {
    sweep job = {.vectors = vectors, .direction = direction};
    return bc_for_each(vectors->data->runtime, vectors->store->lane_count, sweep_lane, &job, error);
}

static bc_status refuse_row(const bc_vectors *vectors, size_t index, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_rows row;
    BC_TRY(bc_vectors_gather(vectors, &index, 1, &scratch, &row, error));
    return BC_FAIL_ROW(
        error, BC_ERR_NUMERIC, row.ids[0], "",
        "The log-likelihood of row %lld is not finite at a posterior draw. Check the "
        "row for an extreme value, or bound the parameters that make it impossible.",
        (long long)row.ids[0]);
}

bc_status bc_vectors_project(bc_vectors *vectors, const bc_projection *projection,
                             bc_error *error) {
    const vector_store *store = vectors->store;
    size_t length = vectors->length;
    vectors->projection = projection;
    memset(store->block_sums, 0, store->block_count * length * sizeof(double));
    sweep job = {.vectors = vectors};
    BC_TRY(bc_for_each(vectors->data->runtime, store->lane_count, sweep_lane, &job, error));

    double scale = 0, weight = 0;
    for (size_t i = 0; i < vectors->rows.count; i++) {
        scale += vectors->rows.weights[i] * vectors->norms[i];
        weight += vectors->rows.weights[i];
        if (!isfinite(scale)) {
            return refuse_row(vectors, i, error);
        }
    }
    vectors->scale = fmax(scale, DBL_MIN);
    for (size_t s = 0; s < length; s++) {
        double sum = 0;
        for (size_t block = 0; block < store->block_count; block++) {
            sum += store->block_sums[block * length + s];
        }
        vectors->goal[s] = sum / vectors->scale;
    }
    vectors->goal_norm = cblas_dnrm2(length, vectors->goal, 1);

    /* With the l2 norm, σ times a distance is in nats, and half its square is about the KL. */
    double target_norm = vectors->goal_norm * vectors->scale;
    vectors->tolerance = fmax(1e-8 * fmin(1, target_norm) / vectors->scale, 4 * DBL_EPSILON);
    vectors->least_norm = 1e-3 * fmin(1, target_norm) / weight;
    return BC_OK;
}

bc_status bc_vectors_units(const bc_vectors *vectors, const size_t *indices, size_t count,
                           double *units, bc_error *error) {
    /* Never from the store: a row's rounding depends on the rows that it is computed with, and must
     * not depend on what is kept. */
    size_t length = vectors->length;
    for (size_t first = 0; first < count; first += TILE_ROWS) {
        BC_TRY(bc_checkpoint(vectors->data->runtime, error));
        int64_t positions[TILE_ROWS];
        size_t rows = bc_min(TILE_ROWS, count - first);
        for (size_t k = 0; k < rows; k++) {
            positions[k] = vectors->rows.positions[indices[first + k]];
        }
        BC_TRY(compute_tile(vectors, positions, rows, units + first * length,
                            vectors->store->lanes[0].work, error));
    }
    for (size_t k = 0; k < count; k++) {
        double factor = usable(vectors, indices[k]) ? 1 / vectors->norms[indices[k]] : 0;
        cblas_dscal(length, factor, units + k * length, 1);
    }
    return BC_OK;
}

bc_status bc_vectors_gather(const bc_vectors *vectors, const size_t *indices, size_t count,
                            bc_arena *arena, bc_rows *rows, bc_error *error) {
    BC_SCRATCH(scratch);
    int64_t *positions = BC_NEW(&scratch, int64_t, count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t k = 0; k < count; k++) {
        positions[k] = vectors->rows.positions[indices[k]];
    }
    return bc_data_gather(vectors->data, positions, count, arena, rows, error);
}
