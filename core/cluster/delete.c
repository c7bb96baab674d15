/* A delete hands a cluster's rows to all the others, which takes a few full-batch steps to judge.
 */
#include "core/cluster/search.h"

#include <math.h>

enum { MOST_TRIES = 3 };

/* The nats for each of its rows that the other clusters can be hoped to win back by moving. */
static const double RECOVERY = 0.5;

bc_status bc_try_deletes(bc_search *search, double *removal_gains, size_t *accepted,
                         bc_error *error) {
    bc_mixture *mixture = search->mixture, trial;
    BC_SCRATCH(scratch);
    BC_TRY(bc_mixture_new(&mixture->prior, mixture->count, &scratch, &trial, error));
    size_t before = *accepted;
    for (int tries = 0; tries < MOST_TRIES && mixture->count > 1 && *accepted == before; tries++) {
        size_t best = 0;
        for (size_t k = 1; k < mixture->count; k++) {
            best = removal_gains[k] > removal_gains[best] ? k : best;
        }
        if (removal_gains[best] < -RECOVERY) {
            break;
        }
        removal_gains[best] = -INFINITY;
        bc_mixture_copy(&trial, mixture);
        bc_mixture_moments(&trial, best)[0] = 0;
        BC_TRY(bc_search_try(search, BC_STEP_DELETE, &trial, accepted, error));
    }
    return BC_OK;
}
