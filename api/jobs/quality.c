#include "api/jobs/quality.h"

#include "core/infer/dispersion.h"

#include <math.h>

const char *const api_verdicts[] = {
    [BC_GOOD] = "good", [BC_FAIR] = "fair", [BC_POOR] = "poor", [BC_UNVERIFIED] = "unverified"};

static const char *const doubts[] = {
    [BC_DOUBT_EXACT_FIT] =
        "The KL cannot be verified, because the fit is exact: the residuals are at the level of "
        "rounding. Check that no predictor is computed from the response.",
    [BC_DOUBT_NO_MODE] =
        "The KL cannot be verified, because no proper mode of the full posterior was found. Give "
        "every parameter a proper prior, and in a custom model a `start` near its answer. A "
        "log-likelihood with corners, as "
        "from abs or double_exponential_lpdf, has none: sample it with all rows.",
    [BC_DOUBT_NOT_GAUSSIAN] =
        "The KL is only a rough guide, because the posterior is far from Gaussian, and the check "
        "rests on a Gaussian approximation. Rare events, separation and many parameters with a "
        "wide prior do this. Compare with MCMC on all rows, or use a tighter prior.",
    [BC_DOUBT_ONE_SIDED] =
        "The KL is a lower estimate, from held-out draws of the full posterior alone. It cannot "
        "show a direction that the coreset has lost, so compare your own fit of the coreset with "
        "those draws."};

static bc_status list_parameters(const bc_reference *reference, const bc_quality *quality,
                                 json_t **parameters, bc_error *error) {
    const bc_model *model = reference->data->model;
    size_t count = reference->posterior ? model->names.count : 0;
    BC_SCRATCH(scratch);
    double *full = BC_NEW(&scratch, double, 2 * count), *own = BC_NEW(&scratch, double, 2 * count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t j = 0; j < 2 * count; j++) {
        own[j] = NAN;
    }
    if (reference->posterior) {
        BC_TRY(bc_laplace_report(model, reference->posterior, full, full + count, error));
    }
    if (quality->posterior) {
        BC_TRY(bc_laplace_report(model, quality->posterior, own, own + count, error));
    }
    *parameters = json_array();
    for (size_t j = 0; j < count; j++) {
        json_t *entry = json_pack("{s:s}", "name", model->names.items[j]);
        api_set(&entry, "mean", api_number(full[j]));
        api_set(&entry, "sd", api_number(full[count + j]));
        api_set(&entry, "coreset_mean", api_number(own[j]));
        api_set(&entry, "coreset_sd", api_number(own[count + j]));
        api_append(parameters, entry);
    }
    return BC_OK;
}

bc_status api_add_quality(api_job *job, const bc_reference *reference, const bc_quality *quality,
                          double uniform_kl, json_t **result, bc_error *error) {
    if (quality->doubt != BC_NO_DOUBT) {
        bc_strings_add(&job->warnings, &job->arena, "%s", doubts[quality->doubt]);
    }
    if (reference->posterior && reference->posterior->proper && !quality->posterior) {
        bc_strings_add(&job->warnings, &job->arena,
                       "These rows are too few to give the posterior a proper mode, so the KL is "
                       "infinite. Ask for a larger size.");
    }
    json_t *parameters = NULL;
    BC_TRY(list_parameters(reference, quality, &parameters, error));
    json_t *report = json_object();
    api_set(&report, "kl", api_number(quality->kl));
    api_set(&report, "verdict", json_string(api_verdicts[quality->verdict]));
    api_set(&report, "uniform_kl", api_number(uniform_kl));
    api_set(&report, "parameters", parameters);
    api_set(result, "quality", report);
    return api_built(*result, error);
}

static void warn_of_dispersion(api_job *job, const bc_model *model, double dispersion) {
    if (dispersion > 1.5) {
        bool counts = model->family->response == BC_RESPONSE_COUNT;
        bc_strings_add(&job->warnings, &job->arena,
                       "The dispersion is %.3g: the response varies more than the %s family "
                       "allows, so its intervals are about %.2g times too narrow, on all rows as "
                       "on a coreset.%s",
                       dispersion, model->family->name, sqrt(dispersion),
                       counts ? " Use the negative_binomial family." : "");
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
