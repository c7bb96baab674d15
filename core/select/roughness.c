#include "core/select/roughness.h"

#include "core/base/simd.h"
#include "core/linalg/probes.h"
#include "core/model/families/regression.h"

#include <string.h>

enum { PROBES = 24, LINES = 6, PILOT_ROWS = 4096, RATE_STEPS = 200 };

/* Along a line, in standard deviations: the centre, two points for the quadratic, and two at which
 * its error is taken. */
enum { POINTS = 5 };
static const double near = 0.1, far = 2.5;
static const double points[POINTS] = {0, -0.1, 0.1, -2.5, 2.5};
/* Of the sample, the share that is spread evenly, in case the scores miss something. */
static const double even_share = 0.1, overflowed = 1e100;
/* A row is skewed if its error is past this share of its quadratic term, and no mere rounding. For
 * a logistic row, that is where its predictor's standard deviation passes about 0.6. */
static const double skewed_share = 0.75, rounding = 1e-8;

/* The pass's input. Then come the mode and the probes: steps from it whose squares add up to the
 * posterior's covariance. A row's chance is rate · (its roughness + floor). */
typedef struct {
    uint64_t seed;
    double rate, floor;
} pass_head;

typedef struct {
    const pass_head *head;
    const double *mode, *probes;
    double *table;             /* a value for each row, at each probe or point */
    double *centers, *spreads; /* of each predictor */
    double *thetas;
    bc_row_error errors[BC_CHUNK_ROWS];
} pass_state;

static size_t probe_count(const bc_model *model) {
    return bc_probe_count(model->dimension, PROBES);
}

static bc_status begin(bc_block *block, bc_error *error) {
    const bc_model *model = block->model;
    size_t d = model->dimension, predictors = model->predictor_count * BC_CHUNK_ROWS;
    bc_reader input = block->input;
    pass_state state = {.head = BC_TAKE(&input, pass_head, 1),
                        .table = BC_NEW(block->arena, double, (size_t)PROBES *BC_CHUNK_ROWS),
                        .centers = BC_RESERVE(block->arena, double, predictors),
                        .spreads = BC_RESERVE(block->arena, double, predictors),
                        .thetas = BC_NEW(block->arena, double, predictors ? 0 : POINTS *d)};
    state.mode = BC_TAKE(&input, double, d);
    state.probes = BC_TAKE(&input, double, probe_count(model) * d);
    block->state = BC_COPY(block->arena, pass_state, &state, 1);
    return bc_reader_status(&input, error);
}

/* Adds the squared errors at the far points, from the values at all of a line's points, and sets
 * their parts. Gives the count of skewed rows. */
BC_KERNEL static double add_errors(const double *values, size_t count, double *squares,
                                   bc_row_error *parts) {
    double skewed = 0;
#pragma omp simd reduction(+ : skewed)
    for (size_t i = 0; i < count; i++) {
        double center = values[i], behind = values[count + i], ahead = values[2 * count + i];
        double slope = (ahead - behind) * (far / near / 2);
        double curve = (ahead + behind - 2 * center) * (far * far / near / near / 2);
        double back = values[3 * count + i] - (center - slope + curve);
        double forth = values[4 * count + i] - (center + slope + curve);
        double most = skewed_share * fabs(curve) + rounding;
        parts[i].odd = (forth - back) / 2;
        parts[i].even = (forth + back) / 2;
        squares[i] += back * back + forth * forth;
        skewed += ((fabs(back) <= most) & (fabs(forth) <= most)) ? 0 : 1;
    }
    return skewed;
}

BC_KERNEL static void find_lengths(const double *columns, size_t count, size_t length,
                                   double *lengths) {
    memset(lengths, 0, count * sizeof *lengths);
    for (size_t k = 0; k < length; k++) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            lengths[i] += columns[k * count + i] * columns[k * count + i];
        }
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        lengths[i] = sqrt(lengths[i]);
    }
}

/* A regression's row depends on θ through a few predictors, so lines are taken among those: the
 * first alone, all together, and all with alternating signs. The first alone comes last. */
static void score_predictors(const bc_block *block, const bc_rows *chunk, double *squares,
                             double *places) {
    pass_state *state = block->state;
    const bc_model *model = block->model;
    size_t n = chunk->count, d = model->dimension, count = model->predictor_count;
    for (size_t k = 0; k < count; k++) {
        bc_predictor change = bc_predictor_change(&model->predictors[k]);
        bc_predictor_values(&change, chunk, state->probes, d, probe_count(model), state->table);
        find_lengths(state->table, n, probe_count(model), state->spreads + k * n);
        bc_predictor_values(&model->predictors[k], chunk, state->mode, d, 1,
                            state->centers + k * n);
    }
    memcpy(places, state->centers, n * sizeof *places);
    for (size_t line = count > 1 ? 3 : 1; line-- > 0;) {
        for (size_t p = 0; p < POINTS; p++) {
            bc_outcomes at = bc_regression_outcomes(model, chunk, NULL, 1, block->work);
            for (size_t k = 0; k < count; k++) {
                double sign = line == 0 ? k == 0 : (line == 2 && k % 2 ? -1 : 1);
                double *eta = bc_eta(&at, k, 0), step = sign * points[p];
#pragma omp simd
                for (size_t i = 0; i < n; i++) {
                    eta[i] = state->centers[k * n + i] + step * state->spreads[k * n + i];
                }
            }
            model->family->distribution->values(&at, state->table + p * n);
        }
        *block->sums += add_errors(state->table, n, squares, state->errors);
    }
}

/* Any other row is taken along a few lines in θ, each a sum of probes with random signs. */
static void score_lines(const bc_block *block, const bc_rows *chunk, double *squares,
                        double *places) {
    pass_state *state = block->state;
    const bc_model *model = block->model;
    size_t n = chunk->count, d = model->dimension;
    bc_random random = bc_random_stream(state->head->seed, "roughness lines", 0);
    for (size_t line = 0; line < LINES; line++) {
        uint64_t signs = bc_random_bits(&random);
        for (size_t j = 0; j < d; j++) {
            double step = 0;
            for (size_t k = 0; k < probe_count(model); k++) {
                step += (signs >> k & 1 ? 1 : -1) * state->probes[k * d + j];
            }
            for (size_t p = 0; p < POINTS; p++) {
                state->thetas[p * d + j] = state->mode[j] + points[p] * step;
            }
        }
        model->family->log_likelihood(model, chunk, state->thetas, POINTS, state->table,
                                      block->work);
        *block->sums += add_errors(state->table, n, squares, state->errors);
    }
    for (size_t i = 0; i < n; i++) {
        places[i] = state->table[2 * n + i] - state->table[n + i];
    }
}

static const bc_row_block *widest_block(const bc_model *model) {
    const bc_row_block *widest = NULL;
    for (size_t b = 0; model->predictor_count && b < model->predictors->block_count; b++) {
        const bc_row_block *block = &model->predictors->blocks[b];
        if (block->level_at >= 0 && (!widest || block->levels > widest->levels)) {
            widest = block;
        }
    }
    return widest;
}

size_t bc_stratum_count(const bc_model *model) {
    const bc_row_block *widest = widest_block(model);
    return 1 + (widest ? widest->levels : 0);
}

/* Sums: the skewed rows, and each stratum's errors. Records: the candidates. */
static bc_status add(bc_block *block, const bc_rows *chunk, bc_error *error) {
    const pass_state *state = block->state;
    const pass_head *head = state->head;
    double squares[BC_CHUNK_ROWS] = {0}, places[BC_CHUNK_ROWS];
    (block->model->predictor_count ? score_predictors : score_lines)(block, chunk, squares, places);
    const bc_row_block *widest = widest_block(block->model);
    const double *levels = widest ? bc_rows_column(chunk, (size_t)widest->level_at) : NULL;
    bc_row_error *totals = (bc_row_error *)(block->sums + 1);
    bc_random random = bc_random_stream(head->seed, "candidates", (uint64_t)chunk->ids[0]);
    for (size_t i = 0; i < chunk->count; i++) {
        size_t stratum = levels && levels[i] >= 0 ? 1 + (size_t)levels[i] : 0;
        bc_row_error own_error = {chunk->weights[i] * state->errors[i].odd,
                                  chunk->weights[i] * state->errors[i].even};
        totals[stratum].odd += own_error.odd;
        totals[stratum].even += own_error.even;
        double roughness = fmin(chunk->weights[i] * sqrt(squares[i]), overflowed) + head->floor;
        double chance = fmin(head->rate * roughness, 1);
        if (chance == 1 || bc_random_uniform(&random) < chance) {
            bc_candidate own = {chunk->ids[i], roughness,
                                chance,        isfinite(places[i]) ? places[i] : 0,
                                stratum,       own_error};
            bc_buffer_append(block->records, &own, sizeof own);
        }
    }
    return bc_buffer_status(block->records, error);
}

const bc_pass_kind bc_roughness_pass = {.name = "roughness", .begin = begin, .add = add};

/* The total is concave in the rate, so Newton's method climbs to it from below. */
double bc_rate_for(bc_candidates candidates, double total) {
    double rate = 0;
    for (int step = 0; step < RATE_STEPS; step++) {
        double certain = 0, slope = 0;
        for (const bc_candidate *c = candidates.items; c < candidates.items + candidates.count;
             c++) {
            bool capped = rate * c->roughness >= 1;
            certain += capped ? 1 / c->chance : 0;
            slope += capped ? 0 : c->roughness / c->chance;
        }
        double next = (total - certain) / slope;
        if (!(next > rate * (1 + 1e-9)) || isinf(next)) {
            break;
        }
        rate = next;
    }
    return rate;
}

static void pack_input(const bc_model *model, const bc_laplace *posterior, uint64_t seed,
                       bc_buffer *input) {
    size_t d = model->dimension, count = probe_count(model);
    /* Each random probe is one draw, scaled down. */
    double length = d > count ? sqrt((double)count) : 1;
    bc_buffer_append(input, &(pass_head){seed, INFINITY, 1e-300}, sizeof(pass_head));
    bc_buffer_append(input, posterior->mode, d * sizeof(double));
    double *probe = bc_buffer_extend(input, count * d * sizeof(double));
    for (size_t k = 0; probe && k < count; k++, probe += d) {
        bc_probe(d, PROBES, k, probe);
        for (size_t j = 0; j < d; j++) {
            probe[j] *= length;
        }
        bc_laplace_point(posterior, probe, probe);
        for (size_t j = 0; j < d; j++) {
            probe[j] = (probe[j] - posterior->mode[j]) / length;
        }
    }
}

static bc_status run_pass(const bc_data *data, const bc_buffer *input, bc_arena *arena,
                          bc_candidates *found, bc_error *error) {
    BC_SCRATCH_BUFFER(records);
    found->strata = bc_stratum_count(data->model);
    double *sums = BC_NEW(arena, double, 1 + 2 * found->strata);
    BC_TRY(bc_arena_status(arena, error));
    bc_pass pass = {.kind = &bc_roughness_pass,
                    .data = data,
                    .input = input->bytes,
                    .input_size = input->size,
                    .sums = sums,
                    .sum_count = 1 + 2 * found->strata,
                    .records = &records};
    BC_TRY(bc_pass_run(&pass, error));
    found->all_mild = sums[0] == 0;
    found->totals = (bc_row_error *)(sums + 1);
    found->count = records.size / sizeof(bc_candidate);
    found->items = BC_COPY(arena, bc_candidate, records.bytes, found->count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].stratum >= found->strata) {
            return BC_FAIL(error, BC_ERR_WORKER,
                           "A worker gave a row of a level that the model lacks.");
        }
    }
    return BC_OK;
}

/* Sets the floor and the rate from a uniform sample. A few rows can hold nearly all the roughness,
 * so its usual size is that at which a tenth of the rows would be chosen. */
static bc_status set_chances(const bc_data *data, size_t count, const bc_buffer *input,
                             bc_error *error) {
    BC_SCRATCH(scratch);
    pass_head *head = (pass_head *)input->bytes;
    bc_random random = bc_random_stream(head->seed, "roughness pilot", 0);
    bc_rows rows;
    bc_candidates pilot;
    BC_TRY(bc_data_sample(data, PILOT_ROWS, &random, &scratch, &rows, error));
    bc_data sample = bc_data_of_rows(data, &rows);
    BC_TRY(run_pass(&sample, input, &scratch, &pilot, error));
    double share = (double)pilot.count / (double)bc_data_count(data);
    for (size_t i = 0; i < pilot.count; i++) {
        pilot.items[i].roughness *= share; /* the sample's weights were scaled up */
    }
    head->floor = even_share * 0.1 / bc_rate_for(pilot, 0.1 * (double)pilot.count);
    head->floor = isfinite(head->floor) ? fmax(head->floor, 1e-200) : 1;
    for (size_t i = 0; i < pilot.count; i++) {
        pilot.items[i].roughness += head->floor;
    }
    if ((int64_t)count < bc_data_count(data)) {
        head->rate = bc_rate_for(pilot, share * (double)count);
    }
    return BC_OK;
}

bc_status bc_find_candidates(const bc_data *data, const bc_laplace *posterior, size_t count,
                             uint64_t seed, bc_arena *arena, bc_candidates *candidates,
                             bc_error *error) {
    BC_SCRATCH_BUFFER(input);
    pack_input(data->model, posterior, seed, &input);
    BC_TRY(bc_buffer_status(&input, error));
    BC_TRY(set_chances(data, count, &input, error));
    return run_pass(data, &input, arena, candidates, error);
}

size_t bc_candidates_memory(const bc_model *model, size_t count) {
    size_t values = 2 * ((PROBES + 1) * model->dimension + PILOT_ROWS * (model->width + 2)) +
                    12 * bc_stratum_count(model);
    return values * sizeof(double) + 5 * count * sizeof(bc_candidate);
}
