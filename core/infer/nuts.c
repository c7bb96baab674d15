/* The No-U-Turn sampler (Hoffman and Gelman 2014), with multinomial draws from the trajectory and
 * the generalised U-turn criterion (Betancourt 2017). Points are in the metric's coordinates,
 * root⁻¹ (θ - origin), so the kinetic energy is ‖p‖² / 2. */
#include "core/infer/chain.h"

#include "core/infer/flow.h"
#include "core/infer/metric.h"

#include <math.h>
#include <string.h>

/* A rise in energy past which the trajectory has diverged. */
static const double divergence = 1000;
/* Three such rotations make just over half a turn. */
static const double longest_rotation = 1.15;
/* Where dozens of coordinates rotate and few do not, a U-turn only tells of half a turn, and a draw
 * from a third of one is already independent. Three of the longest steps then make a trajectory. */
enum { MANY_ROTATING = 48, ROTATING_FOR_EACH_OTHER = 3 };
static const double enough_angle = 1.9, longest_short_rotation = 0.9;
/* A spread near 0 has a long tail and a steep side, so it needs both longer and finer paths. */
static const double longest_fine_rotation = 0.5;

typedef struct {
    double *position, *force, *momentum; /* one after another */
    double log_density, energy;
} phase_point;

/* Successive points of a trajectory. Momenta always point forward in time. */
typedef struct {
    double *first, *last, *sum; /* momenta, with `last` at the end that is growing */
    phase_point pick;           /* drawn in proportion to exp(-energy) */
    double log_weight;          /* log Σ exp(start_energy - energy) */
} stretch;

typedef struct {
    stretch whole, extension, halves[BC_MAX_TREE_DEPTH];
    phase_point ends[2]; /* the earliest and the latest */
    bc_flow flow;
    double *origin, *gradient;
    double start_energy, longest_time;
    bc_draw_stats stats;
} nuts_state;

static phase_point new_point(bc_arena *arena, size_t d) {
    double *room = BC_NEW(arena, double, 3 * d);
    return room ? (phase_point){.position = room, .force = room + d, .momentum = room + 2 * d}
                : (phase_point){0};
}

static stretch new_stretch(bc_arena *arena, size_t d) {
    return (stretch){.first = BC_NEW(arena, double, d),
                     .last = BC_NEW(arena, double, d),
                     .sum = BC_NEW(arena, double, d),
                     .pick = new_point(arena, d)};
}

static void begin(bc_chain *chain, bc_arena *arena) {
    size_t d = chain->dimension;
    nuts_state *nuts = chain->state = BC_NEW(arena, nuts_state, 1);
    if (!nuts) {
        return;
    }
    nuts->flow = bc_flow_new(arena, d, chain->adapted);
    nuts->origin = BC_NEW(arena, double, chain->adapted);
    nuts->whole = new_stretch(arena, d);
    nuts->extension = new_stretch(arena, d);
    for (size_t depth = 0; depth < chain->settings->max_depth; depth++) {
        nuts->halves[depth] = new_stretch(arena, d);
    }
    nuts->ends[0] = new_point(arena, d);
    nuts->ends[1] = new_point(arena, d);
    nuts->gradient = BC_NEW(arena, double, d);
}

static void copy_point(phase_point *to, const phase_point *from, size_t d) {
    memcpy(to->position, from->position, 3 * d * sizeof(double));
    to->log_density = from->log_density;
    to->energy = from->energy;
}

static void swap_vectors(double **a, double **b) {
    double *kept = *a;
    *a = *b;
    *b = kept;
}

static void set_position(bc_chain *chain, const phase_point *point) {
    const nuts_state *nuts = chain->state;
    size_t adapted = chain->adapted;
    memcpy(chain->position, nuts->origin, adapted * sizeof(double));
    bc_metric_move(chain->root, adapted, 1, point->position, chain->position);
    memcpy(chain->position + adapted, point->position + adapted,
           (chain->dimension - adapted) * sizeof(double));
}

static void evaluate(bc_chain *chain, phase_point *point) {
    nuts_state *nuts = chain->state;
    size_t adapted = chain->adapted;
    set_position(chain, point);
    point->log_density = bc_chain_evaluate(chain, chain->position, nuts->gradient);
    bc_metric_force(chain->root, adapted, nuts->gradient, point->force);
    memcpy(point->force + adapted, nuts->gradient + adapted,
           (chain->dimension - adapted) * sizeof(double));
    bc_flow_subtract(&nuts->flow, point->position, point->force);
}

static void set_energy(phase_point *point, size_t d) {
    double square = 0;
#pragma omp simd reduction(+ : square)
    for (size_t j = 0; j < d; j++) {
        square += point->momentum[j] * point->momentum[j];
    }
    double energy = square / 2 - point->log_density;
    point->energy = isfinite(energy) ? energy : INFINITY;
}

static void draw_momentum(bc_chain *chain, phase_point *point) {
    for (size_t j = 0; j < chain->dimension; j++) {
        point->momentum[j] = bc_random_normal(&chain->random);
    }
    set_energy(point, chain->dimension);
}

static void kick(phase_point *point, size_t d, double time) {
#pragma omp simd
    for (size_t j = 0; j < d; j++) {
        point->momentum[j] += time * point->force[j];
    }
}

static void leapfrog(bc_chain *chain, phase_point *point, double step) {
    size_t d = chain->dimension;
    kick(point, d, step / 2);
    bc_flow_move(&((nuts_state *)chain->state)->flow, step, point->position, point->momentum);
    evaluate(chain, point);
    kick(point, d, step / 2);
    set_energy(point, d);
}

static void start_stretch(stretch *out, const phase_point *point, size_t d, double log_weight) {
    for (size_t j = 0; j < d; j++) {
        out->first[j] = out->last[j] = out->sum[j] = point->momentum[j];
    }
    out->log_weight = log_weight;
}

/* Whether a followed by b has turned back on itself. Each is also tested with the nearest point of
 * the other: on a Gaussian, the test of the whole alone can miss a full orbit. */
static bool turns(const stretch *a, const stretch *b, size_t d) {
    double ahead[6] = {0};
    for (size_t j = 0; j < d; j++) {
        double both = a->sum[j] + b->sum[j];
        double early = a->sum[j] + b->first[j], late = a->last[j] + b->sum[j];
        ahead[0] += both * a->first[j];
        ahead[1] += both * b->last[j];
        ahead[2] += early * a->first[j];
        ahead[3] += early * b->first[j];
        ahead[4] += late * a->last[j];
        ahead[5] += late * b->last[j];
    }
    for (size_t k = 0; k < BC_COUNT(ahead); k++) {
        if (!(ahead[k] > 0)) {
            return true;
        }
    }
    return false;
}

/* Appends b to a, and says whether the result may grow. `favour_new` takes b's pick as often as
 * detailed balance allows, which is valid only when a is the whole trajectory. */
static bool join(bc_chain *chain, stretch *a, stretch *b, bool favour_new) {
    double lead = b->log_weight - a->log_weight, lesser = exp(-fabs(lead));
    double chance = (lead > 0 ? 1 : lesser) / (favour_new ? 1 : 1 + lesser);
    if (bc_random_uniform(&chain->random) < chance) {
        phase_point kept = a->pick;
        a->pick = b->pick;
        b->pick = kept;
    }
    a->log_weight += fmax(lead, 0) + log(1 + lesser);
    bool turned = turns(a, b, chain->dimension);
    for (size_t j = 0; j < chain->dimension; j++) {
        a->sum[j] += b->sum[j];
    }
    swap_vectors(&a->last, &b->last);
    return !turned;
}

/* Takes 2^depth steps from `end` into `out`. False if they diverged or turned. */
static bool extend(bc_chain *chain, phase_point *end, double step, size_t depth, stretch *out) {
    nuts_state *nuts = chain->state;
    if (depth > 0) {
        stretch *later = &nuts->halves[depth - 1];
        return extend(chain, end, step, depth - 1, out) &&
               extend(chain, end, step, depth - 1, later) && join(chain, out, later, false);
    }
    leapfrog(chain, end, step);
    double log_weight = nuts->start_energy - end->energy;
    nuts->stats.leapfrogs++;
    if (!(log_weight > -divergence)) {
        nuts->stats.divergent = 1;
        return false;
    }
    nuts->stats.acceptance += log_weight < 0 ? exp(log_weight) : 1;
    start_stretch(out, end, chain->dimension, log_weight);
    copy_point(&out->pick, end, chain->dimension);
    return true;
}

static bc_draw_stats advance(bc_chain *chain) {
    nuts_state *nuts = chain->state;
    size_t d = chain->dimension;
    stretch *whole = &nuts->whole;
    draw_momentum(chain, &whole->pick);
    copy_point(&nuts->ends[0], &whole->pick, d);
    copy_point(&nuts->ends[1], &whole->pick, d);
    start_stretch(whole, &whole->pick, d, 0);
    nuts->start_energy = whole->pick.energy;
    nuts->stats = (bc_draw_stats){.step = chain->step};

    size_t depth = 0;
    bool growing = true, was_forward = true;
    while (growing && depth < chain->settings->max_depth) {
        bool forward = bc_random_bits(&chain->random) & 1;
        if (forward != was_forward) {
            swap_vectors(&whole->first, &whole->last);
            was_forward = forward;
        }
        double step = forward ? chain->step : -chain->step;
        if (!extend(chain, &nuts->ends[forward], step, depth, &nuts->extension)) {
            break;
        }
        depth++;
        growing = join(chain, whole, &nuts->extension, true) &&
                  (ldexp(1, (int)depth) - 1) * chain->step < nuts->longest_time;
    }

    set_position(chain, &whole->pick);
    nuts->stats.log_density = whole->pick.log_density;
    nuts->stats.energy = whole->pick.energy;
    nuts->stats.depth = depth;
    nuts->stats.acceptance /= nuts->stats.leapfrogs;
    return nuts->stats;
}

static void limit_trajectories(bc_chain *chain) {
    nuts_state *nuts = chain->state;
    size_t drifting = nuts->flow.drifting, rotating = chain->dimension - drifting;
    bool timed = rotating >= bc_max(MANY_ROTATING, ROTATING_FOR_EACH_OTHER * drifting);
    nuts->longest_time = timed ? enough_angle : INFINITY;
    chain->longest_step = timed ? longest_short_rotation : rotating ? longest_rotation : INFINITY;
    if (chain->transport && nuts->flow.skewed) {
        nuts->longest_time = INFINITY;
        chain->longest_step = longest_fine_rotation;
    }
}

/* Starts from the step that suits a unit Gaussian, and halves it until one step is stable. */
static double restart(bc_chain *chain) {
    nuts_state *nuts = chain->state;
    size_t d = chain->dimension;
    phase_point *here = &nuts->whole.pick, *trial = &nuts->ends[0];
    memcpy(nuts->origin, chain->position, chain->adapted * sizeof(double));
    memcpy(here->position, chain->position, d * sizeof(double));
    memset(here->position, 0, chain->adapted * sizeof(double));
    bc_flow_choose(&nuts->flow, chain->root, nuts->origin);
    limit_trajectories(chain);
    evaluate(chain, here);
    draw_momentum(chain, here);
    chain->step = fmin(1.4 / sqrt(sqrt(nuts->flow.drifting)), chain->longest_step);
    for (int halvings = 0; halvings < 60; halvings++) {
        copy_point(trial, here, d);
        leapfrog(chain, trial, chain->step);
        if (trial->energy - here->energy < 1) {
            break;
        }
        chain->step /= 2;
    }
    set_position(chain, here);
    return chain->settings->target_accept;
}

static void observe(bc_chain *chain) {
    nuts_state *nuts = chain->state;
    bc_chain_evaluate(chain, chain->position, nuts->gradient);
    bc_flow_observe(&nuts->flow, chain->position, nuts->gradient);
}

static size_t shortest_window(size_t dimension) {
    return 50 + dimension / 10;
}

const bc_sampler bc_nuts_sampler = {.begin = begin,
                                    .restart = restart,
                                    .advance = advance,
                                    .observe = observe,
                                    .shortest_window = shortest_window};
