/* A rough partition by k-means. It gives the first clusters, the scale of the prior, and the
 * sensitivities of a coreset. */
#pragma once

#include "core/base/random.h"
#include "core/cluster/assignment.h"
#include "core/model/data.h"

/* A row with a chance in proportion to its weight times `odds`, which add up to `total`. It takes
 * one random number, so a weighted row is drawn whenever one of its copies would be. */
size_t bc_draw_row(const bc_rows *rows, const double *odds, double total, bc_random *random);
/* At most `count` kernels with one diagonal metric, which divides column j by scales[j]: greedy
 * k-means++ and a few of Lloyd's steps. Fewer if there are fewer distinct rows. */
bc_status bc_cells_find(const bc_data *sample, const double *scales, size_t count,
                        bc_random *random, bc_arena *arena, bc_kernels *cells, bc_error *error);
/* The centred totals (see assignment.h) of the rows nearest to each cell, in `arena`, with moments
 * of the given covariance. */
bc_status bc_cells_measure(const bc_data *data, const bc_kernels *cells, bc_covariance covariance,
                           bc_arena *arena, double **totals, bc_error *error);
/* About `size` rows by sensitivity sampling, whose weights estimate sums over all rows without
 * bias (Lucic, Faulkner, Krause and Feldman 2018). */
bc_status bc_cells_coreset(const bc_data *data, const bc_kernels *cells, size_t size, uint64_t seed,
                           bc_arena *arena, bc_rows *coreset, bc_error *error);
