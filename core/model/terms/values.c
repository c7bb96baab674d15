#include "core/model/terms/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void bc_sort_numbers(bc_numbers numbers) {
    if (numbers.count > 1) {
        qsort(numbers.items, numbers.count, sizeof(double), by_value);
    }
}

bc_numbers bc_distinct_numbers(bc_numbers numbers) {
    bc_sort_numbers(numbers);
    size_t kept = 0;
    for (size_t i = 0; i < numbers.count; i++) {
        if (kept == 0 || numbers.items[i] != numbers.items[kept - 1]) {
            numbers.items[kept++] = numbers.items[i];
        }
    }
    return (bc_numbers){numbers.items, kept};
}

typedef struct {
    bc_values *values;
    int64_t spacing; /* of the sample */
    double origin, sum;
} summarizer;

static void note_distinct(bc_numbers *distinct, double x) {
    size_t at = distinct->count ? bc_numbers_up_to(*distinct, x) : 0;
    if (at == 0 || distinct->items[at - 1] != x) {
        memmove(distinct->items + at + 1, distinct->items + at,
                (distinct->count++ - at) * sizeof x);
        distinct->items[at] = x;
    }
}

static void note_sample(summarizer *self, double x, double weight) {
    bc_values *values = self->values;
    if (values->sample.count == BC_VALUE_SAMPLE) {
        values->sample.count /= 2;
        self->spacing *= 2;
        for (size_t i = 0; i < values->sample.count; i++) {
            values->sample.items[i] = values->sample.items[2 * i];
            values->sample_weights[i] = values->sample_weights[2 * i];
        }
    }
    values->sample_weights[values->sample.count] = weight;
    values->sample.items[values->sample.count++] = x;
}

static void summarize(void *context, size_t count, const double *x, const double *weights) {
    summarizer *self = context;
    bc_values *values = self->values;
    double sum = 0;
    for (size_t i = 0; i < count; i++, values->count++) {
        self->origin = values->count ? self->origin : x[i];
        sum += x[i] - self->origin;
        values->least = x[i] < values->least ? x[i] : values->least;
        values->most = x[i] > values->most ? x[i] : values->most;
        if (values->distinct.count < BC_KEPT_DISTINCT) {
            note_distinct(&values->distinct, x[i]);
        }
        if (values->count == (int64_t)values->sample.count * self->spacing) {
            note_sample(self, x[i], weights[i]);
        }
    }
    self->sum += sum;
}

bc_status bc_values_summarize(bc_values *values, bc_arena *arena, bc_error *error) {
    *values = (bc_values){values->scan,
                          values->source,
                          .least = INFINITY,
                          .most = -INFINITY,
                          .distinct.items = BC_NEW(arena, double, BC_KEPT_DISTINCT),
                          .sample.items = BC_NEW(arena, double, BC_VALUE_SAMPLE),
                          .sample_weights = BC_NEW(arena, double, BC_VALUE_SAMPLE)};
    BC_TRY(bc_arena_status(arena, error));
    summarizer self = {values, .spacing = 1};
    BC_TRY(values->scan(values, summarize, &self, error));
    values->mean = self.origin + self.sum / values->count;
    return BC_OK;
}

/* The sample's values part the rest into bins: an odd bin is one of them, and an even bin is a gap.
 * One scan counts the bins, and a second keeps the values of the few gaps that hold a quantile. */
typedef struct {
    bc_numbers edges;
    double low, high;
    int64_t *counts;
    bc_numbers *kept; /* for each bin; with no room where it is not wanted */
} bins;

static void fill_bins(void *context, size_t count, const double *x, const double *weights) {
    (void)weights;
    const bins *b = context;
    for (size_t i = 0; i < count; i++) {
        if (x[i] < b->low || x[i] > b->high) {
            continue;
        }
        size_t at = bc_numbers_up_to(b->edges, x[i]);
        size_t bin = 2 * at - (at > 0 && b->edges.items[at - 1] == x[i]);
        if (!b->kept) {
            b->counts[bin]++;
        } else if (b->kept[bin].items && (int64_t)b->kept[bin].count < b->counts[bin]) {
            b->kept[bin].items[b->kept[bin].count++] = x[i];
        }
    }
}

/* Turns a rank among all values, from 0, into that within its bin. */
static size_t bin_of_rank(const bins *b, int64_t *rank) {
    size_t bin = 0;
    for (; *rank >= b->counts[bin]; bin++) {
        *rank -= b->counts[bin];
    }
    return bin;
}

static void keep_rank(const bins *b, int64_t rank, bc_arena *arena) {
    size_t bin = bin_of_rank(b, &rank);
    if (bin % 2 == 0 && !b->kept[bin].items) {
        b->kept[bin].items = BC_NEW(arena, double, (size_t)b->counts[bin]);
    }
}

static double value_of_rank(const bins *b, int64_t rank) {
    size_t bin = bin_of_rank(b, &rank);
    return bin % 2 ? b->edges.items[bin / 2] : b->kept[bin].items[rank];
}

bc_status bc_values_quantiles(const bc_values *values, double low, double high, size_t count,
                              double *quantiles, bc_error *error) {
    BC_SCRATCH(scratch);
    size_t size = values->sample.count, bin_count = 2 * size + 1;
    bins b = {{BC_COPY(&scratch, double, values->sample.items, size), size},
              low,
              high,
              .counts = BC_NEW(&scratch, int64_t, bin_count)};
    bc_numbers *kept = BC_NEW(&scratch, bc_numbers, bin_count);
    BC_TRY(bc_arena_status(&scratch, error));
    b.edges = bc_distinct_numbers(b.edges);
    BC_TRY(values->scan(values, fill_bins, &b, error));
    int64_t total = 0;
    for (size_t bin = 0; bin < bin_count; bin++) {
        total += b.counts[bin];
    }
    b.kept = kept;
    for (size_t q = 0; q < count; q++) {
        quantiles[q] = total ? (double)(total - 1) * (q + 1) / (count + 1) : NAN;
        if (total) {
            keep_rank(&b, (int64_t)quantiles[q], &scratch);
            keep_rank(&b, (int64_t)ceil(quantiles[q]), &scratch);
        }
    }
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(values->scan(values, fill_bins, &b, error));
    for (size_t bin = 0; bin < bin_count; bin++) {
        bc_sort_numbers(kept[bin]);
    }
    for (size_t q = 0; q < count && total; q++) {
        double rank = quantiles[q], below = value_of_rank(&b, (int64_t)rank);
        quantiles[q] =
            below + (rank - floor(rank)) * (value_of_rank(&b, (int64_t)ceil(rank)) - below);
    }
    return BC_OK;
}
