/* A pass reads every row: a pure function of a block of rows and a small input, which gives sums
 * and records. Blocks depend only on the number of rows, and their outputs are joined in block
 * order, so the result is the same on any number of threads or machines. */
#pragma once

#include "core/model/data.h"

/* One block's work. */
typedef struct {
    const bc_model *model;
    const bc_data *data;  /* for a kind that reads more of a chunk's rows from their table */
    int64_t first, count; /* its positions */
    bc_reader input;      /* copy it to read from it */
    double *sums;         /* start at zero */
    bc_buffer *records;   /* what cannot be summed: a value a row, or chosen rows */
    double *work;         /* model->work_size doubles */
    bc_arena *arena;      /* freed when the block ends */
    void *state;          /* the kind's own */
} bc_block;

typedef struct {
    const char *name; /* unique, so that another machine can find the kind */
    /* Optional: reads the input, and allocates from block->arena. The caller checks the arena. */
    bc_status (*begin)(bc_block *block, bc_error *error);
    /* Takes each chunk of 1 to BC_CHUNK_ROWS rows, in order. With none, no chunk is read. */
    bc_status (*add)(bc_block *block, const bc_rows *chunk, bc_error *error);
    /* Optional. */
    bc_status (*end)(bc_block *block, bc_error *error);
} bc_pass_kind;

typedef struct bc_pass {
    const bc_pass_kind *kind;
    const bc_data *data;
    const void *input; /* no pointers inside; aligned for doubles */
    size_t input_size;
    double *sums; /* set to the total over all blocks */
    size_t sum_count;
    /* Records are appended to `records`, or given to `consume` a block at a time, in order and on
     * the calling thread. Both may be NULL. */
    bc_buffer *records;
    bc_status (*consume)(void *context, const void *records, size_t size, bc_error *error);
    void *context;
} bc_pass;

bc_status bc_pass_run(const bc_pass *pass, bc_error *error);

/* For executors. Block b covers the positions from b × bc_block_rows(span). */
int64_t bc_block_rows(int64_t span);
/* Runs the `count` positions from `first` as one block, into zeroed `sums` and empty `records`. */
bc_status bc_pass_run_block(const bc_pass *pass, int64_t first, int64_t count, double *sums,
                            bc_buffer *records, bc_error *error);
/* Joins the next block's output to the pass's. */
bc_status bc_pass_join(const bc_pass *pass, const double *sums, const void *records, size_t size,
                       bc_error *error);
