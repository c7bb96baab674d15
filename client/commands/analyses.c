#include "client/commands/analyses.h"

#include "client/command_line/spec.h"
#include "client/commands/deliver.h"
#include "client/connection/job.h"
#include "client/connection/reply.h"
#include "client/connection/upload.h"
#include "client/display/summary.h"

static const char one_step_algorithm[] = "nnls";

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
static bc_status need_family(const client_session *session, const json_t *spec, bc_error *error) {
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
    return need_family(session, *spec, error);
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

/* Whether the command line says which coreset it wants, and not only how close. */
static bool chooses_coreset(const client_arguments *arguments) {
    for (size_t i = 0; i < arguments->given_count; i++) {
        const client_given *given = &arguments->given[i];
        if (given->group == &client_coreset_options &&
            strcmp(given->option->name, "target-kl") != 0) {
            return true;
        }
    }
    return false;
}

/* A posterior job and the coreset job that it drew from, if any, with their results. */
typedef struct {
    json_t *coreset_job, *coreset, *job, *result;
} sampling;

static void sampling_clear(sampling *self) {
    json_decref(self->coreset_job);
    json_decref(self->coreset);
    json_decref(self->job);
    json_decref(self->result);
    *self = (sampling){0};
}

static bc_status sample_coreset(client_session *session, json_t *spec, sampling *self,
                                bc_error *error) {
    BC_TRY(set_text(spec, "coreset", client_text_at(self->coreset_job, "id"), error));
    return client_job_run(session, spec, &self->job, &self->result, error);
}

/* Until the verdict is good: a coreset at a tenth of the KL, and then all rows. */
static bc_status improve(client_session *session, json_t *first, json_t *spec, sampling *self,
                         bc_error *error) {
    if (client_says(self->result, "verdict", "good")) {
        return BC_OK;
    }
    client_progress_note(&session->progress, "The verdict is %s. Trying a closer coreset.",
                         client_text_at(self->result, "verdict"));
    double target = client_number_at(json_object_get(self->coreset_job, "spec"), "target_kl");
    if (json_object_set_new(first, "target_kl", json_real(target / 10)) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    sampling_clear(self);
    BC_TRY(client_job_run(session, first, &self->coreset_job, &self->coreset, error));
    BC_TRY(sample_coreset(session, spec, self, error));
    if (client_says(self->result, "verdict", "good")) {
        return BC_OK;
    }
    client_progress_note(&session->progress, "The verdict is %s. Sampling with all rows.",
                         client_text_at(self->result, "verdict"));
    sampling_clear(self);
    json_object_del(spec, "coreset");
    BC_TRY(set_text(spec, "dataset", client_text_at(first, "dataset"), error));
    json_auto_t *model = json_pack("{s:O, s:O*}", "model", json_object_get(first, "model"),
                                   "missing", json_object_get(first, "missing"));
    if (json_object_update(spec, model) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    return client_job_run(session, spec, &self->job, &self->result, error);
}

static bc_status sample_new_coreset(client_session *session, json_t *spec, bc_error *error) {
    json_auto_t *first = NULL;
    __attribute__((cleanup(sampling_clear))) sampling made = {0};
    BC_SCRATCH_BUFFER(summary);
    bool chosen = chooses_coreset(&session->arguments);
    BC_TRY(coreset_spec(session, &first, error));
    BC_TRY(chosen ? BC_OK : set_text(first, "algorithm", one_step_algorithm, error));
    BC_TRY(run_on_table(session, first, &summary, &made.coreset_job, &made.coreset, error));
    BC_TRY(sample_coreset(session, spec, &made, error));
    BC_TRY(chosen ? BC_OK : improve(session, first, spec, &made, error));
    if (made.coreset) {
        client_put_coreset_in_brief(&summary, made.coreset_job, made.coreset);
    }
    BC_TRY(client_deliver(session, made.job, made.result, &summary, error));

    const char *save = made.coreset ? client_value(&session->arguments, "save") : NULL;
    const char *folder = save ? bc_arena_printf(&session->arena, "%s/coreset", save) : NULL;
    BC_TRY(bc_arena_status(&session->arena, error));
    return folder ? client_save_all(session, made.coreset, folder, error) : BC_OK;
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
    BC_TRY(need_family(session, spec, error));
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
