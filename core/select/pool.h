/* The pool: a few thousand rows, among which a good coreset is sure to be. */
#pragma once

#include "core/select/selector.h"

/* About `count` rows by priority sampling (Duffield, Lund and Thorup 2007), in one pass. Rows that
 * move the posterior are favoured, and those of high leverage, rare levels and rare classes are
 * always in. Their weights make sums over the pool unbiased for sums over all rows. */
bc_status bc_pool_draw(const bc_selection_problem *problem, size_t count, bc_arena *arena,
                       bc_rows *pool, bc_error *error);

extern const bc_pass_kind bc_pool_pass;
