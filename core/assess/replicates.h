/* Posterior predictive checks: each draw gives every row a new response, and statistics of those
 * replicates are set beside the observed ones. A censored response is first completed by one draw
 * within its bounds. */
#pragma once

#include "core/assess/census.h"

/* Of a number or a binary response. Any other has the share of each class. */
typedef enum {
    BC_STATISTIC_MEAN,
    BC_STATISTIC_SD,
    BC_STATISTIC_MIN,
    BC_STATISTIC_MAX,
    BC_STATISTIC_ZEROS,
    BC_STATISTIC_COUNT
} bc_statistic;

/* Of the rows that a draw puts in one bin of a class's chance: their weight, and how much of it is
 * expected, observed and replicated in that class. */
typedef struct {
    double weight, expected, observed, replicated;
} bc_calibration_bin;

typedef struct {
    uint64_t seed;
    /* A row of weight w is replicated ⌈w / unit⌉ times, and those share its weight. */
    double unit;
    const bc_census *census;
    bc_fit_draws draws;
} bc_replicate_plan;

/* The observed response counts as one more draw, after the last. */
typedef struct {
    double *statistics; /* [draw + 1][stratum][statistic] */
    size_t bins;
    const double *edges; /* [outcome][bins - 1], ascending. The outer bins are open */
    double *histograms;  /* of a number: [draw + 1][bin], as shares of the weight */
    const bc_calibration_bin *calibration; /* of classes: [draw][outcome][bin] */
} bc_replicates;

size_t bc_statistic_count(const bc_model *model);
/* The doubles that each draw adds to the result. */
size_t bc_replicate_width(const bc_model *model, size_t strata);
size_t bc_replicate_memory(const bc_model *model, size_t strata, size_t draws, size_t threads);
/* A row's replicates depend on the seed and its number alone. Progress goes from 0 to 1. */
bc_status bc_replicate(const bc_data *data, const bc_replicate_plan *plan, bc_arena *arena,
                       bc_replicates *replicates, bc_error *error);

extern const bc_pass_kind bc_replicate_pass;
