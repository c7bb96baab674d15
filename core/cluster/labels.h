/* What a fitted mixture says about rows. */
#pragma once

#include "core/cluster/mixture.h"
#include "core/model/data.h"

/* The clusters that label a row of the data that was fitted, heaviest first. */
typedef struct {
    size_t count;
    size_t *components; /* positions in the mixture */
    double *rows;       /* how many each labels */
    double *weights;    /* E π, scaled to add up to 1 */
} bc_listing;

bc_status bc_list_clusters(const bc_data *data, const bc_mixture *mixture, bc_arena *arena,
                           bc_listing *listing, bc_error *error);

typedef struct {
    int64_t row, cluster; /* a position in the listing */
    double probability;   /* that cluster's responsibility */
    double log_density;   /* of the posterior predictive, over all clusters, listed or not */
    double shares[];      /* every listed cluster's responsibility, if asked for */
} bc_label;

typedef struct {
    bool with_shares;
    /* Called for each row that is not left out, in order and on the calling thread. */
    bc_status (*take)(void *context, const bc_label *label, bc_error *error);
    void *context;
} bc_label_sink;

/* Of the listing, it reads only the components. */
bc_status bc_label_rows(const bc_data *data, const bc_mixture *mixture, const bc_listing *listing,
                        const bc_label_sink *sink, bc_error *error);
/* The bytes that it may allocate. */
size_t bc_label_memory(const bc_data *data, bc_shape shape, size_t clusters, bool with_shares);
