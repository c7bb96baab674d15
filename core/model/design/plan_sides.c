/* The two sides of a regression's formula. A list of predictors is read as a formula. */
#include "core/model/design/formula.h"
#include "core/model/design/planner.h"
#include "core/model/families/distribution.h"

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

static bc_status set_trials(bc_planner *p, const bc_syntax *at, bc_syntax *trials,
                            bc_sides *sides) {
    if (p->family->response != BC_RESPONSE_SUCCESSES || sides->trials) {
        return BC_FAIL_AT(
            p->error, BC_ERR_UNSUPPORTED, at,
            "This states the trials, so it is for a binomial model with no `trials`.");
    }
    sides->trials = trials;
    return BC_OK;
}

/* R's cbind(successes, failures). Each variable marks its own tree, so the sum needs a second
 * parse. */
static bc_status split_pair(bc_planner *p, bc_sides *sides) {
    bc_syntax *sum, *right;
    BC_TRY(sides_of_formula(p, &sum, &right));
    sum->kind = BC_SYNTAX_OPERATOR;
    sum->text = "+";
    BC_TRY(set_trials(p, sides->response, sum, sides));
    sides->response = sides->response->args[0];
    sides->pair = true;
    return BC_OK;
}

static bool is_call_of_one(const bc_syntax *tree, const char *function) {
    return bc_syntax_is(tree, BC_SYNTAX_CALL, function) && tree->count == 1;
}

/* What follows the bar in brms's y | trials(n), as against the second half of an "or". */
static bool is_addition(const bc_syntax *tree) {
    return is_call_of_one(tree, "trials") || is_call_of_one(tree, "se");
}

static bc_status read_addition(bc_planner *p, const bc_syntax *call, bc_sides *sides) {
    if (is_call_of_one(call, "trials")) {
        return set_trials(p, call, call->args[0], sides);
    }
    if (!p->family->distribution->normal) {
        return BC_FAIL_AT(p->error, BC_ERR_UNSUPPORTED, call,
                          "se() gives each row's standard deviation, so it is for a linear model.");
    }
    sides->known_sd = call->args[0];
    return bc_spell_columns(p->table, sides->known_sd, p->by_default, p->error);
}

bc_status bc_plan_sides(bc_planner *p, bc_sides *sides) {
    *sides = (bc_sides){0};
    BC_TRY(p->spec->formula ? sides_of_formula(p, &sides->response, &sides->right)
                            : sides_of_lists(p, &sides->response, &sides->right));
    bc_syntax *left = sides->response;
    BC_TRY(bc_spell_columns(p->table, left, p->by_default, p->error));
    BC_TRY(bc_plan_role_name(p, p->spec->trials, "/trials", &sides->trials));
    if (bc_syntax_is(left, BC_SYNTAX_CALL, "cbind") && left->count == 2) {
        BC_TRY(split_pair(p, sides));
    } else if (bc_syntax_is(left, BC_SYNTAX_OPERATOR, "|") && is_addition(left->args[1])) {
        sides->response = left->args[0];
        BC_TRY(read_addition(p, left->args[1], sides));
    }
    bool binomial = p->family->response == BC_RESPONSE_SUCCESSES;
    if (binomial != (sides->trials != NULL)) {
        return BC_FAIL_FIELD(
            p->error, BC_ERR_FIELD, "/trials", "%s",
            binomial ? "A binomial model needs `trials`: the column with each "
                       "row's number of trials. For one trial a row, use the logistic family."
                     : "Only a binomial model has `trials`.");
    }
    return BC_OK;
}
