#include "core/select/marginals.h"

#include "core/infer/ordering.h"

#include <math.h>

static const double levels[] = {0.05, 0.5, 0.95}, window = 0.015;

double bc_moments_kl(const bc_comparison *comparison, size_t dimension) {
    const bc_comparison *c = comparison;
    double largest = 0;
    for (size_t j = 0; j < dimension; j++) {
        bc_mean_sd p = bc_weighted_mean_sd(c->thetas + j, dimension, c->full_weights, c->count);
        bc_mean_sd q = bc_weighted_mean_sd(c->thetas + j, dimension, c->coreset_weights, c->count);
        double shift = p.mean - q.mean, spread = p.sd / q.sd - q.sd / p.sd;
        double kl = (spread * spread + shift * shift * (pow(p.sd, -2) + pow(q.sd, -2))) / 4;
        largest = fmax(largest, kl);
    }
    return largest;
}

/* One value at each draw, in ascending order. */
typedef struct {
    const bc_comparison *comparison;
    const bc_placed *order;
} marginal;

/* The mean of the quantiles around `level`, since a single one jumps with the gaps between draws.
 */
static double quantile_of(const marginal *m, const double *weights, double level) {
    double below = 0, sum = 0;
    for (size_t k = 0; k < m->comparison->count && below < level + window; k++) {
        double from = fmax(below, level - window);
        below += weights[m->order[k].place];
        double share = fmin(below, level + window) - from;
        sum += share > 0 ? share * m->order[k].value : 0;
    }
    return sum / (2 * window);
}

/* How far the quantile moves under all rows. Chance alone could change each draw's weight by the
 * share `noise`, and what that explains is not counted. */
static double shift_at(const marginal *m, double level, double noise) {
    const bc_comparison *c = m->comparison;
    double own = quantile_of(m, c->coreset_weights, level), excess = 0, squares = 0;
    for (size_t k = 0; k < c->count; k++) {
        size_t s = m->order[k].place;
        double side = (m->order[k].value <= own) - level;
        excess += side * (c->full_weights[s] - c->coreset_weights[s]);
        squares += pow(side * c->coreset_weights[s], 2);
    }
    double explained = fmin(noise * sqrt(squares) / fabs(excess), 1);
    return (1 - explained) * fabs(quantile_of(m, c->full_weights, level) - own);
}

static double largest_shift(const marginal *m, double noise) {
    const double *weights = m->comparison->full_weights;
    double largest = 0, sd = (quantile_of(m, weights, 0.95) - quantile_of(m, weights, 0.05)) / 3.29;
    for (size_t k = 0; k < BC_COUNT(levels) && sd > 0; k++) {
        largest = fmax(largest, shift_at(m, levels[k], noise) / sd);
    }
    return largest;
}

/* The largest of n standard normal errors is about √(2 log n). */
static double noise_among(const bc_comparison *c, size_t values) {
    double variance = 0;
    for (size_t s = 0; s < c->count; s++) {
        double p = c->full_weights[s], q = c->coreset_weights[s];
        variance += p + q > 0 ? 2 * (p - q) * (p - q) / (p + q) : 0;
    }
    return sqrt(variance * 2 * log((double)values));
}

bc_status bc_quantiles_kl(const bc_comparison *comparison, const bc_model *model, double *kl,
                          bc_error *error) {
    size_t draws = comparison->count, count = model->names.count - model->effect_count;
    BC_SCRATCH(scratch);
    double *reported = BC_RESERVE(&scratch, double, model->names.count);
    double *values = bc_arena_reserve(&scratch, count, draws * sizeof(double));
    uint64_t *work = BC_RESERVE(&scratch, uint64_t, 2 * draws);
    bc_placed *order = BC_RESERVE(&scratch, bc_placed, draws);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; s < draws; s++) {
        bc_model_report(model, comparison->thetas + s * model->dimension, reported);
        for (size_t j = 0; j < count; j++) {
            values[j * draws + s] = fmin(reported[j], INFINITY); /* no NaN can be sorted */
        }
    }
    double noise = noise_among(comparison, count), shift = 0;
    for (size_t j = 0; j < count; j++) {
        bc_sort_placed(values + j * draws, draws, work, order);
        shift = fmax(shift, largest_shift(&(marginal){comparison, order}, noise));
    }
    *kl = shift * shift / 2;
    return BC_OK;
}
