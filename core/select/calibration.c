#include "core/select/calibration.h"

#include <math.h>

/* The ridge, as a share of the errors' squares, keeps rows that are alike from being pulled apart.
 * No factor grows or shrinks by more than `most_change` times. */
static const double ridge = 2e-2, most_change = 4;

/* With x a row's error times its factor, that factor is multiplied by 1 + x · pull, where
 * (Σ x xᵀ + ridge) pull = missing. */
typedef struct {
    bc_row_error missing, pull;
    double odds, evens, mixed; /* Σ x xᵀ */
    double share;              /* of the change that keeps within the limit */
} stratum;

static void solve(stratum *s) {
    double added = ridge * (s->odds + s->evens), odds = s->odds + added, evens = s->evens + added;
    double determinant = odds * evens - s->mixed * s->mixed;
    s->pull = (bc_row_error){(evens * s->missing.odd - s->mixed * s->missing.even) / determinant,
                             (odds * s->missing.even - s->mixed * s->missing.odd) / determinant};
    s->share = isfinite(s->pull.odd + s->pull.even) ? 1 : 0;
}

static double change_of(const stratum *s, const bc_candidate *own, double factor) {
    bool free = factor > 1 && s->share > 0;
    return free ? factor * (own->error.odd * s->pull.odd + own->error.even * s->pull.even) : 0;
}

bc_status bc_calibrate(bc_candidates candidates, double *factors, bc_error *error) {
    BC_SCRATCH(scratch);
    stratum *strata = BC_NEW(&scratch, stratum, candidates.strata);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t k = 0; k < candidates.strata; k++) {
        strata[k].missing = candidates.totals[k];
    }
    for (size_t i = 0; i < candidates.count; i++) {
        const bc_candidate *own = &candidates.items[i];
        stratum *s = &strata[own->stratum];
        double odd = factors[i] * own->error.odd, even = factors[i] * own->error.even;
        s->missing.odd -= odd;
        s->missing.even -= even;
        if (factors[i] > 1) {
            s->odds += odd * odd;
            s->evens += even * even;
            s->mixed += odd * even;
        }
    }
    for (size_t k = 0; k < candidates.strata; k++) {
        solve(&strata[k]);
    }
    for (size_t i = 0; i < candidates.count; i++) {
        stratum *s = &strata[candidates.items[i].stratum];
        double change = change_of(s, &candidates.items[i], factors[i]);
        double limit = change > 0 ? most_change - 1 : 1 - 1 / most_change;
        s->share = fabs(change) * s->share > limit ? limit / fabs(change) : s->share;
    }
    for (size_t i = 0; i < candidates.count; i++) {
        const stratum *s = &strata[candidates.items[i].stratum];
        factors[i] *= 1 + s->share * change_of(s, &candidates.items[i], factors[i]);
    }
    return BC_OK;
}
