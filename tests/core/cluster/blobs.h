/* Tables of normal clusters, and fits to them. Any failure fails the test. */
#pragma once

#include "core/cluster/dpmm.h"
#include "core/cluster/labels.h"

typedef struct {
    size_t rows, columns, clusters;
    double gap; /* between neighbouring centres, along every column */
    uint64_t seed;
} blob_plan;

/* Row i is of cluster i mod `clusters`, whose centre is that number times the gap. Columns have
 * unit variance, and neighbours a correlation of ±0.48. */
bc_table blob_table(blob_plan plan, bc_arena *arena);
/* Column j, to be changed. */
double *blob_column(const bc_table *table, size_t j);
/* A column named "w" holds the weights. */
bc_data blob_data(const bc_table *table, bc_arena *arena);

bc_dpmm_settings settings_with(bc_covariance covariance);
bc_dpmm fit_mixture(const bc_data *data, const bc_dpmm_settings *settings, bc_arena *arena);
double last_elbo(const bc_dpmm *fit);

typedef struct {
    bc_listing listing;
    int64_t *clusters; /* these two have an entry a row */
    double *log_densities;
} row_labels;

row_labels label_all(const bc_data *data, const bc_mixture *mixture, bc_arena *arena);
/* The share of rows that have the same label as most rows of their true cluster. */
double purity(const row_labels *labels, blob_plan plan);

#define EACH_COVARIANCE(c) for (bc_covariance c = 0; (c) <= BC_COVARIANCE_FIXED; (c)++)
