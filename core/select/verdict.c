#include "core/select/verdict.h"

#include "core/select/marginals.h"
#include "core/select/rank.h"

#include <math.h>
#include <string.h>

enum { FEWEST_DRAWS = 64, MOST_DRAWS = 512, ROWS_TIMES_DRAWS = 1 << 24, OUTLYING_SHARE = 4 };

static const double good_kl = 0.1, fair_kl = 1;
/* A draw that all rows rule out is no more wrong at 1e6 nats than at 100. Past this many it counts
 * by its logarithm, or one in thousands would outweigh the rest. */
static const double ruled_out = 10, impossible = 1e12;

bc_verdict bc_verdict_of(double kl) {
    return kl <= good_kl ? BC_GOOD : kl <= fair_kl ? BC_FAIR : BC_POOR;
}

size_t bc_comparison_draws(const bc_data *all_rows) {
    size_t affordable = ROWS_TIMES_DRAWS / bc_max((size_t)bc_data_count(all_rows), 1);
    return bc_min(bc_max(affordable / BC_CHUNK_DRAWS * BC_CHUNK_DRAWS, FEWEST_DRAWS), MOST_DRAWS);
}

size_t bc_comparison_memory(const bc_model *model, size_t count, size_t most) {
    size_t reported = model->names.count - model->effect_count;
    size_t values = (bc_min(count, most) + 2) * (model->dimension + reported + 9);
    return values * sizeof(double) + count * (sizeof(bc_ranked) + sizeof(bool));
}

bc_mean_sd bc_weighted_mean_sd(const double *values, size_t stride, const double *weights,
                               size_t count) {
    double mean = 0, variance = 0;
    for (size_t s = 0; s < count; s++) {
        mean += weights[s] > 0 ? weights[s] * values[s * stride] : 0;
    }
    for (size_t s = 0; s < count; s++) {
        double offset = values[s * stride] - mean;
        variance += weights[s] > 0 ? weights[s] * offset * offset : 0;
    }
    return (bc_mean_sd){mean, sqrt(variance)};
}

/* Marks the `count` draws that lie the most standard deviations out in any one parameter. */
static bc_status mark_outlying(const bc_coreset_draws *draws, size_t d, size_t count, bool *marks,
                               bc_error *error) {
    BC_SCRATCH(scratch);
    bc_ranked *ranked = BC_NEW(&scratch, bc_ranked, draws->count);
    double *means = BC_NEW(&scratch, double, d), *squares = BC_NEW(&scratch, double, d);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; s < draws->count; s++) {
        for (size_t j = 0; j < d; j++) {
            double value = draws->thetas[s * d + j], step = value - means[j];
            means[j] += step / (double)(s + 1);
            squares[j] += step * (value - means[j]);
        }
    }
    for (size_t s = 0; s < draws->count; s++) {
        ranked[s].index = s;
        for (size_t j = 0; j < d; j++) {
            double offset = draws->thetas[s * d + j] - means[j];
            double key = offset * offset / squares[j];
            ranked[s].key = key > ranked[s].key ? key : ranked[s].key;
        }
    }
    bc_rank_split(ranked, draws->count, count);
    for (size_t k = 0; k < count; k++) {
        marks[ranked[k].index] = true;
    }
    return BC_OK;
}

/* A stratified sample. Leaves the coreset's log-likelihood in `errors`, and in `coreset_weights`
 * the logarithm of how many draws each stands for. */
static bc_status choose_draws(const bc_coreset_draws *draws, size_t d, bc_comparison *chosen,
                              bc_error *error) {
    BC_SCRATCH(scratch);
    bool *outlying = BC_NEW(&scratch, bool, draws->count);
    BC_TRY(bc_arena_status(&scratch, error));
    size_t certain = chosen->count < draws->count ? chosen->count / OUTLYING_SHARE : 0;
    if (certain > 0) {
        BC_TRY(mark_outlying(draws, d, certain, outlying, error));
    }
    size_t others = draws->count - certain, wanted = chosen->count - certain, credit = 0;
    for (size_t s = 0, k = 0; s < draws->count; s++) {
        if (!outlying[s]) {
            credit += wanted;
            if (credit < others) {
                continue;
            }
            credit -= others;
            chosen->coreset_weights[k] = log((double)others / (double)wanted);
        }
        memcpy(chosen->thetas + k * d, draws->thetas + s * d, d * sizeof(double));
        chosen->errors[k++] = draws->log_likelihoods[s];
    }
    return BC_OK;
}

/* Turns logarithms into weights that add up to 1, and gives the logarithm of their former sum,
 * which is not finite if there are no such weights. */
static double normalise(double *weights, size_t count) {
    double highest = -INFINITY, sum = 0;
    for (size_t s = 0; s < count; s++) {
        highest = fmax(highest, weights[s]);
    }
    for (size_t s = 0; s < count; s++) {
        weights[s] = isfinite(weights[s]) ? exp(weights[s] - highest) : 0;
        sum += weights[s];
    }
    for (size_t s = 0; s < count && sum > 0; s++) {
        weights[s] /= sum;
    }
    return highest + log(sum);
}

/* With log(p / q) = error - log_ratio, the two directions average to ½ Σ (p - q) log(p / q). */
static double sampled_kl(const bc_comparison *c, double log_ratio) {
    double sum = 0;
    for (size_t s = 0; s < c->count; s++) {
        double nats = fmin(fabs(c->errors[s] - log_ratio), impossible);
        nats = nats > ruled_out ? ruled_out * (1 + log(nats / ruled_out)) : nats;
        sum += fabs(c->full_weights[s] - c->coreset_weights[s]) * nats;
    }
    return sum / 2;
}

bc_status bc_compare_at_draws(const bc_data *all_rows, const bc_coreset_draws *draws, size_t most,
                              bc_arena *arena, bc_comparison *comparison, bc_error *error) {
    size_t d = all_rows->model->dimension, count = bc_min(draws->count, most);
    bc_comparison *c = comparison;
    *c = (bc_comparison){.count = count,
                         .thetas = bc_arena_reserve(arena, count, d * sizeof(double)),
                         .log_likelihoods = BC_NEW(arena, double, count),
                         .errors = BC_NEW(arena, double, count),
                         .coreset_weights = BC_NEW(arena, double, count),
                         .full_weights = BC_NEW(arena, double, count)};
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(choose_draws(draws, d, c, error));
    BC_TRY(bc_log_likelihood_sums(all_rows, c->thetas, count, c->log_likelihoods, error));
    for (size_t s = 0; s < count; s++) {
        double own = c->errors[s];
        c->errors[s] = c->log_likelihoods[s] - own;
        c->coreset_weights[s] += draws->flattening * own;
        c->full_weights[s] = c->coreset_weights[s] + c->errors[s];
    }
    double log_ratio = normalise(c->full_weights, count) - normalise(c->coreset_weights, count);
    c->kl = c->joint_kl = isfinite(log_ratio) ? sampled_kl(c, log_ratio) : INFINITY;
    /* Past that, too few draws carry the full posterior's weight to give its moments. */
    if (c->kl <= fair_kl) {
        BC_TRY(bc_quantiles_kl(c, all_rows->model, &c->quantiles_kl, error));
        c->kl = fmax(c->kl, fmin(fmax(bc_moments_kl(c, d), c->quantiles_kl), ruled_out));
    }
    return BC_OK;
}
