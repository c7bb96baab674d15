/* Importance sampling (Campbell and Broderick 2019): draw rows with replacement, in proportion to
 * weight times norm, and weight each by its count over its expected count. */
#include "core/select/support.h"

static size_t own_bytes(const bc_model *model, size_t size) {
    return size * sizeof(double) * (3 * model->width + 12);
}

static void importance_memory(const bc_model *model, int64_t rows, size_t size, size_t length,
                              size_t *least, size_t *wanted) {
    bc_vectors_memory(model, rows, length, false, least, wanted);
    *least += own_bytes(model, size);
    *wanted += own_bytes(model, size);
}

/* The first row whose running total reaches `level`. */
static size_t row_at(const double *totals, size_t count, double level) {
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (totals[middle] < level) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bc_status importance_select(const bc_selection_problem *problem, bc_arena *arena,
                                   bc_selection *selection, bc_error *error) {
    BC_SCRATCH(scratch);
    size_t draws = bc_min(problem->size, problem->max_iterations);
    size_t *indices = BC_NEW(&scratch, size_t, draws);
    double *weights = BC_NEW(&scratch, double, draws);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_vectors vectors;
    BC_TRY(bc_vectors_open(problem->data, problem->projection->length,
                           own_bytes(problem->data->model, draws), false, &scratch, &vectors,
                           error));
    BC_TRY(bc_vectors_project(&vectors, problem->projection, error));

    double *totals = vectors.products, total = 0;
    for (size_t i = 0; i < vectors.rows.count; i++) {
        totals[i] = total += vectors.rows.weights[i] * vectors.norms[i];
    }
    selection->stop_reason = draws < problem->size ? BC_STOP_MAX_ITERATIONS : BC_STOP_SIZE;
    if (total == 0) {
        selection->stop_reason = BC_STOP_CONVERGED;
        draws = 0;
    }
    bc_random random = bc_random_stream(problem->seed, "importance", 0);
    for (size_t k = 0; k < draws; k++) {
        indices[k] = row_at(totals, vectors.rows.count, total * bc_random_uniform(&random));
        weights[k] = bc_vectors_weight(&vectors, indices[k], 1 / (double)draws);
    }
    selection->iterations = draws;
    return bc_support_rows(&vectors, indices, weights, draws, arena, &selection->rows, error);
}

const bc_selector bc_importance_selector = {
    .name = "importance", .select = importance_select, .memory = importance_memory};
