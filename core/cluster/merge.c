/* A merge adds two clusters' responsibilities. Their moments add too, so one sweep that measures
 * the entropy lost gives the exact ELBO of every candidate (Hughes and Sudderth 2013). */
#include "core/cluster/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NEIGHBOURS = 4 };

typedef struct {
    bc_cluster_pair pair;
    double gain; /* in evidence and entropy; the sticks are judged when its turn comes */
    double entropy_loss, rank;
} candidate;

static int by_rank(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->rank != b->rank) {
        return a->rank < b->rank ? 1 : -1;
    }
    return memcmp(&a->pair, &b->pair, sizeof a->pair);
}

/* Pairs each cluster with those that would score its centre highest. */
static bc_status choose_pairs(const bc_search *search, bc_arena *arena, bc_survey *survey,
                              bc_error *error) {
    bc_kernels kernels = bc_mixture_kernels(search->mixture);
    size_t count = kernels.count;
    bc_cluster_pair *pairs = BC_NEW(arena, bc_cluster_pair, count * NEIGHBOURS);
    candidate *others = BC_NEW(arena, candidate, count);
    bool *paired = BC_NEW(arena, bool, count *count);
    BC_TRY(bc_arena_status(arena, error));
    *survey = (bc_survey){.pairs = pairs};
    for (size_t k = 0; k < count; k++) {
        BC_TRY(bc_checkpoint(search->data->runtime, error));
        const double *centre = bc_kernel_at(&kernels, k) + 1;
        for (size_t l = 0; l < count; l++) {
            const double *kernel = bc_kernel_at(&kernels, l);
            double score = kernel[0] - bc_kernel_distance(kernels.shape, kernel, centre) / 2;
            others[l] = (candidate){.pair = {bc_min(k, l), bc_max(k, l)},
                                    .rank = l == k ? -INFINITY : fmax(score, -1e300)};
        }
        qsort(others, count, sizeof *others, by_rank);
        for (size_t i = 0; i < bc_min(NEIGHBOURS, count - 1); i++) {
            bool *seen = &paired[others[i].pair.first * count + others[i].pair.second];
            if (!*seen) {
                pairs[survey->pair_count++] = others[i].pair;
            }
            *seen = true;
        }
    }
    return BC_OK;
}

/* The sticks' bound if this pair of `sizes` were one cluster. */
static double merged_stick_bound(const bc_mixture *mixture, double *sizes, bc_cluster_pair pair) {
    double first = sizes[pair.first], second = sizes[pair.second];
    sizes[pair.first] = first + second;
    sizes[pair.second] = 0;
    double bound = bc_mixture_stick_bound(mixture, sizes, mixture->count);
    sizes[pair.first] = first;
    sizes[pair.second] = second;
    return bound;
}

static bc_status rank_candidates(const bc_search *search, const bc_survey *survey,
                                 candidate *candidates, bc_error *error) {
    const bc_mixture *mixture = search->mixture;
    size_t record = bc_record_size(mixture->prior.shape);
    BC_SCRATCH(scratch);
    double *merged = BC_RESERVE(&scratch, double, 2 * record);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t p = 0; p < survey->pair_count; p++) {
        BC_TRY(bc_checkpoint(search->data->runtime, error));
        bc_cluster_pair pair = survey->pairs[p];
        memcpy(merged, bc_mixture_moments(mixture, pair.first), record * sizeof *merged);
        bc_moments_blend(mixture->prior.shape, merged, 1, bc_mixture_moments(mixture, pair.second),
                         1);
        double gain = bc_component_fit(&mixture->prior, merged, merged + record).evidence -
                      mixture->components[pair.first].evidence -
                      mixture->components[pair.second].evidence - survey->merge_losses[p];
        double rank = gain + merged_stick_bound(mixture, mixture->sticks.sizes, pair);
        candidates[p] = (candidate){pair, gain, survey->merge_losses[p], fmax(rank, -INFINITY)};
    }
    qsort(candidates, survey->pair_count, sizeof *candidates, by_rank);
    return BC_OK;
}

/* Only a pair that is the best for both its clusters: the others may look different afterwards. */
static size_t merge_best(bc_search *search, const candidate *candidates, size_t count,
                         bool *spoken_for) {
    bc_mixture *mixture = search->mixture;
    double *sizes = mixture->sticks.sizes;
    double sticks = bc_sticks_bound(&mixture->prior, &mixture->sticks),
           noise = bc_search_noise(search);
    size_t merged = 0;
    for (const candidate *next = candidates; next < candidates + count; next++) {
        size_t first = next->pair.first, second = next->pair.second;
        bool best = !spoken_for[first] && !spoken_for[second];
        spoken_for[first] = spoken_for[second] = true;
        double new_sticks = best ? merged_stick_bound(mixture, sizes, next->pair) : -INFINITY;
        double gain = next->gain + new_sticks - sticks;
        if (gain > noise) {
            double *kept = bc_mixture_moments(mixture, first);
            double *gone = bc_mixture_moments(mixture, second);
            bc_moments_blend(mixture->prior.shape, kept, 1, gone, 1);
            sizes[first] = kept[0];
            sizes[second] = gone[0] = 0;
            sticks = new_sticks;
            mixture->entropy -= next->entropy_loss;
            mixture->elbo += gain;
            bc_search_record(search, BC_STEP_MERGE, mixture->count - ++merged, mixture->elbo);
        }
    }
    return merged;
}

bc_status bc_try_merges(bc_search *search, double *removal_gains, size_t *accepted,
                        bc_error *error) {
    bc_mixture *mixture = search->mixture;
    const bc_runtime *runtime = search->data->runtime;
    if (mixture->count == 1) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    bc_survey survey;
    BC_TRY(choose_pairs(search, &scratch, &survey, error));
    candidate *candidates = BC_NEW(&scratch, candidate, survey.pair_count);
    bool *spoken_for = BC_NEW(&scratch, bool, mixture->count);
    bc_kernels kernels = bc_mixture_kernels(mixture);
    double *totals;
    BC_TRY(bc_sweep(search->data, &kernels, &survey, &scratch, &totals, error));
    BC_TRY(bc_mixture_absorb(mixture, totals, runtime, error));
    search->steps++;
    bc_search_record(search, BC_STEP_EPOCH, mixture->count, mixture->elbo);

    /* Deleting a cluster saves its divergence, and hands its weight to the others. */
    double weight = bc_data_weight(search->data);
    for (size_t k = 0; k < mixture->count; k++) {
        double size = fmin(fmax(mixture->sticks.sizes[k] / weight, 1e-300), 1 - 1e-12);
        removal_gains[k] = (mixture->components[k].divergence - survey.removal_losses[k]) / weight;
        removal_gains[k] = (removal_gains[k] - log1p(-size)) / size;
    }
    BC_TRY(rank_candidates(search, &survey, candidates, error));
    size_t merged = merge_best(search, candidates, survey.pair_count, spoken_for);
    *accepted += merged;
    if (merged == 0) {
        return BC_OK;
    }
    bc_mixture_sort(mixture);
    return bc_mixture_optimise(mixture, runtime, error);
}
