#include "client/commands/analyses.h"

#include "client/command_line/spec.h"
#include "client/commands/deliver.h"
#include "client/connection/job.h"
#include "client/connection/reply.h"
#include "client/connection/upload.h"
#include "client/display/summary.h"

/* `groups` ends with NULL. */
static bc_status new_spec(const client_session *session, const char *type,
                          const client_group *const *groups, json_t **spec, bc_error *error) {
    *spec = json_pack("{s:s}", "type", type);
    BC_TRY(api_built(*spec, error));
    for (; *groups; groups++) {
        BC_TRY(client_spec_apply(&session->arguments, *groups, *spec, error));
    }
    return client_spec_apply(&session->arguments, &client_seed_options, *spec, error);
}

#define GROUPS(...) ((const client_group *const[]){__VA_ARGS__, NULL})

static bc_status set_text(json_t *spec, const char *key, const char *text, bc_error *error) {
    return json_object_set_new(spec, key, json_string(text)) == 0 ? BC_OK : BC_FAIL_MEMORY(error);
}

/* Said before a long upload, not after it. */
static bc_status need_family(const json_t *spec, bc_error *error) {
    if (json_object_get(json_object_get(spec, "model"), "family")) {
        return BC_OK;
    }
    return CLIENT_FAIL_USAGE(error, "Name the model with --family, which is one of: %s.",
                             client_model_options.options[0].choices);
}

/* Runs `spec` on the command's table. The upload's warnings go into `summary`. */
static bc_status run_on_table(client_session *session, json_t *spec, bc_buffer *summary,
                              json_t **job, json_t **result, bc_error *error) {
    const char *operand = session->arguments.operands[0];
    json_auto_t *dataset = NULL;
    BC_TRY(client_open_table(session, operand, &dataset, error));
    const char *id = client_text_at(dataset, "id");
    BC_TRY(set_text(spec, "dataset", id, error));
    if (client_keeps_things(&session->arguments) && strcmp(id, operand) != 0) {
        client_progress_note(&session->progress,
                             "Uploaded as %s. Give that id in place of the file to use it again.",
                             id);
    }
    client_put_warnings(summary, dataset, NULL);
    bc_status status = client_job_run(session, spec, job, result, error);
    if (status != BC_OK || client_value(&session->arguments, "json")) {
        bc_error unseen; /* no summary will show them, and they may explain a failure */
        client_progress_clear(&session->progress);
        (void)client_print(summary, stderr, &unseen);
    }
    return status;
}

static bc_status analyse_table(client_session *session, json_t *spec, bc_error *error) {
    json_auto_t *job = NULL, *result = NULL;
    BC_SCRATCH_BUFFER(summary);
    BC_TRY(run_on_table(session, spec, &summary, &job, &result, error));
    return client_deliver(session, job, result, &summary, error);
}

static bc_status analyse(client_session *session, const json_t *spec, bc_error *error) {
    json_auto_t *job = NULL, *result = NULL;
    BC_SCRATCH_BUFFER(summary);
    BC_TRY(client_job_run(session, spec, &job, &result, error));
    return client_deliver(session, job, result, &summary, error);
}

static bc_status coreset_spec(const client_session *session, json_t **spec, bc_error *error) {
    BC_TRY(new_spec(session, "coreset", GROUPS(&client_model_options, &client_coreset_options),
                    spec, error));
    return need_family(*spec, error);
}

bc_status client_run_coreset(client_session *session, bc_error *error) {
    json_auto_t *spec = NULL;
    BC_TRY(coreset_spec(session, &spec, error));
    return analyse_table(session, spec, error);
}

static bc_status refuse_group(const client_session *session, const client_group *group,
                              const char *beside, bc_error *error) {
    const char *name = client_first_of(&session->arguments, group);
    return name ? CLIENT_FAIL_USAGE(error, "--%s does not go with %s.", name, beside) : BC_OK;
}

static bc_status sample_stored_coreset(client_session *session, const json_t *spec,
                                       bc_error *error) {
    if (session->arguments.operand_count > 0 || client_value(&session->arguments, "all-rows")) {
        return CLIENT_FAIL_USAGE(error, "--coreset stands in place of FILE and --all-rows.");
    }
    static const char beside[] = "--coreset, whose job has settled the table and the model";
    BC_TRY(refuse_group(session, &client_model_options, beside, error));
    BC_TRY(refuse_group(session, &client_coreset_options, beside, error));
    BC_TRY(refuse_group(session, &client_upload_options, beside, error));
    BC_TRY(client_need_store(session, error));
    return analyse(session, spec, error);
}

static bc_status sample_new_coreset(client_session *session, json_t *spec, bc_error *error) {
    json_auto_t *first = NULL, *first_job = NULL, *coreset = NULL, *job = NULL, *result = NULL;
    BC_SCRATCH_BUFFER(summary);
    BC_TRY(coreset_spec(session, &first, error));
    BC_TRY(run_on_table(session, first, &summary, &first_job, &coreset, error));
    BC_TRY(set_text(spec, "coreset", client_text_at(first_job, "id"), error));
    BC_TRY(client_job_run(session, spec, &job, &result, error));
    client_put_coreset_in_brief(&summary, first_job, coreset);
    BC_TRY(client_deliver(session, job, result, &summary, error));

    const char *save = client_value(&session->arguments, "save");
    const char *folder = save ? bc_arena_printf(&session->arena, "%s/coreset", save) : NULL;
    BC_TRY(bc_arena_status(&session->arena, error));
    return folder ? client_save_all(session, coreset, folder, error) : BC_OK;
}

bc_status client_run_posterior(client_session *session, bc_error *error) {
    const client_arguments *arguments = &session->arguments;
    json_auto_t *spec = NULL;
    BC_TRY(new_spec(session, "posterior", GROUPS(&client_source_options, &client_sampler_options),
                    &spec, error));
    if (client_value(arguments, "coreset")) {
        return sample_stored_coreset(session, spec, error);
    }
    if (arguments->operand_count == 0) {
        return CLIENT_FAIL_USAGE(error, "posterior needs FILE, or --coreset JOB.");
    }
    if (!client_value(arguments, "all-rows")) {
        return sample_new_coreset(session, spec, error);
    }
    BC_TRY(refuse_group(session, &client_coreset_options, "--all-rows", error));
    BC_TRY(client_spec_apply(arguments, &client_model_options, spec, error));
    BC_TRY(need_family(spec, error));
    return analyse_table(session, spec, error);
}

bc_status client_run_dpmm(client_session *session, bc_error *error) {
    json_auto_t *spec = NULL;
    BC_TRY(new_spec(session, "dpmm", GROUPS(&client_dpmm_options), &spec, error));
    return analyse_table(session, spec, error);
}

bc_status client_run_predict(client_session *session, bc_error *error) {
    const char *fit = client_value(&session->arguments, "fit");
    if (!fit) {
        return CLIENT_FAIL_USAGE(error, "predict needs --fit JOB, a posterior or dpmm job.");
    }
    BC_TRY(client_need_store(session, error));
    json_auto_t *spec = NULL;
    BC_TRY(new_spec(session, "predict", GROUPS(&client_predict_options), &spec, error));
    BC_TRY(client_job_get(session, fit, NULL, error));
    return analyse_table(session, spec, error);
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
    BC_TRY(new_spec(session, "check", GROUPS(NULL), &spec, error));
    BC_TRY(set_text(spec, "coreset", client_text_at(coreset, "id"), error));
    const json_t *old = json_object_get(coreset, "spec");
    drop_replaced_terms(arguments, json_object_get(old, "model"));
    json_auto_t *kept = json_pack("{s:O*, s:O*}", "model", json_object_get(old, "model"), "missing",
                                  json_object_get(old, "missing"));
    if (json_object_update(spec, kept) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    BC_TRY(client_spec_apply(arguments, &client_model_options, spec, error));
    return analyse(session, spec, error);
}
