#include "client/commands/steps.h"

#include "client/command_line/spec.h"
#include "client/commands/deliver.h"
#include "client/connection/job.h"
#include "client/connection/reply.h"
#include "client/connection/upload.h"
#include "client/display/summary.h"

bc_status client_new_spec(const client_session *session, const char *type,
                          const client_group *const *groups, json_t **spec, bc_error *error) {
    *spec = json_pack("{s:s}", "type", type);
    BC_TRY(api_built(*spec, error));
    for (; *groups; groups++) {
        BC_TRY(client_spec_apply(&session->arguments, *groups, *spec, error));
    }
    return BC_OK;
}

bc_status client_set_text(json_t *spec, const char *key, const char *text, bc_error *error) {
    return json_object_set_new(spec, key, json_string(text)) == 0 ? BC_OK : BC_FAIL_MEMORY(error);
}

bc_status client_need_family(const client_session *session, const json_t *spec, bc_error *error) {
    if (json_object_get(json_object_get(spec, "model"), "family")) {
        return BC_OK;
    }
    const char *file = client_value(&session->arguments, "model");
    const char *families = client_model_options.options[0].choices;
    if (file) {
        return CLIENT_FAIL_USAGE(error, "The object in %s needs a \"family\" at its top level: %s.",
                                 file, families);
    }
    return CLIENT_FAIL_USAGE(error, "Name the model with --family, which is one of: %s.", families);
}

bc_status client_run_on_table(client_session *session, json_t *spec, bc_buffer *summary,
                              json_t **job, json_t **result, bc_error *error) {
    if (session->dataset) {
        BC_TRY(client_set_text(spec, "dataset", session->dataset, error));
        return client_job_run(session, spec, job, result, error);
    }
    const char *operand = session->arguments.operands[0];
    json_auto_t *dataset = NULL;
    BC_TRY(client_open_table(session, operand, &dataset, error));
    const char *id = session->dataset =
        bc_arena_printf(&session->arena, "%s", client_text_at(dataset, "id"));
    BC_TRY(bc_arena_status(&session->arena, error));
    BC_TRY(client_set_text(spec, "dataset", id, error));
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

bc_status client_analyse_table(client_session *session, json_t *spec, bc_error *error) {
    json_auto_t *job = NULL, *result = NULL;
    BC_SCRATCH_BUFFER(summary);
    BC_TRY(client_run_on_table(session, spec, &summary, &job, &result, error));
    return client_deliver(session, job, result, &summary, error);
}

bc_status client_analyse(client_session *session, const json_t *spec, bc_error *error) {
    json_auto_t *job = NULL, *result = NULL;
    BC_SCRATCH_BUFFER(summary);
    BC_TRY(client_job_run(session, spec, &job, &result, error));
    return client_deliver(session, job, result, &summary, error);
}

bc_status client_refuse_groups(const client_session *session, const client_group *const *groups,
                               const char *beside, bc_error *error) {
    for (; *groups; groups++) {
        const char *name = client_first_of(&session->arguments, *groups);
        if (name) {
            return CLIENT_FAIL_USAGE(error, "--%s does not go with %s.", name, beside);
        }
    }
    return BC_OK;
}
