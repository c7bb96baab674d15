#include "client/commands/analyses.h"

#include "client/command_line/spec.h"
#include "client/commands/deliver.h"
#include "client/commands/fitting.h"
#include "client/connection/job.h"
#include "client/display/summary.h"

bc_status client_run_coreset(client_session *session, bc_error *error) {
    json_auto_t *spec = NULL;
    BC_TRY(client_coreset_spec(session, &spec, error));
    return client_analyse_table(session, spec, error);
}

bc_status client_run_posterior(client_session *session, bc_error *error) {
    CLIENT_SCRATCH_FIT(made);
    BC_SCRATCH_BUFFER(summary);
    BC_TRY(client_make_fit(session,
                           CLIENT_GROUPS(&client_interval_options, &client_derived_options),
                           &summary, &made, error));
    if (made.coreset) {
        client_put_coreset_in_brief(&summary, made.coreset_job, made.coreset);
    }
    BC_TRY(client_deliver(session, made.job, made.result, &summary, error));

    const char *save = made.coreset ? client_value(&session->arguments, "save") : NULL;
    const char *folder = save ? bc_arena_printf(&session->arena, "%s/coreset", save) : NULL;
    BC_TRY(bc_arena_status(&session->arena, error));
    return folder ? client_save_all(session, made.coreset, folder, error) : BC_OK;
}

bc_status client_run_dpmm(client_session *session, bc_error *error) {
    json_auto_t *spec = NULL;
    BC_TRY(client_new_spec(
        session, "dpmm", CLIENT_GROUPS(&client_dpmm_options, &client_seed_options), &spec, error));
    return client_analyse_table(session, spec, error);
}

bc_status client_run_predict(client_session *session, bc_error *error) {
    const char *fit = client_value(&session->arguments, "fit");
    if (!fit) {
        return CLIENT_FAIL_USAGE(error, "predict needs --fit JOB, a posterior or dpmm job.");
    }
    BC_TRY(client_need_store(session, error));
    json_auto_t *spec = NULL;
    BC_TRY(client_new_spec(
        session, "predict",
        CLIENT_GROUPS(&client_predict_options, &client_interval_options, &client_seed_options),
        &spec, error));
    BC_TRY(client_job_get(session, fit, NULL, error));
    return client_analyse_table(session, spec, error);
}

/* A formula and a list of columns are two ways to say the terms: the new way replaces the old. */
static void drop_replaced_terms(const client_arguments *arguments, json_t *model) {
    if (client_value(arguments, "formula")) {
        static const char *const listed[] = {"response", "predictors", "offset"};
        for (size_t i = 0; i < BC_COUNT(listed); i++) {
            json_object_del(model, listed[i]);
        }
    } else if (client_value(arguments, "response") || client_value(arguments, "predictors")) {
        json_object_del(model, "formula");
    }
}

bc_status client_run_check(client_session *session, bc_error *error) {
    const client_arguments *arguments = &session->arguments;
    if (!client_first_of(arguments, &client_model_options)) {
        return CLIENT_FAIL_USAGE(error, "Say what changes, such as --formula, --prior or --model.");
    }
    BC_TRY(client_need_store(session, error));
    json_auto_t *coreset = NULL, *spec = NULL;
    BC_TRY(client_job_get(session, arguments->operands[0], &coreset, error));
    BC_TRY(client_new_spec(session, "check", CLIENT_GROUPS(&client_seed_options), &spec, error));
    BC_TRY(client_set_text(spec, "coreset", client_text_at(coreset, "id"), error));
    const json_t *old = json_object_get(coreset, "spec");
    drop_replaced_terms(arguments, json_object_get(old, "model"));
    json_auto_t *kept = json_pack("{s:O*, s:O*}", "model", json_object_get(old, "model"), "missing",
                                  json_object_get(old, "missing"));
    if (json_object_update(spec, kept) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    BC_TRY(client_spec_apply(arguments, &client_model_options, spec, error));
    return client_analyse(session, spec, error);
}
