/* A split divides one cluster's responsibilities between two children, and leaves the others as
 * they are. So one pass gives the exact ELBO of a split of every cluster, and improves each. */
#include "core/cluster/passes.h"
#include "core/cluster/proposal.h"
#include "core/cluster/search.h"

#include <math.h>
#include <string.h>

enum { ROWS = BC_CHUNK_ROWS, MOST_PASSES = 5 };

/* The input is kernels, then for each split its parent's position and its two kernels. The sums are
 * the totals, then those of each split. */
typedef struct {
    bc_assignment parents, children;
    bc_reader splits;
    bc_rows members;
} split_state;

static bc_status begin(bc_block *block, bc_error *error) {
    bc_reader rest;
    BC_TRY(bc_cluster_block_begin(block, sizeof(split_state), &rest, error));
    split_state *state = block->state;
    state->splits = rest;
    state->children =
        bc_assignment_new(&(bc_kernels){state->parents.kernels.shape, 2, NULL}, block->arena);
    state->members = bc_rows_new(block->arena, ROWS, block->model->width);
    return BC_OK;
}

/* The rows with a share in cluster k, weighted by it. */
static void gather_members(split_state *state, const bc_rows *chunk, size_t k) {
    bc_rows *members = &state->members;
    const uint16_t *at = state->parents.members;
    members->count = bc_assignment_members(&state->parents, chunk->count, k);
    for (size_t i = 0; i < members->count; i++) {
        members->weights[i] = chunk->weights[at[i]] * state->parents.shares[k * ROWS + at[i]];
    }
    for (size_t j = 0; j < chunk->width; j++) {
        const double *from = bc_rows_column(chunk, j);
        double *to = bc_rows_column(members, j);
        for (size_t i = 0; i < members->count; i++) {
            to[i] = from[at[i]];
        }
    }
}

static bc_status add(bc_block *block, const bc_rows *chunk, bc_error *error) {
    split_state *state = block->state;
    bc_kernels *pair = &state->children.kernels;
    bc_assignment_share(&state->parents, chunk);
    bc_assignment_add(&state->parents, chunk, block->sums);
    double *totals = block->sums + bc_totals_size(&state->parents.kernels);
    for (bc_reader splits = state->splits; splits.size > 0; totals += bc_totals_size(pair)) {
        const uint64_t *parent = BC_TAKE(&splits, uint64_t, 1);
        pair->records = BC_TAKE(&splits, double, 2 * bc_record_size(pair->shape));
        BC_TRY(bc_reader_status(&splits, error));
        gather_members(state, chunk, *parent);
        if (state->members.count > 0) {
            bc_assignment_share(&state->children, &state->members);
            bc_assignment_add(&state->children, &state->members, totals);
        }
    }
    return BC_OK;
}

const bc_pass_kind bc_cluster_split_pass = {.name = "cluster_split", .begin = begin, .add = add};

/* An entry for each cluster. */
typedef struct {
    bool *open;
    double *children;  /* two kernels */
    double *totals;    /* of those */
    double *gains;     /* in evidence and entropy */
    double *net_gains; /* with the sticks, if it were the only split */
    double *sizes;     /* of the mixture's clusters, and room for more */
    bc_mixture pair;
} splits;

static bc_kernels children_of(const splits *all, size_t k) {
    bc_shape shape = all->pair.prior.shape;
    return (bc_kernels){shape, 2, all->children + k * 2 * bc_record_size(shape)};
}

static double *totals_of(const splits *all, size_t k) {
    bc_kernels pair = children_of(all, k);
    return all->totals + k * bc_totals_size(&pair);
}

/* Takes a full-batch step, and sets the totals of the open splits. */
static bc_status measure(bc_search *search, splits *all, bc_error *error) {
    bc_mixture *mixture = search->mixture;
    bc_kernels kernels = bc_mixture_kernels(mixture), pair = children_of(all, 0);
    size_t pair_size = bc_totals_size(&pair);
    bc_pass pass = {.kind = &bc_cluster_split_pass,
                    .data = search->data,
                    .sum_count = bc_totals_size(&kernels)};
    BC_SCRATCH_BUFFER(input);
    bc_kernels_pack(&kernels, &input);
    for (uint64_t k = 0; k < mixture->count; k++) {
        if (all->open[k]) {
            bc_buffer_append(&input, &k, sizeof k);
            bc_buffer_append(&input, children_of(all, k).records,
                             2 * bc_record_size(pair.shape) * sizeof(double));
            pass.sum_count += pair_size;
        }
    }
    BC_SCRATCH(scratch);
    pass.sums = BC_RESERVE(&scratch, double, pass.sum_count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_cluster_pass_run(pass, &input, error));
    const double *next = pass.sums + bc_totals_size(&kernels);
    for (size_t k = 0; k < mixture->count; k++) {
        if (all->open[k]) {
            pair = children_of(all, k);
            bc_totals_centre(&pair, memcpy(totals_of(all, k), next, pair_size * sizeof *next));
            next += pair_size;
        }
    }
    bc_totals_centre(&kernels, pass.sums);
    BC_TRY(bc_mixture_absorb(mixture, pass.sums, search->data->runtime, error));
    search->steps++;
    bc_search_record(search, BC_STEP_EPOCH, mixture->count, mixture->elbo);
    memcpy(all->sizes, mixture->sticks.sizes, mixture->count * sizeof(double));
    return BC_OK;
}

/* The sticks' bound if cluster k of the first `count` sizes were split. */
static double split_stick_bound(const bc_mixture *mixture, splits *all, size_t k, size_t count) {
    const double *moments = totals_of(all, k) + BC_TOTAL_MOMENTS;
    double whole = all->sizes[k];
    all->sizes[k] = moments[0];
    all->sizes[count] = moments[bc_record_size(mixture->prior.shape)];
    double bound = all->sizes[k] > 0 && all->sizes[count] > 0
                       ? bc_mixture_stick_bound(mixture, all->sizes, count + 1)
                       : -INFINITY;
    all->sizes[k] = whole;
    return bound;
}

/* Sets the gains and the next kernels, and closes the splits that are too far behind to catch up.
 */
static bc_status judge(bc_search *search, splits *all, int passes_left, bool *undecided,
                       bc_error *error) {
    const bc_mixture *mixture = search->mixture;
    size_t size = 2 * bc_record_size(mixture->prior.shape);
    double sticks = bc_sticks_bound(&mixture->prior, &mixture->sticks);
    *undecided = false;
    for (size_t k = 0; k < mixture->count; k++) {
        if (!all->open[k]) {
            continue;
        }
        BC_TRY(bc_mixture_absorb(&all->pair, totals_of(all, k), search->data->runtime, error));
        memcpy(all->children + k * size, all->pair.kernels, size * sizeof(double));
        all->gains[k] = all->pair.components[0].evidence + all->pair.components[1].evidence +
                        all->pair.entropy - mixture->components[k].evidence;
        double net = all->gains[k] + split_stick_bound(mixture, all, k, mixture->count) - sticks;
        double pace = fmax(net - all->net_gains[k], 0);
        all->net_gains[k] = net;
        all->open[k] = net > 0 || (passes_left > 0 && net + passes_left * pace > 0);
        *undecided |= all->open[k] && net <= 0;
    }
    return BC_OK;
}

/* Replaces the moments of cluster k by those of its children. */
static void divide(bc_mixture *mixture, const splits *all, size_t k) {
    size_t record = bc_record_size(mixture->prior.shape);
    const double *moments = totals_of(all, k) + BC_TOTAL_MOMENTS;
    memcpy(bc_mixture_moments(mixture, k), moments, record * sizeof(double));
    memcpy(bc_mixture_moments(mixture, mixture->count++), moments + record,
           record * sizeof(double));
}

/* Where clusters overlap, a split may pay only once the neighbours have made way. */
static bc_status try_nearest_miss(bc_search *search, const splits *all, size_t *accepted,
                                  bc_error *error) {
    const bc_mixture *mixture = search->mixture;
    size_t best = mixture->count, record = bc_record_size(mixture->prior.shape);
    double best_gain = -INFINITY;
    for (size_t k = 0; k < mixture->count; k++) {
        /* A child that has faded away misses by little, and promises nothing. */
        const double *moments = totals_of(all, k) + BC_TOTAL_MOMENTS;
        bool faded = fmin(moments[0], moments[record]) < 0.01 * all->sizes[k];
        if (!faded && all->net_gains[k] > best_gain) {
            best = k;
            best_gain = all->net_gains[k];
        }
    }
    if (best == mixture->count) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    bc_mixture trial;
    BC_TRY(bc_mixture_new(&mixture->prior, mixture->count + 1, &scratch, &trial, error));
    bc_mixture_copy(&trial, mixture);
    divide(&trial, all, best);
    return bc_search_try(search, BC_STEP_SPLIT, &trial, accepted, error);
}

/* The best first, while there is room. */
static size_t accept(bc_search *search, splits *all) {
    bc_mixture *mixture = search->mixture;
    size_t parents = mixture->count;
    double sticks = bc_sticks_bound(&mixture->prior, &mixture->sticks);
    while (mixture->count < mixture->capacity) {
        size_t k = parents;
        for (size_t l = 0; l < parents; l++) {
            k = all->open[l] && (k == parents || all->net_gains[l] > all->net_gains[k]) ? l : k;
        }
        if (k == parents) {
            break;
        }
        all->open[k] = false;
        double new_sticks = split_stick_bound(mixture, all, k, mixture->count);
        double gain = all->gains[k] + new_sticks - sticks;
        if (gain > bc_search_noise(search)) {
            divide(mixture, all, k);
            all->sizes[k] = bc_mixture_moments(mixture, k)[0];
            sticks = new_sticks;
            mixture->entropy += totals_of(all, k)[BC_TOTAL_ENTROPY];
            mixture->elbo += gain;
            bc_search_record(search, BC_STEP_SPLIT, mixture->count, mixture->elbo);
        }
    }
    return mixture->count - parents;
}

bc_status bc_try_splits(bc_search *search, size_t *accepted, bc_error *error) {
    bc_mixture *mixture = search->mixture;
    size_t count = mixture->count, size = 2 * bc_record_size(mixture->prior.shape);
    if (count == mixture->capacity) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    splits all = {.open = BC_NEW(&scratch, bool, count),
                  .children = BC_NEW(&scratch, double, count *size),
                  .totals = BC_NEW(&scratch, double, (BC_TOTAL_MOMENTS + size) * count),
                  .gains = BC_NEW(&scratch, double, count),
                  .net_gains = BC_NEW(&scratch, double, count),
                  .sizes = BC_NEW(&scratch, double, mixture->capacity)};
    BC_TRY(bc_mixture_new(&mixture->prior, 2, &scratch, &all.pair, error));
    all.pair.count = 2;
    BC_TRY(bc_propose_splits(search->data, mixture, bc_random_bits(&search->random), all.children,
                             all.open, error));
    bool undecided = false;
    for (size_t k = 0; k < count; k++) {
        all.net_gains[k] = -INFINITY;
        undecided |= all.open[k];
    }
    size_t allowed = search->settings->max_iterations - search->iterations;
    for (int left = (int)bc_max(bc_min(MOST_PASSES, allowed), 1); undecided && left-- > 0;) {
        BC_TRY(measure(search, &all, error));
        BC_TRY(judge(search, &all, left, &undecided, error));
    }
    size_t split = accept(search, &all);
    *accepted += split;
    if (split == 0) {
        return try_nearest_miss(search, &all, accepted, error);
    }
    bc_mixture_sort(mixture);
    return bc_mixture_optimise(mixture, search->data->runtime, error);
}
