/* Residuals that are a standard law's, scaled: z = residual · exp(sign · φ). */
#pragma once

#include "core/model/families/location.h"

/* The functions of a bc_location, for the normal or the extreme law. */
void bc_scaled_density(bc_law law, double sign, const bc_residuals *residuals,
                       const bc_row_derivatives *out);
void bc_scaled_tails(bc_law law, double sign, const bc_residuals *residuals, const double *sides,
                     const bc_row_derivatives *out);

/* With φ = log σ. */
void bc_normal_density(const bc_residuals *residuals, const bc_row_derivatives *out);
void bc_normal_tails(const bc_residuals *residuals, const double *sides,
                     const bc_row_derivatives *out);
