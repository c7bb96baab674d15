/* Fitting a request's model, and saying what was set from the data. */
#include "api/model.h"

#include "core/model/design/design.h"
#include "core/model/groups.h"
#include "core/model/priors.h"

#include <stdio.h>
#include <string.h>

bc_status api_model_prepare(api_job *job, const json_t *object, bool drop_missing, bc_data *data,
                            bc_error *error) {
    bc_model_spec *spec = BC_NEW(&job->arena, bc_model_spec, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    BC_TRY(api_model_spec_read(object, &job->arena, spec, error));
    spec->drop_missing = drop_missing;
    const bc_table *table = &job->dataset->table;
    *data = (bc_data){0};
    bc_status status = bc_model_fit(bc_family_named(spec->family), spec, table, job->runtime,
                                    &job->arena, &data->model, &job->warnings, error);
    if (status == BC_OK) {
        return bc_model_bind(data->model, table, BC_BIND_FIT, job->runtime, &job->arena,
                             &data->binding, error);
    }
    if (status != BC_ERR_CANCELLED && status != BC_ERR_MEMORY) {
        bc_error inner = *error;
        snprintf(error->pointer, sizeof error->pointer, "/model%.*s",
                 (int)(sizeof error->pointer - sizeof "/model"), inner.pointer);
        bc_mend_text(error->pointer);
    }
    return status;
}

/* Those that the model reads, but for `where`, in the table's order. */
static json_t *used_columns(const bc_design *design) {
    BC_SCRATCH(scratch);
    const bc_table *header = &design->summary.header;
    bool *used = BC_NEW(&scratch, bool, header->column_count);
    json_t *columns = used ? json_array() : NULL;
    for (size_t v = 0; v < design->variable_count && used; v++) {
        for (size_t s = 0; s < design->variables[v].source_count && !design->variables[v].filters;
             s++) {
            used[design->variables[v].sources[s].position] = true;
        }
    }
    for (size_t c = 0; c < header->column_count && used; c++) {
        if (used[c]) {
            api_append(&columns, json_string(header->columns[c].name));
        }
    }
    return columns;
}

static json_t *levels_of(const bc_model *model) {
    const bc_design *design = model->design;
    json_t *levels = json_object();
    for (size_t v = 0; v < design->variable_count; v++) {
        const bc_variable *variable = &design->variables[v];
        if (variable->factor) {
            api_set(&levels, variable->label, api_strings(&variable->levels));
        }
    }
    for (size_t i = 0; i < design->list_count; i++) {
        if (design->lists[i].factor_count > 1) {
            api_set(&levels, model->lists[i].group, api_strings(&model->lists[i].levels));
        }
    }
    return levels;
}

static json_t *terms_of(const bc_model *model) {
    json_t *terms = json_array();
    for (const bc_term *term = model->terms; term < model->terms + model->term_count; term++) {
        api_append(&terms, json_pack("{s:s, s:f, s:f}", "name", term->name, "center", term->center,
                                     "scale", term->scale));
    }
    return terms;
}

static json_t *default_prior_of(const bc_model *model, const bc_parameter *parameter) {
    static const char *const links[] = {[BC_IDENTITY] = "",
                                        [BC_LOG] = "log",
                                        [BC_LOGIT] = "logit",
                                        [BC_STEP] = "the threshold before + log"};
    const char *units = model->spec->standardize ? ", standardised" : "";
    return parameter->prior == BC_HALF_T_PRIOR
               ? json_sprintf("student_t(3, 0, %.15g)%s", parameter->prior_sd, units)
               : json_sprintf("%snormal(%.15g, %.15g)%s", links[parameter->link],
                              parameter->prior_mean, parameter->prior_sd, units);
}

/* A default prior is on the standardised parameter, and a named one on the reported value. */
static json_t *priors_of(const bc_model *model) {
    json_t *priors = json_object();
    for (size_t j = 0; j < model->dimension; j++) {
        const bc_prior *named = bc_named_prior_of(model, j);
        if (model->parameters[j].prior != BC_GROUP_PRIOR) {
            api_set(&priors, model->names.items[j],
                    named ? json_string(named->text)
                          : default_prior_of(model, &model->parameters[j]));
        }
    }
    for (const bc_group *g = model->groups; g < model->groups + model->group_count; g++) {
        json_auto_t *name = json_sprintf("cor_%s", g->list->group);
        if (g->correlation_count > 0) {
            api_set(&priors, name ? json_string_value(name) : "",
                    name ? json_sprintf("lkj(%.15g)", g->lkj) : NULL);
        }
    }
    return priors;
}

static json_t *groups_of(const bc_model *model) {
    json_t *groups = json_array();
    for (const bc_group *g = model->groups; g < model->groups + model->group_count; g++) {
        if (g->list->level_at < 0) {
            continue;
        }
        /* Each name is sd_GROUP__TERM, where TERM may say which predictor it is in. */
        json_t *terms = json_array();
        for (size_t t = 0; t < g->width; t++) {
            const char *name = model->names.items[g->first_sd + t];
            api_append(&terms, json_string(name + strlen("sd___") + strlen(g->list->group)));
        }
        api_append(&groups, json_pack("{s:s, s:o, s:I, s:I}", "name", g->list->group, "terms",
                                      terms, "levels", (json_int_t)g->levels, "first",
                                      (json_int_t)g->first_effect));
    }
    return groups;
}

static json_t *smooths_of(const bc_model *model) {
    json_t *smooths = json_array();
    for (const bc_group *g = model->groups; g < model->groups + model->group_count; g++) {
        if (g->list->level_at < 0) {
            api_append(&smooths,
                       json_pack("{s:s, s:I, s:I}", "name",
                                 model->names.items[g->first_sd] + strlen("sds_"), "first",
                                 (json_int_t)g->first_effect, "columns", (json_int_t)g->levels));
        }
    }
    return smooths;
}

static void set_role(json_t **resolved, const bc_design *design, const char *role,
                     ptrdiff_t variable) {
    if (variable >= 0) {
        api_set(resolved, role, json_string(design->variables[variable].label));
    }
}

json_t *api_model_resolved(const bc_model *model) {
    const bc_design *design = model->design;
    const bc_family *family = model->family;
    if (family->input == BC_INPUT_DRAWS) {
        return json_pack("{s:s, s:I, s:f}", "family", family->name, "draws",
                         (json_int_t)model->term_count, "total_weight", model->total_weight);
    }
    json_t *resolved =
        json_pack("{s:s, s:o, s:o, s:o, s:o, s:f}", "family", family->name, "columns",
                  used_columns(design), "levels", levels_of(model), "terms", terms_of(model),
                  "parameters", api_strings(&model->names), "total_weight", model->total_weight);
    if (model->spec->where) {
        api_set(&resolved, "where", json_string(model->spec->where));
    }
    set_role(&resolved, design, "response", design->response);
    set_role(&resolved, design, "offset", design->offset);
    set_role(&resolved, design, "trials", design->trials);
    set_role(&resolved, design, "weights", design->weights);
    set_role(&resolved, design, design->events ? "event" : "censoring", design->censoring);
    if (family->link) {
        api_set(&resolved, "link", json_string(family->link));
    }
    if (family->response == BC_RESPONSE_REAL) {
        api_set(&resolved, "response_center", api_number(model->response_center));
        api_set(&resolved, "response_scale", api_number(model->response_scale));
    }
    if (model->group_count) {
        api_set(&resolved, "groups", groups_of(model));
        api_set(&resolved, "smooths", smooths_of(model));
    }
    if (model->classes.count) {
        api_set(&resolved, "classes", api_strings(&model->classes));
    }
    if (family->response == BC_RESPONSE_BINARY) {
        api_set(&resolved, "positive_class", json_string(model->classes.items[1]));
    }
    if (model->dimension && !family->report) {
        api_set(&resolved, "priors", priors_of(model));
    }
    return resolved;
}
