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
static bc_status split_pair(bc_planner *p, bool before_bar, bc_sides *sides) {
    bc_syntax *sum, *right;
    BC_TRY(sides_of_formula(p, &sum, &right));
    sum = before_bar ? sum->args[0] : sum;
    sum->kind = BC_SYNTAX_OPERATOR;
    sum->text = "+";
    BC_TRY(set_trials(p, sides->response, sum, sides));
    sides->response = sides->response->args[0];
    sides->pair = true;
    return BC_OK;
}

static bc_status read_trials(bc_planner *p, const bc_syntax *call, bc_sides *sides) {
    return set_trials(p, call, call->args[0], sides);
}

static bc_status read_known_sd(bc_planner *p, const bc_syntax *call, bc_sides *sides) {
    if (!p->family->distribution->normal || sides->known_sd) {
        return BC_FAIL_AT(p->error, BC_ERR_UNSUPPORTED, call,
                          "se() gives each row's standard deviation, so it is for a linear model, "
                          "once.");
    }
    sides->known_sd = call->args[0];
    return BC_OK;
}

static bc_status read_weights(bc_planner *p, const bc_syntax *call, bc_sides *sides) {
    (void)sides;
    if (p->weights || call->args[0]->kind != BC_SYNTAX_NAME) {
        return BC_FAIL_AT(p->error, BC_ERR_UNSUPPORTED, call, "%s",
                          p->weights ? "The model has weights already. Give them once."
                                     : "weights() takes the name of a column.");
    }
    p->weights = call->args[0];
    return BC_OK;
}

static bc_status check_censorable(bc_planner *p, const bc_syntax *call, const bc_sides *sides) {
    if (sides->censoring) {
        return BC_FAIL_AT(p->error, BC_ERR_UNSUPPORTED, call,
                          "The response is censored already. Use one Surv() or cens().");
    }
    if (!p->family->distribution->location && !p->family->censored) {
        return BC_FAIL_AT(p->error, BC_ERR_UNSUPPORTED, call,
                          "A %s model cannot be censored. Use the weibull, lognormal, gamma or "
                          "linear family.",
                          p->family->name);
    }
    return BC_OK;
}

static bc_status read_codes(bc_planner *p, const bc_syntax *call, bc_sides *sides) {
    BC_TRY(check_censorable(p, call, sides));
    sides->censoring = call->args[0];
    sides->upper = call->count > 1 ? call->args[1] : NULL;
    return BC_OK;
}

static bc_status read_survival(bc_planner *p, bc_sides *sides) {
    const bc_syntax *call = sides->response;
    if (call->count < 1 || call->count > 3) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, call,
                          "Write Surv(time, event) or Surv(start, stop, event). For left or "
                          "interval censoring, write time | cens(code, upper).");
    }
    BC_TRY(check_censorable(p, call, sides));
    sides->start = call->count == 3 ? call->args[0] : NULL;
    sides->response = call->args[call->count == 3];
    sides->censoring = call->count > 1 ? call->args[call->count - 1] : NULL;
    p->design->events = call->count > 1;
    return BC_OK;
}

/* What may follow the bar in brms's y | trials(n) + weights(w). */
typedef struct {
    const char *name;
    size_t most_arguments;
    bc_status (*read)(bc_planner *p, const bc_syntax *call, bc_sides *sides);
} addition;

static const addition additions[] = {{"trials", 1, read_trials},
                                     {"se", 1, read_known_sd},
                                     {"weights", 1, read_weights},
                                     {"cens", 2, read_codes}};

static const addition *addition_of(const bc_syntax *call) {
    for (size_t a = 0; a < BC_COUNT(additions); a++) {
        if (bc_syntax_is(call, BC_SYNTAX_CALL, additions[a].name)) {
            return &additions[a];
        }
    }
    return NULL;
}

static bool is_sum(const bc_syntax *tree) {
    return bc_syntax_is(tree, BC_SYNTAX_OPERATOR, "+") && tree->count == 2;
}

/* As against the second half of an "or". */
static bool has_addition(const bc_syntax *tree) {
    return is_sum(tree) ? has_addition(tree->args[0]) || has_addition(tree->args[1])
                        : addition_of(tree) != NULL;
}

static bc_status read_additions(bc_planner *p, const bc_syntax *tree, bc_sides *sides) {
    if (is_sum(tree)) {
        BC_TRY(read_additions(p, tree->args[0], sides));
        return read_additions(p, tree->args[1], sides);
    }
    const addition *known = addition_of(tree);
    if (!known || tree->count < 1 || tree->count > known->most_arguments) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, tree,
                          "After the response and its bar come trials(n), se(s), weights(w), "
                          "cens(code) or cens(code, upper), joined by +.");
    }
    return known->read(p, tree, sides);
}

static bc_status take_left_apart(bc_planner *p, bc_sides *sides) {
    bc_syntax *left = sides->response;
    bool added = bc_syntax_is(left, BC_SYNTAX_OPERATOR, "|") && has_addition(left->args[1]);
    sides->response = added ? left->args[0] : left;
    if (bc_syntax_is(sides->response, BC_SYNTAX_CALL, "cbind") && sides->response->count == 2) {
        BC_TRY(split_pair(p, added, sides));
    } else if (bc_syntax_is(sides->response, BC_SYNTAX_CALL, "Surv")) {
        BC_TRY(read_survival(p, sides));
    }
    return added ? read_additions(p, left->args[1], sides) : BC_OK;
}

bc_status bc_plan_sides(bc_planner *p, bc_sides *sides) {
    *sides = (bc_sides){0};
    BC_TRY(p->spec->formula ? sides_of_formula(p, &sides->response, &sides->right)
                            : sides_of_lists(p, &sides->response, &sides->right));
    BC_TRY(bc_spell_columns(p->table, sides->response, p->by_default, p->error));
    BC_TRY(bc_plan_role_name(p, p->spec->trials, "/trials", &sides->trials));
    BC_TRY(take_left_apart(p, sides));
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
