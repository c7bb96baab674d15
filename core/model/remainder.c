#include "core/model/remainder.h"

#include "core/model/families/distribution.h"

#include <math.h>

bool bc_remainder_is_exact(const bc_model *model) {
    const bc_distribution *distribution = model->family->distribution;
    return distribution && distribution->normal && !model->predictors[1].varies;
}

/* In t, the slope is squares - weight and the curvature 2 squares. */
static bc_status separate_sigma(bc_remainder *remainder, size_t sigma, bc_error *error) {
    bc_expansion *at = &remainder->at_center;
    BC_SCRATCH(scratch);
    double *diagonal = BC_NEW(&scratch, double, at->curvature.order);
    bool *cleared = BC_NEW(&scratch, bool, at->curvature.order);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_symmetric_diagonal(&at->curvature, diagonal);
    remainder->sigma = (ptrdiff_t)sigma;
    remainder->squares = diagonal[sigma] / 2;
    remainder->weight = remainder->squares - at->gradient[sigma];
    at->gradient[sigma] = 0;
    cleared[sigma] = true;
    bc_symmetric_clear(&at->curvature, cleared);
    return BC_OK;
}

bc_status bc_remainder_of(const bc_model *model, const double *center, const bc_expansion *all,
                          const bc_expansion *rows, bc_arena *arena, const bc_remainder **remainder,
                          bc_error *error) {
    size_t d = model->dimension;
    bc_remainder own = {BC_COPY(arena, double, center, d),
                        {.value = all->value - rows->value, .gradient = BC_NEW(arena, double, d)},
                        .sigma = -1,
                        .power = 1};
    BC_TRY(bc_symmetric_sum(&all->curvature, -1, &rows->curvature, arena, &own.at_center.curvature,
                            error));
    for (size_t j = 0; j < d; j++) {
        own.at_center.gradient[j] = all->gradient[j] - rows->gradient[j];
    }
    if (bc_remainder_is_exact(model)) {
        BC_TRY(separate_sigma(&own, (size_t)model->predictors[1].intercept, error));
    }
    *remainder = BC_COPY(arena, bc_remainder, &own, 1);
    return bc_arena_status(arena, error);
}

/* Gives q(δ) - value, and leaves δ and then q's gradient in `work`. */
static double quadratic_at(const bc_remainder *remainder, const double *theta, double *work) {
    const bc_expansion *at = &remainder->at_center;
    size_t d = at->curvature.order;
    double *offset = work, *slope = work + d, sum = 0;
    for (size_t j = 0; j < d; j++) {
        offset[j] = theta[j] - remainder->center[j];
        slope[j] = at->gradient[j];
    }
    bc_symmetric_add_product(&at->curvature, -1, offset, slope);
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < d; j++) {
        sum += (at->gradient[j] + slope[j]) * offset[j];
    }
    return sum / 2;
}

double bc_remainder_add(const bc_remainder *remainder, const double *theta, double *gradient,
                        double *work) {
    size_t d = remainder->at_center.curvature.order;
    double quadratic = quadratic_at(remainder, theta, work);
    double t = remainder->sigma < 0 ? 0 : work[remainder->sigma], precision = exp(-2 * t);
    for (size_t j = 0; gradient && j < d; j++) {
        gradient[j] += remainder->power * precision * work[d + j];
    }
    if (gradient && remainder->sigma >= 0) {
        gradient[remainder->sigma] +=
            remainder->power *
            (precision * (remainder->squares - 2 * quadratic) - remainder->weight);
    }
    return remainder->power * (remainder->at_center.value - remainder->weight * t -
                               remainder->squares * expm1(-2 * t) / 2 + precision * quadratic);
}

/* The curvature's row for log σ, over exp(-2t). */
static bc_status sigma_row(const bc_remainder *remainder, double quadratic, const double *slope,
                           bc_arena *arena, bc_symmetric *row, bc_error *error) {
    const bc_symmetric *like = &remainder->at_center.curvature;
    size_t d = like->order, sigma = (size_t)remainder->sigma;
    bc_entry *entries = BC_NEW(arena, bc_entry, d);
    double *dense = BC_NEW(arena, double, like->dense ? d *d : 0);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t j = 0; j < d; j++) {
        entries[j] = (bc_entry){(uint32_t)bc_max(j, sigma), (uint32_t)bc_min(j, sigma),
                                j == sigma ? 2 * remainder->squares - 4 * quadratic : 2 * slope[j]};
        if (like->dense) {
            dense[entries[j].row * d + entries[j].column] = entries[j].value;
        }
    }
    *row = like->dense ? bc_symmetric_dense(d, dense) : (bc_symmetric){d, NULL, entries, d};
    return BC_OK;
}

bc_status bc_remainder_expand(const bc_remainder *remainder, const double *theta, bc_arena *arena,
                              bc_expansion *sum, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_symmetric own = remainder->at_center.curvature, row;
    double *work = BC_NEW(&scratch, double, 2 * own.order), precision = 1;
    BC_TRY(bc_arena_status(&scratch, error));
    sum->value += bc_remainder_add(remainder, theta, sum->gradient, work);
    if (remainder->sigma >= 0) {
        double quadratic = quadratic_at(remainder, theta, work);
        precision = exp(-2 * work[remainder->sigma]);
        BC_TRY(sigma_row(remainder, quadratic, work + own.order, &scratch, &row, error));
        BC_TRY(bc_symmetric_sum(&own, 1, &row, &scratch, &own, error));
    }
    return bc_symmetric_sum(&sum->curvature, remainder->power * precision, &own, arena,
                            &sum->curvature, error);
}

typedef struct {
    int64_t present, sigma;
    double value, weight, squares, power;
} packed_head;

void bc_remainder_pack(const bc_remainder *remainder, bc_buffer *packed) {
    if (!remainder) {
        bc_buffer_append(packed, &(packed_head){0}, sizeof(packed_head));
        return;
    }
    const bc_expansion *at = &remainder->at_center;
    packed_head head = {
        1, remainder->sigma, at->value, remainder->weight, remainder->squares, remainder->power};
    bc_buffer_append(packed, &head, sizeof head);
    bc_buffer_append(packed, remainder->center, at->curvature.order * sizeof(double));
    bc_buffer_append(packed, at->gradient, at->curvature.order * sizeof(double));
    bc_symmetric_pack(&at->curvature, packed);
}

bc_status bc_remainder_unpack(bc_reader *packed, size_t dimension, bc_arena *arena,
                              const bc_remainder **remainder, bc_error *error) {
    *remainder = NULL;
    const packed_head *head = BC_TAKE(packed, packed_head, 1);
    if (!head || !head->present) {
        return bc_reader_status(packed, error);
    }
    const double *vectors = BC_TAKE(packed, double, 2 * dimension);
    bc_remainder own = {.sigma = head->sigma,
                        .weight = head->weight,
                        .squares = head->squares,
                        .power = head->power};
    BC_TRY(bc_symmetric_unpack(packed, arena, &own.at_center.curvature, error));
    packed->failed |=
        own.at_center.curvature.order != dimension || head->sigma >= (int64_t)dimension;
    BC_TRY(bc_reader_status(packed, error));
    own.center = BC_COPY(arena, double, vectors, dimension);
    own.at_center.value = head->value;
    own.at_center.gradient = BC_COPY(arena, double, vectors + dimension, dimension);
    *remainder = BC_COPY(arena, bc_remainder, &own, 1);
    return bc_arena_status(arena, error);
}
