/* What the fuzz targets for formulas and expressions share. */
#pragma once

#include "core/model/spec.h"

/* Fits `spec` to a small table with numbers x, z, n, y and `my col`, and text a and b. Then checks
 * that a refusal explains itself, or that the model evaluates and is restored to the same rows. */
void fuzz_model(const bc_model_spec *spec);
