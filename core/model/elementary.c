#include "core/model/elementary.h"

#include "core/base/rows.h"

const double bc_exp_floor = -709.1, bc_exp_ceiling = 709.5;

/* Rows of one weight share one log: that of the product of their m, which cannot overflow. */
_Static_assert(BC_CHUNK_ROWS <= 2000, "√2 to this power must be finite");

BC_KERNEL double bc_weighted_logs(const double *weights, const double *x, size_t count) {
    double first = count > 0 ? weights[0] : 0, product = 1, powers = 0, sum = 0;
    long unusual = 0;
#pragma omp simd reduction(* : product) reduction(+ : powers) reduction(| : unusual)
    for (size_t i = 0; i < count; i++) {
        double k;
        product *= bc_split_power(x[i], &k);
        powers += k;
        unusual |= (weights[i] != first) | !(x[i] >= DBL_MIN) | (x[i] > DBL_MAX);
    }
    if (!unusual) {
        return first * (powers * M_LN2 + log(product));
    }
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += weights[i] * bc_log(x[i]);
    }
    return sum;
}
