#include "client/commands/after_fit.h"

#include "client/commands/deliver.h"
#include "client/commands/fitting.h"
#include "client/connection/job.h"
#include "client/display/summary.h"

static bc_status refuse_fitting(const client_session *session, const char *beside,
                                bc_error *error) {
    BC_TRY(client_refuse_groups(session,
                                CLIENT_GROUPS(&client_model_options, &client_source_options,
                                              &client_coreset_options, &client_sampler_options),
                                beside, error));
    return client_need_store(session, error);
}

static bc_status run_on_stored_fit(client_session *session, json_t *spec, bc_error *error) {
    BC_TRY(refuse_fitting(session, "--fit, whose job has settled the model", error));
    if (session->arguments.operand_count == 0) {
        BC_TRY(client_refuse_groups(session, CLIENT_GROUPS(&client_upload_options),
                                    "--fit and no FILE", error));
        return client_analyse(session, spec, error);
    }
    BC_TRY(client_job_get(session, client_text_at(spec, "fit"), NULL, error));
    return client_analyse_table(session, spec, error);
}

static bc_status run_on_fit(client_session *session, json_t *spec, bc_error *error) {
    const client_arguments *arguments = &session->arguments;
    if (client_value(arguments, "fit")) {
        return run_on_stored_fit(session, spec, error);
    }
    if (arguments->operand_count == 0 && !client_value(arguments, "coreset")) {
        return CLIENT_FAIL_USAGE(error, "%s needs FILE and a model to fit, or --fit JOB.",
                                 arguments->command->name);
    }
    CLIENT_SCRATCH_FIT(fit);
    json_auto_t *job = NULL, *result = NULL;
    BC_SCRATCH_BUFFER(summary);
    BC_TRY(client_make_fit(session, CLIENT_GROUPS(NULL), &summary, &fit, error));
    BC_TRY(client_set_text(spec, "fit", client_text_at(fit.job, "id"), error));
    BC_TRY(client_job_run(session, spec, &job, &result, error));
    client_begin_block(&summary);
    client_put_posterior(&summary, json_object_get(fit.job, "spec"), fit.result,
                         client_value(arguments, "full"));
    return client_deliver(session, job, result, &summary, error);
}

bc_status client_run_loo(client_session *session, bc_error *error) {
    json_auto_t *spec = NULL;
    BC_TRY(client_new_spec(session, "loo", CLIENT_GROUPS(&client_fit_options), &spec, error));
    return run_on_fit(session, spec, error);
}

bc_status client_run_effects(client_session *session, bc_error *error) {
    if (!client_value(&session->arguments, "variable")) {
        return CLIENT_FAIL_USAGE(error, "Name the column whose effect you want with --variable.");
    }
    json_auto_t *spec = NULL;
    BC_TRY(client_new_spec(session, "effects",
                           CLIENT_GROUPS(&client_fit_options, &client_effects_options,
                                         &client_by_options, &client_interval_options),
                           &spec, error));
    return run_on_fit(session, spec, error);
}

bc_status client_run_predictive_check(client_session *session, bc_error *error) {
    json_auto_t *spec = NULL;
    BC_TRY(client_new_spec(session, "predictive_check",
                           CLIENT_GROUPS(&client_fit_options, &client_by_options,
                                         &client_interval_options, &client_seed_options),
                           &spec, error));
    return run_on_fit(session, spec, error);
}

/* Appends the id of a loo job: `job` itself, or a new one of that fit. */
static bc_status add_loo(client_session *session, const json_t *job, json_t *ids, bc_error *error) {
    json_auto_t *spec = json_pack("{s:s, s:s}", "type", "loo", "fit", client_text_at(job, "id"));
    json_auto_t *loo = NULL, *result = NULL;
    BC_TRY(api_built(spec, error));
    if (client_says(job, "type", "posterior")) {
        BC_TRY(client_job_run(session, spec, &loo, &result, error));
    }
    json_t *id = json_object_get(loo ? loo : job, "id");
    return json_array_append(ids, id) == 0 ? BC_OK : BC_FAIL_MEMORY(error);
}

static bc_status add_stored(client_session *session, json_t *ids, bc_error *error) {
    static const char beside[] = "stored jobs. To fit several models, give one FILE";
    BC_TRY(client_refuse_groups(session, CLIENT_GROUPS(&client_upload_options), beside, error));
    BC_TRY(refuse_fitting(session, beside, error));
    for (size_t i = 0; i < session->arguments.operand_count; i++) {
        json_auto_t *job = NULL;
        BC_TRY(client_job_get(session, session->arguments.operands[i], &job, error));
        BC_TRY(add_loo(session, job, ids, error));
    }
    return BC_OK;
}

/* These may be given once for all models, or once for each. */
static const char *const varied[] = {"formula", "family", "model"};

static size_t times_given(const client_arguments *arguments, size_t end, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < end; i++) {
        count += strcmp(arguments->given[i].option->name, name) == 0;
    }
    return count;
}

static bc_status count_models(const client_arguments *arguments, size_t *models, bc_error *error) {
    *models = 1;
    for (size_t v = 0; v < BC_COUNT(varied); v++) {
        size_t count = times_given(arguments, arguments->given_count, varied[v]);
        if (count > 1 && *models > 1 && count != *models) {
            return CLIENT_FAIL_USAGE(error,
                                     "There are %zu models, and --%s is given %zu times. Give it "
                                     "once for all, or once for each.",
                                     *models, varied[v], count);
        }
        *models = bc_max(*models, count);
    }
    if (*models < 2 || *models > CLIENT_MAX_OPERANDS) {
        return CLIENT_FAIL_USAGE(error,
                                 "compare needs from 2 to %d models: repeat --formula, --family or "
                                 "--model, or name posterior or loo jobs in place of FILE.",
                                 CLIENT_MAX_OPERANDS);
    }
    return BC_OK;
}

/* The command line without the other models' options. `kept` has room for all. */
static client_arguments arguments_of_model(const client_arguments *all, size_t model,
                                           client_given *kept) {
    client_arguments own = *all;
    own.given = kept;
    own.given_count = 0;
    for (size_t i = 0; i < all->given_count; i++) {
        const char *name = all->given[i].option->name;
        bool others = false;
        for (size_t v = 0; v < BC_COUNT(varied); v++) {
            others |= strcmp(name, varied[v]) == 0 && times_given(all, i, name) != model &&
                      times_given(all, all->given_count, name) > 1;
        }
        if (!others) {
            kept[own.given_count++] = all->given[i];
        }
    }
    return own;
}

static bc_status add_fitted(client_session *session, bc_buffer *summary, json_t *ids,
                            bc_error *error) {
    client_arguments all = session->arguments;
    size_t models = 0;
    BC_TRY(count_models(&all, &models, error));
    client_given *kept = BC_NEW(&session->arena, client_given, all.given_count);
    BC_TRY(bc_arena_status(&session->arena, error));
    for (size_t m = 0; m < models; m++) {
        CLIENT_SCRATCH_FIT(fit);
        client_progress_note(&session->progress, "Fitting model %zu of %zu.", m + 1, models);
        session->arguments = arguments_of_model(&all, m, kept);
        bc_status status = client_make_fit(session, CLIENT_GROUPS(NULL), summary, &fit, error);
        session->arguments = all;
        BC_TRY(status);
        BC_TRY(add_loo(session, fit.job, ids, error));
    }
    return BC_OK;
}

bc_status client_run_compare(client_session *session, bc_error *error) {
    json_auto_t *spec = json_pack("{s:s, s:[]}", "type", "compare", "loo");
    json_auto_t *job = NULL, *result = NULL;
    BC_SCRATCH_BUFFER(summary);
    BC_TRY(api_built(spec, error));
    json_t *ids = json_object_get(spec, "loo");
    BC_TRY(session->arguments.operand_count > 1 ? add_stored(session, ids, error)
                                                : add_fitted(session, &summary, ids, error));
    BC_TRY(client_job_run(session, spec, &job, &result, error));
    return client_deliver(session, job, result, &summary, error);
}
