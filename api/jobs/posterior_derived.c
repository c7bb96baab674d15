#include "api/jobs/posterior_derived.h"

#include "api/jobs/summaries.h"

enum { MOST_DERIVED = 100 };

bc_status api_derived_read(api_job *job, const json_t *object, const bc_model *model,
                           api_derived *derived, bc_error *error) {
    size_t count = json_object_size(object);
    if (count > MOST_DERIVED) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, "/derived",
                             "\"derived\" has %zu expressions, and can have %d.", count,
                             MOST_DERIVED);
    }
    *derived = (api_derived){.items = BC_NEW(&job->arena, bc_derived, count)};
    const char *name = NULL;
    const json_t *text = NULL;
    json_object_foreach((json_t *)object, name, text) {
        char *pointer = BC_NEW(&job->arena, char, sizeof error->pointer);
        BC_TRY(bc_arena_status(&job->arena, error));
        api_pointer_join(pointer, sizeof error->pointer, "/derived", name);
        if (!json_is_string(text) || !*name) {
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                                 "\"derived\" takes a name and an expression in a string, as in "
                                 "{\"odds_ratio\": \"exp(age)\"}.");
        }
        BC_TRY(bc_derived_compile(json_string_value(text), pointer, &model->names, &job->arena,
                                  &derived->items[derived->names.count], error));
        bc_strings_add(&derived->names, &job->arena, "%s", name);
    }
    return bc_arena_status(&job->arena, error);
}

bc_status api_derived_add(api_job *job, const api_derived *derived,
                          const api_posterior_report *report, double interval, json_t **result,
                          bc_error *error) {
    if (derived->names.count == 0) {
        return BC_OK;
    }
    size_t chains = report->draws.chains, length = report->draws.length;
    BC_SCRATCH(scratch);
    double *values = BC_RESERVE(&scratch, double, chains *length);
    bc_draw_summary *summaries = BC_NEW(&scratch, bc_draw_summary, derived->names.count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t j = 0; j < derived->names.count; j++) {
        BC_TRY(bc_derived_evaluate(&derived->items[j], report->values, report->model->names.count,
                                   chains * length, job->runtime, values, error));
        BC_TRY(
            bc_summarize(values, 1, chains, length, interval, job->runtime, &summaries[j], error));
        if (isnan(summaries[j].mean)) {
            bc_strings_add(&job->warnings, &job->arena,
                           "The derived \"%s\" is not a finite number at some draws, so it has no "
                           "summary.",
                           derived->names.items[j]);
        }
    }
    api_set(result, "derived", api_parameter_summaries(&derived->names, summaries));
    return api_built(*result, error);
}
