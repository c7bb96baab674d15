#include "core/model/families/scaled.h"

#include "core/model/elementary.h"

typedef struct {
    double z[BC_CHUNK_ROWS], factors[BC_CHUNK_ROWS];
} standardized;

BC_INLINE void standardize(double sign, const bc_residuals *residuals, standardized *out) {
    size_t count = residuals->count;
    const double *values = residuals->values;
    bc_exp_own(residuals->phi, residuals->varies, sign, count, out->factors);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out->z[i] = values[i] * out->factors[i];
    }
}

/* From the slope and curvature in z, which are in the first arrays, to those in η and φ. */
BC_INLINE void chain(double sign, double jacobian, size_t count, const standardized *at,
                     const bc_row_derivatives *out) {
    double *slopes = out->slopes, *curvatures = out->curvatures;
#pragma omp simd
    for (size_t i = 0; i < (slopes ? count : 0); i++) {
        double z = at->z[i], factor = at->factors[i], slope = slopes[i], curvature = curvatures[i];
        slopes[i] = -factor * slope;
        slopes[count + i] = sign * (z * slope + jacobian);
        curvatures[i] = factor * factor * curvature;
        curvatures[count + i] = sign * factor * (slope - z * curvature);
        curvatures[2 * count + i] = z * (z * curvature - slope);
    }
}

BC_KERNEL void bc_scaled_density(bc_law law, double sign, const bc_residuals *residuals,
                                 const bc_row_derivatives *out) {
    size_t count = residuals->count;
    double *value = out->value, *slope = out->slopes, *curvature = out->curvatures;
    double curves[BC_CHUNK_ROWS];
    standardized at;
    standardize(sign, residuals, &at);
    const double *phi = residuals->phi;
    if (!residuals->varies) {
        value[0] = *phi;
        bc_repeat_first(value, count);
        phi = value;
    }
    if (law == BC_NORMAL_LAW) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            value[i] = sign * phi[i] - (at.z[i] * at.z[i] + BC_LOG_2PI) / 2;
        }
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            curves[i] = bc_exp(at.z[i]);
            value[i] = sign * phi[i] + at.z[i] - curves[i];
        }
    }
    for (size_t i = 0; i < (slope ? count : 0); i++) {
        slope[i] = law == BC_NORMAL_LAW ? -at.z[i] : 1 - curves[i];
        curvature[i] = law == BC_NORMAL_LAW ? 1 : curves[i];
    }
    chain(sign, 1, count, &at, out);
}

BC_KERNEL void bc_scaled_tails(bc_law law, double sign, const bc_residuals *residuals,
                               const double *sides, const bc_row_derivatives *out) {
    standardized at;
    standardize(sign, residuals, &at);
    bc_log_tails(law, residuals->count, at.z, sides, out);
    chain(sign, 0, residuals->count, &at, out);
}

void bc_normal_density(const bc_residuals *residuals, const bc_row_derivatives *out) {
    bc_scaled_density(BC_NORMAL_LAW, -1, residuals, out);
}

void bc_normal_tails(const bc_residuals *residuals, const double *sides,
                     const bc_row_derivatives *out) {
    bc_scaled_tails(BC_NORMAL_LAW, -1, residuals, sides, out);
}
