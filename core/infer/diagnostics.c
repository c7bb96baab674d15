#include "core/infer/diagnostics.h"

#include "core/base/simd.h"
#include "core/infer/autocovariance.h"

#include <stdlib.h>

/* A chain's halves leave out its middle draw if it has one. */
#define NOT_IN_A_HALF SIZE_MAX

typedef struct {
    double value;
    size_t place; /* among the halves, one after another */
} draw;

typedef struct {
    const double *values;
    size_t count, chains, length;
    const bc_runtime *runtime;
    bc_draw_summary *summaries;
    size_t shares;  /* how many threads share the quantities */
    double *scores; /* [2r - 2] is the normal score of rank r = 1, 1.5, 2, … */
} summary_job;

/* One thread's room. */
typedef struct {
    size_t total, halves, half_length;
    draw *sorted, *spare; /* [total] */
    double *series;       /* [halves × half_length] */
    double *means;        /* [halves] */
    bc_autocovariance plan;
} workspace;

size_t bc_summarize_memory(size_t chains, size_t length, size_t threads) {
    size_t total = chains * length;
    return (2 * total + threads * (5 * total + 10 * length + 2 * chains)) * sizeof(double);
}

/* Φ⁻¹((r - 3/8) / (n + 1/4)). Each is found by Halley's method from the last, outward from 0. */
static void fill_scores(double *scores, size_t n) {
    double z = 0;
    for (size_t k = n - 1; k-- > 0;) {
        double p = (k / 2.0 + 0.625) / (n + 0.25), newton = 1;
        while (fabs(newton) > 1e-6) {
            newton = (erfc(-z * M_SQRT1_2) / 2 - p) * exp((z * z + BC_LOG_2PI) / 2);
            z -= newton / (1 + z * newton / 2);
        }
        scores[k] = z;
        scores[2 * n - 2 - k] = -z;
    }
}

static int by_value(const void *a, const void *b) {
    double x = ((const draw *)a)->value, y = ((const draw *)b)->value;
    return (x > y) - (x < y);
}

/* R's default, type 7. */
static double quantile(const workspace *room, double probability) {
    double position = (room->total - 1) * probability, share = position - floor(position);
    double low = room->sorted[(size_t)position].value;
    double high = room->sorted[(size_t)ceil(position)].value;
    return low == high ? low : (1 - share) * low + share * high;
}

/* Sets the series to the normal scores of the draws' ranks. Ties share their mean rank. */
static void rank_normalize(const workspace *room, const draw *sorted, const double *scores) {
    size_t ranked = 0;
    for (size_t first = 0, end = 0; first < room->total; first = end) {
        size_t tied = 0;
        for (; end < room->total && sorted[end].value == sorted[first].value; end++) {
            tied += sorted[end].place != NOT_IN_A_HALF;
        }
        for (size_t i = first; i < end; i++) {
            if (sorted[i].place != NOT_IN_A_HALF) {
                room->series[sorted[i].place] = scores[2 * ranked + tied - 1];
            }
        }
        ranked += tied;
    }
}

/* Sets `spare` to the distances from the median, in order, by merging the two sides. */
static void fold(const workspace *room, double median) {
    const draw *sorted = room->sorted;
    size_t below = room->total / 2, above = below;
    for (size_t i = 0; i < room->total; i++) {
        bool lower = above == room->total ||
                     (below > 0 && median - sorted[below - 1].value < sorted[above].value - median);
        draw next = lower ? sorted[--below] : sorted[above++];
        room->spare[i] = (draw){fabs(next.value - median), next.place};
    }
}

typedef struct {
    double within; /* the mean of the halves' variances */
    double pooled; /* the estimate of the posterior's variance */
} variances;

static variances measure_halves(const workspace *room) {
    size_t n = room->half_length, m = room->halves;
    double within = 0, grand_mean = 0, between = 0;
    bool varies = false;
    for (size_t h = 0; h < m; h++) {
        const double *x = room->series + h * n;
        double sum = 0, square = 0;
        for (size_t t = 0; t < n; t++) {
            sum += x[t];
            varies |= x[t] != room->series[0];
        }
        double mean = room->means[h] = sum / n;
        for (size_t t = 0; t < n; t++) {
            square += (x[t] - mean) * (x[t] - mean);
        }
        within += square / (n - 1) / m;
        grand_mean += mean / m;
    }
    for (size_t h = 0; h < m; h++) {
        between += (room->means[h] - grand_mean) * (room->means[h] - grand_mean) / (m - 1);
    }
    return (variances){within, varies ? within * (n - 1) / n + between : NAN};
}

static double rhat(const workspace *room) {
    variances v = measure_halves(room);
    return sqrt(v.pooled / v.within);
}

/* Geyer's initial monotone sequence: autocorrelations are summed in pairs, each no larger than the
 * last, while they are positive. The even term of the pair that ends it lowers the variance on
 * antithetic chains. */
static double effective_size(const workspace *room) {
    size_t n = room->half_length;
    variances v = measure_halves(room);
    if (n < 3 || isnan(v.pooled)) {
        return NAN;
    }
    const double *covariance =
        bc_autocovariance_mean(&room->plan, room->series, room->means, room->halves);
    double sum = 0, bound = INFINITY, even = 1;
    double pair = even + 1 - (v.within - covariance[1]) / v.pooled;
    size_t lag = 0;
    while (lag + 5 < n && pair > 0) {
        bound = fmin(bound, pair);
        sum += bound;
        lag += 2;
        even = 1 - (v.within - covariance[lag]) / v.pooled;
        pair = even + 1 - (v.within - covariance[lag + 1]) / v.pooled;
    }
    double time = 2 * (lag > 0 ? sum : 1) - 1 + (even > 0 || pair >= 0 ? even : 0);
    double size = (double)n * room->halves;
    return size / fmax(time, 1 / log10(size));
}

static double effective_size_below(const workspace *room, double bound) {
    for (size_t i = 0; i < room->total; i++) {
        if (room->sorted[i].place != NOT_IN_A_HALF) {
            room->series[room->sorted[i].place] = room->sorted[i].value <= bound;
        }
    }
    return effective_size(room);
}

static void diagnose(const workspace *room, const double *scores, bc_draw_summary *summary) {
    rank_normalize(room, room->sorted, scores);
    summary->ess_bulk = effective_size(room);
    double bulk = rhat(room);
    fold(room, summary->q50);
    rank_normalize(room, room->spare, scores);
    double folded = rhat(room);
    summary->rhat = isnan(bulk + folded) ? NAN : fmax(bulk, folded);
    double low = effective_size_below(room, summary->q05);
    double high = effective_size_below(room, summary->q95);
    summary->ess_tail = isnan(low + high) ? NAN : fmin(low, high);
}

static bc_draw_summary summarize(const summary_job *job, const workspace *room, size_t quantity) {
    bc_draw_summary summary = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    size_t n = room->half_length, placed = 0;
    double origin = job->values[quantity], sum = 0, square = 0;
    for (size_t i = 0; i < room->total; i++) {
        bool middle = job->length % 2 == 1 && i % job->length == n;
        double value = job->values[i * job->count + quantity];
        room->sorted[i] = (draw){value, middle ? NOT_IN_A_HALF : placed++};
        sum += value - origin;
    }
    if (!isfinite(sum)) {
        return summary;
    }
    summary.mean = origin + sum / room->total;
    for (size_t i = 0; i < room->total; i++) {
        square += (room->sorted[i].value - summary.mean) * (room->sorted[i].value - summary.mean);
    }
    summary.sd = sqrt(square / (room->total - 1));
    qsort(room->sorted, room->total, sizeof(draw), by_value);
    summary.q05 = quantile(room, 0.05);
    summary.q50 = quantile(room, 0.5);
    summary.q95 = quantile(room, 0.95);
    if (n >= 2) {
        diagnose(room, job->scores, &summary);
    }
    return summary;
}

static bc_status summarize_share(void *context, size_t share, bc_error *error) {
    const summary_job *job = context;
    size_t total = job->chains * job->length;
    BC_SCRATCH(scratch);
    workspace room = {.total = total,
                      .halves = 2 * job->chains,
                      .half_length = job->length / 2,
                      .sorted = BC_RESERVE(&scratch, draw, total),
                      .spare = BC_RESERVE(&scratch, draw, total),
                      .series = BC_NEW(&scratch, double, total),
                      .means = BC_NEW(&scratch, double, 2 * job->chains),
                      .plan = bc_autocovariance_new(&scratch, job->length / 2)};
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t j = share; j < job->count; j += job->shares) {
        BC_TRY(bc_checkpoint(job->runtime, error));
        job->summaries[j] = summarize(job, &room, j);
    }
    return BC_OK;
}

bc_status bc_summarize(const double *values, size_t count, size_t chains, size_t length,
                       const bc_runtime *runtime, bc_draw_summary *summaries, bc_error *error) {
    size_t ranks = 2 * chains * (length / 2);
    BC_SCRATCH(scratch);
    summary_job job = {.values = values,
                       .count = count,
                       .chains = chains,
                       .length = length,
                       .runtime = runtime,
                       .summaries = summaries,
                       .shares = bc_min(count, bc_runtime_threads(runtime)),
                       .scores = BC_NEW(&scratch, double, 2 * ranks)};
    BC_TRY(bc_arena_status(&scratch, error));
    if (ranks > 0) {
        fill_scores(job.scores, ranks);
    }
    return bc_for_each(runtime, job.shares, summarize_share, &job, error);
}
