#include "core/assess/replicates.h"

#include "core/assess/bins.h"
#include "core/model/families/survival.h"

#include <math.h>
#include <string.h>

static const char stage[] = "replicating";

/* The pass's input is this, then the edges, the strata and the draws. */
typedef struct {
    uint64_t seed;
    double unit, center;
} header;

/* Its sums are a weight a stratum, the tallies and then the bins. A tally has these sums, about the
 * centre, or else a weight a class. A block's record is the last row that it read, and then the
 * largest -y and y of each tally. */
enum { SUM, SQUARES, ZEROS, NUMBER_SUMS };

typedef struct {
    size_t strata, draws, bins, outcomes;
    size_t tallies, tally_width, bins_at, size;
} layout;

typedef struct {
    const bc_block *block;
    header settings;
    const double *edges;
    bc_strata strata;
    bc_fit_draws draws;
    layout at;
    double *record, *means;
    /* For each row of the chunk. */
    bc_random streams[BC_CHUNK_ROWS];
    size_t stratum[BC_CHUNK_ROWS], copies[BC_CHUNK_ROWS];
    double observed[BC_CHUNK_ROWS];
} replicator;

static bool has_shares(const bc_model *model) {
    return model->classes.count > 0 && model->family->response != BC_RESPONSE_BINARY;
}

size_t bc_statistic_count(const bc_model *model) {
    return has_shares(model) ? model->classes.count : BC_STATISTIC_COUNT;
}

static layout lay_out(const bc_model *model, size_t strata, size_t draws, size_t bins) {
    layout at = {strata,
                 draws,
                 bins,
                 bc_outcome_count(model),
                 .tallies = (draws + 1) * strata,
                 .tally_width = has_shares(model) ? model->classes.count : NUMBER_SUMS};
    size_t bin_width = model->classes.count ? sizeof(bc_calibration_bin) / sizeof(double) : 1;
    at.bins_at = strata + at.tallies * at.tally_width;
    at.size = at.bins_at + (draws + 1) * at.outcomes * bins * bin_width;
    return at;
}

size_t bc_replicate_width(const bc_model *model, size_t strata) {
    return lay_out(model, strata, 0, BC_MOST_HISTOGRAM_BINS).size +
           strata * (bc_statistic_count(model) + 2);
}

size_t bc_replicate_memory(const bc_model *model, size_t strata, size_t draws, size_t threads) {
    size_t sums = (draws + 1) * bc_replicate_width(model, strata);
    size_t classes = model->classes.count + 2;
    size_t own = sizeof(replicator) / sizeof(double) + classes * BC_CHUNK_ROWS + 3 * sums;
    return bc_fitted_pass_memory(model, draws, own, threads) +
           (sums + (classes + 8) * BC_CENSUS_SAMPLE) * sizeof(double);
}

static double *new_record(bc_arena *arena, const layout *at) {
    double *record = BC_RESERVE(arena, double, 1 + 2 * at->tallies);
    for (size_t k = 0; record && k <= 2 * at->tallies; k++) {
        record[k] = -INFINITY;
    }
    return record;
}

static bc_status begin(bc_block *block, bc_error *error) {
    const bc_model *model = block->model;
    replicator *self = block->state = BC_NEW(block->arena, replicator, 1);
    BC_TRY(bc_arena_status(block->arena, error));
    bc_reader input = block->input;
    size_t edge_count = 0;
    const header *settings = BC_TAKE(&input, header, 1);
    self->edges = bc_take_numbers(&input, &edge_count);
    self->strata = bc_take_strata(&input, block->data);
    self->draws = bc_take_draws(&input, model);
    BC_TRY(bc_reader_status(&input, error));
    self->block = block;
    self->settings = *settings;
    self->at = lay_out(model, self->strata.count, self->draws.count,
                       edge_count / bc_outcome_count(model) + 1);
    self->record = new_record(block->arena, &self->at);
    self->means = BC_NEW(block->arena, double, bc_max(model->classes.count, 1) * BC_CHUNK_ROWS);
    return BC_OK;
}

static void tally(const replicator *self, size_t draw, size_t index, double y, double weight) {
    const bc_model *model = self->block->model;
    const layout *at = &self->at;
    size_t own = draw * at->strata + self->stratum[index];
    double *sums = self->block->sums + at->strata + own * at->tally_width;
    if (has_shares(model)) {
        sums[(size_t)y] += weight;
        return;
    }
    double miss = y - self->settings.center, *largest = self->record + 1 + 2 * own;
    sums[SUM] += weight * miss;
    sums[SQUARES] += weight * miss * miss;
    sums[ZEROS] += y == 0 ? weight : 0;
    largest[0] = -y > largest[0] ? -y : largest[0];
    largest[1] = y > largest[1] ? y : largest[1];
    if (model->classes.count == 0) {
        size_t bin = bc_bin_of(self->edges, at->bins, y);
        self->block->sums[at->bins_at + draw * at->bins + bin] += weight;
    }
}

static void replicate_numbers(replicator *self, const bc_rows *chunk, size_t draw) {
    const bc_model *model = self->block->model;
    const double *theta = self->draws.thetas + draw * model->dimension;
    for (size_t i = 0; i < chunk->count; i++) {
        double weight = chunk->weights[i] / self->copies[i];
        for (size_t copy = 0; copy < self->copies[i]; copy++) {
            bc_random *random = &self->streams[i];
            double y =
                model->start_at >= 0
                    ? bc_response_after_start(model, chunk, i, theta, random)
                    : model->family->simulate(model, chunk, i, theta, self->means[i], random);
            tally(self, draw, i, y, weight);
        }
    }
}

/* The bins follow each draw's own chances. Bins of the posterior mean would depend on the observed
 * classes and not on the replicates, and so would fault a true model with many parameters. */
static bc_calibration_bin *bin_of_chance(const replicator *self, size_t draw, size_t outcome,
                                         double chance) {
    const layout *at = &self->at;
    bc_calibration_bin *bins = (bc_calibration_bin *)(self->block->sums + at->bins_at);
    return bins + (draw * at->outcomes + outcome) * at->bins +
           bc_bin_of(self->edges + outcome * (at->bins - 1), at->bins, chance);
}

static void replicate_classes(replicator *self, const bc_rows *chunk, size_t draw) {
    size_t n = chunk->count, classes = self->block->model->classes.count;
    size_t first = bc_first_outcome(self->block->model);
    for (size_t i = 0; i < n; i++) {
        const double *chances = self->means + i;
        double weight = chunk->weights[i];
        for (size_t k = first; k < classes; k++) {
            bc_calibration_bin *bin = bin_of_chance(self, draw, k - first, chances[k * n]);
            bin->weight += weight;
            bin->expected += weight * chances[k * n];
            bin->observed += self->observed[i] == k ? weight : 0;
        }
        weight /= self->copies[i];
        for (size_t copy = 0; copy < self->copies[i]; copy++) {
            double left = bc_random_uniform(&self->streams[i]);
            size_t k = 0;
            for (; k + 1 < classes && left >= chances[k * n]; k++) {
                left -= chances[k * n];
            }
            tally(self, draw, i, k, weight);
            if (k >= first) {
                bin_of_chance(self, draw, k - first, chances[k * n])->replicated += weight;
            }
        }
    }
}

static bc_status add(bc_block *block, const bc_rows *chunk, bc_error *error) {
    replicator *self = block->state;
    const bc_model *model = block->model;
    memcpy(self->observed, bc_observed(block->data, chunk, block->work),
           chunk->count * sizeof(double));
    bc_random stream = bc_random_stream(self->settings.seed, "replicate", 0);
    for (size_t i = 0; i < chunk->count; i++) {
        bc_random_seek(&stream, (uint64_t)chunk->ids[i]);
        self->streams[i] = stream;
        self->stratum[i] = bc_stratum_of(block->data, &self->strata, chunk->ids[i]);
        self->copies[i] = (size_t)fmax(ceil(chunk->weights[i] / self->settings.unit), 1);
        block->sums[self->stratum[i]] += chunk->weights[i];
        if (model->censoring_at >= 0) {
            self->observed[i] =
                bc_complete_response(model, chunk, i, self->draws.thetas, &self->streams[i]);
        }
        tally(self, self->draws.count, i, self->observed[i], chunk->weights[i]);
    }
    for (size_t s = 0; s < self->draws.count; s++) {
        BC_TRY(bc_checkpoint(block->data->runtime, error));
        model->family->predict_mean(model, chunk, self->draws.thetas + s * model->dimension,
                                    self->means, block->work);
        (model->classes.count ? replicate_classes : replicate_numbers)(self, chunk, s);
    }
    self->record[0] = chunk->ids[chunk->count - 1];
    return BC_OK;
}

static bc_status end(bc_block *block, bc_error *error) {
    const replicator *self = block->state;
    bc_buffer_append(block->records, self->record, (1 + 2 * self->at.tallies) * sizeof(double));
    return bc_buffer_status(block->records, error);
}

const bc_pass_kind bc_replicate_pass = {
    .name = "replicate", .begin = begin, .add = add, .end = end};

typedef struct {
    const bc_data *data;
    layout at;
    double center;
    double *sums, *record;
} totals;

static bc_status join_record(void *context, const void *records, size_t size, bc_error *error) {
    const totals *all = context;
    for (size_t k = 0; k < bc_min(size / sizeof(double), 1 + 2 * all->at.tallies); k++) {
        all->record[k] = fmax(all->record[k], ((const double *)records)[k]);
    }
    return bc_reach_row(all->data, stage, fmax(all->record[0], 0), error);
}

static void find_statistics(const totals *all, size_t own, double *out) {
    const layout *at = &all->at;
    const double *sums = all->sums + at->strata + own * at->tally_width;
    double weight = all->sums[own % at->strata];
    if (has_shares(all->data->model)) {
        for (size_t k = 0; k < at->tally_width; k++) {
            out[k] = sums[k] / weight;
        }
        return;
    }
    double shift = sums[SUM] / weight, squares = sums[SQUARES] - weight * shift * shift;
    out[BC_STATISTIC_MEAN] = all->center + shift;
    out[BC_STATISTIC_SD] = weight > 1 ? sqrt((squares < 0 ? 0 : squares) / (weight - 1)) : NAN;
    out[BC_STATISTIC_MIN] = 0 - all->record[1 + 2 * own];
    out[BC_STATISTIC_MAX] = all->record[2 + 2 * own];
    out[BC_STATISTIC_ZEROS] = sums[ZEROS] / weight;
}

bc_status bc_replicate(const bc_data *data, const bc_replicate_plan *plan, bc_arena *arena,
                       bc_replicates *replicates, bc_error *error) {
    const bc_model *model = data->model;
    const bc_strata *strata = &plan->census->strata;
    bc_bins bins;
    bc_progress(data->runtime, stage, 0);
    BC_TRY(bc_choose_bins(data, plan->census, plan->draws.thetas, arena, &bins, error));
    layout at = lay_out(model, strata->count, plan->draws.count, bins.count);
    totals all = {data, at, bins.center, BC_NEW(arena, double, at.size), new_record(arena, &at)};
    size_t count = bc_statistic_count(model);
    *replicates = (bc_replicates){.statistics = BC_NEW(arena, double, at.tallies *count),
                                  .bins = bins.count,
                                  .edges = bins.edges};
    BC_TRY(bc_arena_status(arena, error));

    BC_SCRATCH_BUFFER(input);
    header settings = {plan->seed, plan->unit, bins.center};
    bc_buffer_append(&input, &settings, sizeof settings);
    bc_pack_numbers(&input, bins.edges, at.outcomes * (bins.count - 1));
    bc_pack_strata(&input, strata);
    bc_pack_draws(&input, model, plan->draws);
    BC_TRY(bc_buffer_status(&input, error));
    bc_pass pass = {.kind = &bc_replicate_pass,
                    .data = data,
                    .input = input.bytes,
                    .input_size = input.size,
                    .sums = all.sums,
                    .sum_count = at.size,
                    .consume = join_record,
                    .context = &all};
    BC_TRY(bc_pass_run(&pass, error));

    for (size_t own = 0; own < at.tallies; own++) {
        find_statistics(&all, own, replicates->statistics + own * count);
    }
    if (model->classes.count) {
        replicates->calibration = (const bc_calibration_bin *)(all.sums + at.bins_at);
        return BC_OK;
    }
    replicates->histograms = all.sums + at.bins_at;
    for (size_t k = 0; k < at.size - at.bins_at; k++) {
        replicates->histograms[k] /= plan->census->weight;
    }
    return BC_OK;
}
