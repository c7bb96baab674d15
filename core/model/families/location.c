#include "core/model/families/location.h"

#include "core/model/elementary.h"

#include <string.h>

/* The value, two slopes and three curvatures. */
enum { ARRAYS = 6 };

/* The rows of a chunk that have one kind of term, and their bound on the predictor's scale. */
typedef struct {
    size_t count;
    int32_t rows[BC_CHUNK_ROWS];
    double bounds[BC_CHUNK_ROWS];
} row_set;

typedef struct {
    const bc_outcomes *outcomes;
    const bc_location *location;
    row_set exact, open, lower, upper, entered;
    double sides[BC_CHUNK_ROWS]; /* of the `open` rows' bounds, where their responses are */
    double constants[BC_CHUNK_ROWS];
} sorted_rows;

BC_KERNEL static void take_logs(row_set *set) {
    double *bounds = set->bounds;
    size_t count = set->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        bounds[i] = bc_log(bounds[i]);
    }
}

/* Fills the set with the rows whose key has a size from `least` to `most`. */
static void choose_rows(const double *keys, double least, double most, const double *bounds,
                        size_t count, row_set *set) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        set->rows[kept] = (int32_t)i;
        kept += (fabs(keys[i]) >= least) & (fabs(keys[i]) <= most);
    }
    for (size_t k = 0; k < kept; k++) {
        set->bounds[k] = bounds[set->rows[k]];
    }
    set->count = kept;
}

static void sort_censored(sorted_rows *s, const double *codes, bool positive) {
    const bc_outcomes *outcomes = s->outcomes;
    const bc_model *model = outcomes->model;
    const double *y = outcomes->y, *upper = bc_column_or_null(outcomes->rows, model->upper_at);
    const double *start = bc_column_or_null(outcomes->rows, model->start_at);
    size_t count = outcomes->count;
    choose_rows(codes, BC_UNCENSORED, BC_UNCENSORED, y, count, &s->exact);
    choose_rows(codes, BC_RIGHT_CENSORED, BC_RIGHT_CENSORED, y, count, &s->open);
    if (upper) {
        choose_rows(codes, BC_INTERVAL_CENSORED, BC_INTERVAL_CENSORED, y, count, &s->lower);
        choose_rows(codes, BC_INTERVAL_CENSORED, BC_INTERVAL_CENSORED, upper, count, &s->upper);
    }
    if (start) {
        choose_rows(start, positive ? DBL_MIN : 0, INFINITY, start, count, &s->entered);
    }
    for (size_t k = 0; k < s->open.count; k++) {
        s->sides[k] = codes[s->open.rows[k]] * BC_ABOVE;
    }
    /* Callers take the response's scale out of every row, and a chance has none. */
    s->constants[0] = log(model->response_scale);
    bc_repeat_first(s->constants, count);
    for (size_t k = 0; k < s->exact.count; k++) {
        s->constants[s->exact.rows[k]] = 0;
    }
}

static void sort_rows(const bc_outcomes *outcomes, sorted_rows *s) {
    const bc_model *model = outcomes->model;
    const double *codes = bc_column_or_null(outcomes->rows, model->censoring_at);
    bool positive = model->family->response != BC_RESPONSE_REAL;
    row_set *sets[] = {&s->exact, &s->open, &s->lower, &s->upper, &s->entered};
    s->outcomes = outcomes;
    s->location = model->family->distribution->location;
    for (size_t k = 0; k < BC_COUNT(sets); k++) {
        sets[k]->count = 0;
    }
    if (codes) {
        sort_censored(s, codes, positive);
    } else {
        s->exact.count = outcomes->count;
        memcpy(s->exact.bounds, outcomes->y, outcomes->count * sizeof(double));
        memset(s->constants, 0, outcomes->count * sizeof(double));
    }
    for (size_t k = 0; k < BC_COUNT(sets) && positive; k++) {
        take_logs(sets[k]);
    }
    for (size_t i = 0; i < s->exact.count && positive; i++) {
        s->constants[codes ? (size_t)s->exact.rows[i] : i] = -s->exact.bounds[i];
    }
}

/* `room` is for the residuals, and then φ. */
BC_KERNEL static bc_residuals residuals_of(const bc_outcomes *outcomes, const row_set *set,
                                           size_t draw, double *room) {
    const double *eta = bc_eta(outcomes, 0, draw), *phi = bc_eta(outcomes, 1, draw);
    size_t count = set->count;
    bool varies = bc_varies(outcomes, 1);
    if (count == outcomes->count) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            room[i] = set->bounds[i] - eta[i];
        }
        return (bc_residuals){count, room, phi, varies};
    }
    for (size_t i = 0; i < count; i++) {
        room[i] = set->bounds[i] - eta[set->rows[i]];
    }
    for (size_t i = 0; i < count && varies; i++) {
        room[count + i] = phi[set->rows[i]];
    }
    return (bc_residuals){count, room, varies ? room + count : phi, varies};
}

static bc_row_derivatives arrays_in(double *room, size_t count, bool differentiated) {
    return (bc_row_derivatives){room, differentiated ? room + count : NULL, room + 3 * count};
}

/* Adds `sign` times a set's arrays to those of the chunk. */
BC_KERNEL static void add_set(const row_set *set, double sign, const double *terms, size_t arrays,
                              size_t count, double *sums) {
    for (size_t a = 0; a < arrays; a++, terms += set->count, sums += count) {
        if (set->count == count) {
#pragma omp simd
            for (size_t i = 0; i < count; i++) {
                sums[i] += sign * terms[i];
            }
            continue;
        }
        for (size_t i = 0; i < set->count; i++) {
            sums[set->rows[i]] += sign * terms[i];
        }
    }
}

/* Turns the arrays of A into those of log(e^A - e^B). */
BC_KERNEL static void subtract_tails(double *a, const double *b, size_t n, bool differentiated) {
#pragma omp simd
    for (size_t i = 0; i < (differentiated ? n : 0); i++) {
        double g = bc_odds_of_log(b[i] - a[i]), curvature = g * (1 + g);
        double eta = g == 0 ? 0 : a[n + i] - b[n + i],
               phi = g == 0 ? 0 : a[2 * n + i] - b[2 * n + i];
        a[n + i] += g * eta;
        a[2 * n + i] += g * phi;
        a[3 * n + i] += g == 0 ? 0 : g * (a[3 * n + i] - b[3 * n + i]) + curvature * eta * eta;
        a[4 * n + i] += g == 0 ? 0 : g * (a[4 * n + i] - b[4 * n + i]) + curvature * eta * phi;
        a[5 * n + i] += g == 0 ? 0 : g * (a[5 * n + i] - b[5 * n + i]) + curvature * phi * phi;
    }
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        a[i] += bc_log1m_exp(b[i] - a[i]);
    }
}

/* An interval's chance is a difference of tails, taken on the side where they are small. */
static void find_intervals(const sorted_rows *s, size_t draw, bool differentiated, double *terms) {
    size_t n = s->lower.count;
    double outer[2 * BC_CHUNK_ROWS], inner[2 * BC_CHUNK_ROWS], sides[BC_CHUNK_ROWS];
    double inner_terms[ARRAYS * BC_CHUNK_ROWS];
    bc_residuals from = residuals_of(s->outcomes, &s->lower, draw, outer);
    bc_residuals to = residuals_of(s->outcomes, &s->upper, draw, inner);
    for (size_t i = 0; i < n; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): both sets have n rows. */
        double lower = outer[i], upper = inner[i];
        bool below = lower + upper < 0;
        sides[i] = below ? BC_BELOW : BC_ABOVE;
        outer[i] = below ? upper : lower;
        inner[i] = below ? lower : upper;
    }
    bc_row_derivatives a = arrays_in(terms, n, differentiated);
    bc_row_derivatives b = arrays_in(inner_terms, n, differentiated);
    s->location->tails(&from, sides, &a);
    s->location->tails(&to, sides, &b);
    subtract_tails(terms, inner_terms, n, differentiated);
}

/* Sets `arrays` of the chunk's length in `sums`: the value alone, or all of them. */
static void evaluate(const sorted_rows *s, size_t draw, size_t arrays, double *sums) {
    const bc_outcomes *outcomes = s->outcomes;
    size_t count = outcomes->count;
    double room[2 * BC_CHUNK_ROWS], terms[ARRAYS * BC_CHUNK_ROWS];
    memcpy(sums, s->constants, count * sizeof *sums);
    memset(sums + count, 0, (arrays - 1) * count * sizeof *sums);
    const row_set *sets[] = {&s->exact, &s->open, &s->entered};
    for (size_t k = 0; k < BC_COUNT(sets); k++) {
        if (sets[k]->count == 0) {
            continue;
        }
        bc_residuals residuals = residuals_of(outcomes, sets[k], draw, room);
        bc_row_derivatives out = arrays_in(terms, sets[k]->count, arrays > 1);
        if (sets[k] == &s->exact) {
            s->location->density(&residuals, &out);
        } else if (sets[k] == &s->open) {
            s->location->tails(&residuals, s->sides, &out);
        } else {
            double sides[BC_CHUNK_ROWS] = {BC_ABOVE};
            bc_repeat_first(sides, residuals.count);
            s->location->tails(&residuals, sides, &out);
        }
        add_set(sets[k], sets[k] == &s->entered ? -1 : 1, terms, arrays, count, sums);
    }
    if (s->lower.count > 0) {
        find_intervals(s, draw, arrays > 1, terms);
        add_set(&s->lower, 1, terms, arrays, count, sums);
    }
}

void bc_location_values(const bc_outcomes *outcomes, double *out) {
    sorted_rows sorted;
    sort_rows(outcomes, &sorted);
    for (size_t s = 0; s < outcomes->draws; s++) {
        evaluate(&sorted, s, 1, outcomes->work);
        memcpy(out + s * outcomes->count, outcomes->work, outcomes->count * sizeof *out);
    }
}

void bc_location_derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    size_t count = outcomes->count;
    double sums[ARRAYS * BC_CHUNK_ROWS];
    sorted_rows sorted;
    sort_rows(outcomes, &sorted);
    evaluate(&sorted, 0, ARRAYS, sums);
    memcpy(out->value, sums, count * sizeof *sums);
    memcpy(out->slopes, sums + count, 2 * count * sizeof *sums);
    if (out->curvatures) {
        memcpy(out->curvatures, sums + 3 * count, 3 * count * sizeof *sums);
    }
}

void bc_location_write_density(const bc_model *model, bc_density_writer *writer) {
    const bc_distribution *distribution = model->family->distribution;
    const bc_location *location = distribution->location;
    ptrdiff_t codes = model->censoring_at;
    bc_density_add(writer, (bc_row_condition){codes, .value = BC_UNCENSORED}, "%s",
                   distribution->density);
    if (codes < 0) {
        return;
    }
    BC_SCRATCH_BUFFER(below);
    BC_SCRATCH_BUFFER(above);
    BC_SCRATCH_BUFFER(beyond);
    BC_SCRATCH_BUFFER(entry);
    bc_buffer_printf(&below, location->log_below, "y");
    bc_buffer_printf(&above, location->log_above, "y");
    bc_buffer_printf(&beyond, location->log_above, "upper");
    bc_buffer_printf(&entry, location->log_above, "start");
    double log_scale = log(model->response_scale);
    bc_density_add(writer, (bc_row_condition){codes, .value = BC_LEFT_CENSORED}, "%s + %.17g",
                   bc_density_text(writer, &below), log_scale);
    bc_density_add(writer, (bc_row_condition){codes, .value = BC_RIGHT_CENSORED}, "%s + %.17g",
                   bc_density_text(writer, &above), log_scale);
    if (model->upper_at >= 0) {
        bc_density_add(writer, (bc_row_condition){codes, .value = BC_INTERVAL_CENSORED},
                       "log_diff_exp(%s, %s) + %.17g", bc_density_text(writer, &above),
                       bc_density_text(writer, &beyond), log_scale);
    }
    if (model->start_at >= 0) {
        bool all = model->family->response == BC_RESPONSE_REAL;
        bc_density_add(writer, (bc_row_condition){all ? -1 : model->start_at, .above = true},
                       "-(%s)", bc_density_text(writer, &entry));
    }
}

/* Σ w, Σ w r and Σ w r² over the positive rows, or with a power, Σ w exp(power r) in the middle. */
static void sum_residuals(const bc_model *model, const bc_rows *sample, double center, double power,
                          double sums[3]) {
    const double *y = bc_rows_column(sample, model->response_at);
    const double *offset = bc_column_or_null(sample, model->offset_at);
    sums[0] = sums[1] = sums[2] = 0;
    for (size_t i = 0; i < sample->count; i++) {
        if (y[i] > 0) {
            double r = log(y[i]) - (offset ? offset[i] : 0) - center, w = sample->weights[i];
            sums[0] += w;
            sums[1] += w * (power > 0 ? exp(fmin(power * r, 600)) : r);
            sums[2] += w * r * r;
        }
    }
}

void bc_log_moments(const bc_model *model, const bc_rows *sample, double *mean, double *sd) {
    double sums[3];
    sum_residuals(model, sample, model->typical_eta, 0, sums);
    double shift = sums[0] > 0 ? sums[1] / sums[0] : 0,
           variance = sums[2] / sums[0] - shift * shift;
    *mean = model->typical_eta + shift;
    *sd = variance > 1e-20 ? sqrt(variance) : 1;
}

double bc_log_power_mean(const bc_model *model, const bc_rows *sample, double mean, double power) {
    double sums[3];
    sum_residuals(model, sample, mean, power, sums);
    return sums[0] > 0 ? mean + log(sums[1] / sums[0]) / power : mean;
}
