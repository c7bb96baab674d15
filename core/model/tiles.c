#include "core/model/tiles.h"

#include "core/base/floats.h"
#include "core/base/simd.h"
#include "core/linalg/symmetric.h"

#include <stdlib.h>
#include <string.h>

/* A dense factor of more levels than the first costs more than it saves. A tile of more pairs of
 * levels than the second is mostly empty in one block of rows. */
enum { MOST_DENSE_LEVELS = 256, MOST_TABLED_PAIRS = 1 << 16, MOST_FILLED = 4000 };

/* Of coefficients a.first + i and b.first + j, at sums[start + i * stride + j]. On a diagonal, j
 * counts within the level. `a` does not come before `b`. */
typedef struct {
    const bc_row_block *a, *b;
    enum { WHOLE, DIAGONAL, LISTED } shape;
    size_t start, stride;
} tile;

static size_t size_of(const bc_row_block *block) {
    return block->levels * block->width;
}

/* Tiles must be asked for in one order, since each moves `*end` past itself. */
static tile next_tile(const bc_model *model, const bc_row_block *a, const bc_row_block *b,
                      size_t *end) {
    tile t = {a->first < b->first ? b : a, a->first < b->first ? a : b, WHOLE, *end, 0};
    if (!model->pivots) {
        t.start = t.a->first * model->dimension + t.b->first;
        t.stride = model->dimension;
        return t;
    }
    if (a->level_at >= 0 && a->level_at == b->level_at) {
        t.shape = DIAGONAL;
    } else if (a->levels > 1 && b->levels > 1 && size_of(a) * size_of(b) > MOST_TABLED_PAIRS) {
        t.shape = LISTED;
    }
    t.stride = t.shape == LISTED ? 0 : (t.shape == DIAGONAL ? t.b->width : size_of(t.b));
    *end += size_of(t.a) * t.stride;
    return t;
}

typedef void tile_visit(void *context, const tile *t);

/* Visits the tiles of predictors b ≤ a. */
static void visit_pair(const bc_model *model, size_t a, size_t b, size_t *end, tile_visit *visit,
                       void *context) {
    const bc_predictor *one = &model->predictors[a], *other = &model->predictors[b];
    for (size_t i = 0; i < one->block_count; i++) {
        for (size_t j = 0; j < (a == b ? i + 1 : other->block_count); j++) {
            tile t = next_tile(model, &one->blocks[i], &other->blocks[j], end);
            if (visit) {
                visit(context, &t);
            }
        }
    }
}

static size_t visit_all(const bc_model *model, tile_visit *visit, void *context) {
    size_t end = 0;
    for (size_t a = 0; a < model->predictor_count; a++) {
        for (size_t b = 0; b <= a; b++) {
            visit_pair(model, a, b, &end, visit, context);
        }
    }
    return end;
}

/* Indexed blocks and groups first, the largest first, so that eliminating them fills in least. */
static int by_elimination(const void *left, const void *right) {
    const bc_row_block *a = left, *b = right;
    size_t a_rank = a->group ? size_of(a) : a->levels - 1;
    size_t b_rank = b->group ? size_of(b) : b->levels - 1;
    if (a_rank != b_rank) {
        return a_rank > b_rank ? -1 : 1;
    }
    return (a->first > b->first) - (a->first < b->first);
}

static bc_status choose_pivots(bc_model *model, bc_row_block *blocks, size_t count, bc_arena *arena,
                               bc_error *error) {
    BC_SCRATCH(scratch);
    bool *placed = BC_NEW(&scratch, bool, model->dimension);
    uint32_t *pivots = BC_RESERVE(arena, uint32_t, model->dimension);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    qsort(blocks, count, sizeof *blocks, by_elimination);
    size_t step = 0;
    for (const bc_row_block *block = blocks; block < blocks + count; block++) {
        for (size_t j = block->first; j < block->first + size_of(block); j++) {
            placed[j] = true;
            pivots[step++] = (uint32_t)j;
        }
    }
    for (size_t j = 0; j < model->dimension; j++) {
        if (!placed[j]) {
            pivots[step++] = (uint32_t)j;
        }
    }
    model->pivots = pivots;
    model->curvature_size = visit_all(model, NULL, NULL);
    return BC_OK;
}

bc_status bc_tiles_lay_out(bc_model *model, bc_arena *arena, bc_error *error) {
    BC_SCRATCH_BUFFER(blocks);
    bool sparse = false;
    for (size_t k = 0; k < model->predictor_count; k++) {
        const bc_predictor *predictor = &model->predictors[k];
        for (size_t b = 0; b < predictor->block_count; b++) {
            const bc_row_block *block = &predictor->blocks[b];
            sparse |= block->group || block->levels > MOST_DENSE_LEVELS ||
                      (block->levels > 1 && model->dimension > BC_MAX_PARAMETERS);
            bc_buffer_append(&blocks, block, sizeof *block);
        }
    }
    BC_TRY(bc_buffer_status(&blocks, error));
    return sparse ? choose_pivots(model, (bc_row_block *)blocks.bytes,
                                  blocks.size / sizeof(bc_row_block), arena, error)
                  : BC_OK;
}

static void count_listed(void *context, const tile *t) {
    *(size_t *)context += t->shape == LISTED ? t->a->width * t->b->width : 0;
}

size_t bc_tiles_entries_a_row(const bc_model *model) {
    size_t count = 0;
    visit_all(model, count_listed, &count);
    return count;
}

size_t bc_tiles_factor_entries(const bc_model *model) {
    size_t largest = 0;
    for (size_t k = 0; k < model->predictor_count; k++) {
        for (size_t b = 0; b < model->predictors[k].block_count; b++) {
            largest = bc_max(largest, size_of(&model->predictors[k].blocks[b]));
        }
    }
    size_t filled = bc_min(model->dimension - largest, MOST_FILLED);
    return model->curvature_size + 2 * filled * filled;
}

size_t bc_tiles_work(const bc_model *model) {
    return bc_max(model->width, 1) * BC_CHUNK_ROWS;
}

typedef struct {
    const bc_rows *rows;
    const double *v;
    bc_derivatives *sums;
    double *work;
} tile_input;

static bc_columns columns_of(const bc_row_block *block, const bc_rows *rows) {
    return (bc_columns){bc_rows_column(rows, (size_t)block->values_at), block->width, rows->stride};
}

static void add_dense_tile(const tile_input *in, const tile *t, double *sums) {
    const bc_rows *rows = in->rows;
    size_t count = rows->count;
    if (t->a == t->b && t->a->values_at >= 0) {
        (in->sums->rough ? bc_add_rough_gram : bc_add_gram)(columns_of(t->a, rows), in->v, count,
                                                            sums, t->stride, in->work);
        return;
    }
    for (size_t i = 0; i < t->a->width; i++) {
        bc_block_scale(t->a, rows, i, in->v, in->work + i * count);
    }
    if (t->b->values_at >= 0) {
        bc_add_dots((bc_columns){in->work, t->a->width, count}, columns_of(t->b, rows), count, sums,
                    t->stride);
        return;
    }
    for (size_t i = 0; i < t->a->width; i++) {
        sums[i * t->stride] += bc_sum(in->work + i * count, count);
    }
}

/* Sets each row's place in the block, and zeroes `v` where it has none. */
static void find_places(const bc_row_block *block, const bc_rows *rows, int32_t *places,
                        double *v) {
    double present[BC_CHUNK_ROWS];
    if (block->level_at < 0) {
        memset(places, 0, rows->count * sizeof *places);
    } else if (bc_block_places(block, rows, places, present) > 0) {
        bc_multiply(present, v, rows->count, v);
    }
}

static void list_entries(const tile_input *in, size_t row, const int32_t *row_places, size_t column,
                         const int32_t *column_places, const double *values) {
    size_t count = in->rows->count;
    bc_entry *entries = bc_buffer_extend(in->sums->entries, count * sizeof *entries);
    for (size_t i = 0; entries && i < count; i++) {
        entries[i] = (bc_entry){(uint32_t)(row + (size_t)row_places[i]),
                                (uint32_t)(column + (size_t)column_places[i]), values[i]};
    }
}

/* sums[places[r] + j] += v[r] · x[j][r], for four columns, which a row adds at once. */
BC_KERNEL static void scatter_four(const double *x, size_t stride, const double *v,
                                   const size_t *places, size_t count, double *sums) {
    size_t r = 0;
    for (; r + BC_LANES <= count; r += BC_LANES) {
        bc_lanes products[BC_LANES];
        BC_UNROLLED(j, BC_LANES) {
            products[j] = BC_LANES_AT(v + r) * BC_LANES_AT(x + j * stride + r);
        }
        bc_turn_lanes(products);
        BC_UNROLLED(k, BC_LANES) {
            *(bc_lanes *)(sums + places[r + k]) += products[k];
        }
    }
    for (; r < count; r++) {
        BC_UNROLLED(j, BC_LANES) {
            sums[places[r] + j] += v[r] * x[j * stride + r];
        }
    }
}

BC_KERNEL static void add_indexed_tile(const tile_input *in, const tile *t, double *sums) {
    const bc_rows *rows = in->rows;
    size_t count = rows->count, places[BC_CHUNK_ROWS];
    int32_t of_a[BC_CHUNK_ROWS], of_b[BC_CHUNK_ROWS];
    double v[BC_CHUNK_ROWS], partly[BC_CHUNK_ROWS], values[BC_CHUNK_ROWS];
    memcpy(v, in->v, count * sizeof *v);
    find_places(t->a, rows, of_a, v);
    find_places(t->b, rows, of_b, v);
    uint32_t down = (uint32_t)t->stride, across = t->shape != DIAGONAL;
#pragma omp simd
    for (size_t r = 0; r < count; r++) {
        places[r] = (size_t)(uint32_t)of_a[r] * down + (size_t)(uint32_t)of_b[r] * across;
    }
    for (size_t i = 0; i < t->a->width; i++) {
        bc_block_scale(t->a, rows, i, v, partly);
        size_t j = 0, end = t->a == t->b ? i + 1 : t->b->width;
        for (; t->shape != LISTED && j + BC_LANES <= end; j += BC_LANES) {
            scatter_four(bc_rows_column(rows, (size_t)t->b->values_at + j), rows->stride, partly,
                         places, count, sums + i * t->stride + j);
        }
        for (; j < end; j++) {
            bc_block_scale(t->b, rows, j, partly, values);
            if (t->shape == LISTED) {
                list_entries(in, t->a->first + i, of_a, t->b->first + j, of_b, values);
                continue;
            }
            double *corner = sums + i * t->stride + j;
            for (size_t r = 0; r < count; r++) {
                corner[places[r]] += values[r];
            }
        }
    }
}

static void add_tile(void *context, const tile *t) {
    const tile_input *in = context;
    bool dense = t->a->level_at < 0 && t->b->level_at < 0;
    (dense ? add_dense_tile : add_indexed_tile)(in, t, in->sums->curvature + t->start);
}

void bc_tiles_add(const bc_model *model, const bc_rows *rows, bc_pair_curvature *curvature,
                  void *context, bc_derivatives *sums, double *work) {
    size_t end = 0;
    for (size_t a = 0; a < model->predictor_count; a++) {
        for (size_t b = 0; b <= a; b++) {
            tile_input in = {rows, curvature(context, a, b), sums, work};
            visit_pair(model, a, b, &end, in.v ? add_tile : NULL, &in);
        }
    }
}

typedef struct {
    const double *tiles;
    bc_buffer *entries;
} listing;

static void list_tile(void *context, const tile *t) {
    const listing *list = context;
    for (size_t i = 0; i < size_of(t->a); i++) {
        size_t first = t->b->first + (t->shape == DIAGONAL ? i / t->a->width * t->b->width : 0);
        for (size_t j = 0; j < t->stride && first + j <= t->a->first + i; j++) {
            bc_entry entry = {(uint32_t)(t->a->first + i), (uint32_t)(first + j),
                              list->tiles[t->start + i * t->stride + j]};
            if (entry.value != 0) {
                bc_buffer_append(list->entries, &entry, sizeof entry);
            }
        }
    }
}

void bc_tiles_list(const bc_model *model, const double *tiles, bc_buffer *entries) {
    visit_all(model, list_tile, &(listing){tiles, entries});
}
