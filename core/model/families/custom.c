#include "core/model/families/custom.h"

#include "core/model/binding.h"
#include "core/model/design/design.h"
#include "core/model/design/sweep.h"

#include <stdio.h>

static bc_node *unary(bc_graph *graph, bc_op op, bc_node *x) {
    return bc_graph_op(graph, op, x, NULL, NULL);
}

static bc_node *binary(bc_graph *graph, bc_op op, bc_node *x, bc_node *y) {
    return bc_graph_op(graph, op, x, y, NULL);
}

/* The parameter that θ stands for. Adds the log of its Jacobian, less a constant, to `prior`. */
static bc_node *constrained(bc_graph *graph, const bc_custom_parameter *parameter, bc_node *theta,
                            bc_node **prior) {
    bool below = isfinite(parameter->lower), above = isfinite(parameter->upper);
    if (!below && !above) {
        return theta;
    }
    *prior = binary(graph, BC_OP_ADD, *prior, theta);
    bc_node *bound = bc_graph_constant(graph, below ? parameter->lower : parameter->upper);
    if (below != above) {
        return binary(graph, below ? BC_OP_ADD : BC_OP_SUBTRACT, bound,
                      unary(graph, BC_OP_EXP, theta));
    }
    /* log p + log(1 - p) = θ - 2 log(1 + e^θ) */
    bc_node *softplus = unary(graph, BC_OP_LOG1P_EXP, theta);
    *prior = binary(graph, BC_OP_SUBTRACT, *prior, binary(graph, BC_OP_ADD, softplus, softplus));
    bc_node *width = bc_graph_constant(graph, parameter->upper - parameter->lower);
    return binary(graph, BC_OP_ADD, bound,
                  binary(graph, BC_OP_MULTIPLY, width, unary(graph, BC_OP_INV_LOGIT, theta)));
}

static void report(const bc_model *model, const double *theta, double *reported) {
    for (size_t j = 0; j < model->dimension; j++) {
        double lower = model->spec->parameters[j].lower, upper = model->spec->parameters[j].upper;
        if (isfinite(lower)) {
            reported[j] = lower + (isfinite(upper) ? (upper - lower) * bc_inv_logit(theta[j])
                                                   : exp(theta[j]));
        } else {
            reported[j] = isfinite(upper) ? upper - exp(theta[j]) : theta[j];
        }
    }
}

static void set_start(const bc_model *model, double *theta) {
    for (size_t j = 0; j < model->dimension; j++) {
        bc_custom_parameter p = model->spec->parameters[j];
        if (isnan(p.start)) {
            theta[j] = 0;
        } else if (isfinite(p.lower)) {
            theta[j] = log(p.start - p.lower) - (isfinite(p.upper) ? log(p.upper - p.start) : 0);
        } else {
            theta[j] = isfinite(p.upper) ? log(p.upper - p.start) : p.start;
        }
    }
}

static bc_status start(const bc_model *model, const bc_rows *sample, bc_random *random,
                       const bc_runtime *runtime, double *theta, bc_error *error) {
    (void)sample, (void)random;
    set_start(model, theta);
    return bc_checkpoint(runtime, error);
}

static bc_status check_all_used(const bc_model *model, bc_error *error) {
    bool used[BC_MAX_PARAMETERS] = {0}, any = false;
    bc_syntax_mark_variables(model->design->log_likelihood, used);
    for (size_t j = 0; j < model->dimension; j++) {
        any |= used[j];
    }
    if (!any) {
        return BC_FAIL_FIELD(error, BC_ERR_EXPRESSION, "/log_likelihood",
                             "The log-likelihood uses no parameter, so there is nothing to learn.");
    }
    bc_syntax_mark_variables(model->design->log_prior, used);
    for (size_t j = 0; j < model->dimension; j++) {
        if (!used[j]) {
            char pointer[48];
            snprintf(pointer, sizeof pointer, "/parameters/%zu", j);
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                                 "The parameter \"%.100s\" is in neither expression. Use it, or "
                                 "remove it.",
                                 model->names.items[j]);
        }
    }
    return BC_OK;
}

static bc_status compile(const bc_model *model, bc_arena *arena, bc_custom_model *custom,
                         bc_error *error) {
    BC_SCRATCH_GRAPH(graph, "/log_likelihood");
    bc_node **parameters = BC_NEW(&graph.arena, bc_node *, model->dimension);
    BC_TRY(bc_graph_status(&graph, error));
    bc_node *jacobian = bc_graph_constant(&graph, 0), *likelihood;
    for (size_t j = 0; j < model->dimension; j++) {
        parameters[j] = constrained(&graph, &model->spec->parameters[j],
                                    bc_graph_input(&graph, BC_OP_VARIABLE, j), &jacobian);
    }
    BC_TRY(bc_graph_lower(&graph, model->design->log_likelihood, parameters, &likelihood, error));
    BC_TRY(bc_linear_forms_compile(&graph, likelihood, arena, &custom->likelihood, error));
    for (size_t form = 0; form < BC_PRIOR_FORMS; form++) {
        bc_node *prior = bc_graph_constant(&graph, 0);
        if (model->design->log_prior) {
            graph.pointer = "/log_prior";
            graph.rounds_corners = form == BC_ROUNDED_PRIOR;
            BC_TRY(bc_graph_lower(&graph, model->design->log_prior, parameters, &prior, error));
        }
        prior = binary(&graph, BC_OP_ADD, prior, jacobian);
        BC_TRY(bc_differentiate(&graph, &prior, 1, arena, &custom->priors[form], error));
    }
    return BC_OK;
}

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    model->dimension = model->spec->parameter_count;
    model->parameters = BC_NEW(arena, bc_parameter, model->dimension);
    bc_custom_model *custom = BC_NEW(arena, bc_custom_model, 1);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t j = 0; j < model->dimension; j++) {
        model->parameters[j] = (bc_parameter){.prior_sd = INFINITY, .scale = 1};
        bc_strings_add(&model->names, arena, "%s", model->spec->parameters[j].name);
    }
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(compile(model, arena, custom, error));
    model->family_state = custom;
    model->work_size = bc_custom_work_size(custom);
    return check_all_used(model, error);
}

#define START_ADVICE                                                                               \
    "A parameter with no `start` starts at 0, 1 inside its only bound, or midway between two."

typedef struct {
    const bc_model *model;
    const bc_binding *binding;
    const double *theta;
} start_check;

static bool has_finite_gradient(const start_check *check, const bc_rows *rows, double *work) {
    const bc_model *model = check->model;
    bc_derivatives sums = {.gradient = bc_rows_column(rows, model->width)};
    bc_rescale(model->dimension, NULL, 0, 0, sums.gradient);
    bc_custom_add_derivatives(model, rows, check->theta, &sums, work);
    bool finite = true;
    for (size_t j = 0; j < model->dimension; j++) {
        finite &= isfinite(sums.gradient[j]) != 0;
    }
    return finite;
}

/* A density can be finite at the edge of its support and have no slope there. */
static bc_status check_slopes(const start_check *check, const bc_row_subset *selected,
                              bc_rows *rows, double *work, bc_error *error) {
    if (!rows->count || has_finite_gradient(check, rows, work)) {
        return BC_OK;
    }
    for (size_t i = 0; i < selected->count; i++) {
        int64_t row = bc_selected_row(selected, i);
        bc_binding_load(check->binding, row, 1, rows, work);
        if (!has_finite_gradient(check, rows, work)) {
            bc_error_set(error, BC_ERR_DATA, "/log_likelihood", row, "",
                         "The slope of this row's log-likelihood is not finite at the start, as "
                         "for a survival time of 0. Correct the row or leave it out, or give the "
                         "parameters another `start`.");
            return BC_ERR_DATA;
        }
    }
    return BC_OK;
}

/* The chunk's values follow the model's own work, and a gradient follows them. */
static bc_status check_chunk(void *context, size_t block, const bc_row_subset *selected,
                             double *work, bc_error *error) {
    (void)block;
    const start_check *check = context;
    const bc_model *model = check->model;
    int64_t ids[BC_CHUNK_ROWS];
    double weights[BC_CHUNK_ROWS], values[BC_CHUNK_ROWS];
    bc_rows rows = {0, model->width, BC_CHUNK_ROWS, ids, weights, work + model->work_size, NULL};
    bc_binding_read(check->binding, *selected, &rows, work);
    bc_custom_log_likelihood(model, &rows, check->theta, 1, values, work);
    for (size_t i = 0; i < rows.count; i++) {
        if (!isfinite(values[i])) {
            bc_error_set(error, BC_ERR_DATA, "/log_likelihood", ids[i], "",
                         "The log-likelihood of this row is not finite at the start: it is %s. "
                         "Check that the density allows the row's values, and give the parameters "
                         "bounds or a `start`. " START_ADVICE,
                         isnan(values[i]) ? "not a number" : "infinite");
            return BC_ERR_DATA;
        }
    }
    return check_slopes(check, selected, &rows, work, error);
}

static bc_status check_rows(const bc_model *model, const bc_binding *binding,
                            const bc_runtime *runtime, bc_error *error) {
    BC_SCRATCH(scratch);
    double *theta = BC_NEW(&scratch, double, model->dimension);
    double *work = BC_RESERVE(&scratch, double, model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    set_start(model, theta);
    bc_derivatives prior = {0};
    bc_custom_add_log_prior(model, theta, &prior, work);
    if (!isfinite(prior.value)) {
        return BC_FAIL_FIELD(error, BC_ERR_EXPRESSION, "/log_prior",
                             "The log prior is not finite at the start. Give the parameters the "
                             "bounds that their densities need, or a `start`. " START_ADVICE);
    }
    bc_sweep sweep = {bc_binding_reader(binding),
                      model->work_size + model->width * BC_CHUNK_ROWS + model->dimension,
                      check_chunk, &(start_check){model, binding, theta}};
    return bc_sweep_run(&sweep, runtime, error);
}

const bc_family bc_custom_family = {
    .name = "custom",
    .input = BC_INPUT_EXPRESSION,
    .layout = layout,
    .check_rows = check_rows,
    .start = start,
    .log_likelihood = bc_custom_log_likelihood,
    .add_derivatives = bc_custom_add_derivatives,
    .partial = bc_custom_partial,
    .report = report,
    .add_log_prior = bc_custom_add_log_prior,
};
