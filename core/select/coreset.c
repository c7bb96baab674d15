#include "core/select/coreset.h"

#include "core/select/misfit.h"
#include "core/select/stand_in.h"

#include <math.h>

enum {
    MOST_REFINEMENTS = 3,
    /* Fewer rows than this can match a posterior at its mode, and yet have another. */
    SAFE_SIZE = 40,
    MOST_SAFE_SIZE = 200,
    /* Selections after which a size that does not bind is no longer raised. */
    MOST_ATTEMPTS = 12,
    LEAST_FIRST_SIZE = 32,
    MOST_FIRST_SIZE = 400,
    /* A refining selector is taken past this size in steps, as it has often converged by then. */
    MOST_DIRECT_SIZE = 1000,
    MOST_REFINED_SIZE = BC_MOST_DRAWS / 3
};

size_t bc_default_draws(size_t size) {
    return bc_min(bc_max(3 * size, BC_LEAST_DRAWS), BC_MOST_DRAWS);
}

size_t bc_default_iterations(size_t size) {
    return 10 * size;
}

static bool refines(const bc_coreset_settings *settings) {
    return settings->selector->refines && !settings->partitioning.partitioner;
}

static size_t last_size(const bc_model *model, const bc_coreset_settings *settings) {
    size_t size = bc_min(settings->size, (size_t)model->rows_used);
    return refines(settings) && size < (size_t)model->rows_used ? bc_min(size, MOST_REFINED_SIZE)
                                                                : size;
}

static size_t first_size(const bc_model *model, const bc_coreset_settings *settings) {
    size_t last = last_size(model, settings);
    if (settings->target_kl == 0) {
        bool in_steps = refines(settings) && last < (size_t)model->rows_used;
        return in_steps ? bc_min(last, MOST_DIRECT_SIZE) : last;
    }
    /* Matching a gradient and a Hessian takes d (d + 3) / 2 rows. A refining selector stops short
     * of its size by itself. */
    size_t d = model->dimension;
    size_t guess = refines(settings) ? bc_min(3 * d * (d + 3) / 4, MOST_FIRST_SIZE) : 0;
    return bc_min(bc_max(bc_max(guess, LEAST_FIRST_SIZE), settings->partitioning.count), last);
}

static size_t draws_for(const bc_coreset_settings *settings, size_t size) {
    size_t usual = bc_default_draws(size), given = settings->draws;
    bool chosen = given != 0 && given != bc_default_draws(settings->size);
    return chosen ? given : usual;
}

/* What a selector cannot use of the budget: the posteriors, the draws and the coresets. */
static size_t reserved_memory(const bc_model *model, const bc_coreset_settings *settings,
                              size_t size) {
    size_t draws = settings->selector->ignores_vectors ? 0 : draws_for(settings, size);
    size_t rows = 4 * size + (refines(settings) ? bc_stand_in_size(model, draws) : 0);
    size_t values = 3 * draws * (model->dimension + 3) + rows * (model->width + 2);
    return bc_quality_memory(model) + values * sizeof(double);
}

static void memory_at(const bc_model *model, const bc_coreset_settings *settings, size_t size,
                      size_t evidence, size_t threads, size_t *least, size_t *wanted) {
    size_t length = draws_for(settings, size) + evidence;
    length = model->family->input == BC_INPUT_DRAWS ? bc_min(length, model->width) : length;
    if (size >= (size_t)model->rows_used) {
        *least = *wanted = 0;
    } else if (settings->partitioning.partitioner) {
        bc_partitioned_memory(settings->selector, &settings->partitioning, model, size, length,
                              threads, least, wanted);
    } else {
        settings->selector->memory(model, model->rows_used, size, length, least, wanted);
    }
    *least += reserved_memory(model, settings, size);
    *wanted += reserved_memory(model, settings, size);
}

void bc_selector_search_memory(const bc_model *model, const bc_coreset_settings *settings,
                               size_t threads, size_t *least, size_t *wanted) {
    size_t last = last_size(model, settings), unused = 0, selecting = 0;
    memory_at(model, settings, first_size(model, settings), 0, threads, least, wanted);
    /* Taking every row needs no selector, but the sizes before it do. */
    if (first_size(model, settings) < (size_t)model->rows_used) {
        memory_at(model, settings, bc_min(last, (size_t)model->rows_used - 1),
                  refines(settings) ? BC_MOST_EVIDENCE : 0, threads, &unused, &selecting);
    }
    *wanted = bc_max(*wanted, selecting);
}

/* One selection and its check, with the memory that they own. */
typedef struct {
    bc_arena arena;
    bc_selection selection;
    bc_quality quality;
} attempt;

typedef struct {
    const bc_coreset_settings *settings;
    const bc_reference *reference;
    double goal; /* the KL that ends the search */
    /* KL ≈ residual² / 2, and is a few times higher at draws that the selector has not seen. So it
     * aims this many times below the target, and further whenever that was not enough. */
    double margin;
    size_t least_size;
    size_t attempts;
    double progress;
    attempt best;
    bc_evidence evidence; /* of the latest checks */
    bc_stand_in stand_in;
    bool size_binds; /* in the latest selection */
} search;

static bool fits_in_memory(const search *s, size_t size, size_t evidence) {
    const bc_data *data = s->reference->data;
    size_t least = 0, wanted = 0, budget = data->runtime->memory_budget;
    memory_at(data->model, s->settings, size, evidence, 1, &least, &wanted);
    return budget == 0 || least <= budget;
}

/* A coreset whose size is free is also to have no false mode. */
static double distance_of(const search *s, const bc_quality *quality) {
    bool free_size = refines(s->settings) && s->settings->target_kl > 0;
    return fmax(quality->kl, free_size ? fmin(quality->other_modes_kl, 2 * s->goal) : 0);
}

static bc_status run_selector(const search *s, bc_selection_problem *problem, bc_arena *arena,
                              bc_selection *selection, bc_error *error) {
    const bc_coreset_settings *settings = s->settings;
    bc_data data = *problem->data;
    bc_runtime runtime = *data.runtime;
    size_t reserved = reserved_memory(data.model, settings, problem->size);
    runtime.memory_budget -= runtime.memory_budget > reserved ? reserved : 0;
    data.runtime = &runtime;
    bc_selection_problem own = *problem;
    own.data = &data;
    if (settings->partitioning.partitioner) {
        return bc_select_partitioned(settings->selector, &settings->partitioning, &own, arena,
                                     selection, error);
    }
    return settings->selector->select(&own, arena, selection, error);
}

static bc_status project(const search *s, bc_training *training, bc_arena *arena,
                         bc_selection_problem *problem, bc_error *error) {
    const bc_reference *reference = s->reference;
    bc_training_draws draws;
    BC_TRY(reference->source->train(reference, training, arena, &draws, error));
    bc_projection *projection = BC_NEW(arena, bc_projection, 1);
    int64_t *coordinates = BC_NEW(arena, int64_t, draws.count);
    BC_TRY(bc_arena_status(arena, error));
    bc_random random = bc_random_stream(training->seed, "fisher coordinates", 0);
    for (size_t k = 0; k < draws.count; k++) {
        coordinates[k] = (int64_t)bc_random_below(&random, reference->data->model->dimension);
    }
    bc_norm norm = s->settings->norm;
    *projection = (bc_projection){norm, draws.count, draws.thetas, coordinates,
                                  norm == BC_NORM_L2 ? draws.weights : NULL};
    problem->projection = projection;
    problem->near_gaussian = draws.near_gaussian && norm == BC_NORM_L2;
    problem->rows_alike =
        problem->near_gaussian && pow(reference->laplace_error, 2) / 2 < s->goal / 10;
    if (draws.log_likelihoods && norm == BC_NORM_L2) {
        bc_projection_centre(projection, draws.log_likelihoods);
        problem->target = draws.log_likelihoods;
    }
    return BC_OK;
}

/* After round 0, it starts from the best so far, and adds the rows that explain its error. */
static bc_status select_rows(search *s, size_t size, int round, attempt *next, bc_error *error) {
    const bc_coreset_settings *settings = s->settings;
    const bc_data *data = s->reference->data;
    if (size >= (size_t)bc_data_count(data)) {
        next->selection.stop_reason = BC_STOP_CONVERGED;
        return bc_data_load_all(data, &next->arena, &next->selection.rows, error);
    }
    bc_random seeds = bc_random_stream(settings->seed, "attempt", s->attempts);
    uint64_t seed = s->attempts == 0 ? settings->seed : bc_random_bits(&seeds);
    size_t iterations = settings->max_iterations;
    bool sampled = s->reference->source == &bc_sampler_source && refines(settings);
    bc_selection_problem problem = {.data = data,
                                    .posterior = s->reference->posterior,
                                    .share = 1,
                                    .size = size,
                                    .max_iterations =
                                        iterations ? iterations : bc_default_iterations(size),
                                    .seed = seed,
                                    .progress_from = s->progress,
                                    .progress_to = s->progress + 0.6 * (1 - s->progress),
                                    .enough = sqrt(2 * settings->target_kl / s->margin),
                                    .least_size = sampled ? s->least_size : 0};
    bc_training training = {.method = settings->sampler,
                            .draws = draws_for(settings, size),
                            .seed = seed,
                            .taylor_kl = s->attempts == 0 ? s->goal : 0,
                            .far =
                                sampled && settings->target_kl > 0 && settings->norm == BC_NORM_L2};
    if (refines(settings) && settings->norm == BC_NORM_L2) {
        BC_TRY(bc_stand_in_for(s->reference, training.draws, s->goal, &s->stand_in,
                               &training.stand_in, error));
    }
    BC_SCRATCH(scratch);
    bc_rows wanted;
    if (refines(settings) && s->attempts > 0) {
        problem.earlier = &s->best.selection.rows;
    }
    bc_evidence evidence = s->evidence;
    while (evidence.count > 0 && !fits_in_memory(s, size, evidence.count)) {
        evidence = bc_evidence_newest(&evidence, evidence.count / 2);
    }
    if (evidence.count > 0 && (round > 0 || sampled) && settings->norm == BC_NORM_L2) {
        training.evidence = &evidence;
    }
    if (round > 0 && s->best.quality.evidence.count > 0) {
        BC_TRY(bc_misfit_rows(data, &s->best.quality.evidence, size, &scratch, &wanted, error));
        problem.wanted = &wanted;
    }
    bool refits =
        settings->partitioning.partitioner && settings->partitioning.merge == BC_MERGE_REFIT;
    if (!settings->selector->ignores_vectors || refits) {
        bc_progress(data->runtime, "draws", s->progress);
        BC_TRY(project(s, &training, &scratch, &problem, error));
    }
    bc_progress(data->runtime, "select", s->progress);
    BC_TRY(run_selector(s, &problem, &next->arena, &next->selection, error));
    s->progress = problem.progress_to;
    return BC_OK;
}

static bc_status check_rows(search *s, attempt *next, bc_error *error) {
    bc_progress(s->reference->data->runtime, "check", s->progress);
    bc_data rows = bc_data_of_rows(s->reference->data, &next->selection.rows);
    BC_TRY(bc_quality_check(s->reference, &rows, s->attempts, &next->arena, &next->quality, error));
    const bc_evidence *found = &next->quality.evidence;
    return bc_evidence_add(&s->evidence, found, 0, found->count, error);
}

/* Selects and checks once more, and keeps the better coreset. `*gain` is the factor by which the
 * best KL fell. */
static bc_status try_again(search *s, size_t size, int round, double *gain, bc_error *error) {
    attempt next = {0};
    bc_status status = select_rows(s, size, round, &next, error);
    if (status == BC_OK) {
        status = check_rows(s, &next, error);
    }
    s->size_binds = next.selection.stop_reason == BC_STOP_SIZE;
    s->margin = fmin(s->margin * (next.selection.stop_reason == BC_STOP_TARGET_KL ? 3 : 1), 1000);
    double best = distance_of(s, &s->best.quality), distance = distance_of(s, &next.quality);
    *gain = s->attempts == 0 ? INFINITY : best / distance;
    /* Where a try gains nothing, the stand-in may be what is wrong. */
    s->stand_in.usable &= *gain > 1;
    if (status == BC_OK && (s->attempts++ == 0 || distance <= best)) {
        attempt beaten = s->best;
        s->best = next;
        next = beaten;
    }
    bc_arena_free(&next.arena);
    return status;
}

/* More draws help where the selector matched its own, and more rows where it ran out of useful
 * ones. Otherwise the size binds: if it cannot grow and is not far short, try better rows. */
static bool worth_refining(const search *s, bool can_grow) {
    const attempt *best = &s->best;
    double seen = best->selection.residual * best->selection.residual / 2;
    if (!refines(s->settings) || distance_of(s, &best->quality) <= s->goal ||
        best->quality.doubt != BC_NO_DOUBT ||
        best->selection.rows.count == (size_t)s->reference->data->model->rows_used) {
        return false;
    }
    return seen < s->goal || best->selection.stop_reason == BC_STOP_CONVERGED ||
           (!can_grow && seen < 3);
}

static bc_status solve_at(search *s, size_t size, bool can_grow, bc_error *error) {
    double gain = 0;
    BC_TRY(try_again(s, size, 0, &gain, error));
    for (int round = 1; round <= MOST_REFINEMENTS && worth_refining(s, can_grow); round++) {
        BC_TRY(try_again(s, size, round, &gain, error));
        if (gain < 1.1 && round > 1) {
            break;
        }
    }
    return BC_OK;
}

static bool is_finished(const search *s) {
    const attempt *best = &s->best;
    if (s->reference->doubt == BC_DOUBT_EXACT_FIT) {
        return best->selection.stop_reason == BC_STOP_CONVERGED;
    }
    /* There is no KL to steer by. */
    if (bc_has_no_kl(best->quality.doubt)) {
        return true;
    }
    /* With a size and no target, more rows are wanted for as long as they make a difference. */
    return distance_of(s, &best->quality) <=
           (s->settings->target_kl > 0 ? s->settings->target_kl : 1e-5);
}

/* A selector that leaves room unused gains only draws and candidates from a larger size. */
static bool has_stalled(const search *s, double earlier_kl, bool at_last_size) {
    bool spare_room = refines(s->settings) && !s->size_binds;
    return spare_room && (at_last_size || distance_of(s, &s->best.quality) > earlier_kl / 1.5);
}

/* The selector's own error falls about as the cube of the size, so one that is far short of the
 * goal takes a longer step. */
static size_t next_size(const search *s, size_t size, size_t last) {
    if (!refines(s->settings)) {
        return bc_min(size + size / 2, last);
    }
    double seen = pow(s->best.selection.residual, 2) / 2;
    size_t leap = bc_min(5 * size, last);
    bool far_short = s->size_binds && seen > 8 * s->goal &&
                     leap < (size_t)s->reference->data->model->rows_used &&
                     fits_in_memory(s, leap, 0);
    return far_short ? leap : bc_min(2 * size, last);
}

static bc_status grow(search *s, bc_coreset *coreset, bc_error *error) {
    const bc_data *data = s->reference->data;
    size_t size = first_size(data->model, s->settings), last = last_size(data->model, s->settings);
    if (s->reference->source == &bc_sampler_source && refines(s->settings)) {
        size_t safe = bc_min(bc_max(size, 2 * (size_t)SAFE_SIZE), last);
        size = fits_in_memory(s, safe, 0) && safe < (size_t)data->model->rows_used ? safe : size;
    }
    for (int stalls = 0;;) {
        double before = s->attempts > 0 ? distance_of(s, &s->best.quality) : INFINITY;
        BC_TRY(solve_at(s, size, size < last, error));
        if (is_finished(s)) {
            return BC_OK;
        }
        /* One that is not yet good is worth a second try, with more rows whatever they gain. */
        bool good = s->best.quality.verdict == BC_GOOD;
        stalls = has_stalled(s, before, size == last) ? stalls + 1 : 0;
        s->least_size = good ? s->least_size : bc_min(bc_max(size, SAFE_SIZE), MOST_SAFE_SIZE);
        bool spent = refines(s->settings) && !s->size_binds && s->attempts >= MOST_ATTEMPTS;
        if (spent || stalls > (good || size == last ? 0 : 1)) {
            coreset->growth_end = BC_GROWTH_STALLED;
            return BC_OK;
        }
        if (size == last) {
            return BC_OK;
        }
        size = next_size(s, size, last);
        if (!fits_in_memory(s, size, 0)) {
            coreset->growth_end = BC_GROWTH_OUT_OF_MEMORY;
            return BC_OK;
        }
    }
}

bc_status bc_selector_search(const bc_coreset_settings *settings, bc_arena *arena,
                             bc_coreset *coreset, bc_error *error) {
    const bc_data *data = coreset->reference.data;
    search s = {.settings = settings,
                .reference = &coreset->reference,
                .goal = settings->target_kl > 0 ? settings->target_kl : BC_DEFAULT_TARGET_KL,
                .margin = 4,
                .least_size = SAFE_SIZE,
                .progress = 0.3};
    BC_SCRATCH(scratch);
    size_t remembered = refines(settings) ? coreset->reference.source->most_evidence : 0;
    s.evidence = bc_evidence_new(&scratch, data->model, remembered);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_status status = grow(&s, coreset, error);
    bc_arena_free(&s.stand_in.arena);
    bc_arena_adopt(arena, &s.best.arena);
    BC_TRY(status);
    coreset->selection = s.best.selection;
    coreset->quality = s.best.quality;
    return BC_OK;
}
