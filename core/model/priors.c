#include "core/model/priors.h"

#include "core/model/design/names.h"
#include "core/model/groups.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *pointer_to(const char *name, bc_arena *arena) {
    BC_SCRATCH_BUFFER(pointer);
    bc_buffer_printf(&pointer, "/prior/parameters/");
    for (; *name; name++) {
        bc_buffer_printf(&pointer, *name == '~' ? "~0" : (*name == '/' ? "~1" : "%c"), *name);
    }
    arena->failed |= pointer.failed;
    return bc_arena_printf(arena, "%s", pointer.failed ? "" : pointer.bytes);
}

/* Parameters are found as columns are: in any letter case, where only one fits. */
static bc_status find_parameter(const bc_model *model, const char *name, const char *pointer,
                                size_t *parameter, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_strings *names = &model->names;
    bc_column *columns = BC_NEW(&scratch, bc_column, names->count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t n = 0; n < names->count; n++) {
        columns[n].name = names->items[n];
    }
    bc_table table = {.columns = columns, .column_count = names->count};
    bc_status status = bc_find_column(&table, name, 0, pointer, parameter, error);
    if (status == BC_OK || status == BC_ERR_MEMORY) {
        return status;
    }
    return BC_FAIL_FIELD(error, BC_ERR_UNKNOWN_FIELD, pointer,
                         "The model has no parameter \"%.100s\". Did you mean \"%.100s\"?", name,
                         bc_nearest_name(name, names->items, names->count));
}

static bc_status find_density(const bc_syntax *call, bc_link link, const bc_function **density,
                              bc_error *error) {
    char name[64];
    snprintf(name, sizeof name, "%.50s_lpdf", call->text);
    *density = call->kind == BC_SYNTAX_CALL ? bc_function_named(name, call->count + 1) : NULL;
    bc_density_domain support = *density ? (*density)->support : BC_NOT_A_DENSITY;
    bool positive = link == BC_LOG || link == BC_LOGIT;
    bool of_chance = link == BC_LOGIT && strcmp(name, "beta_lpdf") == 0;
    if (support != BC_ON_REALS && !(positive && support == BC_ON_POSITIVES) &&
        !(support && of_chance)) {
        return BC_FAIL_AT(
            error, BC_ERR_EXPRESSION, call,
            "%s Use flat, normal, student_t, cauchy, logistic%s, as in \"normal(0, 1)\".%s",
            support ? "This distribution rules out values that the parameter can "
                      "take, which needs a custom model with bounds."
                    : "This is not a distribution.",
            positive ? ", double_exponential, lognormal, exponential, gamma, "
                       "inv_gamma or weibull"
                     : " or double_exponential",
            link == BC_LOGIT ? " A chance also takes beta."
            : positive       ? " On a positive parameter, that is a half-normal."
                             : "");
    }
    if (!bc_function_takes(*density, call->count + 1)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call,
                          "%s takes %zu numbers, in Stan's order, not %zu.", call->text,
                          strlen((*density)->arguments) - 1, call->count);
    }
    return BC_OK;
}

static bool is_flat(const bc_syntax *tree) {
    return bc_syntax_is(tree, BC_SYNTAX_NAME, "flat") ||
           (bc_syntax_is(tree, BC_SYNTAX_CALL, "flat") && tree->count == 0);
}

static bc_node *density_at(bc_graph *graph, const bc_function *density, bc_node *const *args) {
    return density ? bc_graph_call(graph, density, args) : bc_graph_constant(graph, 0);
}

static bc_status compile_prior(const char *text, const char *pointer, bc_link link, bc_arena *arena,
                               bc_prior *prior, bc_error *error) {
    BC_SCRATCH_GRAPH(graph, pointer);
    bc_syntax *call;
    const bc_function *density = NULL; /* of a flat prior */
    BC_TRY(bc_parse(text, pointer, arena, &call, error));
    bool positive = link == BC_LOG || link == BC_LOGIT;
    BC_TRY(is_flat(call) ? BC_OK : find_density(call, link, &density, error));
    *prior = (bc_prior){text, call->text, .argument_count = call->count};
    bc_node *args[BC_MAX_ARGUMENTS] = {bc_graph_constant(&graph, link == BC_LOGIT ? 0.5 : 1)};
    for (size_t a = 0; a < call->count; a++) {
        BC_TRY(bc_graph_lower(&graph, call->args[a], NULL, &args[a + 1], error));
        prior->arguments[a] = args[a + 1]->value;
    }
    /* Every density here allows that outcome. */
    double at_outcome = density_at(&graph, density, args)->value;
    BC_TRY(bc_graph_status(&graph, error));
    if (!isfinite(at_outcome)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call,
                          "These numbers give no distribution. Each must be finite, and a scale, "
                          "rate or shape must be positive.");
    }
    bc_node *u = bc_graph_input(&graph, BC_OP_VARIABLE, 0);
    bc_node *log_jacobian = u;
    args[0] = positive
                  ? bc_graph_op(&graph, link == BC_LOG ? BC_OP_EXP : BC_OP_INV_LOGIT, u, NULL, NULL)
                  : u;
    if (link == BC_LOGIT) { /* log p + log(1 - p) = u - 2 log(1 + e^u) */
        bc_node *softplus = bc_graph_op(&graph, BC_OP_LOG1P_EXP, u, NULL, NULL);
        log_jacobian = bc_graph_op(&graph, BC_OP_SUBTRACT, u,
                                   bc_graph_op(&graph, BC_OP_ADD, softplus, softplus, NULL), NULL);
    }
    for (size_t form = 0; form < BC_PRIOR_FORMS; form++) {
        graph.rounds_corners = form == BC_ROUNDED_PRIOR;
        bc_node *value = density_at(&graph, density, args);
        value = positive ? bc_graph_op(&graph, BC_OP_ADD, value, log_jacobian, NULL) : value;
        BC_TRY(bc_differentiate(&graph, &value, 1, arena, &prior->densities[form], error));
    }
    return BC_OK;
}

/* "cor_g": "lkj(2)" is for every correlated group term of g. `*found` says whether it has one. */
static bc_status set_lkj(bc_model *model, const bc_named_prior *named, const char *pointer,
                         bool *found, bc_error *error) {
    BC_SCRATCH(scratch);
    *found = false;
    for (bc_group *g = model->groups; g < model->groups + model->group_count; g++) {
        if (!g->correlation_count || strncmp(named->parameter, "cor_", 4) != 0 ||
            strcmp(named->parameter + 4, g->list->group) != 0) {
            continue;
        }
        bc_syntax *call;
        BC_TRY(bc_parse(named->distribution, pointer, &scratch, &call, error));
        if (!bc_syntax_is(call, BC_SYNTAX_CALL, "lkj") || call->count != 1 ||
            call->args[0]->kind != BC_SYNTAX_NUMBER || !(call->args[0]->number > 0)) {
            return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call,
                              "A group's correlations take lkj with a positive number, as in "
                              "\"lkj(2)\".");
        }
        g->lkj = call->args[0]->number;
        *found = true;
    }
    return BC_OK;
}

/* As "cut" is of "cut[Good]", "x:cut" of "x:cut[Good]", and "mean" of "mean[x1]". */
static bool is_whole_of(const bc_model *model, const char *name, size_t j) {
    const char *whole = model->parameters[j].whole, *own = model->names.items[j];
    size_t length = strlen(name);
    return whole ? strcasecmp(whole, name) == 0
                 : strncasecmp(own, name, length) == 0 && own[length] == '[';
}

static bool names_whole(const bc_model *model, const char *name) {
    bool found = false;
    for (size_t j = 0; j < model->dimension - model->effect_count && !found; j++) {
        found = is_whole_of(model, name, j) && strcasecmp(name, model->names.items[j]) != 0;
    }
    return found && bc_strings_find(&model->names, name) < 0;
}

/* Sets priors[j], from `like` if that has the same link. */
static bc_status give_prior(bc_model *model, const bc_named_prior *named, const char *pointer,
                            size_t j, size_t like, bc_prior *priors, bc_arena *arena,
                            bc_error *error) {
    if (model->parameters[j].prior == BC_GROUP_PRIOR) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, pointer,
                             "\"%.100s\" has its group's prior. Give one to the group's standard "
                             "deviations, or to all its correlations, as in \"cor_g\": \"lkj(2)\".",
                             model->names.items[j]);
    }
    if (priors[j].text) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer, "\"%.100s\" has two priors. Keep one.",
                             model->names.items[j]);
    }
    if (like != j && model->parameters[like].link == model->parameters[j].link) {
        priors[j] = priors[like];
        return BC_OK;
    }
    BC_TRY(compile_prior(named->distribution, pointer, model->parameters[j].link, arena, &priors[j],
                         error));
    for (size_t form = 0; form < BC_PRIOR_FORMS; form++) {
        model->work_size = bc_max(model->work_size, priors[j].densities[form].registers);
    }
    return BC_OK;
}

static bc_status set_prior(bc_model *model, const bc_named_prior *named, bc_prior *priors,
                           bc_arena *arena, bc_error *error) {
    const char *pointer = pointer_to(named->parameter, arena);
    BC_TRY(bc_arena_status(arena, error));
    bool of_correlations;
    size_t j;
    BC_TRY(set_lkj(model, named, pointer, &of_correlations, error));
    if (of_correlations) {
        return BC_OK;
    }
    BC_TRY(find_parameter(model, named->parameter, pointer, &j, error));
    return give_prior(model, named, pointer, j, j, priors, arena, error);
}

/* For each parameter of the whole that has no prior under its own name. */
static bc_status set_priors_of_whole(bc_model *model, const bc_named_prior *named, bc_prior *priors,
                                     bc_arena *arena, bc_error *error) {
    const char *pointer = pointer_to(named->parameter, arena);
    BC_TRY(bc_arena_status(arena, error));
    size_t first = SIZE_MAX;
    for (size_t j = 0; j < model->dimension - model->effect_count; j++) {
        if (!priors[j].text && is_whole_of(model, named->parameter, j)) {
            first = bc_min(first, j);
            BC_TRY(give_prior(model, named, pointer, j, first, priors, arena, error));
        }
    }
    return BC_OK;
}

bc_status bc_priors_compile(bc_model *model, bc_arena *arena, bc_error *error) {
    const bc_model_spec *spec = model->spec;
    if (!spec->prior_count) {
        return BC_OK;
    }
    if (model->family->report || model->names.count != model->dimension) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/prior/parameters",
                             "A %s model takes no priors by name. Leave them out.",
                             model->family->name);
    }
    bc_prior *priors = BC_NEW(arena, bc_prior, model->dimension - model->effect_count);
    model->priors = BC_COPY(arena, struct bc_priors, &(struct bc_priors){priors}, 1);
    BC_TRY(bc_arena_status(arena, error));
    const bc_named_prior *end = spec->priors + spec->prior_count;
    for (const bc_named_prior *named = spec->priors; named < end; named++) {
        if (!names_whole(model, named->parameter)) {
            BC_TRY(set_prior(model, named, priors, arena, error));
        }
    }
    for (const bc_named_prior *named = spec->priors; named < end; named++) {
        if (names_whole(model, named->parameter)) {
            BC_TRY(set_priors_of_whole(model, named, priors, arena, error));
        }
    }
    return BC_OK;
}

const bc_prior *bc_named_prior_of(const bc_model *model, size_t parameter) {
    bool held = model->priors && parameter < model->dimension - model->effect_count;
    const bc_prior *prior = held ? &model->priors->of_parameter[parameter] : NULL;
    return prior && prior->text ? prior : NULL;
}

bool bc_may_be_improper(const bc_model *model) {
    bool found = model->family->input == BC_INPUT_EXPRESSION;
    for (size_t j = 0; model->priors && j < model->dimension - model->effect_count; j++) {
        const bc_prior *prior = bc_named_prior_of(model, j);
        found |= prior && strcmp(prior->distribution, "flat") == 0;
    }
    return found;
}
