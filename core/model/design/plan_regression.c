/* A regression's variables and effects. A list of predictors is read as a formula. */
#include "core/model/design/formula.h"
#include "core/model/design/planner.h"

#include <string.h>

/* `response` and `predictors` as the two sides of a formula. */
static bc_status sides_of_lists(bc_planner *p, bc_syntax **left, bc_syntax **right) {
    const bc_strings *predictors = &p->spec->predictors;
    if (!p->spec->response) {
        return BC_FAIL_FIELD(p->error, BC_ERR_FIELD, "/response",
                             "A %s model needs a `response` column, or a `formula`.",
                             p->family->name);
    }
    BC_TRY(bc_plan_name(p, p->spec->response, "/response", left));
    bc_syntax **names = BC_NEW(p->scratch, bc_syntax *, predictors->count);
    BC_TRY(bc_arena_status(p->scratch, p->error));
    for (size_t i = 0; i < predictors->count; i++) {
        BC_TRY(bc_plan_listed_name(p, "/predictors", predictors, i, &names[i]));
    }
    *right = predictors->items
                 ? bc_syntax_new(p->arena, BC_SYNTAX_OPERATOR, "+", "/predictors", names,
                                 predictors->count)
                 : bc_syntax_new(p->arena, BC_SYNTAX_NAME, ".", "/predictors", NULL, 0);
    return bc_arena_status(p->arena, p->error);
}

static bc_status sides_of_formula(bc_planner *p, bc_syntax **left, bc_syntax **right) {
    if (p->spec->response || p->spec->predictors.items) {
        return BC_FAIL_FIELD(p->error, BC_ERR_UNSUPPORTED, "/formula",
                             "A `formula` names the response and the predictors. Leave out "
                             "either it, or `response` and `predictors`.");
    }
    bc_syntax *tree;
    BC_TRY(bc_parse(p->spec->formula, "/formula", p->arena, &tree, p->error));
    if (!bc_syntax_is(tree, BC_SYNTAX_OPERATOR, "~") ||
        bc_syntax_is(tree->args[0], BC_SYNTAX_OPERATOR, "~")) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, tree,
                          "A formula has one ~, as in \"response ~ x + z\".");
    }
    *left = tree->args[0];
    *right = tree->args[1];
    return BC_OK;
}

/* R's cbind(successes, failures), and brms's successes | trials(n). */
static bc_status split_trials(bc_planner *p, bc_syntax **response, bc_syntax **trials) {
    bc_syntax *left = *response;
    bool pair = bc_syntax_is(left, BC_SYNTAX_CALL, "cbind") && left->count == 2;
    bool bar = bc_syntax_is(left, BC_SYNTAX_OPERATOR, "|") &&
               bc_syntax_is(left->args[1], BC_SYNTAX_CALL, "trials") && left->args[1]->count == 1;
    bool binomial = p->family->response == BC_RESPONSE_SUCCESSES;
    if ((pair || bar) && (!binomial || *trials)) {
        return BC_FAIL_AT(
            p->error, BC_ERR_UNSUPPORTED, left,
            "This states the trials, so it is for a binomial model with no `trials`.");
    }
    if (bar) {
        *response = left->args[0];
        *trials = left->args[1]->args[0];
    } else if (pair) {
        /* Each variable marks its own tree, so the sum needs a second parse. */
        bc_syntax *right;
        *response = left->args[0];
        BC_TRY(sides_of_formula(p, trials, &right));
        (*trials)->kind = BC_SYNTAX_OPERATOR;
        (*trials)->text = "+";
    }
    if (binomial != (*trials != NULL)) {
        return BC_FAIL_FIELD(
            p->error, BC_ERR_FIELD, "/trials", "%s",
            binomial ? "A binomial model needs `trials`: the column with each "
                       "row's number of trials. For one trial a row, use the logistic family."
                     : "Only a binomial model has `trials`.");
    }
    return BC_OK;
}

static bc_status add_effects(bc_planner *p, const bc_formula *formula) {
    bc_design *design = p->design;
    ptrdiff_t *known = BC_NEW(p->scratch, ptrdiff_t, formula->variable_count);
    BC_TRY(bc_arena_status(p->scratch, p->error));
    const char *response = design->variables[design->response].label;
    /* With no intercept, the first factor that would lose its reference level keeps it. */
    bool spans_constant = formula->intercept;
    for (size_t e = 0; e < formula->product_count; e++) {
        bc_product product = formula->products[e];
        bc_effect_part *parts = BC_NEW(p->arena, bc_effect_part, product.count);
        BC_TRY(bc_arena_status(p->arena, p->error));
        for (size_t i = 0; i < product.count; i++) {
            size_t v = product.variables[i];
            if (!known[v]) { /* variable 0 is the response */
                BC_TRY(bc_plan_variable(p, formula->variables[v], BC_AS_ITS_TYPE, &known[v]));
            }
            const bc_variable *variable = &design->variables[known[v]];
            if (strcmp(variable->label, response) == 0) {
                return BC_FAIL_AT(p->error, BC_ERR_FIELD, formula->variables[v],
                                  "\"%.100s\" is the response. Leave it out of the predictors.",
                                  response);
            }
            parts[i].variable = (size_t)known[v];
            if (variable->factor) {
                parts[i].all_levels = !spans_constant || !bc_formula_has_margin(formula, e, v);
                spans_constant = true;
            }
        }
        design->effects[design->effect_count++] = (bc_effect){parts, .count = product.count};
    }
    design->intercept = formula->intercept;
    return BC_OK;
}

bc_status bc_plan_regression(bc_planner *p) {
    const bc_model_spec *spec = p->spec;
    bc_design *design = p->design;
    bc_syntax *response, *right, *offset, *trials;
    BC_TRY(spec->formula ? sides_of_formula(p, &response, &right)
                         : sides_of_lists(p, &response, &right));
    BC_TRY(bc_spell_columns(p->table, response, p->by_default, p->error));
    BC_TRY(bc_plan_role_name(p, spec->offset, "/offset", &offset));
    BC_TRY(bc_plan_role_name(p, spec->trials, "/trials", &trials));
    bool pair = bc_syntax_is(response, BC_SYNTAX_CALL, "cbind");
    BC_TRY(split_trials(p, &response, &trials));
    bc_formula formula;
    BC_TRY(bc_formula_expand(right, p->table, p->by_default, p->arena, &formula, p->error));
    if (offset && formula.offset) {
        return BC_FAIL_FIELD(p->error, BC_ERR_UNSUPPORTED, "/offset",
                             "The formula has an offset already. Put both in the formula.");
    }
    offset = offset ? offset : formula.offset;
    if (offset && !p->family->takes_offset) {
        return BC_FAIL_AT(p->error, BC_ERR_UNSUPPORTED, offset,
                          "A %s model has no offset. Leave it out.", p->family->name);
    }
    bc_response kind = p->family->response;
    bool classes = kind == BC_RESPONSE_BINARY || kind == BC_RESPONSE_CLASS;
    BC_TRY(bc_plan_reserve(p, formula.variable_count, formula.product_count));
    BC_TRY(bc_plan_variable(p, response, classes ? BC_AS_FACTOR : BC_AS_NUMBER, &design->response));
    BC_TRY(add_effects(p, &formula));
    BC_TRY(bc_plan_variable(p, offset, BC_AS_NUMBER_OR_CONSTANT, &design->offset));
    BC_TRY(bc_plan_variable(p, trials, BC_AS_NUMBER_OR_CONSTANT, &design->trials));
    design->variables[design->response].counts = trials || kind == BC_RESPONSE_COUNT;
    design->variables[design->response].binary = kind == BC_RESPONSE_BINARY;
    if (trials) {
        design->variables[design->trials].counts = true;
        design->variables[design->trials].sums_response = pair;
    }
    return BC_OK;
}
