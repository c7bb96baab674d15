/* Every kind of pass that clustering runs, so that another machine can find them by name. */
#pragma once

#include "core/base/random.h"
#include "core/cluster/assignment.h"
#include "core/model/pass.h"

extern const bc_pass_kind bc_cluster_sweep_pass, bc_cluster_members_pass, bc_cluster_split_pass,
    bc_cluster_cells_pass, bc_cluster_coreset_pass, bc_cluster_count_pass, bc_cluster_label_pass;

/* For the kinds. Each input starts with kernels. This takes them, and sets block->state to `size`
 * zeroed bytes that start with their bc_assignment. */
bc_status bc_cluster_block_begin(bc_block *block, size_t size, bc_reader *rest, bc_error *error);
/* The state of a pass that samples rows. */
typedef struct {
    bc_assignment assignment;
    const double *rates;
    bc_random random;
} bc_sampling_block;

/* For an input of kernels, a seed, and as many rates as kernels plus `extra_rates`. */
bc_status bc_cluster_block_sampling(bc_block *block, const char *purpose, size_t extra_rates,
                                    bc_error *error);
/* Runs `pass` on the input in this buffer, if it was built. */
bc_status bc_cluster_pass_run(bc_pass pass, const bc_buffer *input, bc_error *error);
/* A `begin` for kinds whose input is kernels alone. */
bc_status bc_cluster_block_plain(bc_block *block, bc_error *error);
