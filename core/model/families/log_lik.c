/* A matrix of log-likelihoods that another tool computed. θ is the position of a draw's column. */
#include "core/model/model.h"

#include <math.h>
#include <string.h>

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    model->dimension = 1;
    bc_parameter column = {.prior_sd = INFINITY, .scale = 1};
    model->parameters = BC_COPY(arena, bc_parameter, &column, 1);
    return bc_arena_status(arena, error);
}

static bc_status start(const bc_model *model, const bc_rows *sample, bc_random *random,
                       const bc_runtime *runtime, double *theta, bc_error *error) {
    (void)model, (void)sample, (void)random;
    *theta = 0;
    return bc_checkpoint(runtime, error);
}

static void log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                           size_t draws, double *out, double *work) {
    (void)model, (void)work;
    for (size_t s = 0; s < draws; s++) {
        memcpy(out + s * rows->count, bc_rows_column(rows, (size_t)thetas[s]),
               rows->count * sizeof *out);
    }
}

const bc_family bc_log_lik_family = {
    .name = "log_lik",
    .input = BC_INPUT_DRAWS,
    .layout = layout,
    .start = start,
    .log_likelihood = log_likelihood,
};
