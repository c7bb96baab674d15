#include "core/select/pool.h"

#include "core/base/simd.h"
#include "core/linalg/probes.h"
#include "core/model/families/regression.h"
#include "core/select/rank.h"

#include <cblas.h>
#include <string.h>

/* A row's chance is a mixture of these scores, each over its total. */
enum {
    BY_NORM,     /* of its vector */
    BY_LEVERAGE, /* its share of the posterior's precision: near 1/3 in a level with 3 rows */
    BY_RARITY,   /* the posterior variance of its linear predictor, even where the fit is flat */
    BY_CHANCE,
    SCORE_COUNT
};
static const double shares[SCORE_COUNT] = {0.45, 0.3, 0.1, 0.15};

enum { NORM_DRAWS = 32, VARIANCE_PROBES = 128, PILOT_ROWS = 4096 };
enum { THINNING = 8, LEAST_ROWS_A_CANDIDATE = 20 };

/* The pass's input. Then come, for a regression, the mode and the probes of the Laplace
 * approximation, as steps from it; and unless rows are scored by their link, a projection. */
typedef struct {
    uint64_t seed;
    double rates[SCORE_COUNT]; /* chance a unit of score; all 0 to sum the scores */
} pool_input;

typedef struct {
    const pool_input *input;
    const double *mode, *probes;
    bc_projection projection;
    double *scores; /* [SCORE_COUNT × BC_CHUNK_ROWS] */
    double *table, *work;
} pool_block;

static bool is_regression(const bc_model *model) {
    return model->family->input == BC_INPUT_REGRESSION;
}

/* One predictor, and at most a constant own parameter. */
static bool scores_by_link(const bc_model *model) {
    return is_regression(model) && model->predictor_count <= 2 &&
           (model->predictor_count == 1 || !model->predictors[1].varies);
}

static size_t probe_count(const bc_model *model) {
    return bc_probe_count(model->dimension, VARIANCE_PROBES);
}

static bc_status begin_pool(bc_block *block, bc_error *error) {
    const bc_model *model = block->model;
    pool_block *state = block->state = BC_NEW(block->arena, pool_block, 1);
    BC_TRY(bc_arena_status(block->arena, error));
    bc_reader input = block->input;
    state->input = BC_TAKE(&input, pool_input, 1);
    BC_TRY(bc_reader_status(&input, error));
    size_t columns = probe_count(model);
    if (is_regression(model)) {
        state->mode = BC_TAKE(&input, double, model->dimension);
        state->probes = BC_TAKE(&input, double, columns * model->dimension);
    }
    if (!scores_by_link(model)) {
        BC_TRY(bc_projection_unpack(&input, model, &state->projection, error));
        columns = bc_max(state->probes ? columns : 0, state->projection.length);
        state->work = BC_RESERVE(block->arena, double, bc_projection_work(model));
    }
    state->scores = BC_NEW(block->arena, double, (size_t)SCORE_COUNT *BC_CHUNK_ROWS);
    state->table = BC_RESERVE(block->arena, double, columns *BC_CHUNK_ROWS);
    return bc_reader_status(&input, error);
}

static double *score_column(const pool_block *state, size_t score) {
    return state->scores + score * BC_CHUNK_ROWS;
}

BC_KERNEL static void sum_squares(size_t count, size_t terms, const double *whitened,
                                  double *sums) {
    memset(sums, 0, count * sizeof *sums);
    for (size_t j = 0; j < terms; j++) {
        const double *column = whitened + j * count;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            sums[i] += column[i] * column[i];
        }
    }
}

/* Var(η), unweighted. With several linear predictors, it is the first one's. */
static void score_rarity(const bc_block *block, const bc_rows *chunk) {
    const pool_block *state = block->state;
    const bc_model *model = block->model;
    bc_predictor change = bc_predictor_change(model->predictors);
    bc_predictor_values(&change, chunk, state->probes, model->dimension, probe_count(model),
                        state->table);
    sum_squares(chunk->count, probe_count(model), state->table, score_column(state, BY_RARITY));
}

/* With h = Var(η), a row's log-likelihood has the variance slope² h + (curvature h)² / 2. `norm`
 * and `leverage` come in as the slope and the curvature. */
BC_KERNEL static void combine_link_scores(size_t count, const double *weights, double *norm,
                                          double *leverage, double *rarity) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double curved = fabs(leverage[i]) * rarity[i];
        double variance = norm[i] * norm[i] * rarity[i] + curved * curved / 2;
        norm[i] = weights[i] * sqrt(variance);
        leverage[i] = weights[i] * (variance + curved);
        rarity[i] *= weights[i];
    }
}

static void score_by_link(const bc_block *block, const bc_rows *chunk) {
    const pool_block *state = block->state;
    const bc_model *model = block->model;
    double *norm = score_column(state, BY_NORM), *leverage = score_column(state, BY_LEVERAGE);
    bc_regression_main_derivatives(model, chunk, state->mode, norm, leverage, block->work);
    combine_link_scores(chunk->count, chunk->weights, norm, leverage,
                        score_column(state, BY_RARITY));
}

static void score_by_draws(const bc_block *block, const bc_rows *chunk) {
    const pool_block *state = block->state;
    size_t length = state->projection.length;
    bc_project(&state->projection, block->model, chunk, state->table, state->work);
    for (size_t i = 0; i < chunk->count; i++) {
        const double *vector = state->table + i * length;
        double norm2 = cblas_ddot((int)length, vector, 1, vector, 1);
        score_column(state, BY_NORM)[i] = chunk->weights[i] * sqrt(norm2);
        score_column(state, BY_LEVERAGE)[i] = chunk->weights[i] * norm2;
        score_column(state, BY_RARITY)[i] *= chunk->weights[i];
    }
}

/* Sums: the scores' totals. Records: (chance, key) and the row, for each key below 1. */
static bc_status add_pool(bc_block *block, const bc_rows *chunk, bc_error *error) {
    const pool_block *state = block->state;
    const double *rates = state->input->rates;
    if (state->probes) {
        score_rarity(block, chunk);
    }
    (scores_by_link(block->model) ? score_by_link : score_by_draws)(block, chunk);
    bc_random random = bc_random_stream(state->input->seed, "pool", (uint64_t)chunk->ids[0]);
    if (rates[BY_CHANCE] == 0) {
        for (size_t k = 0; k < BY_CHANCE; k++) {
            block->sums[k] += cblas_dasum((int)chunk->count, score_column(state, k), 1);
        }
        return BC_OK;
    }
    uint64_t bits = 0;
    for (size_t i = 0; i < chunk->count; i++) {
        double chance = rates[BY_CHANCE];
        for (size_t k = 0; k < BY_CHANCE; k++) {
            chance += rates[k] * score_column(state, k)[i];
        }
        /* 16 bits rule out nearly every row, so four rows share one random word. */
        bits = i % 4 == 0 ? bc_random_bits(&random) : bits >> 16;
        double coarse = (double)(bits & 0xFFFF) * 0x1p-16;
        if (coarse < chance) {
            double head[] = {chance, (coarse + bc_random_uniform(&random) * 0x1p-16) / chance};
            if (head[1] < 1) {
                bc_buffer_append(block->records, head, sizeof head);
                bc_rows_pack_row(chunk, i, chunk->weights[i], block->records);
            }
        }
    }
    return bc_buffer_status(block->records, error);
}

const bc_pass_kind bc_pool_pass = {.name = "pool", .begin = begin_pool, .add = add_pool};

static void pack_input(const bc_selection_problem *problem, bc_buffer *input) {
    const bc_model *model = problem->data->model;
    pool_input head = {.seed = problem->seed};
    bc_buffer_append(input, &head, sizeof head);
    if (is_regression(model)) {
        size_t d = model->dimension;
        bc_buffer_append(input, problem->posterior->mode, d * sizeof(double));
        double *probes = bc_buffer_extend(input, probe_count(model) * d * sizeof(double));
        for (size_t k = 0; probes && k < probe_count(model); k++) {
            bc_probe(d, VARIANCE_PROBES, k, probes + k * d);
            bc_factor_solve_upper(&problem->posterior->factor, probes + k * d);
        }
    }
    if (!scores_by_link(model)) {
        bc_projection few = *problem->projection;
        few.length = few.norm == BC_NORM_L2 ? bc_min(few.length, NORM_DRAWS) : few.length;
        bc_projection_pack(&few, model, input);
    }
}

/* Sets the rates from a subsample's totals, to draw about `count` rows. */
static bc_status set_rates(const bc_data *data, bc_buffer *input, double count, bc_error *error) {
    BC_SCRATCH(scratch);
    pool_input *head = (pool_input *)input->bytes;
    bc_random random = bc_random_stream(head->seed, "pool pilot", 0);
    bc_rows rows;
    BC_TRY(bc_data_sample(data, PILOT_ROWS, &random, &scratch, &rows, error));
    bc_data pilot = bc_data_of_rows(data, &rows);
    double totals[SCORE_COUNT];
    bc_pass pass = {.kind = &bc_pool_pass,
                    .data = &pilot,
                    .input = head,
                    .input_size = input->size,
                    .sums = totals,
                    .sum_count = SCORE_COUNT};
    BC_TRY(bc_pass_run(&pass, error));
    /* Where the subsample has missed every row that matters, its totals are far too low. Leverages
     * add up to about the dimension, so the norms add up to at least its root. */
    double least = bc_data_weight(data) / data->model->total_weight;
    double unused = 0;
    for (size_t k = 0; k < BY_CHANCE; k++) {
        bool usable = totals[k] > 0 && isfinite(totals[k]);
        double total = k == BY_RARITY ? totals[k] : fmax(totals[k], least);
        head->rates[k] = usable ? count * shares[k] / total : 0;
        unused += usable ? 0 : shares[k];
    }
    double rows_read = (double)bc_data_count(data) / fmax((double)data->thinning, 1);
    head->rates[BY_CHANCE] = count * (shares[BY_CHANCE] + unused) / rows_read;
    return BC_OK;
}

/* Keeps the `count` records with the lowest keys. A row's chance to be among them is its own times
 * the next key. */
static bc_status keep_lowest_keys(const bc_buffer *records, size_t width, size_t count,
                                  bc_arena *arena, bc_rows *pool, bc_error *error) {
    size_t stride = width + 4, held = records->size / sizeof(double) / stride;
    BC_SCRATCH(scratch);
    bc_ranked *ranked = BC_RESERVE(&scratch, bc_ranked, held);
    BC_TRY(bc_arena_status(&scratch, error));
    double *first = (double *)records->bytes, threshold = 1;
    for (size_t i = 0; i < held; i++) {
        ranked[i] = (bc_ranked){-first[i * stride + 1], i};
    }
    if (held > count) {
        bc_rank_split(ranked, held, count);
    }
    for (size_t i = count; i < held; i++) {
        threshold = fmin(threshold, -ranked[i].key);
    }
    size_t kept = 0, row_size = (width + 2) * sizeof(double);
    for (size_t i = 0; i < held; i++) {
        double *record = first + i * stride;
        if (record[1] < threshold) {
            record[3] /= fmin(1, record[0] * threshold);
            memmove(records->bytes + kept++ * row_size, record + 2, row_size);
        }
    }
    return bc_rows_unpack(first, kept * row_size, width, arena, pool, error);
}

static bc_status draw_from(const bc_selection_problem *problem, const bc_data *data, size_t count,
                           bc_arena *arena, bc_rows *pool, bc_error *error) {
    BC_SCRATCH_BUFFER(input);
    BC_SCRATCH_BUFFER(records);
    pack_input(problem, &input);
    BC_TRY(bc_buffer_status(&input, error));
    /* Some chances pass 1, so ask for more than is wanted. */
    BC_TRY(set_rates(data, &input, 1.5 * count, error));
    bc_pass pass = {.kind = &bc_pool_pass,
                    .data = data,
                    .input = input.bytes,
                    .input_size = input.size,
                    .records = &records};
    BC_TRY(bc_pass_run(&pass, error));
    return keep_lowest_keys(&records, data->model->width, count, arena, pool, error);
}

/* Whether the pool has a quarter of all rows' curvature in every direction. It has not if it lacks
 * a rare level, or a row of great leverage. */
static bc_status covers_all_rows(const bc_selection_problem *problem, const bc_rows *pool,
                                 bool *covers, bc_error *error) {
    const bc_laplace *posterior = problem->posterior;
    const bc_symmetric *all = &posterior->likelihood.curvature;
    BC_SCRATCH(scratch);
    double *rounding = BC_NEW(&scratch, double, all->order);
    bc_data rows = bc_data_of_rows(problem->data, pool);
    bc_expansion own;
    bc_symmetric excess;
    bc_factor factor;
    BC_TRY(bc_log_likelihood_expansion(&rows, posterior->expanded_at, &scratch, &own, error));
    BC_TRY(bc_symmetric_sum(&own.curvature, -0.25, all, &scratch, &excess, error));
    bc_symmetric_diagonal(all, rounding);
    cblas_dscal((int)all->order, 1e-10, rounding, 1);
    BC_TRY(bc_factor_of(&excess, rounding, NULL, 0, &scratch, &factor, error));
    *covers = factor.values != NULL;
    return BC_OK;
}

bc_status bc_pool_draw(const bc_selection_problem *problem, size_t count, bc_arena *arena,
                       bc_rows *pool, bc_error *error) {
    const bc_data *data = problem->data;
    size_t rows = (size_t)bc_data_count(data);
    if (rows <= count) {
        return bc_data_load_all(data, arena, pool, error);
    }
    if (problem->rows_alike && data->binding && !data->model->pivots &&
        rows / THINNING >= LEAST_ROWS_A_CANDIDATE * count) {
        BC_SCRATCH(attempt);
        bc_data some = *data;
        some.thinning = THINNING;
        bool covers = false;
        BC_TRY(draw_from(problem, &some, count, &attempt, pool, error));
        BC_TRY(covers_all_rows(problem, pool, &covers, error));
        if (covers) {
            bc_arena_adopt(arena, &attempt);
            return BC_OK;
        }
    }
    return draw_from(problem, data, count, arena, pool, error);
}
