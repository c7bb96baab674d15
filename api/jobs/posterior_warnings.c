#include "api/jobs/posterior_report.h"

#include "core/infer/influence.h"

#include <math.h>

/* The thresholds of Vehtari and others (2021), for four chains. */
static const double highest_rhat = 1.01, least_ess = 400;

#define WARN(job, ...) bc_strings_add(&(job)->warnings, &(job)->arena, __VA_ARGS__)

static void warn_of_trajectories(api_job *job, const api_posterior_report *report) {
    size_t total = report->draws.chains * report->draws.length, cut_short = 0;
    for (size_t s = 0; s < total; s++) {
        cut_short += report->draws.stats[s].depth >= report->settings->max_depth;
    }
    if (report->divergences > 0) {
        WARN(job,
             "%zu of %zu draws diverged: the sampler met a part of the posterior that it could not "
             "follow, so the summaries may be biased. Raise `target_accept` from %g towards 0.99, "
             "or give the model tighter priors.",
             report->divergences, total, report->settings->target_accept);
    }
    if (cut_short > total / 100) {
        WARN(job,
             "%zu of %zu draws stopped at `max_depth` %zu. That slows the chains but does not "
             "bias them. Raise `max_depth` or `warmup`, or give the model tighter priors.",
             cut_short, total, report->settings->max_depth);
    }
}

static void warn_of_higher_mode(api_job *job, const api_posterior_report *report) {
    const bc_strings *names = &report->model->names;
    size_t farthest = 0;
    double most = 0;
    for (size_t j = 0; j < names->count; j++) {
        const bc_draw_summary *summary = &report->summaries[j];
        double distance = fabs(report->higher_mode[j] - summary->mean) / summary->sd;
        farthest = distance > most ? j : farthest;
        most = fmax(most, distance);
    }
    WARN(job,
         "The posterior has a higher mode that no chain reached, where \"%s\" is %.4g. In a custom "
         "model, give a `start` near that. Or rule it out with a prior.",
         names->items[farthest], report->higher_mode[farthest]);
}

/* How many parameters fail a check, and the worst. */
typedef struct {
    size_t count;
    const char *name;
    double excess;
} failures;

static void note(failures *found, const char *name, double excess) {
    if (excess > 0) {
        found->count++;
    }
    if (excess > found->excess) {
        found->name = name;
        found->excess = excess;
    }
}

/* Among thousands of levels some R-hat passes 1.01 by chance. With a quarter of the draws
 * effective, it is about 1 + 2 (χ² - k) / draws for k + 1 half chains, and this is Laurent and
 * Massart's bound on the largest in 99 runs of 100. */
static double highest_rhat_of_levels(const api_posterior_report *report) {
    double k = 2 * (double)report->draws.chains - 1;
    double rarity = log(100 * (double)bc_max(report->model->effect_count, 1));
    double draws = (double)(report->draws.chains * report->draws.length);
    return fmax(highest_rhat, fmin(1 + 4 * (sqrt(k * rarity) + rarity) / draws, 1.05));
}

void api_warn_of_chains(api_job *job, const api_posterior_report *report) {
    const bc_strings *names = &report->model->names;
    failures unmixed = {0}, scarce = {0}, unjudged = {0}, infinite = {0};
    double of_levels = highest_rhat_of_levels(report);
    for (size_t j = 0; j < names->count; j++) {
        const bc_draw_summary *summary = &report->summaries[j];
        if (j + report->model->effect_count < names->count || summary->rhat > of_levels) {
            note(&unmixed, names->items[j], summary->rhat - highest_rhat);
        }
        note(&scarce, names->items[j], least_ess - fmin(summary->ess_bulk, summary->ess_tail));
        note(isfinite(summary->mean) ? &unjudged : &infinite, names->items[j],
             isnan(summary->ess_bulk) &&
                 (summary->sd != 0 || report->model->dimension == names->count));
    }
    bc_method method = report->settings->method;
    const char *cure = method == BC_METHOD_NUTS   ? "Raise `warmup` and `draws`."
                       : method == BC_METHOD_RWMH ? "Use \"method\": \"nuts\", or raise `warmup` "
                                                    "and `draws`."
                                                  : "Raise `draws`.";
    bool saturated = bc_is_saturated(report->model);
    cure = saturated ? "That is because the model is saturated." : cure;
    if (method == BC_METHOD_NUTS && !saturated) {
        warn_of_trajectories(job, report);
    }
    if (report->higher_mode) {
        warn_of_higher_mode(job, report);
    }
    /* Laplace draws are independent, so a high R-hat among them is only chance. */
    if (unmixed.count > 0 && method != BC_METHOD_LAPLACE) {
        WARN(
            job,
            "The chains disagree on %zu of %zu parameters: R-hat should be at most %g, and is %.3f "
            "for \"%s\". Do not rely on these summaries yet. %s%s",
            unmixed.count, names->count, highest_rhat, highest_rhat + unmixed.excess, unmixed.name,
            cure,
            report->model->family->multimodal
                ? " In a mixture, it can also mean that overlapping components swapped labels."
                : "");
    }
    if (scarce.count > 0) {
        WARN(
            job,
            "%zu of %zu parameters have fewer than %g effective draws, down to %.0f for \"%s\", so "
            "their means and quantiles are imprecise. %s",
            scarce.count, names->count, least_ess, floor(least_ess - scarce.excess), scarce.name,
            cure);
    }
    if (unjudged.count > 0) {
        WARN(job,
             "The draws of \"%s\" are too few, or never moved, so nothing shows that they "
             "converged. %s",
             unjudged.name, cure);
    }
    if (infinite.count > 0) {
        WARN(job, "Some draws of \"%s\" overflowed, so it has no summary. Give it a tighter prior.",
             infinite.name);
    }
}
