#include "core/select/corrected.h"

#include "core/infer/bulk.h"
#include "core/infer/ordering.h"
#include "core/select/calibration.h"
#include "core/select/source.h"

#include <math.h>

enum { FIRST_SIZE = 128, EXACT_SIZE = 32, FEWEST_CANDIDATES = 32768, CANDIDATES_A_ROW = 4 };
/* Weights are calibrated from the first, and the size pauses at the second as it grows. */
enum { FEWEST_ROWS_A_LEVEL = 2, ROWS_A_LEVEL = 4, MOST_EARLY_CANDIDATES = 131072 };

/* The held-out draws choose the size, so they leave room for the checks that follow. */
static const double held_out_share = 0.6, least_growth = 1.3, most_growth = 8;
/* A tail's quantile rests on a few dozen draws, and the first size to pass may have had luck. */
static const double quantile_share = 0.4;

size_t bc_corrected_first_size(const bc_model *model, const bc_coreset_settings *settings) {
    size_t usual = bc_remainder_is_exact(model) ? EXACT_SIZE : FIRST_SIZE;
    size_t size = settings->target_kl > 0 ? bc_min(usual, settings->size) : settings->size;
    return bc_min(size, (size_t)model->rows_used);
}

static size_t candidates_for(const bc_model *model, size_t size) {
    size_t for_levels = bc_min((size_t)CANDIDATES_A_ROW * ROWS_A_LEVEL * bc_stratum_count(model),
                               MOST_EARLY_CANDIDATES);
    return bc_min(bc_max(bc_max(FEWEST_CANDIDATES, for_levels), 2 * size * CANDIDATES_A_ROW),
                  (size_t)model->rows_used);
}

size_t bc_corrected_memory(const bc_model *model, size_t size) {
    size_t entries = bc_curvature_entries(model, (size_t)model->rows_used);
    size_t values = 4 * size * (model->width + 2) + (model->pivots ? 12 : 4) * entries;
    return bc_quality_memory(model) + values * sizeof(double) +
           bc_candidates_memory(model, candidates_for(model, size));
}

static bool fills_levels(bc_candidates candidates, size_t size) {
    return candidates.strata > 1 && size > FEWEST_ROWS_A_LEVEL * candidates.strata;
}

/* The order along which the sample is spread: by place, within each level if those get a few rows.
 */
static bc_status put_in_order(bc_candidates candidates, size_t size, bc_arena *arena,
                              bc_placed **order, bc_error *error) {
    size_t count = candidates.count;
    BC_SCRATCH(scratch);
    double *keys = BC_RESERVE(&scratch, double, count);
    uint64_t *work = BC_RESERVE(&scratch, uint64_t, 2 * count);
    *order = BC_RESERVE(arena, bc_placed, count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    for (size_t i = 0; i < count; i++) {
        keys[i] = candidates.items[i].place;
    }
    bc_sort_placed(keys, count, work, *order);
    if (fills_levels(candidates, size)) {
        for (size_t rank = 0; rank < count; rank++) {
            size_t i = (*order)[rank].place;
            size_t stratum = candidates.items[i].stratum;
            double within = (double)rank / (double)count;
            keys[i] = (double)stratum + (stratum % 2 == 0 ? within : 1 - within);
        }
        bc_sort_placed(keys, count, work, *order);
    }
    return BC_OK;
}

/* A systematic sample without replacement, in which a row's weight is multiplied by 1 / its chance.
 */
static bc_status sample_rows(const bc_data *data, bc_candidates candidates, size_t size,
                             bc_random *random, bc_arena *arena, bc_rows *rows, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_placed *order;
    double *factors = BC_NEW(&scratch, double, candidates.count);
    int64_t *ids = BC_NEW(&scratch, int64_t, size);
    BC_TRY(put_in_order(candidates, size, &scratch, &order, error));
    double rate = bc_rate_for(candidates, (double)size), credit = bc_random_uniform(random);
    for (size_t rank = 0; rank < candidates.count; rank++) {
        const bc_candidate *own = &candidates.items[order[rank].place];
        double chance = fmin(rate * own->roughness, own->chance);
        credit += chance / own->chance;
        if (credit >= 1) {
            credit -= 1;
            factors[order[rank].place] = 1 / chance;
        }
    }
    if (fills_levels(candidates, size)) {
        BC_TRY(bc_calibrate(candidates, factors, error));
    }
    size_t count = 0;
    for (size_t i = 0; i < candidates.count && count < size; i++) {
        if (factors[i] > 0) {
            factors[count] = factors[i];
            ids[count++] = candidates.items[i].id;
        }
    }
    BC_TRY(bc_data_gather(data, ids, count, arena, rows, error));
    bc_multiply(rows->weights, factors, rows->count, rows->weights);
    return BC_OK;
}

typedef struct {
    const bc_coreset_settings *settings;
    const bc_reference *reference;
    size_t attempts, candidates_asked;
    bc_arena candidate_arena;
    bc_candidates candidates;
} search;

static void free_search(search *s) {
    bc_arena_free(&s->candidate_arena);
}

static bc_status choose_rows(search *s, size_t size, bc_arena *arena, bc_rows *rows,
                             bc_error *error) {
    const bc_data *data = s->reference->data;
    bc_random random = bc_random_stream(s->settings->seed, "corrected sample", s->attempts++);
    if (bc_remainder_is_exact(data->model)) {
        return bc_data_sample(data, size, &random, arena, rows, error);
    }
    if (s->candidates_asked < bc_min(size * CANDIDATES_A_ROW, (size_t)bc_data_count(data))) {
        bc_arena_free(&s->candidate_arena);
        s->candidates_asked = candidates_for(data->model, size);
        BC_TRY(bc_find_candidates(data, s->reference->posterior, s->candidates_asked,
                                  s->settings->seed, &s->candidate_arena, &s->candidates, error));
    }
    return sample_rows(data, s->candidates, size, &random, arena, rows, error);
}

static bc_status select_rows(search *s, size_t size, bc_arena *arena, bc_rows *rows,
                             bc_error *error) {
    const bc_data *data = s->reference->data;
    const bc_laplace *posterior = s->reference->posterior;
    if (size >= (size_t)bc_data_count(data)) {
        return bc_data_load_all(data, arena, rows, error);
    }
    BC_TRY(choose_rows(s, size, arena, rows, error));
    BC_SCRATCH(scratch);
    bc_data chosen = bc_data_of_rows(data, rows);
    bc_expansion own;
    BC_TRY(bc_log_likelihood_expansion(&chosen, posterior->expanded_at, &scratch, &own, error));
    return bc_remainder_of(data->model, posterior->expanded_at, &posterior->likelihood, &own, arena,
                           &rows->remainder, error);
}

bc_status bc_corrected_sample(const bc_reference *reference, size_t size, bc_arena *arena,
                              bc_rows *rows, bc_error *error) {
    bc_coreset_settings settings = {.seed = reference->seed};
    search s
        __attribute__((cleanup(free_search))) = {.settings = &settings, .reference = reference};
    return select_rows(&s, size, arena, rows, error);
}

/* The error falls as 1 / size. */
static size_t grown(size_t size, double excess) {
    double growth = isfinite(excess) ? fmin(fmax(1.15 * excess, least_growth), most_growth) : 4;
    return (size_t)ceil(growth * (double)size);
}

static bool fits_in_memory(const bc_data *data, size_t size) {
    size_t budget = data->runtime->memory_budget;
    return budget == 0 || bc_corrected_memory(data->model, size) <= budget;
}

/* The size after `size`, which stays if there can be none. */
static size_t next_size(const search *s, size_t size, double excess, double most_share,
                        bc_coreset *coreset) {
    const bc_data *data = s->reference->data;
    size_t all = (size_t)bc_data_count(data), next = grown(size, excess);
    size_t pause = ROWS_A_LEVEL * s->candidates.strata;
    next = least_growth * (double)size <= (double)pause ? bc_min(next, pause) : next;
    bool takes_all = (double)next > most_share * (double)all && s->settings->size >= all;
    next =
        bc_min(takes_all && fits_in_memory(data, all) ? all : next, bc_min(s->settings->size, all));
    if (!fits_in_memory(data, next)) {
        coreset->growth_end = BC_GROWTH_OUT_OF_MEMORY;
        return size;
    }
    return next;
}

/* A concave posterior is no more skewed in any direction than its most skewed row. If none is, then
 * Laplace draws see what a sampler's would, once they are moved to where its mass is. */
static bc_status check(const search *s, const bc_data *chosen, bc_arena *arena, bc_quality *quality,
                       bc_error *error) {
    BC_SCRATCH(scratch);
    bc_reference reference = *s->reference;
    bc_laplace moved = {0};
    if (reference.normality != BC_GAUSSIAN && s->candidates.all_mild && reference.unimodal &&
        bc_has_reference_mode(&reference, chosen)) {
        BC_TRY(
            bc_move_to_bulk(chosen, reference.posterior, reference.seed, &scratch, &moved, error));
    }
    if (moved.bulk.center) {
        reference.source = &bc_laplace_source;
        reference.at_bulk = &moved;
    }
    return bc_quality_check(&reference, chosen, s->attempts, arena, quality, error);
}

bc_status bc_corrected_search(const bc_coreset_settings *settings, double most_share,
                              bc_arena *arena, bc_coreset *coreset, bc_error *error) {
    const bc_reference *reference = &coreset->reference;
    const bc_data *data = reference->data;
    search s __attribute__((cleanup(free_search))) = {.settings = settings, .reference = reference};
    bool steered = settings->target_kl > 0 && reference->doubt == BC_NO_DOUBT;
    bc_rows *rows = &coreset->selection.rows;
    for (size_t size = bc_corrected_first_size(data->model, settings), next;; size = next) {
        BC_SCRATCH(attempt);
        double progress = 0.9 - 1.8 / (double)(s.attempts + 3), kl = 0;
        bc_progress(data->runtime, "select", progress);
        BC_TRY(select_rows(&s, size, &attempt, rows, error));
        bc_data chosen = bc_data_of_rows(data, rows);
        if (steered && rows->remainder) {
            BC_TRY(bc_held_out_kl(reference, &chosen, &kl, error));
        }
        double excess = kl / (held_out_share * settings->target_kl);
        next = steered && !(excess <= 1) ? next_size(&s, size, excess, most_share, coreset) : size;
        if (next > size) {
            continue;
        }
        bc_progress(data->runtime, "check", progress);
        bc_quality *quality = &coreset->quality;
        BC_TRY(check(&s, &chosen, &attempt, quality, error));
        bool reached = quality->kl <= settings->target_kl &&
                       quality->quantiles_kl <= quantile_share * settings->target_kl;
        if (steered && !reached && quality->doubt == BC_NO_DOUBT) {
            excess = quality->kl / (held_out_share * settings->target_kl);
            next = next_size(&s, size, excess, most_share, coreset);
        }
        if (next == size) {
            coreset->selection.iterations = s.attempts;
            coreset->selection.stop_reason = rows->remainder ? BC_STOP_SIZE : BC_STOP_CONVERGED;
            bc_arena_adopt(arena, &attempt);
            return BC_OK;
        }
    }
}
