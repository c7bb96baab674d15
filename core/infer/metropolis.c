/* Random-walk Metropolis as one long chain. rwmh.c takes the same steps in many short walks. */
#include "core/infer/chain.h"

#include "core/infer/rwmh.h"

#include <string.h>

typedef struct {
    double log_density;
    double *z, *proposal;
} walk_state;

static void begin(bc_chain *chain, bc_arena *arena) {
    walk_state walk = {.z = BC_NEW(arena, double, chain->dimension),
                       .proposal = BC_NEW(arena, double, chain->dimension)};
    chain->state = BC_COPY(arena, walk_state, &walk, 1);
}

static double restart(bc_chain *chain) {
    walk_state *walk = chain->state;
    walk->log_density = bc_chain_evaluate(chain, chain->position, NULL);
    chain->step = bc_rwmh_step(chain->dimension);
    return bc_rwmh_acceptance(chain->dimension);
}

static bc_draw_stats advance(bc_chain *chain) {
    walk_state *walk = chain->state;
    bc_rwmh_propose(chain->root, chain->adapted, chain->step, chain->position, &chain->random,
                    walk->z, walk->proposal);
    for (size_t j = chain->adapted; j < chain->dimension; j++) {
        walk->proposal[j] = chain->position[j] + chain->step * bc_random_normal(&chain->random);
    }
    double proposed = bc_chain_evaluate(chain, walk->proposal, NULL);
    double chance = bc_rwmh_chance(walk->log_density, proposed);
    if (bc_random_uniform(&chain->random) < chance) {
        memcpy(chain->position, walk->proposal, chain->dimension * sizeof(double));
        walk->log_density = proposed;
    }
    return (bc_draw_stats){
        .log_density = walk->log_density, .acceptance = chance, .step = chain->step};
}

/* About 30 effective draws. */
static size_t shortest_window(size_t dimension) {
    return 100 * (dimension + 1);
}

const bc_sampler bc_rwmh_sampler = {
    .begin = begin, .restart = restart, .advance = advance, .shortest_window = shortest_window};
