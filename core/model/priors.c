#include "core/model/priors.h"

#include "core/model/design/names.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *pointer_to(const char *name, bc_arena *arena) {
    BC_SCRATCH_BUFFER(pointer);
    bc_buffer_printf(&pointer, "/prior/parameters/");
    for (; *name; name++) {
        bc_buffer_printf(&pointer, *name == '~' ? "~0" : (*name == '/' ? "~1" : "%c"), *name);
    }
    arena->failed |= pointer.failed;
    return bc_arena_printf(arena, "%s", pointer.failed ? "" : pointer.bytes);
}

/* For a factor's name, its first level's parameter. */
static const char *suggestion_for(const char *name, const bc_strings *names) {
    size_t length = strlen(name);
    for (size_t n = 0; n < names->count; n++) {
        if (strncmp(names->items[n], name, length) == 0 && names->items[n][length] == '[') {
            return names->items[n];
        }
    }
    return bc_nearest_name(name, names->items, names->count);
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
                         suggestion_for(name, names));
}

static bc_status find_density(const bc_syntax *call, bool positive, const bc_function **density,
                              bc_error *error) {
    char name[64];
    snprintf(name, sizeof name, "%.50s_lpdf", call->text);
    *density = call->kind == BC_SYNTAX_CALL ? bc_function_named(name, call->count + 1) : NULL;
    bc_density_domain support = *density ? (*density)->support : BC_NOT_A_DENSITY;
    if (support != BC_ON_REALS && !(positive && support == BC_ON_POSITIVES)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call,
                          "%s Use normal, student_t, cauchy, logistic%s, as in \"normal(0, 1)\".%s",
                          support ? "This distribution rules out values that the parameter can "
                                    "take, which needs a custom model with bounds."
                                  : "This is not a distribution.",
                          positive ? ", double_exponential, lognormal, exponential, gamma, "
                                     "inv_gamma or weibull"
                                   : " or double_exponential",
                          positive ? " On a positive parameter, that is a half-normal." : "");
    }
    if (!bc_function_takes(*density, call->count + 1)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call,
                          "%s takes %zu numbers, in Stan's order, not %zu.", call->text,
                          strlen((*density)->arguments) - 1, call->count);
    }
    return BC_OK;
}

static bc_status compile_prior(const char *text, const char *pointer, bool positive,
                               bc_arena *arena, bc_prior *prior, bc_error *error) {
    BC_SCRATCH_GRAPH(graph, pointer);
    bc_syntax *call;
    const bc_function *density;
    BC_TRY(bc_parse(text, pointer, arena, &call, error));
    BC_TRY(find_density(call, positive, &density, error));
    *prior = (bc_prior){text, call->text, .argument_count = call->count};
    bc_node *args[BC_MAX_ARGUMENTS] = {bc_graph_constant(&graph, 1)};
    for (size_t a = 0; a < call->count; a++) {
        BC_TRY(bc_graph_lower(&graph, call->args[a], NULL, &args[a + 1], error));
        prior->arguments[a] = args[a + 1]->value;
    }
    /* Every density here allows the outcome 1. */
    double at_one = bc_graph_call(&graph, density, args)->value;
    BC_TRY(bc_graph_status(&graph, error));
    if (!isfinite(at_one)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call,
                          "These numbers give no distribution. Each must be finite, and a scale, "
                          "rate or shape must be positive.");
    }
    bc_node *u = bc_graph_input(&graph, BC_OP_VARIABLE, 0);
    args[0] = positive ? bc_graph_op(&graph, BC_OP_EXP, u, NULL, NULL) : u;
    for (size_t form = 0; form < BC_PRIOR_FORMS; form++) {
        graph.rounds_corners = form == BC_ROUNDED_PRIOR;
        bc_node *value = bc_graph_call(&graph, density, args);
        value = positive ? bc_graph_op(&graph, BC_OP_ADD, value, u, NULL) : value;
        BC_TRY(bc_differentiate(&graph, &value, 1, arena, &prior->densities[form], error));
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
    bc_prior *priors = BC_NEW(arena, bc_prior, model->dimension);
    model->priors = BC_COPY(arena, struct bc_priors, &(struct bc_priors){priors}, 1);
    for (const bc_named_prior *named = spec->priors; named < spec->priors + spec->prior_count;
         named++) {
        const char *pointer = pointer_to(named->parameter, arena);
        BC_TRY(bc_arena_status(arena, error));
        size_t j;
        BC_TRY(find_parameter(model, named->parameter, pointer, &j, error));
        if (priors[j].text) {
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                                 "\"%.100s\" has two priors. Keep one.", model->names.items[j]);
        }
        BC_TRY(compile_prior(named->distribution, pointer, model->parameters[j].exponential, arena,
                             &priors[j], error));
        for (size_t form = 0; form < BC_PRIOR_FORMS; form++) {
            model->work_size = bc_max(model->work_size, priors[j].densities[form].registers);
        }
    }
    return BC_OK;
}

const bc_prior *bc_named_prior_of(const bc_model *model, size_t parameter) {
    const bc_prior *prior = model->priors ? &model->priors->of_parameter[parameter] : NULL;
    return prior && prior->text ? prior : NULL;
}

/* u, as bc_parameter defines it. */
static double in_data_units(const bc_model *model, size_t j, const double *theta) {
    const bc_parameter *parameter = &model->parameters[j];
    double u = parameter->shift + parameter->scale * theta[j];
    for (size_t k = 0; k < parameter->mix_count; k++) {
        u += parameter->mix[k] * theta[parameter->mix_first + k];
    }
    return u;
}

/* u is linear in mix_count + 1 coordinates of θ. This gives the kth of them, and ∂u/∂θ there. */
static double slope_of(const bc_parameter *parameter, size_t j, size_t k, size_t *coordinate) {
    *coordinate = k ? parameter->mix_first + k - 1 : j;
    return k ? parameter->mix[k - 1] : parameter->scale;
}

/* θ → u is linear, so its Jacobian is a constant. */
static void add_named_prior(const bc_model *model, size_t j, const bc_prior *prior,
                            const double *theta, bc_derivatives *sums, double *work) {
    const bc_parameter *parameter = &model->parameters[j];
    size_t order = sums->gradient ? 1 + (sums->curvature != NULL) : 0;
    const bc_differentiated *density =
        &prior->densities[order == 2 ? BC_ROUNDED_PRIOR : BC_EXACT_PRIOR];
    const bc_program *program = &density->programs[order];
    double u = in_data_units(model, j, theta), derivatives[3] = {0};
    bc_frame frame = bc_frame_of(1, &u, 1, &u, work);
    bc_program_run(program, &frame);
    for (size_t d = 0; d <= order && d < density->count; d++) {
        derivatives[d] = *bc_program_output(program, &frame, d);
    }
    sums->value += derivatives[0];
    for (size_t k = 0; order && k <= parameter->mix_count; k++) {
        size_t row, column;
        double slope = slope_of(parameter, j, k, &row);
        sums->gradient[row] += derivatives[1] * slope;
        for (size_t l = 0; order == 2 && l <= parameter->mix_count; l++) {
            double bend = derivatives[2] * slope * slope_of(parameter, j, l, &column);
            sums->curvature[row * model->dimension + column] -= bend;
        }
    }
}

void bc_model_add_log_prior(const bc_model *model, const double *theta, bc_derivatives *sums,
                            double *work) {
    if (model->family->add_log_prior) {
        model->family->add_log_prior(model, theta, sums, work);
        return;
    }
    for (size_t j = 0; j < model->dimension; j++) {
        const bc_prior *named = bc_named_prior_of(model, j);
        if (named) {
            add_named_prior(model, j, named, theta, sums, work);
            continue;
        }
        double precision = 1 / (model->parameters[j].prior_sd * model->parameters[j].prior_sd);
        sums->value -= 0.5 * precision * theta[j] * theta[j];
        if (sums->gradient) {
            sums->gradient[j] -= precision * theta[j];
        }
        if (sums->gradient && sums->curvature) {
            sums->curvature[j * model->dimension + j] += precision;
        }
    }
}

void bc_model_report(const bc_model *model, const double *theta, double *reported) {
    if (model->family->report) {
        model->family->report(model, theta, reported);
        return;
    }
    for (size_t j = 0; j < model->names.count; j++) {
        double u = in_data_units(model, j, theta);
        reported[j] = model->parameters[j].exponential ? exp(u) : u;
    }
}
