#include "core/linalg/columns.h"

#include "core/base/simd.h"

/* A run is dense if it has this many entries, and at most this many places for each. */
enum { SHORTEST_RUN = 12, MOST_PLACES_AN_ENTRY = 8 };

typedef struct {
    size_t runs, run_values, singles;
} counts;

/* Counts the column of step k, and writes it too if `out` has room. `stretch[step]` numbers the
 * stretches of steps whose variables are consecutive. */
static void add_column(const bc_factor *f, size_t k, size_t skipped, const uint32_t *stretch,
                       counts *used, const bc_factor_columns *out) {
    size_t p = f->starts[k], end = f->starts[k + 1];
    while (p < end && f->steps[p] <= k + skipped) {
        p++;
    }
    for (size_t next = p; p < end; p = next) {
        while (next < end && stretch[f->steps[next]] == stretch[f->steps[p]]) {
            next++;
        }
        size_t length = f->steps[next - 1] - f->steps[p] + 1;
        bool dense = next - p >= SHORTEST_RUN && length <= (next - p) * MOST_PLACES_AN_ENTRY;
        for (size_t q = p; out->runs && q < next; q++) {
            if (dense) {
                out->run_values[used->run_values + f->steps[q] - f->steps[p]] = (float)f->values[q];
            } else {
                out->single_rows[used->singles + q - p] = f->pivots[f->steps[q]];
                out->single_values[used->singles + q - p] = f->values[q];
            }
        }
        if (dense && out->runs) {
            out->runs[used->runs] =
                (bc_column_run){f->pivots[f->steps[p]], (uint32_t)length, used->run_values};
        }
        used->runs += dense;
        used->run_values += dense ? length : 0;
        used->singles += dense ? 0 : next - p;
    }
}

bc_status bc_factor_columns_of(const bc_factor *factor, const uint32_t *skipped, bc_arena *arena,
                               bc_factor_columns *columns, bc_error *error) {
    size_t n = factor->order;
    BC_SCRATCH(scratch);
    uint32_t *stretch = BC_NEW(&scratch, uint32_t, n), *step_of = BC_NEW(&scratch, uint32_t, n);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t k = 0; k < n; k++) {
        stretch[k] = k ? stretch[k - 1] + (factor->pivots[k] != factor->pivots[k - 1] + 1) : 0;
        step_of[factor->pivots[k]] = (uint32_t)k;
    }
    counts all = {0}, used = {0};
    for (size_t j = 0; j < n; j++) {
        add_column(factor, step_of[j], skipped[j], stretch, &all, &(bc_factor_columns){0});
    }
    *columns = (bc_factor_columns){BC_NEW(arena, size_t, n + 1),
                                   BC_NEW(arena, size_t, n + 1),
                                   BC_NEW(arena, bc_column_run, all.runs + 1),
                                   BC_NEW(arena, float, all.run_values),
                                   BC_NEW(arena, uint32_t, all.singles),
                                   BC_NEW(arena, double, all.singles),
                                   all.run_values / MOST_PLACES_AN_ENTRY + all.singles};
    BC_TRY(bc_arena_status(arena, error));
    for (size_t j = 0; j < n; j++) {
        add_column(factor, step_of[j], skipped[j], stretch, &used, columns);
        columns->run_starts[j + 1] = used.runs;
        columns->single_starts[j + 1] = used.singles;
    }
    return BC_OK;
}

/* Two halves, so that each sum waits for the last half as often. */
BC_KERNEL static double run_dot(const float *values, const double *x, size_t length) {
    size_t half = length / 16 * 8;
    double first = 0, second = 0, rest = 0;
#pragma omp simd reduction(+ : first, second) simdlen(8)
    for (size_t i = 0; i < half; i++) {
        first += values[i] * x[i];
        second += values[half + i] * x[half + i];
    }
    for (size_t i = 2 * half; i < length; i++) {
        rest += values[i] * x[i];
    }
    return first + second + rest;
}

BC_KERNEL static void add_run(const float *values, double scale, double *x, size_t length) {
#pragma omp simd
    for (size_t i = 0; i < length; i++) {
        x[i] += scale * values[i];
    }
}

double bc_factor_column_dot(const bc_factor_columns *c, size_t variable, const double *x) {
    double sum = 0;
    for (size_t r = c->run_starts[variable]; r < c->run_starts[variable + 1]; r++) {
        sum += run_dot(c->run_values + c->runs[r].values, x + c->runs[r].first, c->runs[r].length);
    }
    for (size_t p = c->single_starts[variable]; p < c->single_starts[variable + 1]; p++) {
        sum += c->single_values[p] * x[c->single_rows[p]];
    }
    return sum;
}

void bc_factor_column_add(const bc_factor_columns *c, size_t variable, double scale, double *x) {
    for (size_t r = c->run_starts[variable]; r < c->run_starts[variable + 1]; r++) {
        add_run(c->run_values + c->runs[r].values, scale, x + c->runs[r].first, c->runs[r].length);
    }
    for (size_t p = c->single_starts[variable]; p < c->single_starts[variable + 1]; p++) {
        x[c->single_rows[p]] += scale * c->single_values[p];
    }
}
