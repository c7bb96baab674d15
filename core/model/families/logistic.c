/* y ~ Bernoulli(1 / (1 + exp(-η))) */
#include "core/model/families/elementary.h"
#include "core/model/families/regression.h"

BC_KERNEL static void values(const bc_outcomes *outcomes, size_t draws, double *eta) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    for (size_t s = 0; s < draws; s++, eta += count) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            eta[i] = bc_log_chance((2 * y[i] - 1) * eta[i]);
        }
    }
}

/* With z = ±η, log p = min(z, 0) - log(1 + exp(-|z|)). Rows of one weight share one log and one
 * division. The factors are between 0.84 and 2.4, so a chunk's products stay finite. */
_Static_assert(BC_CHUNK_ROWS <= 800, "2.4 to this power must be finite");

BC_INLINE double unweighted_sum(const double *sign, const double *eta, size_t count) {
    double linear = 0, above = 1, below = 1;
#pragma omp simd reduction(+ : linear) reduction(* : above, below)
    for (size_t i = 0; i < count; i++) {
        double z = sign[i] * eta[i];
        bc_fraction odds = bc_exp_fraction(-fabs(eta[i]));
        linear += z < 0 ? z : 0;
        above *= odds.above + odds.below;
        below *= odds.below;
    }
    return linear - log(above / below);
}

BC_INLINE double weighted_sum(const double *sign, const double *w, const double *eta,
                              size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += w[i] * bc_log_chance(sign[i] * eta[i]);
    }
    return sum;
}

BC_KERNEL static void add_sums(const bc_outcomes *outcomes, size_t draws, const double *eta,
                               double *sums) {
    const double *y = outcomes->y, *w = outcomes->weights;
    size_t count = outcomes->count, unequal = 0;
    double sign[BC_CHUNK_ROWS], first = count > 0 ? w[0] : 0;
#pragma omp simd reduction(+ : unequal)
    for (size_t i = 0; i < count; i++) {
        sign[i] = 2 * y[i] - 1;
        unequal += w[i] != first;
    }
    for (size_t s = 0; s < draws; s++, eta += count) {
        sums[s] +=
            unequal ? weighted_sum(sign, w, eta, count) : first * unweighted_sum(sign, eta, count);
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const double *eta, bool second_order,
                                  bc_row_derivatives *out) {
    (void)second_order;
    const double *y = outcomes->y;
    size_t count = outcomes->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double sign = 2 * y[i] - 1, z = sign * eta[i], missed = bc_chance(-z);
        out->value[i] = bc_log_chance(z);
        out->slope[i] = sign * missed;
        out->bend[i] = missed * bc_chance(z);
    }
}

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    static const bc_distribution bernoulli = {NULL, values, add_sums, derivatives};
    return bc_regression_layout(model, &bernoulli, arena, error);
}

BC_KERNEL static void predict_mean(const bc_model *model, const bc_rows *rows, const double *theta,
                                   double *mean, double *work) {
    size_t count = rows->count;
    bc_linear_predictors(model, rows, theta, 1, work);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        mean[i] = bc_chance(-work[i]);
        mean[count + i] = bc_chance(work[i]);
    }
}

const bc_family bc_logistic_family = {
    .name = "logistic",
    .response = BC_RESPONSE_BINARY,
    BC_REGRESSION_ENTRIES,
    .layout = layout,
    .start = bc_logit_start,
    .predict_mean = predict_mean,
};
