#include "core/model/families/tails.h"

typedef struct {
    double value, slope, curvature;
} curve;

BC_INLINE curve logistic_tail(double z, double side) {
    double x = side * z, missed = bc_chance(-x);
    return (curve){bc_log_chance(x), side * missed, missed * bc_chance(x)};
}

/* Before erfc underflows, Φ(x) = φ(x) (1 - deficit) / -x takes over. */
BC_INLINE curve normal_tail(double z, double side) {
    const double far_from = 30;
    double x = side * z, size = fabs(x), r = 1 / (size < far_from ? 1 : x * x);
    double deficit = r * (1 - r * (3 - r * (15 - r * (105 - r * (945 - r * 10395)))));
    double small = erfc((size > far_from ? far_from : size) * M_SQRT1_2) / 2;
    double log_density = -(x * x + BC_LOG_2PI) / 2;
    bool far = x < -far_from;
    double share = far ? (1 - deficit) / size : (x > 0 ? 1 - small : small);
    double slope = (far ? 1 : bc_exp(log_density)) / share;
    return (curve){bc_log(share) + (far ? log_density : 0), side * slope,
                   slope * (far ? slope * deficit : slope + x)};
}

/* With the hazard u = eᶻ, the upper tail's log is -u. */
BC_INLINE curve extreme_tail(double z, double side) {
    double hazard = bc_exp(z), u = hazard < 1e-17 ? 1e-17 : (hazard > 700 ? 700 : hazard);
    double chance = bc_one_less_exp(-u), slope = u * bc_exp(-u) / chance;
    double log_chance = bc_log_of_normal(chance);
    bool below = side > 0;
    return (curve){below ? (hazard < 1e-17 ? z : log_chance) : side * hazard,
                   below ? slope : -hazard, below ? slope * (slope + u - 1) : hazard};
}

BC_INLINE void store(curve at, double *value, double *slope, double *curvature) {
    *value = at.value;
    *slope = at.slope;
    *curvature = at.curvature;
}

BC_INLINE void fill(curve (*tail)(double, double), size_t count, const double *z,
                    const double *sides, const bc_row_derivatives *out) {
    double *value = out->value, *slope = out->slopes, *curvature = out->curvatures;
    if (!slope) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            value[i] = tail(z[i], sides[i]).value;
        }
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        store(tail(z[i], sides[i]), value + i, slope + i, curvature + i);
    }
}

BC_KERNEL static void fill_hazards(size_t count, const double *z, const bc_row_derivatives *out) {
    double *value = out->value, *slope = out->slopes, *curvature = out->curvatures;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        value[i] = -bc_exp(z[i]);
    }
#pragma omp simd
    for (size_t i = 0; i < (slope ? count : 0); i++) {
        slope[i] = value[i];
        curvature[i] = -value[i];
    }
}

BC_KERNEL void bc_log_tails(bc_law law, size_t count, const double *z, const double *sides,
                            const bc_row_derivatives *out) {
    size_t below = 0;
#pragma omp simd reduction(+ : below)
    for (size_t i = 0; i < (law == BC_EXTREME_LAW ? count : 0); i++) {
        below += sides[i] != BC_ABOVE;
    }
    if (law == BC_LOGISTIC_LAW) {
        fill(logistic_tail, count, z, sides, out);
    } else if (law == BC_NORMAL_LAW) {
        fill(normal_tail, count, z, sides, out);
    } else if (below > 0) {
        fill(extreme_tail, count, z, sides, out);
    } else {
        fill_hazards(count, z, out);
    }
}

void bc_log_tail(bc_law law, size_t count, const double *z, double side,
                 const bc_row_derivatives *out) {
    double sides[BC_CHUNK_ROWS];
    sides[0] = side;
    bc_repeat_first(sides, count);
    bc_log_tails(law, count, z, sides, out);
}

void bc_print_log_tail(bc_law law, double side, const char *z, bc_buffer *out) {
    static const char *const texts[][2] = {
        [BC_LOGISTIC_LAW] = {"-log1p_exp(-(%s))", "-log1p_exp(%s)"},
        [BC_NORMAL_LAW] = {"std_normal_lcdf(%s)", "std_normal_lcdf(-(%s))"},
        [BC_EXTREME_LAW] = {"log(-expm1(-exp(%s)))", "-exp(%s)"}};
    bc_buffer_printf(out, texts[law][side < 0], z);
}

/* The normal's is Pólya's approximation, 4 Φ(z) Φ(-z) = exp(-2 z² / π). */
double bc_point_of_odds(bc_law law, double log_odds) {
    if (law == BC_NORMAL_LAW) {
        return copysign(sqrt(M_PI * log(cosh(log_odds / 2))), log_odds);
    }
    return law == BC_EXTREME_LAW ? log(bc_log1p_exp(log_odds)) : log_odds;
}
