#include "core/cluster/repeats.h"

#include "core/cluster/scales.h"
#include "core/cluster/search.h"
#include "core/model/walk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Up to FEW_POINTS distinct rows are categories, and each may be a cluster. */
enum { SKETCH_POINTS = 8192, FEW_POINTS = 10, MOST_MERGED_VALUES = 1 << 23 };

/* Copies of a typical row. Two, as in a bootstrap sample, already invent clusters in ten columns.
 */
static const double NOTABLE = 1.5;

/* A row's hash is the sum of these, so one value can be exchanged. The mixer is SplitMix64's. */
static uint64_t hash_value(double value, size_t column) {
    uint64_t bits;
    value += 0.0; /* -0 is 0 */
    memcpy(&bits, &value, sizeof bits);
    bits += (column + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static void hash_rows(const bc_rows *rows, uint64_t *hashes) {
    memset(hashes, 0, rows->count * sizeof *hashes);
    for (size_t j = 0; j < rows->width; j++) {
        const double *column = bc_rows_column(rows, j);
        for (size_t i = 0; i < rows->count; i++) {
            hashes[i] += hash_value(column[i], j);
        }
    }
}

/* A hash table of the points whose hash is at most `bound`: a uniform sample of the distinct rows,
 * in which each comes with all its copies. */
typedef struct {
    uint64_t hash;
    size_t value; /* 0 in an empty slot */
} slot;

typedef struct {
    slot *slots;
    size_t count, capacity;
    uint64_t bound;
} point_table;

static point_table table_new(size_t capacity, bc_arena *arena) {
    return (point_table){BC_NEW(arena, slot, 2 * capacity), 0, capacity, UINT64_MAX};
}

/* Its slot, or the empty one that it would take. */
static slot *slot_of(const point_table *table, uint64_t hash) {
    size_t size = 2 * table->capacity, at = (hash & UINT32_MAX) * size >> 32;
    while (table->slots[at].value && table->slots[at].hash != hash) {
        at = at + 1 < size ? at + 1 : 0;
    }
    return &table->slots[at];
}

static void add_rows(point_table *table, uint64_t hash, size_t rows) {
    if (hash <= table->bound) {
        slot *found = slot_of(table, hash);
        table->count += found->value == 0;
        *found = (slot){hash, found->value + rows};
    }
}

/* Counts into the first of two tables. A full one hands half of its points to the other. */
static void sketch_chunk(void *context, const bc_rows *chunk, const int64_t *positions,
                         double *work) {
    (void)positions, (void)work;
    point_table *tables = context;
    uint64_t hashes[BC_CHUNK_ROWS];
    hash_rows(chunk, hashes);
    for (size_t i = 0; i < chunk->count; i++) {
        while (tables[0].count == SKETCH_POINTS) {
            point_table full = tables[0];
            tables[0] = (point_table){tables[1].slots, 0, SKETCH_POINTS, full.bound / 2};
            tables[1] = full;
            for (slot *old = full.slots; old < full.slots + 2 * full.capacity; old++) {
                if (old->value) {
                    add_rows(&tables[0], old->hash, old->value);
                }
                old->value = 0;
            }
        }
        add_rows(&tables[0], hashes[i], 1);
    }
}

static int most_first(const void *left, const void *right) {
    size_t a = ((const slot *)left)->value, b = ((const slot *)right)->value;
    return (a < b) - (a > b);
}

/* Σn² / Σn, the copies of a typical row, with no point counted more than `most` times. */
static double typical_copies(const slot *points, size_t count, size_t most) {
    double rows = 0, squares = 0;
    for (size_t p = 0; p < count; p++) {
        double copies = bc_min(points[p].value, most);
        rows += copies;
        squares += copies * copies;
    }
    return squares / rows;
}

static size_t common_divisor(const slot *points, size_t count) {
    size_t divisor = 0;
    for (size_t p = 0; p < count; p++) {
        for (size_t other = points[p].value; other > 0;) {
            size_t remainder = divisor % other;
            divisor = other;
            other = remainder;
        }
    }
    return divisor;
}

/* Where rounding makes rows equal, it also fills the grid next to them: in some column, about as
 * many points have a neighbour as have a copy. `rows` are in steps of the grid. */
static bc_status have_neighbours(const bc_data *sample, const double *steps, bool *have,
                                 bc_error *error) {
    const bc_rows *rows = sample->rows;
    BC_SCRATCH(scratch);
    uint64_t *hashes = BC_RESERVE(&scratch, uint64_t, rows->count);
    point_table table = table_new(rows->count, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    hash_rows(rows, hashes);
    for (size_t i = 0; i < rows->count; i++) {
        add_rows(&table, hashes[i], 1);
    }
    *have = false;
    for (size_t j = 0; j < rows->width && !*have; j++) {
        BC_TRY(bc_checkpoint(sample->runtime, error));
        double repeated = 0, adjacent = 0;
        for (size_t i = 0; steps[j] > 0 && i < rows->count; i++) {
            double x = bc_rows_column(rows, j)[i], copies = slot_of(&table, hashes[i])->value;
            uint64_t rest = hashes[i] - hash_value(x, j);
            repeated += (copies > 1) / copies;
            adjacent += (slot_of(&table, rest + hash_value(x - 1, j))->value ||
                         slot_of(&table, rest + hash_value(x + 1, j))->value) /
                        copies;
        }
        *have = 2 * adjacent > repeated;
    }
    return BC_OK;
}

static bc_status rounding_explains(const bc_data *data, bool *explains, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_random random = bc_random_stream(0, "cluster repeats", 0);
    bc_rows rows;
    BC_TRY(
        bc_data_sample(data, bc_sample_rows(data->model->width), &random, &scratch, &rows, error));
    bc_data sample = bc_data_of_rows(data, &rows);
    bc_scales scales;
    BC_TRY(bc_scales_measure(&sample, &scratch, &scales, error));
    for (size_t j = 0; j < rows.width; j++) {
        double *x = bc_rows_column(&rows, j), step = scales.resolutions[j];
        for (size_t i = 0; step > 0 && i < rows.count; i++) {
            x[i] = round((x[i] - scales.medians[j]) / step);
        }
    }
    return have_neighbours(&sample, scales.resolutions, explains, error);
}

bc_status bc_repeats_find(const bc_data *data, bc_repeats *repeats, bc_error *error) {
    BC_SCRATCH(scratch);
    point_table tables[] = {table_new(SKETCH_POINTS, &scratch), table_new(SKETCH_POINTS, &scratch)};
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_data_walk(data, sketch_chunk, tables, error));
    slot *points = tables[0].slots;
    size_t count = tables[0].count;
    *repeats = (bc_repeats){.points = (size_t)(count * 0x1p64 / tables[0].bound), .copies = 1};
    if (!(typical_copies(points, 2 * tables[0].capacity, SIZE_MAX) >= NOTABLE)) {
        return BC_OK;
    }
    bool rounded = false;
    BC_TRY(rounding_explains(data, &rounded, error));
    if (count > FEW_POINTS) {
        qsort(points, 2 * tables[0].capacity, sizeof *points, most_first);
        /* A few points that are very common, such as a row of zeros, are clusters. */
        double typical = typical_copies(points, count, points[bc_max(count / 20, 3)].value);
        double tables_over = common_divisor(points, count);
        repeats->copies = !rounded && typical >= NOTABLE ? fmax(typical, tables_over) : tables_over;
    }
    repeats->notable = !rounded || repeats->copies > 1;
    return BC_OK;
}

/* A fifth more than is expected, which is ten times the estimate's error. */
static size_t merged_capacity(const bc_data *data, const bc_repeats *repeats) {
    size_t most = bc_max(MOST_MERGED_VALUES / (data->model->width + 2), SKETCH_POINTS);
    size_t expected = bc_min(repeats->points, most);
    return expected + expected / 5;
}

typedef struct {
    point_table table; /* a value is 1 more than a position in `merged` */
    bc_rows *merged;
} merging;

static void merge_chunk(void *context, const bc_rows *chunk, const int64_t *positions,
                        double *work) {
    (void)positions, (void)work;
    merging *self = context;
    uint64_t hashes[BC_CHUNK_ROWS];
    hash_rows(chunk, hashes);
    for (size_t i = 0; i < chunk->count; i++) {
        slot *found = hashes[i] <= self->table.bound ? slot_of(&self->table, hashes[i]) : NULL;
        if (found && found->value) {
            self->merged->weights[found->value - 1] += chunk->weights[i];
        } else if (found && self->merged->count < self->table.capacity) {
            bc_rows_append(self->merged, chunk, i, chunk->weights[i]);
            *found = (slot){hashes[i], self->merged->count};
        }
    }
}

bc_status bc_repeats_merge(const bc_data *data, const bc_repeats *repeats, bc_arena *arena,
                           bc_rows *merged, bc_error *error) {
    BC_SCRATCH(scratch);
    size_t capacity = merged_capacity(data, repeats);
    merging state = {table_new(capacity, &scratch), merged};
    *merged = bc_rows_new(arena, capacity, data->model->width);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    if (capacity < repeats->points + repeats->points / 5) {
        state.table.bound = (uint64_t)(0x1p64 * capacity / 1.2 / (repeats->points + 1));
    }
    BC_TRY(bc_data_walk(data, merge_chunk, &state, error));
    for (size_t i = 0; i < merged->count; i++) {
        merged->weights[i] /= repeats->copies;
    }
    return BC_OK;
}

size_t bc_repeats_memory(const bc_data *data, const bc_repeats *repeats) {
    size_t row = (data->model->width + 2) * sizeof(double) + 2 * sizeof(slot);
    size_t merged = repeats->copies > 1 ? merged_capacity(data, repeats) : 0;
    return 4 * sizeof(slot) * SKETCH_POINTS + merged * row;
}
