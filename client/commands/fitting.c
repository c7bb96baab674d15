#include "client/commands/fitting.h"

#include "client/command_line/spec.h"
#include "client/connection/job.h"
#include "client/connection/reply.h"

static const char one_step_algorithm[] = "auto";

bc_status client_coreset_spec(const client_session *session, json_t **spec, bc_error *error) {
    BC_TRY(client_new_spec(
        session, "coreset",
        CLIENT_GROUPS(&client_model_options, &client_coreset_options, &client_seed_options), spec,
        error));
    return client_need_family(session, *spec, error);
}

static bc_status sample_stored_coreset(client_session *session, const json_t *spec, client_fit *fit,
                                       bc_error *error) {
    if (session->arguments.operand_count > 0 || client_value(&session->arguments, "all-rows")) {
        return CLIENT_FAIL_USAGE(error, "--coreset stands in place of FILE and --all-rows.");
    }
    static const char beside[] = "--coreset, whose job has settled the table and the model";
    BC_TRY(client_refuse_groups(
        session,
        CLIENT_GROUPS(&client_model_options, &client_coreset_options, &client_upload_options),
        beside, error));
    BC_TRY(client_need_store(session, error));
    return client_job_run(session, spec, &fit->job, &fit->result, error);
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

void client_fit_clear(client_fit *fit) {
    json_decref(fit->coreset_job);
    json_decref(fit->coreset);
    json_decref(fit->job);
    json_decref(fit->result);
    *fit = (client_fit){0};
}

static bc_status sample_coreset(client_session *session, json_t *spec, client_fit *fit,
                                bc_error *error) {
    BC_TRY(client_set_text(spec, "coreset", client_text_at(fit->coreset_job, "id"), error));
    return client_job_run(session, spec, &fit->job, &fit->result, error);
}

/* Not the verdict on the draws, whose faults more rows would not cure. */
static const char *coreset_verdict(const client_fit *fit) {
    return client_text_at(json_object_get(fit->result, "quality"), "verdict");
}

/* Until that is good: a coreset at a tenth of the KL, and then all rows. */
static bc_status improve(client_session *session, json_t *first, json_t *spec, client_fit *fit,
                         bc_error *error) {
    if (strcmp(coreset_verdict(fit), "good") == 0) {
        return BC_OK;
    }
    client_progress_note(&session->progress, "The verdict is %s. Trying a closer coreset.",
                         coreset_verdict(fit));
    double target = client_number_at(json_object_get(fit->coreset_job, "spec"), "target_kl");
    if (json_object_set_new(first, "target_kl", json_real(target / 10)) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    client_fit_clear(fit);
    BC_TRY(client_job_run(session, first, &fit->coreset_job, &fit->coreset, error));
    BC_TRY(sample_coreset(session, spec, fit, error));
    if (strcmp(coreset_verdict(fit), "good") == 0) {
        return BC_OK;
    }
    client_progress_note(&session->progress, "The verdict is %s. Sampling with all rows.",
                         coreset_verdict(fit));
    client_fit_clear(fit);
    json_object_del(spec, "coreset");
    BC_TRY(client_set_text(spec, "dataset", client_text_at(first, "dataset"), error));
    json_auto_t *model = json_pack("{s:O, s:O*}", "model", json_object_get(first, "model"),
                                   "missing", json_object_get(first, "missing"));
    if (json_object_update(spec, model) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    return client_job_run(session, spec, &fit->job, &fit->result, error);
}

static bc_status sample_new_coreset(client_session *session, json_t *spec, bc_buffer *summary,
                                    client_fit *fit, bc_error *error) {
    json_auto_t *first = NULL;
    bool chosen = chooses_coreset(&session->arguments);
    BC_TRY(client_coreset_spec(session, &first, error));
    BC_TRY(chosen ? BC_OK : client_set_text(first, "algorithm", one_step_algorithm, error));
    BC_TRY(client_run_on_table(session, first, summary, &fit->coreset_job, &fit->coreset, error));
    BC_TRY(sample_coreset(session, spec, fit, error));
    return chosen ? BC_OK : improve(session, first, spec, fit, error);
}

bc_status client_make_fit(client_session *session, const client_group *const *groups,
                          bc_buffer *summary, client_fit *fit, bc_error *error) {
    const client_arguments *arguments = &session->arguments;
    json_auto_t *spec = NULL;
    BC_TRY(client_new_spec(
        session, "posterior",
        CLIENT_GROUPS(&client_source_options, &client_sampler_options, &client_seed_options), &spec,
        error));
    for (; *groups; groups++) {
        BC_TRY(client_spec_apply(arguments, *groups, spec, error));
    }
    if (client_value(arguments, "coreset")) {
        return sample_stored_coreset(session, spec, fit, error);
    }
    if (arguments->operand_count == 0) {
        return CLIENT_FAIL_USAGE(error, "posterior needs FILE, or --coreset JOB.");
    }
    if (!client_value(arguments, "all-rows")) {
        return sample_new_coreset(session, spec, summary, fit, error);
    }
    BC_TRY(
        client_refuse_groups(session, CLIENT_GROUPS(&client_coreset_options), "--all-rows", error));
    BC_TRY(client_spec_apply(arguments, &client_model_options, spec, error));
    BC_TRY(client_need_family(session, spec, error));
    return client_run_on_table(session, spec, summary, &fit->job, &fit->result, error);
}
