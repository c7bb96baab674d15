/* What the count families share: factorials and random counts. */
#pragma once

#include "core/base/arena.h"
#include "core/base/random.h"

/* Counts below this are looked up, not computed. */
enum { BC_SMALL_COUNTS = 1024 };

/* log k! for each small count. A failure marks the arena. */
const double *bc_log_factorial_table(bc_arena *arena);
/* out[i] = log y[i]!, for whole numbers or NaN. `out` may be `y`. */
void bc_log_factorials(const double *table, const double *y, size_t count, double *out);

double bc_random_poisson(bc_random *random, double mean);
double bc_random_negative_binomial(bc_random *random, double mean, double shape);
double bc_random_binomial(bc_random *random, double trials, double chance);
