/* Products in single precision, which take half the time and half the memory. */
#pragma once

#include "core/base/products.h"

void bc_to_floats(const double *values, size_t count, float *out);
void bc_to_doubles(const float *values, size_t count, double *out);

/* As bc_add_gram. Past BC_WIDE_GRAM columns, each entry is within about 1e-6 of the root of its two
 * diagonal ones. */
void bc_add_rough_gram(bc_columns x, const double *v, size_t length, double *sums, size_t stride,
                       double *work);

/* out[i * BC_DIRECTIONS + k] = Σ_s vectors[i * length + s] · directions[s * BC_DIRECTIONS + k] */
enum { BC_DIRECTIONS = 16 };
void bc_float_dots(const float *vectors, size_t count, size_t length, const float *directions,
                   float *out);
