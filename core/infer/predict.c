#include "core/infer/predict.h"

#include "core/base/products.h"
#include "core/base/simd.h"
#include "core/infer/intervals.h"
#include "core/model/families/survival.h"

#include <string.h>

/* Rows whose means are held at every draw. */
enum { BATCH_ROWS = 128 };
enum { PREDICTED, UNSEEN, SCORED, LOG_DENSITY, CORRECT, SQUARED_ERROR, SUM_COUNT };
/* A number has its mean, and then these bounds at 90% and again at the chosen interval. */
enum { MEAN_BOUNDS, NEW_BOUNDS = 2, BOUNDS = 4, NUMBER_WIDTH = 1 + 2 * BOUNDS };

enum { SUMMARY_WIDTH = 3 };

/* The pass's input is this, the times and the draws. A record is a row's number and then its
 * values. */
typedef struct {
    uint64_t seed, draws, time_count;
    bc_tail tails[2];
} predict_header;

typedef struct {
    const bc_model *model;
    const double *thetas, *times;
    size_t draws, time_count, record_width;
    bc_random random;
    double *work;
    bc_rows batch;
    double *values; /* what the family last gave for the batch */
    double *table;  /* numbers: [row × draws] means; classes: [class × row] summed chances */
    double *noise_sds, *own, *simulated; /* [draws] */
    double *spare;                       /* [2 × draws] */
    const bc_tail *tails;
} predictor;

bc_prediction_kind bc_prediction_kind_of(const bc_model *model) {
    switch (model->family->response) {
    case BC_RESPONSE_NONE:
        return BC_PREDICT_DENSITY;
    case BC_RESPONSE_BINARY:
    case BC_RESPONSE_CLASS:
        return BC_PREDICT_CLASS;
    default:
        return BC_PREDICT_NUMBER;
    }
}

size_t bc_prediction_width(const bc_model *model, size_t time_count) {
    if (bc_prediction_kind_of(model) != BC_PREDICT_NUMBER) {
        return 1 + model->classes.count;
    }
    return NUMBER_WIDTH + (bc_has_tails(model) ? SUMMARY_WIDTH * (1 + time_count) : 0);
}

static size_t table_columns(const bc_model *model, size_t draws) {
    return bc_prediction_kind_of(model) == BC_PREDICT_NUMBER ? draws : model->classes.count;
}

size_t bc_predict_memory(const bc_model *model, size_t draws, size_t time_count, int64_t rows,
                         size_t threads) {
    size_t batch = table_columns(model, draws) + BC_CHUNK_DRAWS + model->classes.count;
    size_t block = BATCH_ROWS * batch + (BATCH_ROWS + BC_CHUNK_ROWS) * (model->width + 2) +
                   5 * draws + model->work_size;
    /* A pass keeps two blocks' records a thread, in buffers that grow by doubling. */
    size_t records = 4 * (size_t)bc_block_rows(rows) * (1 + bc_prediction_width(model, time_count));
    return (draws * model->dimension + threads * (block + records)) * sizeof(double);
}

static bool has_normal_noise(const bc_model *model) {
    return model->family->noise_sd && !model->predictors[1].varies;
}

static bc_status begin(bc_block *block, bc_error *error) {
    const bc_model *model = block->model;
    bc_arena *arena = block->arena;
    bc_reader input = block->input;
    const predict_header *header = BC_TAKE(&input, predict_header, 1);
    size_t draws = header ? header->draws : 0, time_count = header ? header->time_count : 0;
    const double *times = bc_reader_take(&input, time_count, sizeof(double));
    const double *thetas = bc_reader_take(&input, draws, model->dimension * sizeof(double));
    BC_TRY(bc_reader_status(&input, error));
    bool has_own = model->family->exact_interval && model->predictor_count == 2 &&
                   !model->predictors[1].varies;
    predictor state = {
        .model = model,
        .thetas = thetas,
        .draws = draws,
        .times = times,
        .time_count = time_count,
        .record_width = 1 + bc_prediction_width(model, time_count),
        .random = bc_random_stream(header ? header->seed : 0, "new observation", 0),
        .work = block->work,
        .batch = bc_rows_new(arena, BATCH_ROWS, model->width),
        .values = BC_NEW(arena, double, (BC_CHUNK_DRAWS + model->classes.count) * BATCH_ROWS),
        .table = BC_RESERVE(arena, double, table_columns(model, draws) * BATCH_ROWS),
        .noise_sds = BC_NEW(arena, double, draws),
        .simulated = BC_NEW(arena, double, draws),
        .own = has_own ? BC_NEW(arena, double, draws) : NULL,
        .spare = BC_NEW(arena, double, 2 * draws),
        .tails = header ? header->tails : NULL};
    block->state = BC_COPY(arena, predictor, &state, 1);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t s = 0; has_normal_noise(model) && s < draws; s++) {
        state.noise_sds[s] = model->family->noise_sd(model, thetas + s * model->dimension);
    }
    for (size_t s = 0; has_own && s < draws; s++) {
        state.own[s] = exp(thetas[s * model->dimension + model->predictors[1].intercept]);
    }
    return BC_OK;
}

/* Keys a row's random numbers by its predictors, so that equal rows get equal intervals. */
static uint64_t row_key(const bc_model *model, const bc_rows *rows, size_t index) {
    uint64_t key = 0;
    for (size_t c = 0; c < rows->width; c++) {
        if (!bc_is_outcome_column(model, (ptrdiff_t)c)) {
            uint64_t bits = 0;
            memcpy(&bits, bc_rows_column(rows, c) + index, sizeof bits);
            key = (key ^ bits) * 0x9E3779B97F4A7C15U;
            key ^= key >> 32;
        }
    }
    return key;
}

static void bound_new_observation(predictor *p, size_t index, const double *means, bc_tail tail,
                                  double *bounds) {
    const bc_model *model = p->model;
    if (has_normal_noise(model)) {
        bc_normal_mixture_interval(means, p->noise_sds, p->draws, tail, bounds);
        return;
    }
    bc_predictive mixture = {p->draws, means, p->own, p->spare};
    if (model->family->exact_interval &&
        model->family->exact_interval(&mixture, tail.mass, bounds)) {
        return;
    }
    bc_random_seek(&p->random, row_key(model, &p->batch, index));
    for (size_t s = 0; s < p->draws; s++) {
        const double *theta = p->thetas + s * model->dimension;
        p->simulated[s] =
            model->family->simulate(model, &p->batch, index, theta, means[s], &p->random);
    }
    bc_sample_interval(p->simulated, p->draws, tail, bc_has_whole_response(model->family), p->spare,
                       bounds);
}

static void bound(predictor *p, size_t index, bool finite, bc_tail tail, double *bounds) {
    const double *means = p->table + index * p->draws;
    bc_sample_interval(means, p->draws, tail, false, p->spare, bounds + MEAN_BOUNDS);
    bounds[NEW_BOUNDS] = bounds[NEW_BOUNDS + 1] = NAN;
    if (finite) {
        bound_new_observation(p, index, means, tail, bounds + NEW_BOUNDS);
    }
}

/* Later quantities are the chances of being above each time. */
enum { MEANS, MEDIANS, FIRST_SURVIVAL };

static void find_quantity(const predictor *p, size_t quantity, const double *theta, double *out) {
    if (quantity == MEANS) {
        p->model->family->predict_mean(p->model, &p->batch, theta, out, p->work);
    } else if (quantity == MEDIANS) {
        bc_find_medians(p->model, &p->batch, theta, out, p->work);
    } else {
        bc_find_survival(p->model, &p->batch, theta, p->times[quantity - FIRST_SURVIVAL], out,
                         p->work);
    }
}

static void fill_table(predictor *p, size_t quantity) {
    size_t n = p->batch.count;
    for (size_t first = 0; first < p->draws; first += BC_CHUNK_DRAWS) {
        size_t count = bc_min(BC_CHUNK_DRAWS, p->draws - first);
        for (size_t s = 0; s < count; s++) {
            find_quantity(p, quantity, p->thetas + (first + s) * p->model->dimension,
                          p->values + s * n);
        }
        for (size_t i = 0; i < n; i++) {
            for (size_t s = 0; s < count; s++) {
                p->table[i * p->draws + first + s] = p->values[s * n + i];
            }
        }
    }
}

static void predict_survival(predictor *p, double *records) {
    for (size_t quantity = MEDIANS; quantity < FIRST_SURVIVAL + p->time_count; quantity++) {
        fill_table(p, quantity);
        for (size_t i = 0; i < p->batch.count; i++) {
            const double *values = p->table + i * p->draws;
            double *out = records + i * p->record_width + 1 + NUMBER_WIDTH +
                          (quantity - MEDIANS) * SUMMARY_WIDTH;
            out[0] = bc_sum(values, p->draws) / p->draws;
            bc_sample_interval(values, p->draws, p->tails[1], false, p->spare, out + 1);
        }
    }
}

static void predict_numbers(predictor *p, double *records) {
    fill_table(p, MEANS);
    for (size_t i = 0; i < p->batch.count; i++) {
        double sum = bc_sum(p->table + i * p->draws, p->draws);
        double *out = records + i * p->record_width + 1;
        *out++ = sum / p->draws;
        bound(p, i, isfinite(sum), p->tails[0], out);
        memcpy(out + BOUNDS, out, BOUNDS * sizeof *out);
        if (p->tails[1].mass != p->tails[0].mass) {
            bound(p, i, isfinite(sum), p->tails[1], out + BOUNDS);
        }
    }
}

static void predict_classes(predictor *p, double *records) {
    const bc_model *model = p->model;
    size_t n = p->batch.count, classes = model->classes.count;
    double *sums = memset(p->table, 0, n * classes * sizeof *sums), *chances = p->values;
    for (size_t s = 0; s < p->draws; s++) {
        const double *theta = p->thetas + s * model->dimension;
        model->family->predict_mean(model, &p->batch, theta, chances, p->work);
#pragma omp simd
        for (size_t k = 0; k < n * classes; k++) {
            sums[k] += chances[k];
        }
    }
    for (size_t i = 0; i < n; i++) {
        double *out = records + i * p->record_width + 1;
        size_t best = 0;
        for (size_t k = 0; k < classes; k++) {
            out[1 + k] = sums[k * n + i] / p->draws;
            best = out[1 + k] > out[1 + best] ? k : best;
        }
        out[0] = best;
    }
}

/* Adds `draws` × `n` log-likelihoods to the running sums exp(peaks[i]) · totals[i]. */
BC_KERNEL static void add_likelihoods(const double *values, size_t draws, size_t n, double *peaks,
                                      double *totals) {
    double old_peaks[BATCH_ROWS];
    memcpy(old_peaks, peaks, n * sizeof *peaks);
    for (size_t s = 0; s < draws; s++) {
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            peaks[i] = values[s * n + i] > peaks[i] ? values[s * n + i] : peaks[i];
        }
    }
    for (size_t i = 0; i < n; i++) {
        totals[i] *= old_peaks[i] == peaks[i] ? 1 : exp(old_peaks[i] - peaks[i]);
    }
    for (size_t s = 0; s < draws; s++) {
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            double share = exp(values[s * n + i] - peaks[i]);
            totals[i] += share > 0 ? share : 0; /* NaN is an impossible value too */
        }
    }
}

double bc_log_density_scale(const bc_model *model) {
    double sum = model->family->response == BC_RESPONSE_REAL ? log(model->response_scale) : 0;
    for (size_t j = 0; model->family->input == BC_INPUT_COLUMNS && j < model->term_count; j++) {
        sum += log(model->terms[j].scale);
    }
    return sum;
}

/* log of the mean over draws of p(row | θ), for the batch. */
static void find_log_densities(const predictor *p, double *out) {
    const bc_model *model = p->model;
    size_t n = p->batch.count;
    double totals[BATCH_ROWS] = {0}, shift = log(p->draws) + bc_log_density_scale(model);
    for (size_t i = 0; i < n; i++) {
        out[i] = -INFINITY;
    }
    for (size_t first = 0; first < p->draws; first += BC_CHUNK_DRAWS) {
        size_t count = bc_min(BC_CHUNK_DRAWS, p->draws - first);
        model->family->log_likelihood(model, &p->batch, p->thetas + first * model->dimension, count,
                                      p->values, p->work);
        add_likelihoods(p->values, count, n, out, totals);
    }
    for (size_t i = 0; i < n; i++) {
        out[i] += log(totals[i]) - shift;
    }
}

/* Scores the rows whose response is known, and leaves only those in the batch. */
static void score(predictor *p, const bc_rows *rows, double *records, double *sums) {
    const bc_model *model = p->model;
    bc_prediction_kind kind = bc_prediction_kind_of(model);
    p->batch.count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        double predicted = records[i * p->record_width + 1];
        double y = kind == BC_PREDICT_DENSITY ? 0 : bc_rows_column(rows, model->response_at)[i];
        if (isnan(y)) {
            continue;
        }
        bc_rows_append(&p->batch, rows, i, 1);
        if (kind == BC_PREDICT_CLASS) {
            sums[CORRECT] += predicted == y;
        } else if (kind == BC_PREDICT_NUMBER) {
            double miss = model->response_center + model->response_scale * y - predicted;
            sums[SQUARED_ERROR] += miss * miss;
        }
    }
    if (p->batch.count == 0) {
        return;
    }
    double log_densities[BATCH_ROWS];
    find_log_densities(p, log_densities);
    sums[SCORED] += p->batch.count;
    for (size_t i = 0; i < p->batch.count; i++) {
        sums[LOG_DENSITY] += log_densities[i];
        if (kind == BC_PREDICT_DENSITY) {
            records[i * p->record_width + 1] = log_densities[i];
        }
    }
}

static size_t count_unseen(const bc_model *model, const bc_rows *rows) {
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        bool unseen = false;
        for (size_t l = 0; l < model->list_count; l++) {
            ptrdiff_t at = model->lists[l].level_at;
            unseen |= at >= 0 && bc_rows_column(rows, (size_t)at)[i] < BC_NO_LEVEL;
        }
        count += unseen;
    }
    return count;
}

static bc_status add(bc_block *block, const bc_rows *chunk, bc_error *error) {
    predictor *p = block->state;
    bc_prediction_kind kind = bc_prediction_kind_of(p->model);
    for (size_t first = 0; first < chunk->count; first += BATCH_ROWS) {
        bc_rows rows = bc_rows_slice(chunk, first, BATCH_ROWS);
        double *records =
            bc_buffer_extend(block->records, rows.count * p->record_width * sizeof(double));
        BC_TRY(bc_buffer_status(block->records, error));
        p->batch.count = 0;
        for (size_t i = 0; i < rows.count; i++) {
            records[i * p->record_width] = rows.ids[i];
            records[i * p->record_width + 1] = NAN;
            bc_rows_append(&p->batch, &rows, i, 1);
        }
        if (kind == BC_PREDICT_NUMBER) {
            predict_numbers(p, records);
        } else if (kind == BC_PREDICT_CLASS) {
            predict_classes(p, records);
        }
        if (bc_has_tails(p->model)) {
            predict_survival(p, records);
        }
        score(p, &rows, records, block->sums);
        block->sums[PREDICTED] += rows.count;
        block->sums[UNSEEN] += (double)count_unseen(p->model, &rows);
    }
    return BC_OK;
}

const bc_pass_kind bc_predict_pass = {.name = "predict", .begin = begin, .add = add};

typedef struct {
    const bc_data *data;
    const bc_prediction *prediction;
} delivery;

static bc_status deliver(void *context, const void *records, size_t size, bc_error *error) {
    const delivery *to = context;
    size_t width = 1 + bc_prediction_width(to->data->model, to->prediction->time_count);
    const double *record = records, *end = record + size / sizeof *record / width * width;
    int64_t row = 0;
    for (; record < end; record += width) {
        row = (int64_t)record[0];
        to->prediction->take(to->prediction->context, row, record + 1);
    }
    bc_progress(to->data->runtime, "predicting", (double)row / bc_data_span(to->data));
    return bc_checkpoint(to->data->runtime, error);
}

bc_status bc_predict(const bc_data *data, const bc_prediction *prediction,
                     bc_prediction_scores *scores, bc_error *error) {
    predict_header header = {.seed = prediction->seed,
                             .draws = prediction->draws,
                             .time_count = prediction->time_count,
                             .tails = {bc_tail_of(0.9), bc_tail_of(prediction->interval)}};
    BC_SCRATCH_BUFFER(input);
    bc_buffer_append(&input, &header, sizeof header);
    if (prediction->time_count > 0) {
        bc_buffer_append(&input, prediction->times, prediction->time_count * sizeof(double));
    }
    bc_buffer_append(&input, prediction->thetas,
                     prediction->draws * data->model->dimension * sizeof(double));
    BC_TRY(bc_buffer_status(&input, error));
    double sums[SUM_COUNT];
    delivery to = {data, prediction};
    bc_pass pass = {.kind = &bc_predict_pass,
                    .data = data,
                    .input = input.bytes,
                    .input_size = input.size,
                    .sums = sums,
                    .sum_count = SUM_COUNT,
                    .consume = deliver,
                    .context = &to};
    bc_progress(data->runtime, "predicting", 0);
    BC_TRY(bc_pass_run(&pass, error));
    *scores = (bc_prediction_scores){.predicted = (int64_t)sums[PREDICTED],
                                     .unseen = (int64_t)sums[UNSEEN],
                                     .scored = (int64_t)sums[SCORED],
                                     .log_loss = -sums[LOG_DENSITY] / sums[SCORED],
                                     .accuracy = sums[CORRECT] / sums[SCORED],
                                     .squared_error = sums[SQUARED_ERROR] / sums[SCORED]};
    return BC_OK;
}
