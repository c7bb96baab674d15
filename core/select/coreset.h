/* A coreset by a selector: select, check on all rows, and refine or grow until it is close enough.
 */
#pragma once

#include "core/select/partition.h"
#include "core/select/source.h"

#define BC_DEFAULT_TARGET_KL 0.01
enum { BC_DEFAULT_MOST_ROWS = 2000, BC_LEAST_DRAWS = 256, BC_MOST_DRAWS = 15000 };

typedef enum { BC_BY_SELECTOR, BC_CORRECTED, BC_AUTOMATIC } bc_algorithm;

typedef struct {
    bc_algorithm algorithm;
    const bc_selector *selector;
    bc_partitioning partitioning; /* no partitioner for one selection over all rows */
    size_t size;                  /* the most rows */
    double target_kl;             /* grow only until this is reached; 0 to select `size` at once */
    size_t max_iterations;        /* 0 for the default */
    bc_norm norm;
    bc_draw_method sampler;
    size_t draws; /* 0 for the default */
    uint64_t seed;
} bc_coreset_settings;

/* Why a coreset stopped growing. */
typedef enum {
    BC_GROWN,          /* to its target, or to the most rows */
    BC_GROWTH_STALLED, /* more rows and draws brought it no closer */
    BC_GROWTH_OUT_OF_MEMORY
} bc_growth_end;

typedef struct {
    bc_reference reference;
    bc_selection selection;
    bc_quality quality;
    double uniform_kl;
    bc_growth_end growth_end;
} bc_coreset;

size_t bc_default_draws(size_t size);
size_t bc_default_iterations(size_t size);

/* Sets the coreset's selection, quality and growth_end, from its reference. */
bc_status bc_selector_search(const bc_coreset_settings *settings, bc_arena *arena,
                             bc_coreset *coreset, bc_error *error);
/* As a selector's `memory`. */
void bc_selector_search_memory(const bc_model *model, const bc_coreset_settings *settings,
                               size_t threads, size_t *least, size_t *wanted);
