/* Predictions for new rows from posterior draws, in one pass and in the data's units. */
#pragma once

#include "core/model/pass.h"

typedef enum {
    /* The mean, its 5% and 95% quantiles and those of a new observation, and then the same four for
       `interval`. A family with tails then has its median, and its chance of being above each of
       `times`: each as a mean and the bounds of `interval`. */
    BC_PREDICT_NUMBER,
    BC_PREDICT_CLASS,  /* the likeliest class, then the chance of each */
    BC_PREDICT_DENSITY /* the log predictive density */
} bc_prediction_kind;

bc_prediction_kind bc_prediction_kind_of(const bc_model *model);
/* How many values a row gets. */
size_t bc_prediction_width(const bc_model *model, size_t time_count);

/* A log density of standardised values, less this, is one in the data's units. */
double bc_log_density_scale(const bc_model *model);

typedef struct {
    const double *thetas;
    size_t draws;
    uint64_t seed;
    double interval;
    const double *times;
    size_t time_count;
    /* Takes each row that misses no value, in order, on the calling thread. */
    void (*take)(void *context, int64_t row, const double *values);
    void *context;
} bc_prediction;

/* The last three are means over the `scored` rows: those whose response is known. */
typedef struct {
    int64_t predicted, scored;
    int64_t unseen; /* rows in a group's level that the fit never saw */
    double log_loss, accuracy, squared_error;
} bc_prediction_scores;

/* `data` is bound as new rows. A row's prediction depends on its own values alone. The
 * job's progress goes from 0 to 1. */
bc_status bc_predict(const bc_data *data, const bc_prediction *prediction,
                     bc_prediction_scores *scores, bc_error *error);
/* The bytes that it allocates, which stop growing with `rows` at a few million. */
size_t bc_predict_memory(const bc_model *model, size_t draws, size_t time_count, int64_t rows,
                         size_t threads);

extern const bc_pass_kind bc_predict_pass;
