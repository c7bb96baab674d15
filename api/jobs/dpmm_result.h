/* A fitted mixture as JSON. Each function gives a new reference, or NULL on failure. */
#pragma once

#include "api/jobs/dpmm_state.h"
#include "core/cluster/dpmm.h"

json_t *api_dpmm_clusters(const api_dpmm_state *fit);
json_t *api_dpmm_alpha(const bc_mixture *mixture);
json_t *api_dpmm_trace(const bc_dpmm *fit);
/* The columns, and the variance and prior as a request would give them. */
json_t *api_dpmm_resolved(const api_dpmm_state *fit);
/* variational.json. */
json_t *api_dpmm_factors(const api_dpmm_state *fit);

/* The bytes that these documents and the stored state may take. */
size_t api_dpmm_json_memory(bc_shape shape, size_t clusters);
