/* The rows that a method works on, with their model and runtime: either a bound table, which may be
 * larger than memory, or rows in memory. Passed by pointer and cheap to copy. */
#pragma once

#include "core/model/binding.h"

typedef struct {
    const bc_model *model;
    const bc_runtime *runtime;
    const bc_binding *binding; /* one of these two is NULL */
    const bc_rows *rows;
    /* If above 1, passes over a table read one chunk in this many, at this many times its weight.
     * Their sums are unbiased, but neighbouring rows may be alike: use them where that is checked.
     */
    int64_t thinning;
} bc_data;

/* Other rows under the same model and runtime. */
bc_data bc_data_of_rows(const bc_data *like, const bc_rows *rows);

/* Positions run from 0 to bc_data_span. In a table they are row numbers, and some are left out. */
int64_t bc_data_span(const bc_data *data);
/* How many rows there are, and their weight, for the fitted table or rows in memory. */
int64_t bc_data_count(const bc_data *data);
double bc_data_weight(const bc_data *data);

/* The rows at `count` ≤ BC_CHUNK_ROWS positions from `first`: a view, or loaded into `room`, which
 * holds BC_CHUNK_ROWS rows. `work` has room for model->work_size doubles. */
bc_rows bc_data_chunk(const bc_data *data, int64_t first, size_t count, bc_rows *room,
                      double *work);
/* A copy of the rows at these positions, in this order, without those that are left out. */
bc_status bc_data_gather(const bc_data *data, const int64_t *positions, size_t count,
                         bc_arena *arena, bc_rows *rows, bc_error *error);
/* Every row in memory: a view, or (width + 2) × 8 bytes a row from `arena`. */
bc_status bc_data_load_all(const bc_data *data, bc_arena *arena, bc_rows *rows, bc_error *error);
/* `count` distinct rows, drawn uniformly, in ascending order of position, with their weights scaled
 * to add up to the data's. All rows if there are no more than `count`. */
bc_status bc_data_sample(const bc_data *data, size_t count, bc_random *random, bc_arena *arena,
                         bc_rows *rows, bc_error *error);
