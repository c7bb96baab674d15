#include "core/infer/diagnostics.h"

#include "core/base/arena.h"
#include "core/base/simd.h"
#include "core/infer/intervals.h"
#include "core/infer/ordering.h"

/* The quantities that are gathered together: those of one cache line. */
enum { PANEL = 8 };
/* Autocorrelations are summed directly. Past EXACT_LAGS, one pair stands for the next lag /
 * LAG_SPACING pairs too, which keeps chains that never decorrelate from taking quadratic time. */
enum { EXACT_LAGS = 512, LAG_SPACING = 64 };

typedef struct {
    const double *values;
    size_t count, chains, length;
    double interval;
    const bc_runtime *runtime;
    bc_draw_summary *summaries;
    size_t shares;  /* how many threads share the quantities */
    double *scores; /* [2r - 2] is the normal score of rank r = 1, 1.5, 2, … */
} summary_job;

/* One thread's room. A quantity's draws are the chains' halves, one after another, and then the
 * middle draws that are in no half. */
typedef struct {
    size_t total, halves, half_length, in_halves;
    double *panel;             /* [PANEL × total] */
    bc_placed *sorted, *spare; /* [total] */
    uint64_t *keys;            /* [2 × total] */
    double *series;            /* [in_halves] */
    double *means;             /* [halves] */
} workspace;

size_t bc_summarize_memory(size_t chains, size_t length, size_t threads) {
    size_t total = chains * length;
    return (2 * total + threads * ((PANEL + 7) * total + 2 * chains)) * sizeof(double);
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

/* R's default, type 7. */
static double quantile(const workspace *room, double probability) {
    double position = (room->total - 1) * probability, share = position - floor(position);
    double low = room->sorted[(size_t)position].value;
    double high = room->sorted[(size_t)ceil(position)].value;
    return low == high ? low : (1 - share) * low + share * high;
}

/* Sets the series to the normal scores of the draws' ranks. Ties share their mean rank. */
static void rank_normalize(const workspace *room, const bc_placed *sorted, const double *scores) {
    size_t n = room->in_halves;
    double *series = room->series;
    for (size_t first = 0; first < n; first++) {
        size_t last = first;
        while (last + 1 < n && sorted[last + 1].value == sorted[first].value) {
            last++;
        }
        double score = scores[first + last];
        for (; first < last; first++) {
            series[sorted[first].place] = score;
        }
        series[sorted[last].place] = score;
    }
}

/* Sets `spare` to the distances from the median, in order, by merging the two sides inward. */
static void fold(const workspace *room, double median) {
    const bc_placed *sorted = room->sorted;
    bc_placed *spare = room->spare;
    size_t below = 0, above = room->in_halves - 1;
    for (size_t i = room->in_halves; i-- > 0;) {
        size_t lower = median - sorted[below].value > sorted[above].value - median;
        const bc_placed *next = &sorted[above - lower * (above - below)];
        spare[i] = (bc_placed){fabs(next->value - median), next->place};
        below += lower;
        above -= 1 - lower;
    }
}

BC_KERNEL static double sum_from(const double *x, size_t count, double origin) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += x[i] - origin;
    }
    return sum;
}

/* Takes `mean` from each value, and gives the sum of their squares. */
BC_KERNEL static double center(const double *x, size_t count, double mean, double *out) {
    double square = 0;
#pragma omp simd reduction(+ : square)
    for (size_t i = 0; i < count; i++) {
        out[i] = x[i] - mean;
        square += out[i] * out[i];
    }
    return square;
}

typedef struct {
    double within; /* the mean of the halves' variances */
    double pooled; /* the estimate of the posterior's variance */
} variances;

/* Leaves each half of the series centred. */
static variances measure_halves(const workspace *room) {
    size_t n = room->half_length, m = room->halves;
    double within = 0, grand_mean = 0, between = 0;
    bool varies = false;
    for (size_t h = 0; h < m; h++) {
        double *x = room->series + h * n;
        room->means[h] = x[0] + sum_from(x, n, x[0]) / n;
        within += center(x, n, room->means[h], x) / (n - 1) / m;
        grand_mean += room->means[h] / m;
        varies |= within > 0 || room->means[h] != room->means[0];
    }
    for (size_t h = 0; h < m; h++) {
        between += (room->means[h] - grand_mean) * (room->means[h] - grand_mean) / (m - 1);
    }
    return (variances){within, varies ? within * (n - 1) / n + between : NAN};
}

static double rhat(variances v) {
    return sqrt(v.pooled / v.within);
}

/* The autocorrelations at `lag` and the next. */
BC_KERNEL static void correlate(const workspace *room, variances v, size_t lag, double out[2]) {
    size_t n = room->half_length, shared = n - lag - 1;
    double even = 0, odd = 0;
    for (size_t h = 0; h < room->halves; h++) {
        const double *x = room->series + h * n, *later = x + lag;
#pragma omp simd reduction(+ : even, odd)
        for (size_t t = 0; t < shared; t++) {
            even += x[t] * later[t];
            odd += x[t] * later[t + 1];
        }
        even += x[shared] * later[shared];
    }
    out[0] = lag == 0 ? 1 : 1 - (v.within - even / room->in_halves) / v.pooled;
    out[1] = 1 - (v.within - odd / room->in_halves) / v.pooled;
}

/* Geyer's initial monotone sequence: autocorrelations are summed in pairs, each no larger than the
 * last, while they are positive. The even term of the pair that ends it lowers the variance on
 * antithetic chains. */
static double effective_size(const workspace *room, variances v) {
    size_t n = room->half_length, lag = 0;
    if (n < 3 || isnan(v.pooled)) {
        return NAN;
    }
    double sum = 0, bound = INFINITY, rho[2];
    correlate(room, v, lag, rho);
    while (lag + 5 < n && rho[0] + rho[1] > 0) {
        size_t pairs = lag < EXACT_LAGS ? 1 : bc_min(lag / LAG_SPACING, (n - lag - 4) / 2);
        bound = fmin(bound, rho[0] + rho[1]);
        sum += bound * pairs;
        lag += 2 * pairs;
        correlate(room, v, lag, rho);
    }
    double last = rho[0] > 0 || rho[0] + rho[1] >= 0 ? rho[0] : 0;
    double time = 2 * (lag > 0 ? sum : 1) - 1 + last, size = room->in_halves;
    return size / fmax(time, 1 / log10(size));
}

BC_KERNEL static double effective_size_below(const workspace *room, const double *draws,
                                             double bound) {
    double *series = room->series;
    size_t count = room->in_halves;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        series[i] = draws[i] <= bound ? 1 : 0;
    }
    return effective_size(room, measure_halves(room));
}

static void diagnose(const workspace *room, const double *draws, const double *scores,
                     bc_draw_summary *summary) {
    for (size_t i = 0, kept = 0; room->in_halves < room->total && i < room->total; i++) {
        if (room->sorted[i].place < room->in_halves) {
            room->sorted[kept++] = room->sorted[i];
        }
    }
    rank_normalize(room, room->sorted, scores);
    variances bulk = measure_halves(room);
    summary->ess_bulk = effective_size(room, bulk);
    fold(room, summary->q50);
    rank_normalize(room, room->spare, scores);
    double folded = rhat(measure_halves(room));
    summary->rhat = isnan(rhat(bulk) + folded) ? NAN : fmax(rhat(bulk), folded);
    double low = effective_size_below(room, draws, summary->q05);
    double high = effective_size_below(room, draws, summary->q95);
    summary->ess_tail = isnan(low + high) ? NAN : fmin(low, high);
}

BC_KERNEL static double share_positive(const double *x, size_t count) {
    double positive = 0;
#pragma omp simd reduction(+ : positive)
    for (size_t i = 0; i < count; i++) {
        positive += x[i] > 0 ? 1 : 0;
    }
    return positive / count;
}

static bc_draw_summary summarize(const summary_job *job, const workspace *room,
                                 const double *draws) {
    bc_draw_summary summary = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    size_t total = room->total;
    double mean = draws[0] + sum_from(draws, total, draws[0]) / total;
    if (!isfinite(mean)) {
        return summary;
    }
    summary.mean = mean;
    summary.sd = sqrt(center(draws, total, mean, room->series) / (total - 1));
    summary.p_positive = share_positive(draws, total);
    bc_sort_placed(draws, total, room->keys, room->sorted);
    summary.q05 = quantile(room, 0.05);
    summary.q50 = quantile(room, 0.5);
    summary.q95 = quantile(room, 0.95);
    summary.lower = quantile(room, bc_interval_tail(job->interval));
    summary.upper = quantile(room, 1 - bc_interval_tail(job->interval));
    if (room->half_length >= 2) {
        diagnose(room, draws, job->scores, &summary);
    }
    return summary;
}

static void gather(const summary_job *job, const workspace *room, size_t first, size_t width) {
    size_t placed = 0, middles = room->in_halves;
    const double *from = job->values + first;
    for (size_t chain = 0; chain < job->chains; chain++) {
        for (size_t t = 0; t < job->length; t++, from += job->count) {
            bool middle = job->length % 2 == 1 && t == room->half_length;
            double *to = room->panel + (middle ? middles++ : placed++);
            for (size_t j = 0; j < width; j++) {
                to[j * room->total] = from[j];
            }
        }
    }
}

static bc_status summarize_share(void *context, size_t share, bc_error *error) {
    const summary_job *job = context;
    size_t total = job->chains * job->length;
    size_t first = job->count * share / job->shares, end = job->count * (share + 1) / job->shares;
    BC_SCRATCH(scratch);
    workspace room = {.total = total,
                      .halves = 2 * job->chains,
                      .half_length = job->length / 2,
                      .in_halves = 2 * job->chains * (job->length / 2),
                      .panel = BC_NEW(&scratch, double, bc_min(PANEL, end - first) * total),
                      .sorted = BC_RESERVE(&scratch, bc_placed, total),
                      .spare = BC_RESERVE(&scratch, bc_placed, total),
                      .keys = BC_RESERVE(&scratch, uint64_t, 2 * total),
                      .series = BC_NEW(&scratch, double, total),
                      .means = BC_NEW(&scratch, double, 2 * job->chains)};
    BC_TRY(bc_arena_status(&scratch, error));
    for (; first < end; first += PANEL) {
        size_t width = bc_min(PANEL, end - first);
        gather(job, &room, first, width);
        for (size_t j = 0; j < width; j++) {
            BC_TRY(bc_checkpoint(job->runtime, error));
            job->summaries[first + j] = summarize(job, &room, room.panel + j * total);
        }
    }
    return BC_OK;
}

bc_status bc_summarize(const double *values, size_t count, size_t chains, size_t length,
                       double interval, const bc_runtime *runtime, bc_draw_summary *summaries,
                       bc_error *error) {
    size_t ranks = 2 * chains * (length / 2);
    BC_SCRATCH(scratch);
    summary_job job = {.values = values,
                       .count = count,
                       .chains = chains,
                       .length = length,
                       .interval = interval,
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
