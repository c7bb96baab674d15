/* A regression's variables and effects, from its formulas. */
#include "core/model/design/formula.h"
#include "core/model/design/planner.h"
#include "core/model/families/distribution.h"

#include <string.h>

enum { MOST_GROUPS = 256 };

/* A formula, and the two sides of each of its group terms, expanded. */
typedef struct {
    const char *parameter;
    bc_formula population;
    bc_formula *slopes, *factors;
} expanded_formula;

typedef struct {
    expanded_formula *items;
    size_t count;
    size_t variables, effects, lists; /* that they need room for */
} formula_set;

/* A grouping column is not among the columns that "." stands for. */
static bc_status reserve_groupings(bc_planner *p, bc_syntax *tree) {
    if (tree->kind == BC_SYNTAX_GROUP && bc_syntax_is(tree->args[0], BC_SYNTAX_OPERATOR, "|")) {
        return bc_spell_columns(p->table, tree->args[0]->args[1], p->by_default, p->error);
    }
    for (size_t a = 0; a < tree->count && tree->kind != BC_SYNTAX_CALL; a++) {
        BC_TRY(reserve_groupings(p, tree->args[a]));
    }
    return BC_OK;
}

static bc_status expand_group(bc_planner *p, bc_syntax *bar, bc_formula *slopes,
                              bc_formula *factors) {
    BC_TRY(bc_formula_expand(bar->args[0], p->table, p->by_default, p->arena, slopes, p->error));
    BC_TRY(bc_formula_expand(bar->args[1], p->table, p->by_default, p->arena, factors, p->error));
    if (slopes->smooth_count || factors->smooth_count) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, bar,
                          "A smooth cannot be in a group term. For a curve a level, write s(x) * g "
                          "or (ns(x, 3) | g).");
    }
    if (slopes->offset || factors->offset || slopes->group_count || factors->group_count ||
        !factors->product_count || (!slopes->product_count && !slopes->intercept)) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, bar,
                          "A group term has what varies before the bar, and the grouping columns "
                          "after it, as in (1 + x | g), (1 | a:b) or (1 | a / b).");
    }
    return BC_OK;
}

static bc_status expand_formula(bc_planner *p, const char *parameter, bc_syntax *right,
                                formula_set *set) {
    expanded_formula *own = &set->items[set->count++];
    bc_formula *population = &own->population;
    own->parameter = parameter;
    BC_TRY(reserve_groupings(p, right));
    BC_TRY(bc_formula_expand(right, p->table, p->by_default, p->arena, population, p->error));
    own->slopes = BC_NEW(p->scratch, bc_formula, population->group_count);
    own->factors = BC_NEW(p->scratch, bc_formula, population->group_count);
    BC_TRY(bc_arena_status(p->scratch, p->error));
    set->variables += population->variable_count + 1;
    set->effects += population->product_count + population->smooth_count;
    set->lists += 1 + population->smooth_count;
    if (set->lists > MOST_GROUPS) {
        return BC_FAIL_AT(p->error, BC_ERR_LIMIT, right,
                          "A model may have %d smooths and groupings.", MOST_GROUPS);
    }
    for (size_t g = 0; g < population->group_count; g++) {
        BC_TRY(expand_group(p, population->groups[g], &own->slopes[g], &own->factors[g]));
        set->variables += own->slopes[g].variable_count + own->factors[g].variable_count;
        set->effects += own->slopes[g].product_count * own->factors[g].product_count;
        set->lists += own->factors[g].product_count;
        if (set->lists > MOST_GROUPS) {
            return BC_FAIL_AT(p->error, BC_ERR_LIMIT, population->groups[g],
                              "A model may have %d groupings.", MOST_GROUPS);
        }
    }
    return BC_OK;
}

static bc_status fail_parameter(const bc_planner *p, const char *name, const char *pointer) {
    const bc_distribution *distribution = p->family->distribution;
    BC_SCRATCH_BUFFER(names);
    for (size_t k = 0; k < distribution->own_count; k++) {
        bc_buffer_printf(&names, "%s\"%s\"", k ? " and " : "", distribution->own[k].name);
    }
    BC_TRY(bc_buffer_status(&names, p->error));
    return BC_FAIL_FIELD(p->error, BC_ERR_UNKNOWN_FIELD, pointer,
                         "A %s model has no parameter \"%.100s\" to give a formula. It has %s.",
                         p->family->name, name, names.size ? names.bytes : "none of its own");
}

/* "~ x", or "sigma ~ x" as in brms. */
static bc_status expand_own_formula(bc_planner *p, const bc_own_formula *given, bool known_sd,
                                    formula_set *set) {
    const bc_distribution *distribution = p->family->distribution;
    size_t k = 0;
    while (k < distribution->own_count &&
           strcmp(distribution->own[k].name, given->parameter) != 0) {
        k++;
    }
    if (k == distribution->own_count) {
        return fail_parameter(p, given->parameter, "/formulas");
    }
    const char *name = distribution->own[k].name;
    const char *pointer = bc_arena_printf(p->arena, "/formulas/%s", name);
    char *text = bc_arena_printf(p->arena, "%s", given->formula);
    BC_TRY(bc_arena_status(p->arena, p->error));
    size_t at = strspn(text, " \t");
    at += strncmp(text + at, name, strlen(name)) == 0 ? strlen(name) : 0;
    at += strspn(text + at, " \t");
    if (text[at] != '~' || known_sd) {
        return BC_FAIL_FIELD(p->error, BC_ERR_EXPRESSION, pointer, "%s",
                             known_sd ? "se() takes the place of sigma, so it can have no formula."
                                      : "This formula starts with ~, as in \"~ x + z\".");
    }
    bc_syntax *right;
    BC_TRY(bc_parse(memset(text, ' ', at + 1), pointer, p->arena, &right, p->error));
    return expand_formula(p, name, right, set);
}

/* y | se(s) is sigma ~ 0 + offset(log(s)). */
static bc_status add_known_sd(bc_planner *p, bc_syntax *sd, formula_set *set) {
    bc_syntax *log_sd = bc_syntax_new(p->arena, BC_SYNTAX_CALL, "log", sd->pointer, &sd, 1);
    set->items[set->count++] =
        (expanded_formula){p->family->distribution->own->name, .population.offset = log_sd};
    set->variables++;
    set->lists++;
    return bc_arena_status(p->arena, p->error);
}

/* `known` holds the design's variable for each of the formula's, or 0 if it has none yet. */
static bc_status find_variable(bc_planner *p, const bc_formula *formula, size_t v, bc_usage use,
                               ptrdiff_t *known) {
    if (known[v]) { /* variable 0 is the response */
        return BC_OK;
    }
    const char *response = p->design->variables[p->design->response].label;
    BC_TRY(bc_plan_variable(p, formula->variables[v], use, &known[v]));
    if (strcmp(p->design->variables[known[v]].label, response) == 0) {
        return BC_FAIL_AT(p->error, BC_ERR_FIELD, formula->variables[v],
                          "\"%.100s\" is the response. Leave it out of the predictors.", response);
    }
    return BC_OK;
}

static bc_status add_list(bc_planner *p, const char *parameter, const bc_formula *formula,
                          ptrdiff_t *known) {
    bc_design *design = p->design;
    design->lists[design->list_count++] = (bc_effect_list){
        parameter, design->effect_count, formula->product_count, formula->intercept, .offset = -1};
    /* With no intercept, the first factor that would lose its reference level keeps it. */
    bool spans_constant = formula->intercept;
    for (size_t e = 0; e < formula->product_count; e++) {
        bc_product product = formula->products[e];
        bc_effect_part *parts = BC_NEW(p->arena, bc_effect_part, product.count);
        BC_TRY(bc_arena_status(p->arena, p->error));
        for (size_t i = 0; i < product.count; i++) {
            size_t v = product.variables[i];
            BC_TRY(find_variable(p, formula, v, BC_AS_ITS_TYPE, known));
            parts[i].variable = (size_t)known[v];
            if (design->variables[known[v]].factor) {
                parts[i].all_levels = !spans_constant || !bc_formula_has_margin(formula, e, v);
                spans_constant = true;
            }
        }
        design->effects[design->effect_count++] = (bc_effect){parts, .count = product.count};
    }
    return BC_OK;
}

static bc_status set_grouping(bc_planner *p, const bc_formula *factors, bc_product product,
                              ptrdiff_t *known, bc_effect_list *list) {
    size_t *variables = BC_NEW(p->arena, size_t, product.count);
    BC_TRY(bc_arena_status(p->arena, p->error));
    for (size_t i = 0; i < product.count; i++) {
        BC_TRY(find_variable(p, factors, product.variables[i], BC_AS_FACTOR, known));
        variables[i] = (size_t)known[product.variables[i]];
        bc_variable *variable = &p->design->variables[variables[i]];
        variable->declared = variable->grouping = true;
        list->group =
            i ? bc_arena_printf(p->arena, "%s:%s", list->group, variable->label) : variable->label;
        BC_TRY(bc_arena_status(p->arena, p->error));
    }
    list->factors = variables;
    list->factor_count = product.count;
    return BC_OK;
}

static bc_status add_groups(bc_planner *p, const expanded_formula *own, size_t g) {
    const bc_formula *slopes = &own->slopes[g], *factors = &own->factors[g];
    const bc_syntax *bar = own->population.groups[g];
    ptrdiff_t *known_slopes = BC_NEW(p->scratch, ptrdiff_t, slopes->variable_count);
    ptrdiff_t *known_factors = BC_NEW(p->scratch, ptrdiff_t, factors->variable_count);
    BC_TRY(bc_arena_status(p->scratch, p->error));
    for (size_t f = 0; f < factors->product_count; f++) {
        BC_TRY(add_list(p, own->parameter, slopes, known_slopes));
        bc_effect_list *list = &p->design->lists[p->design->list_count - 1];
        list->syntax = bar;
        list->correlated = bar->source[bar->at + 1] != '|';
        BC_TRY(set_grouping(p, factors, factors->products[f], known_factors, list));
    }
    return BC_OK;
}

/* A group whose levels are a basis's columns, for every level of the factors that it is with. */
static bc_status add_smooth(bc_planner *p, const expanded_formula *own, bc_product product,
                            ptrdiff_t *known) {
    bc_design *design = p->design;
    bc_effect_list *list = &design->lists[design->list_count++];
    bc_effect_part *parts = BC_NEW(p->arena, bc_effect_part, product.count);
    *list = (bc_effect_list){own->parameter, design->effect_count, 1, .offset = -1};
    for (size_t i = 0; i < product.count; i++) {
        size_t v = product.variables[i];
        BC_TRY(bc_arena_status(p->arena, p->error));
        BC_TRY(find_variable(p, &own->population, v, BC_AS_ITS_TYPE, known));
        const bc_variable *variable = &design->variables[known[v]];
        parts[i] = (bc_effect_part){(size_t)known[v], variable->factor};
        list->syntax = variable->syntax;
        list->group =
            i ? bc_arena_printf(p->arena, "%s:%s", list->group, variable->label) : variable->label;
    }
    design->effects[design->effect_count++] = (bc_effect){parts, .count = product.count};
    return bc_arena_status(p->arena, p->error);
}

static bc_status add_formula(bc_planner *p, const expanded_formula *own) {
    ptrdiff_t *known = BC_NEW(p->scratch, ptrdiff_t, own->population.variable_count);
    BC_TRY(bc_arena_status(p->scratch, p->error));
    BC_TRY(add_list(p, own->parameter, &own->population, known));
    BC_TRY(bc_plan_variable(p, own->population.offset, BC_AS_NUMBER_OR_CONSTANT,
                            &p->design->lists[p->design->list_count - 1].offset));
    for (size_t s = 0; s < own->population.smooth_count; s++) {
        BC_TRY(add_smooth(p, own, own->population.smooths[s], known));
    }
    for (size_t g = 0; g < own->population.group_count; g++) {
        BC_TRY(add_groups(p, own, g));
    }
    return BC_OK;
}

static bc_status expand_formulas(bc_planner *p, const bc_sides *sides, formula_set *set) {
    const bc_model_spec *spec = p->spec;
    bc_syntax *offset;
    set->items = BC_NEW(p->scratch, expanded_formula, spec->formula_count + 2);
    BC_TRY(bc_arena_status(p->scratch, p->error));
    BC_TRY(bc_plan_role_name(p, spec->offset, "/offset", &offset));
    BC_TRY(expand_formula(p, NULL, sides->right, set));
    bc_formula *main_formula = &set->items->population;
    main_formula->intercept |= p->family->distribution->thresholds; /* the first threshold */
    if (offset && main_formula->offset) {
        return BC_FAIL_FIELD(p->error, BC_ERR_UNSUPPORTED, "/offset",
                             "The formula has an offset already. Put both in the formula.");
    }
    main_formula->offset = offset ? offset : main_formula->offset;
    if (main_formula->offset && !p->family->takes_offset) {
        return BC_FAIL_AT(p->error, BC_ERR_UNSUPPORTED, main_formula->offset,
                          "A %s model has no offset. Leave it out.", p->family->name);
    }
    for (size_t f = 0; f < spec->formula_count; f++) {
        BC_TRY(expand_own_formula(p, &spec->formulas[f], sides->known_sd != NULL, set));
    }
    return sides->known_sd ? add_known_sd(p, sides->known_sd, set) : BC_OK;
}

static bc_status add_censoring(bc_planner *p, const bc_sides *sides) {
    bc_design *design = p->design;
    BC_TRY(bc_plan_variable(p, sides->censoring, BC_AS_FACTOR, &design->censoring));
    if (sides->censoring) {
        design->variables[design->censoring].binary = true;
    }
    BC_TRY(bc_plan_variable(p, sides->start, BC_AS_NUMBER_OR_CONSTANT, &design->start));
    return bc_plan_variable(p, sides->upper, BC_AS_NUMBER_OR_CONSTANT, &design->upper);
}

bc_status bc_plan_regression(bc_planner *p) {
    bc_design *design = p->design;
    bc_sides sides;
    formula_set set = {0};
    BC_TRY(bc_plan_sides(p, &sides));
    BC_TRY(expand_formulas(p, &sides, &set));
    design->lists = BC_NEW(p->arena, bc_effect_list, set.lists);
    BC_TRY(bc_plan_reserve(p, set.variables, set.effects));
    bc_response kind = p->family->response;
    bool classes = kind == BC_RESPONSE_BINARY || kind == BC_RESPONSE_CLASS;
    BC_TRY(bc_plan_variable(p, sides.response, classes ? BC_AS_FACTOR : BC_AS_NUMBER,
                            &design->response));
    for (size_t f = 0; f < set.count; f++) {
        BC_TRY(add_formula(p, &set.items[f]));
    }
    design->offset = design->lists->offset;
    BC_TRY(bc_plan_variable(p, sides.trials, BC_AS_NUMBER_OR_CONSTANT, &design->trials));
    design->variables[design->response].counts = sides.trials || kind == BC_RESPONSE_COUNT;
    design->variables[design->response].binary = kind == BC_RESPONSE_BINARY;
    if (sides.trials) {
        design->variables[design->trials].counts = true;
        design->variables[design->trials].sums_response = sides.pair;
    }
    return add_censoring(p, &sides);
}
