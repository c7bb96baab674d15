/* Selection problems for tests, and measures of a selection that use no selector's code. */
#pragma once

#include "core/select/selector.h"
#include "tests/support/check.h"

/* It points into itself, so it stays where it was declared: `TRIAL(t); trial_gaussian(&t, …);`. */
typedef struct {
    bc_arena arena;
    bc_table table;
    bc_runtime runtime;
    bc_data data;
    bc_rows rows;
    bc_laplace posterior;
    bc_projection projection;
    bc_selection_problem problem;
} trial;

void trial_free(trial *t);
#define TRIAL(name) trial name __attribute__((cleanup(trial_free))) = {0}

/* Columns x1 and x2 of unit variance, whose mean has a N(0, 1) prior. */
void trial_gaussian(trial *t, size_t rows, size_t length);
/* A logistic regression on three predictors, of which every tenth row misses one. */
void trial_logistic(trial *t, size_t rows, size_t length);
/* A log_lik model: row i's log-likelihood at draw s is values[i * length + s]. `weights` may be
 * NULL. */
void trial_matrix(trial *t, const double *values, const double *weights, size_t rows,
                  size_t length);
/* Standard normal values for one. */
double *trial_noise(trial *t, size_t count);

/* Runs a selector, and asserts that it gave a valid coreset. */
bc_selection trial_select(trial *t, const char *selector, size_t size, size_t max_iterations);
void assert_valid_coreset(const bc_rows *rows, size_t size);
void assert_same_coreset(const bc_rows *actual, const bc_rows *expected, double tolerance);

/* Σ w_i v_i and Σ w_i ‖v_i‖ over these rows. */
double *trial_sum(trial *t, const bc_rows *rows);
double trial_total_norm(trial *t, const bc_rows *rows);
/* The distance from that sum to the sum of all rows, over the length of the latter. */
double trial_error(trial *t, const bc_rows *rows);
/* Asserts that no iteration, up to twice `size`, raises the error, and that together they lower it.
 */
void assert_error_falls(trial *t, const char *selector, size_t size);
