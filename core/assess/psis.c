#include "core/assess/psis.h"

#include "core/model/elementary.h"

enum { SHORTEST_TAIL = 5, LEAST_GRID = 30, PRIOR_DRAWS = 10 };
/* Log-likelihoods this close give equal ratios, to the precision that any result needs. */
static const double constant_range = 1e-10;

double bc_psis_threshold(size_t draws) {
    return fmin(1 - 1 / log10(draws), 0.7);
}

bc_psis bc_psis_new(bc_arena *arena, size_t draws) {
    size_t tail = (size_t)ceil(fmin(0.2 * draws, 3 * sqrt(draws)));
    size_t grid = LEAST_GRID + (size_t)sqrt(tail);
    bc_psis room = {.draws = draws,
                    .tail = tail,
                    .grid = grid,
                    .kept = BC_NEW(arena, double, draws),
                    .excess = BC_NEW(arena, double, tail),
                    .log_ratios = BC_NEW(arena, double, tail + 1),
                    .profile = BC_NEW(arena, double, grid),
                    .tail_scores = BC_NEW(arena, double, tail),
                    .grid_steps = BC_NEW(arena, double, grid),
                    .keys = BC_NEW(arena, uint64_t, 2 * draws),
                    .sorted = BC_NEW(arena, bc_placed, draws)};
    for (size_t j = 0; j < tail && !arena->failed; j++) {
        room.tail_scores[j] = -log((j + 0.5) / tail);
    }
    for (size_t j = 0; j < grid && !arena->failed; j++) {
        room.grid_steps[j] = (1 - sqrt(grid / (j + 0.5))) / 3;
    }
    return room;
}

typedef struct {
    double least, most, mean, sd;
} spread;

BC_KERNEL static spread spread_of(const double *x, size_t count) {
    double origin = x[0], least = origin, most = origin, sum = 0, square = 0;
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : sum, square)
    for (size_t s = 0; s < count; s++) {
        least = x[s] < least ? x[s] : least;
        most = x[s] > most ? x[s] : most;
        sum += x[s] - origin;
        square += (x[s] - origin) * (x[s] - origin);
    }
    double shift = sum / count;
    return (spread){least, most, origin + shift, sqrt(fmax(square / count - shift * shift, 0))};
}

/* Sorts at least the lowest tail + 1 values. They are most often among the few below a guess. */
static void sort_lowest(const bc_psis *room, const double *x, spread all) {
    const double guesses[] = {all.mean - all.sd, all.mean - all.sd / 2, all.mean, all.most};
    double *kept = room->kept;
    size_t count = 0;
    for (size_t g = 0; g < BC_COUNT(guesses) && count <= room->tail; g++) {
        count = 0;
        for (size_t s = 0; s < room->draws; s++) {
            kept[count] = x[s];
            count += x[s] <= guesses[g];
        }
    }
    bc_sort_placed(kept, count, room->keys, room->sorted);
}

BC_KERNEL static double mean_log1p(const double *x, size_t count, double factor) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < count; j++) {
        sum += bc_log1p(factor * x[j]);
    }
    return sum / count;
}

/* Zhang and Stephens (2009): the posterior mean of θ = -k / σ over a grid, by its profile
 * likelihood. Then k is drawn a little toward 0.5. The excesses descend. */
static double fit_pareto(const bc_psis *room, double *sigma) {
    const double *x = room->excess;
    size_t n = room->tail;
    double quartile = x[n - (n + 2) / 4], theta = 0;
    for (size_t j = 0; j < room->grid; j++) {
        double tried = 1 / x[0] + room->grid_steps[j] / quartile, k = mean_log1p(x, n, -tried);
        room->profile[j] = n * (log(-tried / k) - k - 1);
    }
    double total = bc_log_sum_exp(room->profile, room->grid);
    for (size_t j = 0; j < room->grid; j++) {
        theta += (1 / x[0] + room->grid_steps[j] / quartile) * exp(room->profile[j] - total);
    }
    double k = mean_log1p(x, n, -theta);
    *sigma = -k / theta;
    k = (k * n + 0.5 * PRIOR_DRAWS) / (n + PRIOR_DRAWS);
    return isnan(k) ? INFINITY : k;
}

/* Replaces the tail's log ratios, of which the largest is 0, with the fitted quantiles. Gives k. */
BC_KERNEL static double smooth_tail(const bc_psis *room) {
    size_t n = room->tail;
    double *log_ratios = room->log_ratios, *excess = room->excess;
    double cutoff = exp(log_ratios[n]), sigma = 0;
#pragma omp simd
    for (size_t j = 0; j < n; j++) {
        excess[j] = exp(log_ratios[j]) - cutoff;
    }
    double k = n < SHORTEST_TAIL || log_ratios[n - 1] == 0 ? INFINITY : fit_pareto(room, &sigma);
    if (isfinite(k)) {
        const double *scores = room->tail_scores;
#pragma omp simd
        for (size_t j = 0; j < n; j++) {
            double smoothed = log(cutoff + sigma * expm1(k * scores[j]) / k);
            log_ratios[j] = smoothed < 0 ? smoothed : 0;
        }
    }
    return k;
}

/* Σ exp(factor · (x - origin)), with each x raised to at least `floor`. */
BC_KERNEL static double sum_exp(const double *x, size_t count, double floor, double origin,
                                double factor) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t s = 0; s < count; s++) {
        sum += exp(factor * ((x[s] > floor ? x[s] : floor) - origin));
    }
    return sum;
}

/* log Σ exp(factor · (x - origin)) over the draws outside the tail. Each of the tail's is counted
 * as one at the cutoff, and taken out again. */
static double log_body(const bc_psis *room, const double *x, spread all, double origin,
                       double factor) {
    if (factor == 0) {
        return log(room->draws - room->tail);
    }
    double cutoff = room->sorted[room->tail].value, peak = factor > 0 ? all.most : cutoff;
    double sum = sum_exp(x, room->draws, cutoff, peak, factor);
    return log(sum - room->tail * exp(factor * (cutoff - peak))) + factor * (peak - origin);
}

/* With ratios r = p^-share, the estimate is Σ r p / Σ r. */
bc_left_out bc_psis_leave_out(const bc_psis *room, const double *log_likelihoods, double share) {
    const double *x = log_likelihoods;
    size_t n = room->tail, draws = room->draws;
    spread all = spread_of(x, draws);
    if (!isfinite(all.mean)) {
        return (bc_left_out){-INFINITY, bc_log_sum_exp(x, draws) - log(draws), INFINITY};
    }
    double lpd = all.most + log(sum_exp(x, draws, all.least, all.most, 1) / draws);
    if (all.most - all.least < constant_range || n >= draws) {
        return (bc_left_out){lpd, lpd, n >= draws ? INFINITY : NAN};
    }
    sort_lowest(room, x, all);
    double *terms = room->log_ratios;
    for (size_t j = 0; j <= n; j++) {
        terms[j] = share * (all.least - room->sorted[j].value);
    }
    double k = smooth_tail(room);
    terms[n] = log_body(room, x, all, all.least, -share);
    double below = bc_log_sum_exp(terms, n + 1);
    for (size_t j = 0; j < n; j++) {
        terms[j] += room->sorted[j].value - all.least;
    }
    terms[n] = log_body(room, x, all, all.least, 1 - share);
    return (bc_left_out){all.least + bc_log_sum_exp(terms, n + 1) - below, lpd, k};
}
