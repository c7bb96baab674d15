#include "api/jobs/quality.h"

#include "api/jobs/prior_warnings.h"
#include "core/infer/dispersion.h"
#include "core/select/figures.h"

#include <math.h>

const char *const api_verdicts[] = {
    [BC_GOOD] = "good", [BC_FAIR] = "fair", [BC_POOR] = "poor", [BC_UNVERIFIED] = "unverified"};

static const char *const doubts[] = {
    [BC_DOUBT_EXACT_FIT] =
        "The KL cannot be verified, because the fit is exact: the residuals are at the level of "
        "rounding. Check that no predictor is computed from the response.",
    [BC_DOUBT_IMPROPER] =
        "The KL cannot be verified, because the posterior seems to be improper: it has no proper "
        "mode, and nothing holds a chain in. Give every parameter a proper prior, and in a custom "
        "model a `start` near its answer.",
    [BC_DOUBT_COLLINEAR] =
        "The KL cannot be verified, because some terms are collinear and their prior is so wide "
        "that rounding errors outweigh it. Drop one of those terms, or narrow the prior.",
    [BC_DOUBT_ONE_SIDED] =
        "The KL is a lower estimate, from held-out draws of the full posterior alone. It cannot "
        "show a direction that the coreset has lost, so compare your own fit of the coreset with "
        "those draws."};

static const char *const checks[] = {
    [BC_CHECK_LAPLACE] = "laplace", [BC_CHECK_NUTS] = "nuts", [BC_CHECK_HELD_OUT] = "held_out"};

static json_t *list_parameters(const bc_model *model, const bc_figures *figures) {
    json_t *parameters = json_array();
    for (size_t j = 0; j < figures->count - model->effect_count; j++) {
        json_t *entry = json_pack("{s:s}", "name", model->names.items[j]);
        api_set(&entry, "mean", api_number(figures->full[j].mean));
        api_set(&entry, "sd", api_number(figures->full[j].sd));
        api_set(&entry, "coreset_mean", api_number(figures->coreset[j].mean));
        api_set(&entry, "coreset_sd", api_number(figures->coreset[j].sd));
        api_append(&parameters, entry);
    }
    return parameters;
}

bc_status api_add_quality(api_job *job, const bc_reference *reference, const bc_data *coreset,
                          const bc_quality *quality, double uniform_kl, json_t **result,
                          bc_error *error) {
    if (quality->doubt != BC_NO_DOUBT) {
        bc_strings_add(&job->warnings, &job->arena, "%s", doubts[quality->doubt]);
    }
    if (reference->posterior && reference->posterior->proper && !quality->posterior &&
        isinf(quality->kl)) {
        bc_strings_add(&job->warnings, &job->arena,
                       "These rows are too few to give the posterior a proper mode, so the KL is "
                       "infinite. Ask for a larger size.");
    }
    if (bc_verdict_of(quality->other_modes_kl) != BC_GOOD) {
        bc_strings_add(&job->warnings, &job->arena,
                       "These rows and all rows disagree at another mode of the posterior, where a "
                       "sampler that starts far away could end. Start yours near these estimates.");
    }
    if (reference->posterior) {
        BC_TRY(api_warn_of_priors(job, coreset->model, reference->posterior, error));
    }
    if (bc_verdict_of(quality->escape_kl) != BC_GOOD) {
        bc_strings_add(&job->warnings, &job->arena,
                       "Away from the mode, this coreset's remainder makes the density rise again, "
                       "and a sampler could escape that way. Ask for a larger size, or for none.");
    }
    BC_SCRATCH(scratch);
    bc_figures figures;
    BC_TRY(bc_figures_of(reference, coreset, quality, &scratch, &figures, error));
    json_t *report = json_object();
    api_set(&report, "kl", api_number(quality->kl));
    api_set(&report, "verdict", json_string(api_verdicts[quality->verdict]));
    api_set(&report, "check", json_string(checks[quality->check]));
    api_set(&report, "uniform_kl", api_number(uniform_kl));
    api_set(&report, "parameters_from", json_string(figures.from_draws ? "draws" : "laplace"));
    api_set(&report, "parameters", list_parameters(coreset->model, &figures));
    api_set(result, "quality", report);
    return api_built(*result, error);
}

static void warn_of_dispersion(api_job *job, const bc_model *model, double dispersion) {
    if (dispersion > 1.5) {
        bool counts = model->family->response == BC_RESPONSE_COUNT;
        bc_strings_add(
            &job->warnings, &job->arena,
            "The dispersion is %.3g: the response varies more about its fitted means than the %s "
            "family allows. Intervals for new rows are then too narrow, and the parameters' "
            "probably are, on all rows as on a coreset. Missing predictors, extra zeros or a few "
            "outliers can each cause it: a predictive check shows more.%s",
            dispersion, model->family->name,
            counts ? " Compare with the negative_binomial family." : "");
    }
}

bc_status api_add_dispersion(api_job *job, const bc_data *data, const double *theta,
                             json_t **result, bc_error *error) {
    if (!data->model->family->pearson) {
        return BC_OK;
    }
    double dispersion = 0;
    BC_TRY(bc_dispersion(data, theta, &dispersion, error));
    warn_of_dispersion(job, data->model, dispersion);
    api_set(result, "dispersion", api_number(dispersion));
    return api_built(*result, error);
}
