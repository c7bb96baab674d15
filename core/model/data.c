#include "core/model/data.h"

#include "core/model/gather.h"

#include <math.h>

bc_data bc_data_of_rows(const bc_data *like, const bc_rows *rows) {
    return (bc_data){.model = like->model, .runtime = like->runtime, .rows = rows};
}

int64_t bc_data_span(const bc_data *data) {
    return data->rows ? (int64_t)data->rows->count : bc_binding_table(data->binding)->rows;
}

int64_t bc_data_count(const bc_data *data) {
    return data->rows ? (int64_t)data->rows->count : data->model->rows_used;
}

double bc_data_weight(const bc_data *data) {
    return data->rows ? bc_rows_total_weight(data->rows) : data->model->total_weight;
}

/* One chunk of each run, at a place that follows no period. */
static bool survives_thinning(int64_t chunk, int64_t thinning) {
    bc_random random = bc_random_stream(0, "thinning", (uint64_t)(chunk / thinning));
    return (int64_t)bc_random_below(&random, (uint64_t)thinning) == chunk % thinning;
}

bc_rows bc_data_chunk(const bc_data *data, int64_t first, size_t count, bc_rows *room,
                      double *work) {
    if (data->rows) {
        return bc_rows_slice(data->rows, (size_t)first, count);
    }
    bool thinned = data->thinning > 1;
    if (thinned && !survives_thinning(first / BC_CHUNK_ROWS, data->thinning)) {
        return bc_rows_slice(room, 0, 0);
    }
    bc_binding_load(data->binding, first, count, room, work);
    for (size_t i = 0; thinned && i < room->count; i++) {
        room->weights[i] *= (double)data->thinning;
    }
    return *room;
}

/* The rows at up to BC_CHUNK_ROWS positions. */
static void gather_chunk(const bc_data *data, const int64_t *positions, size_t count, bc_rows *room,
                         double *work) {
    if (!data->rows) {
        bc_binding_gather(data->binding, positions, count, room, work);
        return;
    }
    room->count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = (size_t)positions[i];
        bc_rows_append(room, data->rows, at, data->rows->weights[at]);
    }
}

/* Copies the rows at `positions`, or at all positions if that is NULL. */
static bc_status copy_rows(const bc_data *data, const int64_t *positions, size_t count,
                           size_t capacity, bc_arena *arena, bc_rows *rows, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_rows room = bc_rows_new(&scratch, BC_CHUNK_ROWS, data->model->width);
    double *work = BC_RESERVE(&scratch, double, data->model->work_size);
    *rows = bc_rows_new(arena, capacity, data->model->width);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    for (size_t first = 0; first < count; first += BC_CHUNK_ROWS) {
        BC_TRY(bc_checkpoint(data->runtime, error));
        size_t taken = bc_min(BC_CHUNK_ROWS, count - first);
        if (positions) {
            gather_chunk(data, positions + first, taken, &room, work);
        } else {
            bc_binding_load(data->binding, (int64_t)first, taken, &room, work);
        }
        bc_rows_append_all(rows, &room);
    }
    return BC_OK;
}

bc_status bc_data_gather(const bc_data *data, const int64_t *positions, size_t count,
                         bc_arena *arena, bc_rows *rows, bc_error *error) {
    return copy_rows(data, positions, count, count, arena, rows, error);
}

bc_status bc_data_load_all(const bc_data *data, bc_arena *arena, bc_rows *rows, bc_error *error) {
    if (data->rows) {
        *rows = *data->rows;
        return BC_OK;
    }
    size_t span = (size_t)bc_data_span(data);
    bool fitted = bc_binding_purpose(data->binding) == BC_BIND_FIT;
    size_t capacity = fitted ? (size_t)bc_data_count(data) : span;
    return copy_rows(data, NULL, span, capacity, arena, rows, error);
}

typedef struct {
    const bc_data *data;
    const int64_t *positions;
    size_t count;
    bc_rows *pieces;
} scattered_rows;

static bc_status gather_piece(void *context, size_t index, bc_error *error) {
    const scattered_rows *all = context;
    BC_SCRATCH(scratch);
    double *work = BC_RESERVE(&scratch, double, all->data->model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    size_t first = index * BC_CHUNK_ROWS;
    gather_chunk(all->data, all->positions + first, bc_min(BC_CHUNK_ROWS, all->count - first),
                 &all->pieces[index], work);
    return BC_OK;
}

/* Each value is a cache miss, so threads share them out. Every piece goes straight to its place,
 * and is moved up if an earlier one has lost rows. */
static bc_status gather_in_parallel(const bc_data *data, const int64_t *positions, size_t count,
                                    bc_arena *arena, bc_rows *rows, bc_error *error) {
    BC_SCRATCH(scratch);
    size_t pieces = (count + BC_CHUNK_ROWS - 1) / BC_CHUNK_ROWS;
    scattered_rows all = {data, positions, count, BC_NEW(&scratch, bc_rows, pieces)};
    *rows = bc_rows_new(arena, count, data->model->width);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    rows->count = count;
    for (size_t p = 0; p < pieces; p++) {
        all.pieces[p] = bc_rows_slice(rows, p * BC_CHUNK_ROWS, BC_CHUNK_ROWS);
    }
    BC_TRY(bc_for_each(data->runtime, pieces, gather_piece, &all, error));
    rows->count = 0;
    for (size_t p = 0; p < pieces; p++) {
        if (rows->count == p * BC_CHUNK_ROWS) {
            rows->count += all.pieces[p].count;
        } else {
            bc_rows_append_all(rows, &all.pieces[p]);
        }
    }
    return BC_OK;
}

/* Where most rows are left out, room for every position would be far too much. */
static bc_status gather_sample(const bc_data *data, const int64_t *positions, size_t count,
                               bc_arena *arena, bc_rows *rows, bc_error *error) {
    size_t available = (size_t)bc_data_count(data);
    const bc_executor *executor = data->runtime->executor;
    if (data->binding && executor && executor->send_pass) {
        *rows = bc_rows_new(arena, bc_min(count, available), data->model->width);
        BC_TRY(bc_arena_status(arena, error));
        return bc_gather_by_pass(data, positions, count, rows, error);
    }
    return count <= available ? gather_in_parallel(data, positions, count, arena, rows, error)
                              : copy_rows(data, positions, count, available, arena, rows, error);
}

/* Each position with the same chance: the gaps between them are geometric. */
static void thin_positions(int64_t span, double chance, bc_random *random, bc_buffer *positions) {
    double per_gap = chance < 1 ? 1 / log1p(-chance) : 0;
    for (int64_t at = 0;; at++) {
        at += (int64_t)fmin(per_gap * log(bc_random_uniform(random)), (double)span);
        if (at >= span) {
            return;
        }
        bc_buffer_append(positions, &at, sizeof at);
    }
}

/* Keeps `count` of the rows, each subset as likely as any other: Floyd's algorithm marks those that
 * go, by a weight of 0. */
static void keep_subset(bc_rows *rows, size_t count, bc_random *random) {
    bc_rows all = *rows;
    for (size_t last = count; last < all.count; last++) {
        size_t drawn = bc_random_below(random, last + 1);
        all.weights[all.weights[drawn] > 0 ? drawn : last] = 0;
    }
    rows->count = 0;
    for (size_t first = 0, end; first < all.count; first = end + 1) {
        for (end = first; end < all.count && all.weights[end] > 0;) {
            end++;
        }
        bc_rows run = bc_rows_slice(&all, first, end - first);
        bc_rows_append_all(rows, &run);
    }
}

bc_status bc_data_sample(const bc_data *data, size_t count, bc_random *random, bc_arena *arena,
                         bc_rows *rows, bc_error *error) {
    size_t available = (size_t)bc_data_count(data);
    count = bc_min(count, available);
    /* Four standard deviations to spare, so that a second try is very rare. */
    double chance = (count + 4 * sqrt(count) + 8) / available;
    do {
        BC_SCRATCH_BUFFER(positions);
        thin_positions(bc_data_span(data), chance, random, &positions);
        BC_TRY(bc_buffer_status(&positions, error));
        size_t drawn = positions.size / sizeof(int64_t);
        const int64_t *at = (const int64_t *)positions.bytes;
        BC_TRY(gather_sample(data, at, drawn, arena, rows, error));
    } while (rows->count < count && chance < 1);
    if (count < available) {
        keep_subset(rows, count, random);
        double scale = bc_data_weight(data) / bc_rows_total_weight(rows);
        for (size_t i = 0; i < rows->count; i++) {
            rows->weights[i] *= scale;
        }
    }
    return BC_OK;
}
