#include "core/select/partitioner.h"

#include "core/model/walk.h"
#include "core/select/rank.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The mode stands for the maximum-likelihood estimate, which separated classes do not have. */
static void likelihood_rates(const bc_selection_problem *problem, const bc_rows *chunk,
                             double *rates, double *work) {
    const bc_model *model = problem->data->model;
    model->family->log_likelihood(model, chunk, problem->posterior->mode, 1, rates, work);
    for (size_t i = 0; i < chunk->count; i++) {
        rates[i] = fabs(rates[i]);
    }
}

static const bc_partitioner partitioners[] = {{"random", NULL}, {"ml", likelihood_rates}};

const bc_partitioner *bc_partitioner_named(const char *name) {
    for (size_t k = 0; k < BC_COUNT(partitioners); k++) {
        if (strcmp(partitioners[k].name, name) == 0) {
            return &partitioners[k];
        }
    }
    return NULL;
}

bool bc_partitioner_needs_parameters(const bc_partitioner *partitioner) {
    return partitioner->rates != NULL;
}

typedef struct {
    const bc_partitioner *partitioner;
    const bc_selection_problem *problem;
    bc_ranked *order;
    uint32_t *labels; /* each row's part */
    bc_rows *parts;
    size_t rows, count, next;
} cutting;

/* Each row arrives after an exponential time of its rate, and the order of arrival is a sample
 * without replacement. A row's weight plays no part: its copies would have the same rate. */
static void draw_arrivals(void *context, const bc_rows *chunk, const int64_t *positions,
                          double *work) {
    cutting *cut = context;
    double rates[BC_CHUNK_ROWS] = {0};
    if (cut->partitioner->rates) {
        cut->partitioner->rates(cut->problem, chunk, rates, work);
    }
    bc_random random = bc_random_stream(cut->problem->seed, "partition", (uint64_t)positions[0]);
    for (size_t i = 0; i < chunk->count; i++, cut->next++) {
        double rate = fmin(fmax(rates[i], DBL_EPSILON), 1 / DBL_EPSILON);
        cut->order[cut->next] = (bc_ranked){log(bc_random_uniform(&random)) / rate, cut->next};
    }
}

static size_t first_row_of(const cutting *cut, size_t part) {
    return part * (cut->rows / cut->count) + bc_min(part, cut->rows % cut->count);
}

/* Labels the rows of the parts from `low` to below `high`, by halving. */
static bc_status label_rows(cutting *cut, size_t low, size_t high, bc_error *error) {
    BC_TRY(bc_checkpoint(cut->problem->data->runtime, error));
    size_t first = first_row_of(cut, low), end = first_row_of(cut, high);
    if (high - low == 1) {
        for (size_t k = first; k < end; k++) {
            cut->labels[cut->order[k].index] = (uint32_t)low;
        }
        return BC_OK;
    }
    size_t middle = low + (high - low) / 2;
    bc_rank_split(cut->order + first, end - first, first_row_of(cut, middle) - first);
    BC_TRY(label_rows(cut, low, middle, error));
    return label_rows(cut, middle, high, error);
}

static void deal_rows(void *context, const bc_rows *chunk, const int64_t *positions, double *work) {
    (void)positions, (void)work;
    cutting *cut = context;
    for (size_t i = 0; i < chunk->count; i++) {
        bc_rows_append(&cut->parts[cut->labels[cut->next++]], chunk, i, chunk->weights[i]);
    }
}

bc_status bc_partition_rows(const bc_partitioner *partitioner, const bc_selection_problem *problem,
                            size_t count, bc_arena *arena, bc_rows *parts, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_data *data = problem->data;
    size_t rows = (size_t)bc_data_count(data);
    cutting cut = {.partitioner = partitioner,
                   .problem = problem,
                   .order = BC_RESERVE(&scratch, bc_ranked, rows),
                   .labels = BC_RESERVE(&scratch, uint32_t, rows),
                   .parts = parts,
                   .rows = rows,
                   .count = count};
    for (size_t part = 0; part < count; part++) {
        parts[part] = bc_rows_new(arena, bc_share_of(rows, count, part), data->model->width);
    }
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(bc_data_walk(data, draw_arrivals, &cut, error));
    BC_TRY(label_rows(&cut, 0, count, error));
    cut.next = 0;
    return bc_data_walk(data, deal_rows, &cut, error);
}
