#include "core/infer/rwmh.h"

#include "core/infer/metric.h"
#include "core/infer/start.h"

#include <math.h>
#include <string.h>

/* A walk forgets its start in about three steps a parameter. The walks start independent and near
 * the posterior, so stopping sooner only leaves them closer to the Laplace approximation. */
enum { STEPS_PER_PARAMETER = 4, FEWEST_STEPS = 50, MOST_STEPS = 150 };
enum { STEPS_PER_METRIC = 10, FEWEST_WALKS_FOR_METRIC = 50 };

double bc_rwmh_step(size_t dimension) {
    return 2.38 / sqrt(dimension);
}

double bc_rwmh_acceptance(size_t dimension) {
    return 0.234 + 0.206 / dimension;
}

void bc_rwmh_propose(const double *root, size_t dimension, double step, const double *theta,
                     bc_random *random, double *z, double *proposal) {
    for (size_t j = 0; j < dimension; j++) {
        z[j] = bc_random_normal(random);
        proposal[j] = theta[j];
    }
    bc_metric_move(root, dimension, step, z, proposal);
}

double bc_rwmh_chance(double current, double proposed) {
    return isfinite(proposed) ? exp(fmin(0, proposed - current)) : 0;
}

typedef struct {
    size_t count;
    double *thetas, *log_densities;
    double *proposals, *proposed_densities;
    double *root, *z;
    double step;
    bc_random random;
} walks;

/* One step of every walk, and their mean chance of moving. */
static bc_status step_together(const bc_data *data, walks *all, double *acceptance,
                               bc_error *error) {
    size_t d = data->model->dimension;
    for (size_t s = 0; s < all->count; s++) {
        if (s % BC_CHUNK_DRAWS == 0) {
            BC_TRY(bc_checkpoint(data->runtime, error));
        }
        bc_rwmh_propose(all->root, d, all->step, all->thetas + s * d, &all->random, all->z,
                        all->proposals + s * d);
    }
    BC_TRY(bc_log_posteriors(data, all->proposals, all->count, all->proposed_densities, error));
    *acceptance = 0;
    for (size_t s = 0; s < all->count; s++) {
        double chance = bc_rwmh_chance(all->log_densities[s], all->proposed_densities[s]);
        *acceptance += chance / all->count;
        if (bc_random_uniform(&all->random) < chance) {
            memcpy(all->thetas + s * d, all->proposals + s * d, d * sizeof(double));
            all->log_densities[s] = all->proposed_densities[s];
        }
    }
    return BC_OK;
}

bc_status bc_rwmh_draw(const bc_data *data, const bc_laplace *laplace, uint64_t seed, size_t count,
                       double *thetas, bc_error *error) {
    size_t d = laplace->dimension;
    if (laplace->transport) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/projection/sampler",
                             "Random walks are too slow for a model with group terms or hundreds "
                             "of levels. Use the default sampler.");
    }
    bool adapts_metric = count >= bc_max(FEWEST_WALKS_FOR_METRIC, 2 * d);
    BC_SCRATCH(scratch);
    walks all = {.count = count,
                 .thetas = thetas,
                 .log_densities = BC_NEW(&scratch, double, count),
                 .proposals = BC_NEW(&scratch, double, (count * d)),
                 .proposed_densities = BC_NEW(&scratch, double, count),
                 .root = BC_NEW(&scratch, double, (d * d)),
                 .z = BC_NEW(&scratch, double, d),
                 .step = bc_rwmh_step(d),
                 .random = bc_random_stream(seed, "rwmh walks", 0)};
    double *work = BC_NEW(&scratch, double, adapts_metric ? bc_metric_work(d) : 0);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_factor_inverse_root(&laplace->factor, all.root);
    BC_TRY(bc_chain_starts(data, laplace, seed, count, thetas, all.log_densities, error));

    size_t steps = bc_min(bc_max(STEPS_PER_PARAMETER * d, FEWEST_STEPS), MOST_STEPS);
    /* A few walks measure the acceptance rate poorly, so they tune the step more gently. */
    double gain = 3.0 * count / (count + 20);
    for (size_t t = 1; t <= steps; t++) {
        double acceptance = 0;
        BC_TRY(step_together(data, &all, &acceptance, error));
        if (t > steps / 2) {
            continue;
        }
        all.step *= exp(gain * (acceptance - bc_rwmh_acceptance(d)));
        if (adapts_metric && t % STEPS_PER_METRIC == 0) {
            memcpy(all.proposals, thetas, count * d * sizeof *thetas);
            bc_metric_adapt(all.root, d, false, all.proposals, count, work);
        }
    }
    return BC_OK;
}
