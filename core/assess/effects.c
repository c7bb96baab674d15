#include "core/assess/effects.h"

#include "core/assess/census.h"
#include "core/base/simd.h"
#include "core/model/design/sweep.h"

#include <string.h>

static const char stage[] = "averaging";

/* The pass's sums are these, a weight a stratum, a count a value, and then the means' totals. A
 * block's record is the last row that it read. */
enum { ABRUPT, WEIGHTS };
/* The slope is tested for a jump with a step this many times shorter. */
enum { SHORTER = 16 };

typedef struct {
    const bc_block *block;
    bc_effects_plan plan;
    size_t width;
    double *impossible, *totals, last_row;
    const bc_binding *view;
    bc_override override;
    bc_rows rows[2];
    double *means[3];
    /* The chunk's rows, in order of stratum. */
    size_t count, starts[BC_MOST_STRATA + 2];
    int64_t ids[BC_CHUNK_ROWS];
    double weights[BC_CHUNK_ROWS], own[BC_CHUNK_ROWS], set[BC_CHUNK_ROWS];
} averager;

static bool feeds_mean(const bc_table_reader *reader, size_t variable, const bc_column *column) {
    const bc_design *design = reader->design;
    const bc_bound_source *sources = reader->variables[variable].sources;
    bool found = false;
    for (size_t s = 0; sources && s < design->variables[variable].source_count; s++) {
        found |= sources[s].column == column;
    }
    return found && !design->variables[variable].filters && !bc_is_outcome(design, variable) &&
           (ptrdiff_t)variable != design->weights;
}

bc_column_role bc_role_of_column(const bc_data *data, const bc_column *column) {
    const bc_table_reader *reader = bc_binding_reader(data->binding);
    bc_column_role role = {0};
    for (size_t v = 0; v < reader->design->variable_count; v++) {
        const bc_variable *variable = &reader->design->variables[v];
        if (feeds_mean(reader, v, column)) {
            role.read = true;
            role.stepwise |= variable->factor;
            if (variable->factor && !variable->program && !variable->sources->equals) {
                role.levels = &variable->levels;
            }
        }
    }
    return role;
}

size_t bc_effects_width(const bc_model *model, const bc_effects_plan *plan) {
    return (plan->value_count + (plan->slope_scale > 0)) * plan->strata.count *
           bc_outcome_count(model);
}

static size_t head_size(const bc_effects_plan *plan) {
    return WEIGHTS + plan->strata.count + plan->value_count;
}

static size_t means_size(const bc_model *model) {
    return bc_max(model->classes.count, 1) * BC_CHUNK_ROWS;
}

size_t bc_effects_memory(const bc_model *model, const bc_effects_plan *plan, size_t threads) {
    size_t sums = head_size(plan) + plan->draws.count * bc_effects_width(model, plan);
    size_t own = sizeof(averager) / sizeof(double) + 3 * means_size(model) +
                 2 * (model->width + 2) * (BC_CHUNK_ROWS + 8) + 2 * sums;
    return bc_fitted_pass_memory(model, plan->draws.count, own, threads) + sums * sizeof(double);
}

static bc_status begin(bc_block *block, bc_error *error) {
    const bc_model *model = block->model;
    averager *self = block->state = BC_NEW(block->arena, averager, 1);
    BC_TRY(bc_arena_status(block->arena, error));
    bc_effects_plan *plan = &self->plan;
    bc_reader input = block->input;
    const double *slope_scale = BC_TAKE(&input, double, 1);
    plan->column = bc_take_column(&input, block->data);
    plan->values = bc_take_numbers(&input, &plan->value_count);
    plan->strata = bc_take_strata(&input, block->data);
    plan->draws = bc_take_draws(&input, model);
    BC_TRY(bc_reader_status(&input, error));
    plan->slope_scale = *slope_scale;
    self->block = block;
    self->width = bc_effects_width(model, plan);
    self->impossible = block->sums + WEIGHTS + plan->strata.count;
    self->totals = block->sums + head_size(plan);
    self->override = (bc_override){plan->column, self->set};
    self->view = bc_binding_override(block->data->binding, &self->override, block->arena);
    for (size_t k = 0; k < BC_COUNT(self->rows); k++) {
        self->rows[k] = bc_rows_new(block->arena, BC_CHUNK_ROWS + 8, model->width);
    }
    for (size_t k = 0; k < BC_COUNT(self->means); k++) {
        self->means[k] = BC_NEW(block->arena, double, means_size(model));
    }
    return BC_OK;
}

static void order_by_stratum(averager *self, const bc_rows *chunk) {
    const bc_data *data = self->block->data;
    const bc_strata *strata = &self->plan.strata;
    size_t of_row[BC_CHUNK_ROWS], next[BC_MOST_STRATA + 2] = {0};
    for (size_t i = 0; i < chunk->count; i++) {
        of_row[i] = bc_stratum_of(data, strata, chunk->ids[i]);
        next[of_row[i] + 1]++;
        self->block->sums[WEIGHTS + of_row[i]] += chunk->weights[i];
    }
    for (size_t g = 0; g < strata->count; g++) {
        next[g + 1] += next[g];
    }
    memcpy(self->starts, next, sizeof next);
    self->count = chunk->count;
    for (size_t i = 0; i < chunk->count; i++) {
        size_t at = next[of_row[i]]++;
        self->ids[at] = chunk->ids[i];
        self->weights[at] = chunk->weights[i];
        self->own[at] = bc_value_in_row(data, self->plan.column, chunk->ids[i]);
    }
}

/* Reads the chunk with the column at self->set. */
static const bc_rows *load(averager *self, size_t slot) {
    bc_binding_gather(self->view, self->ids, self->count, &self->rows[slot], self->block->work);
    return &self->rows[slot];
}

/* [outcome × row] */
static double *predict(const averager *self, const bc_rows *rows, size_t draw, size_t slot) {
    const bc_model *model = self->block->model;
    model->family->predict_mean(model, rows, self->plan.draws.thetas + draw * model->dimension,
                                self->means[slot], self->block->work);
    return self->means[slot] + bc_first_outcome(model) * rows->count;
}

BC_KERNEL static void add_means(const averager *self, const double *means, const double *weights,
                                size_t draw, size_t setting) {
    size_t outcomes = bc_outcome_count(self->block->model), strata = self->plan.strata.count;
    double *totals = self->totals + draw * self->width + setting * strata * outcomes;
    for (size_t k = 0; k < outcomes; k++, means += self->count) {
        for (size_t g = 0; g < strata; g++) {
            size_t first = self->starts[g], end = self->starts[g + 1];
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (size_t i = first; i < end; i++) {
                sum += weights[i] * means[i];
            }
            totals[g * outcomes + k] += sum;
        }
    }
}

static size_t count_impossible(const averager *self) {
    const bc_table_reader *reader = bc_binding_reader(self->view);
    bc_row_subset rows = {.ids = self->ids, .count = self->count};
    size_t most = 0;
    for (size_t v = 0; v < reader->design->variable_count; v++) {
        if (!feeds_mean(reader, v, self->plan.column)) {
            continue;
        }
        bool factor = reader->design->variables[v].factor;
        const double *values = factor ? bc_read_levels(reader, v, &rows, self->block->work)
                                      : bc_read_values(reader, v, &rows, self->block->work);
        size_t count = 0;
        for (size_t i = 0; i < rows.count; i++) {
            count += !isfinite(values[i]) || (factor && values[i] < 0);
        }
        most = bc_max(most, count);
    }
    return most;
}

static void add_value(averager *self, size_t index) {
    for (size_t i = 0; i < self->count; i++) {
        self->set[i] = self->plan.values[index];
    }
    size_t impossible = count_impossible(self);
    self->impossible[index] += impossible;
    const bc_rows *rows = impossible ? NULL : load(self, 0);
    for (size_t s = 0; rows && s < self->plan.draws.count; s++) {
        add_means(self, predict(self, rows, s, 0), self->weights, s, index);
    }
}

/* Short beside the column's spread and the value itself, and long beside rounding. */
static double step_at(const averager *self, size_t i) {
    double size = fabs(self->own[i]), scale = self->plan.slope_scale;
    double step = size > 0 ? fmin(1e-6 * scale, 1e-3 * size) : 1e-6 * scale;
    return fmax(step, fmax(1e-10 * scale, 1e-12 * size));
}

static const double *probe(averager *self, double steps, size_t slot) {
    for (size_t i = 0; i < self->count; i++) {
        self->set[i] = self->own[i] + steps * step_at(self, i);
    }
    return predict(self, load(self, 0), 0, slot);
}

/* Marks the rows whose mean, at the first draw, is not straight over one step to this side. */
static void find_jumps(averager *self, const double *here, double side, bool *jumps) {
    const bc_model *model = self->block->model;
    const double *far = probe(self, side, 1), *near = probe(self, side / SHORTER, 2);
    for (size_t k = 0; k < bc_outcome_count(model) * self->count; k++) {
        double change = far[k] - here[k], rounding = 1e-9 * (fabs(here[k]) + model->response_scale);
        double curvature = fabs(change - SHORTER * (near[k] - here[k]));
        jumps[k % self->count] |=
            !(isfinite(curvature) && curvature <= fabs(change) / 2 + rounding);
    }
}

/* A central difference. A row at a jump, or at the edge of a term's domain, takes the slope beside
 * it: across the jump, the difference would be as large as the step is short. */
static void add_slopes(averager *self) {
    bool below[BC_CHUNK_ROWS] = {0}, above[BC_CHUNK_ROWS] = {0};
    const double *here = probe(self, 0, 0);
    find_jumps(self, here, -1, below);
    find_jumps(self, here, 1, above);
    double highs[BC_CHUNK_ROWS], factors[BC_CHUNK_ROWS];
    for (size_t i = 0; i < self->count; i++) {
        double center = below[i] ? 2 : above[i] ? -2 : 0, step = step_at(self, i);
        self->set[i] = self->own[i] + (center - 1) * step;
        highs[i] = self->own[i] + (center + 1) * step;
        factors[i] = self->weights[i] / (highs[i] - self->set[i]);
        self->block->sums[ABRUPT] += center != 0;
    }
    const bc_rows *low = load(self, 0);
    memcpy(self->set, highs, self->count * sizeof *highs);
    const bc_rows *high = load(self, 1);
    size_t size = bc_outcome_count(self->block->model) * self->count;
    for (size_t s = 0; s < self->plan.draws.count; s++) {
        const double *from = predict(self, low, s, 0);
        double *change = predict(self, high, s, 1);
#pragma omp simd
        for (size_t k = 0; k < size; k++) {
            change[k] -= from[k];
        }
        add_means(self, change, factors, s, self->plan.value_count);
    }
}

static bc_status add(bc_block *block, const bc_rows *chunk, bc_error *error) {
    averager *self = block->state;
    order_by_stratum(self, chunk);
    for (size_t v = 0; v < self->plan.value_count; v++) {
        add_value(self, v);
        BC_TRY(bc_checkpoint(block->data->runtime, error));
    }
    if (self->plan.slope_scale > 0) {
        add_slopes(self);
    }
    self->last_row = chunk->ids[chunk->count - 1];
    return BC_OK;
}

static bc_status end(bc_block *block, bc_error *error) {
    const averager *self = block->state;
    bc_buffer_append(block->records, &self->last_row, self->count ? sizeof self->last_row : 0);
    return bc_buffer_status(block->records, error);
}

const bc_pass_kind bc_effects_pass = {.name = "effects", .begin = begin, .add = add, .end = end};

static bc_status report(void *data, const void *records, size_t size, bc_error *error) {
    return bc_reach_row(data, stage, size < sizeof(double) ? 0 : *(const double *)records, error);
}

bc_status bc_find_effects(const bc_data *data, const bc_effects_plan *plan, bc_arena *arena,
                          bc_effects *effects, bc_error *error) {
    BC_SCRATCH_BUFFER(input);
    bc_buffer_append(&input, &plan->slope_scale, sizeof plan->slope_scale);
    bc_pack_column(&input, plan->column);
    bc_pack_numbers(&input, plan->values, plan->value_count);
    bc_pack_strata(&input, &plan->strata);
    bc_pack_draws(&input, data->model, plan->draws);
    BC_TRY(bc_buffer_status(&input, error));
    size_t width = bc_effects_width(data->model, plan), size = plan->draws.count * width;
    double *sums = BC_NEW(arena, double, head_size(plan) + size);
    BC_TRY(bc_arena_status(arena, error));
    bc_pass pass = {.kind = &bc_effects_pass,
                    .data = data,
                    .input = input.bytes,
                    .input_size = input.size,
                    .sums = sums,
                    .sum_count = head_size(plan) + size,
                    .consume = report,
                    .context = (void *)data};
    bc_progress(data->runtime, stage, 0);
    BC_TRY(bc_pass_run(&pass, error));

    size_t strata = plan->strata.count, outcomes = bc_outcome_count(data->model);
    *effects = (bc_effects){sums + head_size(plan), width, sums + WEIGHTS + strata, sums[ABRUPT]};
    for (size_t k = 0; k < size; k++) {
        size_t setting = k % width / outcomes / strata;
        bool possible = setting == plan->value_count || effects->impossible[setting] == 0;
        effects->means[k] /= possible ? sums[WEIGHTS + k / outcomes % strata] : NAN;
    }
    return BC_OK;
}
