/* A uniform sample, which is what a coreset has to beat. */
#include "core/model/walk.h"
#include "core/select/selector.h"

#include <math.h>

/* A row of weight 3 is three rows, so rows are drawn in proportion to their weight, with
 * replacement: ascending uniform points are laid along the running sum of the weights. */
typedef struct {
    bc_rows *sample;
    bc_random *random;
    double total, passed;
    double beyond; /* the weight that lies past the next point */
} weighted_draw;

static void lay_next_point(weighted_draw *draw) {
    size_t left = bc_max(draw->sample->stride - draw->sample->count, 1);
    draw->beyond *= pow(bc_random_uniform(draw->random), 1.0 / left);
}

static void draw_from_chunk(void *context, const bc_rows *chunk, const int64_t *positions,
                            double *work) {
    (void)positions, (void)work;
    weighted_draw *draw = context;
    bc_rows *sample = draw->sample;
    for (size_t i = 0; i < chunk->count; i++) {
        draw->passed += chunk->weights[i];
        while (sample->count < sample->stride && draw->total - draw->beyond < draw->passed) {
            bc_rows_append(sample, chunk, i, draw->total / sample->stride);
            lay_next_point(draw);
        }
    }
}

static bc_status sample_by_weight(const bc_selection_problem *problem, bc_random *random,
                                  bc_arena *arena, bc_rows *sample, bc_error *error) {
    *sample = bc_rows_new(arena, problem->size, problem->data->model->width);
    BC_TRY(bc_arena_status(arena, error));
    double total = bc_data_weight(problem->data);
    weighted_draw draw = {.sample = sample, .random = random, .total = total, .beyond = total};
    lay_next_point(&draw);
    return bc_data_walk(problem->data, draw_from_chunk, &draw, error);
}

static bc_status select_uniformly(const bc_selection_problem *problem, bc_arena *arena,
                                  bc_selection *selection, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_random random = bc_random_stream(problem->seed, "uniform", 0);
    bc_rows sample;
    BC_TRY(problem->data->model->weighted
               ? sample_by_weight(problem, &random, &scratch, &sample, error)
               : bc_data_sample(problem->data, problem->size, &random, &scratch, &sample, error));
    *selection = (bc_selection){.stop_reason = BC_STOP_SIZE};
    return bc_rows_sorted(&sample, arena, &selection->rows, error);
}

static void uniform_memory(const bc_model *model, int64_t rows, size_t size, size_t length,
                           size_t *least, size_t *wanted) {
    (void)length;
    *least = *wanted = 3 * bc_min((size_t)rows, size) * (model->width + 4) * sizeof(double);
}

const bc_selector bc_uniform_selector = {.name = "uniform",
                                         .ignores_vectors = true,
                                         .select = select_uniformly,
                                         .memory = uniform_memory};
