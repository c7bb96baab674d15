/* What ns() and bs() share. Their knots are a list: a boundary, the inner ones, a boundary. */
#pragma once

#include "core/model/terms/pieces.h"

enum { BC_MAX_SPLINE_DEGREE = 7 };

/* Where a kind has each of these arguments. */
typedef struct {
    size_t df, knots, boundaries;
} bc_knot_arguments;

/* The given knots, or else inner ones at quantiles, as many as `df` exceeds `least_df`. */
bc_status bc_learn_knots(const bc_transform *term, bc_knot_arguments at, size_t least_df,
                         const bc_values *values, bc_arena *arena, bc_numbers *knots,
                         bc_error *error);
/* Every B-spline on these knots. Beyond a boundary, each goes on as its last piece does. */
bc_status bc_b_splines(bc_numbers knots, size_t degree, bc_arena *arena, bc_pieces **pieces,
                       bc_error *error);
