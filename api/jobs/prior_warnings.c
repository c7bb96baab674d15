#include "api/jobs/prior_warnings.h"

#include "core/infer/influence.h"
#include "core/model/design/margins.h"

enum { MOST_NAMED = 12 };

static const char *const causes[] = {
    [BC_COLLINEAR] = "because of collinearity: in the rows that bear on it, other terms add up to "
                     "nearly the same column. Leave "
                     "one out, write a product as an interaction, or give priors by name",
    [BC_SEPARATED] =
        "because of separation: the rows that bear on it have one outcome, or nearly, "
        "so the likelihood alone would run to infinity. Merge rare levels, use a group "
        "term, or give a prior by name",
    [BC_UNINFORMED] =
        "because too few rows bear on it. Merge rare levels, or give a prior by name"};

static void warn_of_cause(api_job *job, const bc_model *model, const bc_influence *influences,
                          bc_influence cause) {
    BC_SCRATCH_BUFFER(names);
    size_t count = 0;
    for (size_t j = 0; j < model->dimension - model->effect_count; j++) {
        if (influences[j] == cause && count++ < MOST_NAMED) {
            bc_buffer_printf(&names, "%s\"%s\"", count > 1 ? ", " : "", model->names.items[j]);
        }
    }
    if (count > MOST_NAMED) {
        bc_buffer_printf(&names, " and %zu more", count - MOST_NAMED);
    }
    job->arena.failed |= names.failed;
    if (count > 0 && !names.failed) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The default prior, and not the data, decides %s%s, %s.",
                       count > 1 ? "each of " : "", names.bytes, causes[cause]);
    }
}

bc_status api_warn_of_priors(api_job *job, const bc_model *model, const bc_laplace *posterior,
                             bc_error *error) {
    if (bc_is_saturated(model)) {
        bc_strings_add(
            &job->warnings, &job->arena,
            "The model is saturated: with %zu coefficients for %.15g rows, it fits every "
            "row exactly, so the priors alone decide \"sigma\" and the intervals. Use "
            "fewer terms, or more rows.",
            model->term_count, model->total_weight);
        return BC_OK;
    }
    if (!model->family->distribution || !posterior->proper ||
        model->spec->prior_scale != BC_DEFAULT_PRIOR_SCALE) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    bc_influence *influences =
        BC_NEW(&scratch, bc_influence, model->dimension - model->effect_count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_find_influences(model, posterior, influences, error));
    for (bc_influence cause = BC_COLLINEAR; cause <= BC_UNINFORMED; cause++) {
        warn_of_cause(job, model, influences, cause);
    }
    return BC_OK;
}

void api_warn_of_former_priors(api_job *job, const bc_model *model) {
    if (bc_design_ignores_margins(model, &job->arena)) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The coreset keeps the default priors of bcore 0.1.0. With interactions, "
                       "powers or no intercept, those can shrink a real effect to nearly 0. Build "
                       "it again to get the present ones.");
    }
}
