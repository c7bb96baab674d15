#include "core/assess/bins.h"

#include "core/infer/ordering.h"

#include <math.h>

/* The share of the sample that each open bin of a histogram may hold. */
static const double outer_share = 0.005;

typedef struct {
    size_t count; /* of each series */
    double *series;
    uint64_t *keys;
    bc_placed *sorted;
} sample;

static double finite_or_zero(double value) {
    return isfinite(value) ? value : 0;
}

/* A series of chances for each outcome, or else one of responses and one of their replicates. */
static bc_status read_sample(const bc_data *data, const bc_census *census, const double *theta,
                             const sample *out, bc_error *error) {
    const bc_model *model = data->model;
    BC_SCRATCH(scratch);
    bc_rows rows = bc_rows_new(&scratch, BC_CHUNK_ROWS, model->width);
    double *work = BC_NEW(&scratch, double, model->work_size);
    double *means = BC_NEW(&scratch, double, bc_max(model->classes.count, 1) * BC_CHUNK_ROWS);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_random random = bc_random_stream(0, "histogram", 0);
    for (size_t first = 0; first < out->count; first += BC_CHUNK_ROWS) {
        size_t n = bc_min(BC_CHUNK_ROWS, out->count - first);
        double *to = out->series + first;
        bc_binding_gather(data->binding, census->sample + first, n, &rows, work);
        model->family->predict_mean(model, &rows, theta, means, work);
        for (size_t k = 0; model->classes.count && k < bc_outcome_count(model) * n; k++) {
            to[k / n * out->count + k % n] = finite_or_zero(means[bc_first_outcome(model) * n + k]);
        }
        const double *observed = bc_observed(data, &rows, work);
        for (size_t i = 0; !model->classes.count && i < n; i++) {
            to[i] = observed[i];
            to[out->count + i] =
                finite_or_zero(model->family->simulate(model, &rows, i, theta, means[i], &random));
        }
    }
    return BC_OK;
}

/* 1, 2 or 5 times a power of ten. */
static double round_width(double least) {
    double power = pow(10, floor(log10(least))), times = least / power;
    return power * (times <= 1 ? 1 : times <= 2 ? 2 : times <= 5 ? 5 : 10);
}

static void even_bins(const sample *from, double *edges, bc_bins *bins) {
    size_t count = 2 * from->count, outer = (size_t)(outer_share * count);
    bool whole = true;
    for (size_t i = 0; i < from->count; i++) {
        whole &= from->series[i] == floor(from->series[i]);
        whole &= from->series[from->count + i] == floor(from->series[from->count + i]);
    }
    bc_sort_placed(from->series, count, from->keys, from->sorted);
    double low = from->sorted[outer].value, high = from->sorted[count - 1 - outer].value;
    /* A small table has too few rows to fill many bins. */
    double wanted = fmin(BC_MOST_HISTOGRAM_BINS - 4, 4 + 2 * sqrt(from->count));
    double width = round_width(fmax((high - low) / wanted, whole || high == low ? 1 : 0));
    double first = floor(low / width), shift = whole ? 0.5 : 0;
    bins->count = (size_t)fmin(floor(high / width) - first + 3, BC_MOST_HISTOGRAM_BINS);
    bins->center = from->sorted[count / 2].value;
    for (size_t b = 0; b + 1 < bins->count; b++) {
        edges[b] = (first + b) * width - shift;
    }
}

static void quantile_bins(const sample *from, size_t outcomes, double *edges, bc_bins *bins) {
    bins->count = BC_CALIBRATION_BINS;
    for (size_t k = 0; k < outcomes; k++) {
        bc_sort_placed(from->series + k * from->count, from->count, from->keys, from->sorted);
        const bc_placed *sorted = from->sorted;
        for (size_t b = 1; b < bins->count; b++) {
            /* Between two distinct chances, so that equal rows stay in one bin from draw to draw.
             */
            size_t at = b * from->count / bins->count, below = at;
            while (below > 0 && sorted[below].value == sorted[at].value) {
                below--;
            }
            bool lowest = sorted[below].value == sorted[at].value;
            *edges++ = lowest ? 0 : (sorted[below].value + sorted[at].value) / 2;
        }
    }
}

bc_status bc_choose_bins(const bc_data *data, const bc_census *census, const double *theta,
                         bc_arena *arena, bc_bins *bins, bc_error *error) {
    size_t n = census->sample_count, outcomes = bc_outcome_count(data->model);
    BC_SCRATCH(scratch);
    sample taken = {n, BC_NEW(&scratch, double, bc_max(outcomes, 2) * n),
                    BC_NEW(&scratch, uint64_t, 4 * n), BC_NEW(&scratch, bc_placed, 2 * n)};
    double *edges = BC_NEW(arena, double, outcomes *BC_MOST_HISTOGRAM_BINS);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(read_sample(data, census, theta, &taken, error));
    *bins = (bc_bins){.edges = edges};
    if (data->model->classes.count) {
        quantile_bins(&taken, outcomes, edges, bins);
    } else {
        even_bins(&taken, edges, bins);
    }
    return BC_OK;
}
