#include "core/select/support.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* The arrays, and the copies of the rows that bc_support_rows makes. */
static size_t own_bytes(const bc_model *model, size_t capacity, size_t length) {
    return sizeof(double) * (capacity * (length + 3 * model->width + 12) + 2 * length);
}

void bc_support_memory(const bc_model *model, int64_t rows, size_t capacity, size_t length,
                       size_t *least, size_t *wanted) {
    bc_vectors_memory(model, rows, length, true, least, wanted);
    *least += own_bytes(model, capacity, length);
    *wanted += own_bytes(model, capacity, length);
}

bc_status bc_support_open(const bc_selection_problem *problem, size_t capacity, size_t reserved,
                          bc_arena *arena, bc_support *support, bc_error *error) {
    size_t length = problem->projection->length, entries = capacity * length;
    *support = (bc_support){.problem = problem,
                            .indices = BC_NEW(arena, size_t, capacity),
                            .amounts = BC_NEW(arena, double, capacity),
                            .units = BC_RESERVE(arena, double, entries),
                            .sum = BC_NEW(arena, double, length),
                            .residual = BC_NEW(arena, double, length)};
    BC_TRY(bc_arena_status(arena, error));
    reserved += own_bytes(problem->data->model, capacity, length);
    BC_TRY(bc_vectors_open(problem->data, length, reserved, true, arena, &support->vectors, error));
    return bc_vectors_project(&support->vectors, problem->projection, error);
}

static double *unit_at(const bc_support *support, size_t place) {
    return support->units + place * support->vectors.length;
}

size_t bc_support_find(const bc_support *support, size_t index) {
    size_t place = 0;
    while (place < support->count && support->indices[place] != index) {
        place++;
    }
    return place;
}

bc_status bc_support_add(bc_support *support, size_t index, size_t *place, bc_error *error) {
    *place = bc_support_find(support, index);
    if (*place < support->count) {
        return BC_OK;
    }
    support->indices[*place] = index;
    support->amounts[*place] = 0;
    support->count++;
    return bc_vectors_units(&support->vectors, &index, 1, unit_at(support, *place), error);
}

void bc_support_remove(bc_support *support, size_t place) {
    size_t last = --support->count;
    support->indices[place] = support->indices[last];
    support->amounts[place] = support->amounts[last];
    memmove(unit_at(support, place), unit_at(support, last),
            support->vectors.length * sizeof(double));
}

void bc_support_multiply(const bc_support *support, const double *direction, double *products) {
    size_t length = support->vectors.length;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, support->count, length, 1, support->units, length,
                direction, 1, 0, products, 1);
}

void bc_support_combine(const bc_support *support, const double *amounts, double *sum) {
    size_t length = support->vectors.length;
    memset(sum, 0, length * sizeof(double));
    cblas_dgemv(CblasRowMajor, CblasTrans, support->count, length, 1, support->units, length,
                amounts, 1, 1, sum, 1);
}

double bc_support_measure(bc_support *support, const double *amounts) {
    const bc_vectors *vectors = &support->vectors;
    bc_support_combine(support, amounts, support->residual);
    for (size_t s = 0; s < vectors->length; s++) {
        support->residual[s] = vectors->goal[s] - support->residual[s];
    }
    return cblas_dnrm2(vectors->length, support->residual, 1);
}

void bc_support_step(bc_support *support, size_t place, double keep, double add) {
    const double *unit = unit_at(support, place);
    for (size_t s = 0; s < support->vectors.length; s++) {
        support->sum[s] = keep * support->sum[s] + add * unit[s];
    }
    cblas_dscal(support->count, keep, support->amounts, 1);
    support->amounts[place] += add;
}

bc_status bc_support_pick(bc_support *support, const double *direction, bc_score *score,
                          const void *context, double floor, size_t *place, bc_error *error) {
    bc_vectors *vectors = &support->vectors;
    bool full = support->count >= support->problem->size;
    if (full) {
        bc_support_multiply(support, direction, vectors->products);
    } else {
        BC_TRY(bc_vectors_multiply(vectors, direction, error));
    }
    size_t candidates = full ? support->count : vectors->rows.count, best = SIZE_MAX;
    for (size_t k = 0; k < candidates; k++) {
        size_t index = full ? support->indices[k] : k;
        double value = score ? score(context, index, vectors->products[k]) : vectors->products[k];
        if (value > floor) {
            floor = value;
            best = index;
        }
    }
    *place = SIZE_MAX;
    return best == SIZE_MAX ? BC_OK : bc_support_add(support, best, place, error);
}

bc_status bc_support_checkpoint(const bc_support *support, size_t iteration, bc_error *error) {
    const bc_selection_problem *problem = support->problem;
    /* Most runs end long before max_iterations, so the first `size` count for half. */
    double early = (double)iteration / (double)(iteration + problem->size);
    double done = fmax(early, (double)iteration / (double)problem->max_iterations);
    bc_progress(problem->data->runtime, "select",
                problem->progress_from + done * (problem->progress_to - problem->progress_from));
    return bc_checkpoint(problem->data->runtime, error);
}

bc_stop_reason bc_support_stop_reason(const bc_support *support, double distance,
                                      size_t iterations) {
    size_t chosen = 0;
    for (size_t k = 0; k < support->count; k++) {
        chosen += support->amounts[k] > 0;
    }
    if (distance <= support->vectors.tolerance) {
        return BC_STOP_CONVERGED;
    }
    if (chosen >= support->problem->size) {
        return BC_STOP_SIZE;
    }
    return iterations < support->problem->max_iterations ? BC_STOP_CONVERGED
                                                         : BC_STOP_MAX_ITERATIONS;
}

/* Where the vectors add up to nothing, no row is needed. A coreset has one all the same, and the
 * shortest vector does the least harm. */
static bc_status shortest_row(const bc_vectors *vectors, bc_arena *arena, bc_rows *rows,
                              bc_error *error) {
    size_t index = 0;
    for (size_t i = 1; i < vectors->rows.count; i++) {
        index = vectors->norms[i] < vectors->norms[index] ? i : index;
    }
    BC_TRY(bc_vectors_gather(vectors, &index, 1, arena, rows, error));
    rows->weights[0] = vectors->rows.weights[index];
    return BC_OK;
}

bc_status bc_support_rows(const bc_vectors *vectors, const size_t *indices, const double *weights,
                          size_t count, bc_arena *arena, bc_rows *rows, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_rows all, chosen = bc_rows_new(&scratch, count, vectors->data->model->width);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_vectors_gather(vectors, indices, count, &scratch, &all, error));
    for (size_t k = 0; k < count; k++) {
        if (weights[k] > 0) {
            bc_rows_append(&chosen, &all, k, weights[k]);
        }
    }
    return chosen.count > 0 ? bc_rows_sorted(&chosen, arena, rows, error)
                            : shortest_row(vectors, arena, rows, error);
}

bc_status bc_support_finish(bc_support *support, double distance, size_t iterations,
                            bc_arena *arena, bc_selection *selection, bc_error *error) {
    selection->stop_reason = bc_support_stop_reason(support, distance, iterations);
    selection->iterations = iterations;
    for (size_t k = 0; k < support->count; k++) {
        support->amounts[k] =
            bc_vectors_weight(&support->vectors, support->indices[k], support->amounts[k]);
    }
    return bc_support_rows(&support->vectors, support->indices, support->amounts, support->count,
                           arena, &selection->rows, error);
}
