/* The local step: a chunk of rows against a set of kernels. Its memory is a chunk by the number of
 * kernels, whatever the number of rows. */
#pragma once

#include "core/base/rows.h"
#include "core/cluster/moments.h"

typedef struct {
    bc_shape shape;
    size_t count;
    const double *records;
} bc_kernels;

static inline const double *bc_kernel_at(const bc_kernels *kernels, size_t k) {
    return kernels->records + k * bc_record_size(kernels->shape);
}

/* As part of a pass's input. Unpacking refuses kernels that do not fit rows of this width. */
void bc_kernels_pack(const bc_kernels *kernels, bc_buffer *input);
bc_status bc_kernels_unpack(bc_reader *input, size_t width, bc_kernels *kernels, bc_error *error);

/* Distances stop here, so that a row of any size keeps a finite score. */
#define BC_FARTHEST 1e300

/* Columns a page apart would compete for the same cache sets. */
enum { BC_WORK_STRIDE = BC_CHUNK_ROWS + 8 };

/* Arrays of kernels by rows hold entry (k, i) at [k * BC_CHUNK_ROWS + i]. */
typedef struct {
    bc_kernels kernels; /* may be replaced by as many others, or fewer */
    double *distances;  /* |W (x - centre)|² */
    double *shares;     /* responsibilities. Those below e⁻²⁵ of a row's largest are 0 */
    double *log_totals; /* a row's log Σ exp(score) */
    double *entropies;  /* of a row's shares */
    double *work;       /* columns of BC_WORK_STRIDE: one more than the rows have */
    uint16_t *members;  /* positions in the chunk */
} bc_assignment;

/* A failure marks the arena. */
bc_assignment bc_assignment_new(const bc_kernels *kernels, bc_arena *arena);
/* Sets column j of `work`, at [j * BC_WORK_STRIDE], to that of kernel k's W (x - centre). */
void bc_assignment_whiten(bc_assignment *self, const bc_rows *chunk, size_t k);
/* Sets the distances. */
void bc_assignment_measure(bc_assignment *self, const bc_rows *chunk);
/* Sets the rest from the distances. */
void bc_assignment_normalise(bc_assignment *self, size_t rows);
/* Both. */
void bc_assignment_share(bc_assignment *self, const bc_rows *chunk);
/* Sets `members` to the rows that have a share in kernel k, and returns their number. */
size_t bc_assignment_members(bc_assignment *self, size_t rows, size_t k);
/* The kernel with the largest share of row i. */
size_t bc_assignment_best(const bc_assignment *self, size_t i);
/* Gives each row wholly to that kernel. */
void bc_assignment_harden(bc_assignment *self, size_t rows);

/* Totals over weighted rows: two numbers, then a record for each kernel. */
enum { BC_TOTAL_SCORE, BC_TOTAL_ENTROPY, BC_TOTAL_MOMENTS };

static inline size_t bc_totals_size(const bc_kernels *kernels) {
    return BC_TOTAL_MOMENTS + kernels->count * bc_record_size(kernels->shape);
}

/* Adds the shared chunk, with its moments about each kernel's centre. */
void bc_assignment_add(bc_assignment *self, const bc_rows *chunk, double *totals);
/* Turns the records of finished totals into moments. */
void bc_totals_centre(const bc_kernels *kernels, double *totals);
