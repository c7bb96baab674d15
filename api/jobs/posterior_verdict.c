#include "api/jobs/posterior_verdict.h"

#include "api/jobs/quality.h"
#include "core/select/reference.h"

#include <math.h>
#include <string.h>

/* Far past the limits that draw a warning: here a quantile can be half a standard deviation off. */
static const double failed_rhat = 1.1, failed_ess = 50, failed_divergent_share = 0.01;

bc_status api_open_all_rows(api_job *job, const json_t *coreset_spec, const bc_model *model,
                            bc_data *all_rows, bc_error *error) {
    *all_rows = (bc_data){.model = model};
    const char *id = json_string_value(json_object_get(coreset_spec, "dataset"));
    bc_status opened = api_job_open_dataset(job, "/coreset", id ? id : "", error);
    if (opened == BC_ERR_FIELD) {
        return BC_OK;
    }
    BC_TRY(opened);
    return bc_model_bind(model, &job->dataset->table, BC_BIND_FIT, job->runtime, &job->arena,
                         &all_rows->binding, error);
}

size_t api_verdict_memory(const bc_data *all_rows, size_t count) {
    return all_rows->binding
               ? count * sizeof(double) +
                     bc_comparison_memory(all_rows->model, count, bc_comparison_draws(all_rows))
               : 0;
}

static bc_status compare(const bc_data *coreset, const bc_data *all_rows, const bc_chains *chains,
                         bc_arena *arena, bc_comparison *comparison, bc_error *error) {
    size_t count = chains->chains * chains->length;
    double *log_likelihoods = BC_NEW(arena, double, count);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(bc_log_likelihood_sums(coreset, chains->thetas, count, log_likelihoods, error));
    bc_coreset_draws draws = {
        .count = count, .thetas = chains->thetas, .log_likelihoods = log_likelihoods};
    return bc_compare_at_draws(all_rows, &draws, bc_comparison_draws(all_rows), arena, comparison,
                               error);
}

static void warn_of_verdict(api_job *job, bc_verdict verdict) {
    if (verdict == BC_UNVERIFIED) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The coreset's verdict is unverified: nothing shows that this is the full "
                       "data's posterior. To be sure, sample with all rows.");
    } else if (verdict != BC_GOOD) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The coreset's verdict is %s, so this posterior %s the full data's, however "
                       "well the chains ran. Build a larger coreset, or sample with all rows.",
                       api_verdicts[verdict],
                       verdict == BC_FAIR ? "is only roughly" : "may be far from");
    }
}

bc_status api_judge_coreset(api_job *job, const json_t *coreset_result, const bc_data *coreset,
                            const bc_data *all_rows, const bc_chains *draws, bc_verdict *verdict,
                            json_t **result, bc_error *error) {
    const json_t *earlier = json_object_get(coreset_result, "quality");
    const json_t *earlier_kl = json_object_get(earlier, "kl");
    const char *earlier_verdict = json_string_value(json_object_get(earlier, "verdict"));
    BC_SCRATCH(scratch);
    bc_comparison comparison = {0};
    if (all_rows->binding) {
        bc_progress(job->runtime, "check", 0.9);
        BC_TRY(compare(coreset, all_rows, draws, &scratch, &comparison, error));
    }
    /* These draws cannot show mass that the coreset has lost, and its own check can. */
    double kl = json_is_number(earlier_kl) ? json_number_value(earlier_kl) : INFINITY;
    kl = fmax(kl, comparison.kl);
    bool doubted = !earlier_verdict || strcmp(earlier_verdict, api_verdicts[BC_UNVERIFIED]) == 0;
    *verdict =
        doubted && bc_verdict_of(comparison.kl) != BC_POOR ? BC_UNVERIFIED : bc_verdict_of(kl);
    warn_of_verdict(job, *verdict);

    json_t *quality = json_pack("{s:s, s:s, s:I}", "verdict", api_verdicts[*verdict], "check",
                                all_rows->binding ? "posterior" : "coreset", "draws",
                                (json_int_t)comparison.count);
    api_set(&quality, "kl", api_number(kl));
    if (all_rows->binding) {
        api_set(&quality, "draws_kl", api_number(comparison.kl));
    }
    api_set(result, "kl", api_number(kl));
    api_set(result, "quality", quality);
    return api_built(*result, error);
}

static const char *doubt_of_draws(const api_posterior_report *report) {
    const bc_model *model = report->model;
    size_t total = report->draws.chains * report->draws.length;
    if (report->lacks_digits) {
        return "some terms are collinear, and rounding errors outweigh their wide prior";
    }
    if (report->settings->method == BC_METHOD_LAPLACE) {
        return bc_verdict_of(report->misfit * report->misfit / 2) != BC_GOOD
                   ? "the posterior is too far from a Gaussian for Laplace draws"
               : (double)total < failed_ess ? "there are too few draws"
                                            : NULL;
    }
    if (report->flat) {
        return "the posterior is improper";
    }
    if (report->higher_mode) {
        return "the chains missed a higher mode";
    }
    /* A concave log density has no funnel. Its chains diverge at walls, with no mass behind them.
     */
    bool concave = bc_is_unimodal(model) && model->group_count == 0;
    if (!concave && (double)report->divergences > failed_divergent_share * (double)total) {
        return "over 1% of the draws diverged";
    }
    const char *doubt = NULL;
    for (size_t j = 0; j < model->names.count; j++) {
        const bc_draw_summary *summary = &report->summaries[j];
        if (summary->rhat > failed_rhat) {
            return "the chains disagree";
        }
        /* A value that is derived from the parameters may be a constant. */
        bool constant = summary->sd == 0 && model->dimension < model->names.count;
        doubt = constant || summary->ess_bulk >= failed_ess ? doubt
                                                            : "there are too few effective draws";
    }
    return doubt;
}

bc_verdict api_judge_draws(api_job *job, const api_posterior_report *report, bc_verdict of_rows) {
    const char *doubt = doubt_of_draws(report);
    if (!doubt || of_rows == BC_POOR || of_rows == BC_UNVERIFIED) {
        return of_rows;
    }
    bc_strings_add(&job->warnings, &job->arena, "The verdict is unverified, because %s.", doubt);
    return BC_UNVERIFIED;
}
