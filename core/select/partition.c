#include "core/select/partition.h"

#include "core/select/active_set.h"

#include <cblas.h>
#include <stdio.h>
#include <string.h>

/* All tasks have one input, as the draws may be large: this header, an `assignment` for each
 * partition, and then the projection and the posterior where there are any. */
typedef struct {
    char selector[32];
    uint64_t count, memory_budget, has_projection, has_posterior;
} task_header;

typedef struct {
    int64_t first_id; /* by which a task knows its own */
    uint64_t size, max_iterations, seed;
    double share;
} assignment;

/* A task's output: this, and then its rows. */
typedef struct {
    uint64_t stop_reason, iterations;
} task_outcome;

static bc_status refuse_input(bc_error *error) {
    return BC_FAIL(error, BC_ERR_CORRUPT,
                   "A partition's task cannot be read. Run the same version on every machine.");
}

static bc_status run_partition(const bc_data *data, bc_reader input, bc_buffer *output,
                               bc_error *error) {
    const task_header *header = BC_TAKE(&input, task_header, 1);
    const assignment *own = header ? BC_TAKE(&input, assignment, header->count) : NULL;
    if (!own || !memchr(header->selector, 0, sizeof header->selector) || data->rows->count == 0) {
        return refuse_input(error);
    }
    const assignment *end = own + header->count;
    while (own < end && own->first_id != data->rows->ids[0]) {
        own++;
    }
    const bc_selector *selector = bc_selector_named(header->selector);
    if (own == end || !selector) {
        return refuse_input(error);
    }

    BC_SCRATCH(scratch);
    bc_projection projection;
    bc_laplace posterior;
    if (header->has_projection) {
        BC_TRY(bc_projection_unpack(&input, data->model, &projection, error));
    }
    if (header->has_posterior) {
        BC_TRY(bc_laplace_unpack(data->model, &input, &scratch, &posterior, error));
    }
    /* A worker may have less memory than the machine that sent the task. */
    bc_runtime runtime = *data->runtime;
    if (header->memory_budget &&
        (!runtime.memory_budget || header->memory_budget < runtime.memory_budget)) {
        runtime.memory_budget = header->memory_budget;
    }
    bc_data part = *data;
    part.runtime = &runtime;
    bc_selection_problem problem = {.data = &part,
                                    .posterior = header->has_posterior ? &posterior : NULL,
                                    .projection = header->has_projection ? &projection : NULL,
                                    .share = own->share,
                                    .size = own->size,
                                    .max_iterations = own->max_iterations,
                                    .seed = own->seed,
                                    .progress_to = 1};
    bc_selection selection = {.rows = *data->rows, .stop_reason = BC_STOP_CONVERGED};
    if (own->size < data->rows->count) {
        BC_TRY(selector->select(&problem, &scratch, &selection, error));
    }
    task_outcome outcome = {selection.stop_reason, selection.iterations};
    bc_buffer_append(output, &outcome, sizeof outcome);
    bc_rows_pack(&selection.rows, output);
    return bc_buffer_status(output, error);
}

const bc_task_kind bc_partition_task = {"partition", run_partition};

/* Bytes, by when they are in use. */
typedef struct {
    size_t held;                    /* throughout the tasks: the rows, the input and the outputs */
    size_t cutting;                 /* besides those, while the rows are cut */
    size_t task_least, task_wanted; /* besides those, for each running task */
    size_t refit;                   /* afterwards */
} memory_plan;

static size_t posterior_bytes(const bc_model *model) {
    return 3 * (model->dimension + 1) * model->dimension * sizeof(double);
}

static memory_plan plan_memory(const bc_selector *selector, const bc_partitioning *partitioning,
                               const bc_model *model, size_t rows, size_t size, size_t length) {
    size_t count = partitioning->count, row = (model->width + 2) * sizeof(double);
    size_t posterior = posterior_bytes(model);
    size_t draws = length * (model->dimension + 1) * sizeof(double);
    /* A buffer may have twice the room that it uses. */
    memory_plan plan = {.held = (rows + 5 * size) * row + 2 * (draws + posterior) + 1024 * count,
                        .cutting = rows * BC_PARTITION_SCRATCH_BYTES + BC_CHUNK_ROWS * row +
                                   model->work_size * sizeof(double)};
    selector->memory(model, (int64_t)bc_share_of(rows, count, 0), bc_share_of(size, count, 0),
                     length, &plan.task_least, &plan.task_wanted);
    plan.task_least += posterior;
    plan.task_wanted += posterior;
    if (partitioning->merge == BC_MERGE_REFIT) {
        size_t entries = (size + 1) * (length + 1) + bc_projection_work(model);
        plan.refit = entries * sizeof(double) + bc_nnls_memory(size, length, size) + 4 * size * row;
    }
    return plan;
}

void bc_partitioned_memory(const bc_selector *selector, const bc_partitioning *partitioning,
                           const bc_model *model, size_t size, size_t length, size_t threads,
                           size_t *least, size_t *wanted) {
    memory_plan plan =
        plan_memory(selector, partitioning, model, (size_t)model->rows_used, size, length);
    size_t at_once = bc_max(1, bc_min(threads, partitioning->count));
    *least = bc_max(plan.held + bc_max(plan.cutting, plan.task_least), plan.refit);
    *wanted = bc_max(*least, plan.held + at_once * plan.task_wanted);
}

/* Shares the budget among the tasks that run at once. Gives how many to start together: all, unless
 * the budget cannot hold one on every thread. */
static size_t share_budget(const bc_selector *selector, const bc_partitioning *partitioning,
                           const bc_selection_problem *problem, uint64_t *task_budget) {
    const bc_data *data = problem->data;
    *task_budget = 0;
    if (!data->runtime->memory_budget) {
        return partitioning->count;
    }
    memory_plan plan =
        plan_memory(selector, partitioning, data->model, (size_t)bc_data_count(data), problem->size,
                    problem->projection ? problem->projection->length : 0);
    size_t spare = bc_max(data->runtime->memory_budget, plan.held + plan.task_least) - plan.held;
    size_t threads = bc_min(bc_runtime_threads(data->runtime), partitioning->count);
    size_t at_once = bc_min(threads, spare / plan.task_least);
    *task_budget = spare / at_once - posterior_bytes(data->model);
    return at_once < threads ? at_once : partitioning->count;
}

static void pack_input(task_header *header, const bc_selection_problem *problem,
                       const bc_rows *parts, bc_buffer *input) {
    header->has_projection = problem->projection != NULL;
    header->has_posterior = problem->posterior != NULL;
    bc_buffer_append(input, header, sizeof *header);
    double weight = bc_data_weight(problem->data);
    bc_random random = bc_random_stream(problem->seed, "partition seeds", 0);
    for (size_t p = 0; p < header->count; p++) {
        size_t size = bc_share_of(problem->size, header->count, p);
        /* In proportion to size, so that one step a row stays one step a row. */
        size_t iterations = (size_t)((double)problem->max_iterations * size / problem->size);
        assignment own = {parts[p].ids[0], size, bc_max(1, iterations), bc_random_bits(&random),
                          problem->share * bc_rows_total_weight(&parts[p]) / weight};
        bc_buffer_append(input, &own, sizeof own);
    }
    if (problem->projection) {
        bc_projection_pack(problem->projection, problem->data->model, input);
    }
    if (problem->posterior) {
        bc_laplace_pack(problem->data->model, problem->posterior, input);
    }
}

/* Adds a partition's rows to `packed`. The reason that stands is the one that held a partition back
 * the most: its iterations, then its size. */
static bc_status join_output(const bc_buffer *output, bc_selection *selection, bc_buffer *packed,
                             bc_error *error) {
    bc_reader reader = {output->bytes, output->size, false};
    const task_outcome *outcome = BC_TAKE(&reader, task_outcome, 1);
    BC_TRY(bc_reader_status(&reader, error));
    if (outcome->stop_reason == BC_STOP_MAX_ITERATIONS ||
        (outcome->stop_reason == BC_STOP_SIZE && selection->stop_reason == BC_STOP_CONVERGED)) {
        selection->stop_reason = (bc_stop_reason)outcome->stop_reason;
    }
    selection->iterations += outcome->iterations;
    bc_buffer_append(packed, reader.bytes, reader.size);
    return bc_buffer_status(packed, error);
}

/* Selects in every partition, and appends their rows to `packed`. */
static bc_status run_partitions(const bc_selector *selector, const bc_partitioning *partitioning,
                                const bc_selection_problem *problem, bc_selection *selection,
                                bc_buffer *packed, bc_error *error) {
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(input);
    size_t count = partitioning->count;
    bc_rows *parts = BC_NEW(&scratch, bc_rows, count);
    bc_task *tasks = BC_NEW(&scratch, bc_task, count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_partition_rows(partitioning->partitioner, problem, count, &scratch, parts, error));

    task_header header = {.count = count};
    snprintf(header.selector, sizeof header.selector, "%s", selector->name);
    size_t together = share_budget(selector, partitioning, problem, &header.memory_budget);
    pack_input(&header, problem, parts, &input);
    bc_status status = bc_buffer_status(&input, error);
    for (size_t p = 0; p < count; p++) {
        tasks[p] = (bc_task){.rows = &parts[p], .input = input.bytes, .input_size = input.size};
    }

    double each = (problem->progress_to - problem->progress_from) / count;
    for (size_t first = 0; first < count && status == BC_OK; first += together) {
        size_t end = bc_min(count, first + together);
        bc_task_batch batch = {.kind = &bc_partition_task,
                               .model = problem->data->model,
                               .runtime = problem->data->runtime,
                               .tasks = tasks + first,
                               .count = end - first,
                               .stage = "select",
                               .progress_from = problem->progress_from + each * first,
                               .progress_to = problem->progress_from + each * end};
        status = bc_tasks_run(&batch, error);
    }
    for (size_t p = 0; p < count; p++) {
        if (status == BC_OK) {
            status = join_output(&tasks[p].output, selection, packed, error);
        }
        bc_buffer_free(&tasks[p].output);
    }
    return status;
}

/* Solves the union's weights against the sum of all rows' vectors, and drops those that become 0.
 */
static bc_status refit(const bc_selection_problem *problem, bc_selection *selection,
                       bc_error *error) {
    BC_SCRATCH(scratch);
    bc_rows *rows = &selection->rows, all = *rows;
    size_t length = problem->projection->length, entries = all.count * length;
    double *vectors = BC_RESERVE(&scratch, double, entries);
    double *sum = BC_NEW(&scratch, double, length);
    bc_nnls_solution solution = {.weights = BC_NEW(&scratch, double, all.count)};
    BC_TRY(bc_arena_status(&scratch, error));
    bc_data chosen = bc_data_of_rows(problem->data, &all);
    BC_TRY(bc_project_rows(problem->projection, &chosen, vectors, error));
    if (!problem->target) {
        BC_TRY(bc_projection_target(problem->projection, problem->data, sum, error));
    }
    const double *target = problem->target ? problem->target : sum;
    double target_norm = cblas_dnrm2(length, target, 1);
    bc_nnls_problem least_squares = {.count = all.count,
                                     .length = length,
                                     .target = target,
                                     .size = all.count,
                                     .max_iterations = 10 * all.count,
                                     .least_norm =
                                         1e-3 * target_norm / bc_data_weight(problem->data)};
    BC_TRY(bc_nnls_solve(&least_squares, vectors, problem->data->runtime, &solution, error));

    if (solution.residual <= 1e-8 * target_norm) {
        selection->stop_reason = BC_STOP_CONVERGED;
    }
    rows->count = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (solution.weights[i] > 0) {
            bc_rows_append(rows, &all, i, solution.weights[i]);
        }
    }
    /* Where the vectors add up to nothing there is nothing to fit, and the union stands. */
    if (rows->count == 0) {
        rows->count = all.count;
    }
    return BC_OK;
}

bc_status bc_select_partitioned(const bc_selector *selector, const bc_partitioning *partitioning,
                                const bc_selection_problem *problem, bc_arena *arena,
                                bc_selection *selection, bc_error *error) {
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(packed);
    *selection = (bc_selection){.stop_reason = BC_STOP_CONVERGED};
    BC_TRY(run_partitions(selector, partitioning, problem, selection, &packed, error));
    bc_rows joined;
    BC_TRY(bc_rows_unpack(packed.bytes, packed.size, problem->data->model->width, &scratch, &joined,
                          error));
    BC_TRY(bc_rows_sorted(&joined, arena, &selection->rows, error));
    return partitioning->merge == BC_MERGE_REFIT ? refit(problem, selection, error) : BC_OK;
}
