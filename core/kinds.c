#include "core/kinds.h"

#include "core/assess/effects.h"
#include "core/assess/loo.h"
#include "core/assess/replicates.h"
#include "core/cluster/passes.h"
#include "core/infer/dispersion.h"
#include "core/infer/predict.h"
#include "core/infer/sample.h"
#include "core/model/evaluate.h"
#include "core/model/gather.h"
#include "core/model/series.h"
#include "core/select/misfit.h"
#include "core/select/partition.h"
#include "core/select/pool.h"
#include "core/select/projection.h"
#include "core/select/roughness.h"
#include "core/select/steep_rows.h"

#include <string.h>

static const bc_pass_kind *const passes[] = {
    &bc_log_likelihood_pass, &bc_series_pass,        &bc_derivatives_pass,
    &bc_dispersion_pass,     &bc_gather_pass,        &bc_predict_pass,
    &bc_pool_pass,           &bc_target_pass,        &bc_misfit_pass,
    &bc_roughness_pass,      &bc_cluster_sweep_pass, &bc_cluster_members_pass,
    &bc_cluster_split_pass,  &bc_cluster_cells_pass, &bc_cluster_coreset_pass,
    &bc_cluster_count_pass,  &bc_cluster_label_pass, &bc_loo_pass,
    &bc_effects_pass,        &bc_replicate_pass,     &bc_steep_rows_pass,
};

static const bc_task_kind *const tasks[] = {&bc_partition_task, &bc_chain_task};

const bc_pass_kind *bc_pass_kind_named(const char *name) {
    for (size_t i = 0; i < BC_COUNT(passes); i++) {
        if (strcmp(passes[i]->name, name) == 0) {
            return passes[i];
        }
    }
    return NULL;
}

const bc_task_kind *bc_task_kind_named(const char *name) {
    for (size_t i = 0; i < BC_COUNT(tasks); i++) {
        if (strcmp(tasks[i]->name, name) == 0) {
            return tasks[i];
        }
    }
    return NULL;
}
