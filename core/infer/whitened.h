/* Rows in memory, in the coordinates z in which a Laplace approximation is a standard normal. */
#pragma once

#include "core/infer/laplace.h"

typedef struct {
    const bc_data *data;
    const bc_laplace *laplace;
    double *theta, *work;
} bc_whitened;

/* A failure marks the arena. */
bc_whitened bc_whitened_new(const bc_data *data, const bc_laplace *laplace, bc_arena *arena);
/* The log posterior density of z. `pull` is its gradient less a standard normal's. */
double bc_whitened_height(const bc_whitened *whitened, const double *z, double *pull);
