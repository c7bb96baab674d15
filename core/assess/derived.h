/* A derived quantity: an expression of a model's reported parameters, taken at each draw. */
#pragma once

#include "core/base/runtime.h"
#include "core/model/expression/program.h"

typedef struct {
    bc_program program;
    const size_t *inputs; /* the parameter that each data column of the program holds */
    size_t input_count;
} bc_derived;

/* `names` are the parameters'. Errors point at `pointer`, which must live as long as `arena`. */
bc_status bc_derived_compile(const char *text, const char *pointer, const bc_strings *names,
                             bc_arena *arena, bc_derived *derived, bc_error *error);
/* out[s] is its value at the parameters that start at values[s * stride]. */
bc_status bc_derived_evaluate(const bc_derived *derived, const double *values, size_t stride,
                              size_t draws, const bc_runtime *runtime, double *out,
                              bc_error *error);
