#include "core/cluster/scales.h"

#include "core/cluster/cells.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    double value, weight;
} weighted;

static int by_value(const void *left, const void *right) {
    double a = ((const weighted *)left)->value, b = ((const weighted *)right)->value;
    return (a > b) - (a < b);
}

/* The first value that has this fraction of the weight at or below it. */
static double quantile(const weighted *sorted, size_t count, double fraction) {
    double left = 0;
    for (size_t i = 0; i < count; i++) {
        left += sorted[i].weight;
    }
    /* A little less, so that rounding does not settle a tie. */
    left *= fraction * (1 - 1e-9);
    size_t at = 0;
    for (; at + 1 < count && left > sorted[at].weight; at++) {
        left -= sorted[at].weight;
    }
    return sorted[at].value;
}

/* The least gap between values, if the other gaps are multiples of it. A gap of many steps says
 * nothing either way. */
static double grid_step(const weighted *sorted, size_t count) {
    double step = INFINITY;
    for (size_t i = 1; i < count; i++) {
        double gap = sorted[i].value - sorted[i - 1].value;
        step = gap > 0 && gap < step ? gap : step;
    }
    for (size_t i = 1; i < count; i++) {
        double steps = (sorted[i].value - sorted[i - 1].value) / step;
        if (steps < 1e3 && fabs(steps - round(steps)) > 1e-3) {
            return 0;
        }
    }
    return isfinite(step) ? step : 0;
}

typedef struct {
    const bc_data *sample;
    bc_scales *scales;
} column_work;

static bc_status measure_column(void *context, size_t j, bc_error *error) {
    const column_work *work = context;
    const bc_rows *rows = work->sample->rows;
    size_t n = rows->count;
    BC_TRY(bc_checkpoint(work->sample->runtime, error));
    BC_SCRATCH(scratch);
    weighted *sorted = BC_RESERVE(&scratch, weighted, n);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t i = 0; i < n; i++) {
        sorted[i] = (weighted){bc_rows_column(rows, j)[i], rows->weights[i]};
    }
    qsort(sorted, n, sizeof *sorted, by_value);
    /* A normal's central 90% is 3.29 standard deviations wide. */
    double spread = (quantile(sorted, n, 0.95) - quantile(sorted, n, 0.05)) / 3.29;
    double sd = work->sample->model->terms[j].sd;
    work->scales->medians[j] = quantile(sorted, n, 0.5);
    work->scales->spreads[j] = spread > 0 ? spread : sd > 0 ? sd : 1;
    work->scales->resolutions[j] = grid_step(sorted, n);
    return BC_OK;
}

bc_status bc_scales_measure(const bc_data *sample, bc_arena *arena, bc_scales *scales,
                            bc_error *error) {
    size_t d = sample->rows->width;
    *scales =
        (bc_scales){BC_NEW(arena, double, d), BC_NEW(arena, double, d), BC_NEW(arena, double, d)};
    BC_TRY(bc_arena_status(arena, error));
    return bc_for_each(sample->runtime, d, measure_column, &(column_work){sample, scales}, error);
}

bc_status bc_scales_within(const bc_data *sample, const bc_scales *scales, const bc_kernels *cells,
                           double *variances, bc_error *error) {
    BC_SCRATCH(scratch);
    weighted *sorted = BC_NEW(&scratch, weighted, cells->count);
    double *totals;
    BC_TRY(bc_cells_measure(sample, cells, cells->shape.covariance, &scratch, &totals, error));
    for (size_t j = 0; j < cells->shape.dimension; j++) {
        double whole = scales->spreads[j] * scales->spreads[j];
        size_t count = 0;
        for (size_t k = 0; k < cells->count; k++) {
            const double *moments = totals + BC_TOTAL_MOMENTS + k * bc_record_size(cells->shape);
            double scatter = moments[bc_diagonal_at(cells->shape, j)];
            if (scatter > 1e-24 * whole * moments[0]) {
                sorted[count++] = (weighted){scatter / moments[0], moments[0]};
            }
        }
        qsort(sorted, count, sizeof *sorted, by_value);
        variances[j] = count > 0 ? quantile(sorted, count, 0.5) : 1e-4 * whole;
    }
    return BC_OK;
}

bc_status bc_scales_blur_redundant(const bc_data *sample, const bc_kernels *cells,
                                   const double *within, bc_scales *scales, bc_error *error) {
    /* Variances, as shares of that within a cluster. */
    const double redundant = 1e-3, blur = 1e-2;
    bc_shape shape = {BC_COVARIANCE_FULL, cells->shape.dimension};
    size_t d = shape.dimension;
    double weight = bc_data_weight(sample);
    /* With so few rows, any column is nearly a function of the others. */
    if (weight <= 2 * d) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    double *totals, *rounding = BC_RESERVE(&scratch, double, d);
    bc_kernels whole = {cells->shape, 1, cells->records};
    BC_TRY(bc_cells_measure(sample, &whole, shape.covariance, &scratch, &totals, error));
    double *moments = totals + BC_TOTAL_MOMENTS;
    for (size_t j = 0; j < d; j++) {
        rounding[j] = 1e-12 * moments[bc_diagonal_at(shape, j)];
    }
    /* Elimination leaves on the diagonal the scatter that earlier columns do not explain. */
    for (size_t j = 0; j < d; j++) {
        double *left = moments + bc_diagonal_at(shape, j);
        if (*left + 2 * rounding[j] < redundant * within[j] * weight) {
            scales->resolutions[j] = fmax(scales->resolutions[j], sqrt(12 * blur * within[j]));
        } else if (*left > rounding[j] && j + 1 < d) {
            cblas_dsyr(CblasColMajor, CblasLower, (int)(d - j - 1), -1 / *left, left + 1, 1,
                       left + d + 1, (int)d);
        }
    }
    return BC_OK;
}
