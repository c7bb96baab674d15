/* The few rows that a published selector has chosen so far, with their unit vectors at hand, and
 * what those selectors share in starting and ending. See vectors.h for the units. */
#pragma once

#include "core/select/selector.h"
#include "core/select/vectors.h"

typedef struct {
    const bc_selection_problem *problem;
    bc_vectors vectors;
    size_t count;
    size_t *indices; /* into the vectors */
    double *amounts;
    double *units; /* [count × length] */
    double *sum;   /* [length], for the selector's own use, like the next. Both start at zero */
    double *residual;
} bc_support;

/* As a selector's `memory`, with room for `capacity` rows. */
void bc_support_memory(const bc_model *model, int64_t rows, size_t capacity, size_t length,
                       size_t *least, size_t *wanted);
/* No rows, and the vectors at the problem's draws. `reserved` is the bytes that the selector
 * allocates besides. */
bc_status bc_support_open(const bc_selection_problem *problem, size_t capacity, size_t reserved,
                          bc_arena *arena, bc_support *support, bc_error *error);

/* The place of a row, or `count` if it has none. */
size_t bc_support_find(const bc_support *support, size_t index);
/* The place of a row, which is added with an amount of 0 if it is new. */
bc_status bc_support_add(bc_support *support, size_t index, size_t *place, bc_error *error);
/* Moves the last row into this place. */
void bc_support_remove(bc_support *support, size_t place);

/* products[k] = units[k] · direction, and its transpose, sum = Σ_k amounts[k] · units[k]. */
void bc_support_multiply(const bc_support *support, const double *direction, double *products);
void bc_support_combine(const bc_support *support, const double *amounts, double *sum);
/* Sets the residual, the goal less the sum of these amounts, and gives its norm. */
double bc_support_measure(bc_support *support, const double *amounts);
/* The greedy step: sum, and the amounts with it, become keep · sum + add · units[place]. */
void bc_support_step(bc_support *support, size_t place, double keep, double add);

/* Finds the row with the greatest `score` of its product with `direction`: among all rows, or once
 * there are `size`, among those. Adds it if it is new. `place` is SIZE_MAX if no score is above
 * `floor`. Without a `score`, it is the product. */
typedef double bc_score(const void *context, size_t index, double product);
bc_status bc_support_pick(bc_support *support, const double *direction, bc_score *score,
                          const void *context, double floor, size_t *place, bc_error *error);

/* Reports progress, and fails once the job is cancelled. */
bc_status bc_support_checkpoint(const bc_support *support, size_t iteration, bc_error *error);
/* Why a selector ended with the support's amounts, at this distance from the goal. */
bc_stop_reason bc_support_stop_reason(const bc_support *support, double distance,
                                      size_t iterations);
/* The rows with a weight above 0, in order. An index may be repeated. */
bc_status bc_support_rows(const bc_vectors *vectors, const size_t *indices, const double *weights,
                          size_t count, bc_arena *arena, bc_rows *rows, bc_error *error);
/* Ends the support: its amounts become weights. `distance` is what is left to the goal. */
bc_status bc_support_finish(bc_support *support, double distance, size_t iterations,
                            bc_arena *arena, bc_selection *selection, bc_error *error);
