/* From a spec and a table's header to variables and effects. */
#include "core/model/design/formula.h"
#include "core/model/design/names.h"
#include "core/model/design/reader.h"
#include "core/model/design/scope.h"

#include <string.h>

/* The response, offset, trials and weights. */
enum { ROLE_COUNT = 4 };

typedef enum { AS_NUMBER, AS_FACTOR, AS_ITS_TYPE } usage;

typedef struct {
    const bc_family *family;
    const bc_model_spec *spec;
    const bc_table *table;
    bc_design *design;
    /* For each column: */
    bool *by_default, *categorical;
    const bc_level_order **orders;
    bc_arena *arena, *scratch;
    bc_error *error;
} planner;

static bc_status reserve(planner *p, size_t variables, size_t effects) {
    p->design->variables = BC_NEW(p->arena, bc_variable, variables + ROLE_COUNT);
    p->design->effects = BC_NEW(p->arena, bc_effect, effects);
    return bc_arena_status(p->arena, p->error);
}

static bc_status name_at(planner *p, const char *name, const char *pointer, bc_syntax **node) {
    *node = bc_syntax_new(p->arena, BC_SYNTAX_NAME, name, pointer, NULL, 0);
    if (!*node) {
        return BC_FAIL_MEMORY(p->error);
    }
    (*node)->quoted = true;
    return bc_resolve_column(p->table, *node, p->error);
}

static bc_status listed_name(planner *p, const char *field, const bc_strings *list, size_t index,
                             bc_syntax **node) {
    const char *pointer = bc_arena_printf(p->arena, "%s/%zu", field, index);
    return name_at(p, list->items[index], pointer, node);
}

/* The column that a field such as `weights` names, or NULL. It is then no default predictor. */
static bc_status role_name(planner *p, const char *name, const char *pointer, bc_syntax **node) {
    *node = NULL;
    if (name) {
        BC_TRY(name_at(p, name, pointer, node));
        p->by_default[(*node)->index] = false;
    }
    return BC_OK;
}

static bc_status read_declarations(planner *p) {
    const bc_model_spec *spec = p->spec;
    bc_syntax *name;
    for (size_t c = 0; c < p->table->column_count; c++) {
        p->by_default[c] = bc_used_by_default(&p->table->columns[c]);
    }
    for (size_t i = 0; i < spec->categorical.count; i++) {
        BC_TRY(listed_name(p, "/categorical", &spec->categorical, i, &name));
        p->categorical[name->index] = true;
    }
    for (size_t i = 0; i < spec->level_count; i++) {
        BC_TRY(name_at(p, spec->levels[i].column, "/levels", &name));
        p->categorical[name->index] = true;
        p->orders[name->index] = &spec->levels[i];
    }
    return BC_OK;
}

static bc_status plan_column(planner *p, const bc_syntax *name, usage use, bc_variable *variable) {
    const bc_column *column = &p->table->columns[name->index];
    bc_source source = {column->name, name->index, NULL, name->pointer};
    variable->sources = BC_COPY(p->arena, bc_source, &source, 1);
    variable->source_count = 1;
    variable->declared |= p->categorical[name->index];
    variable->order = p->orders[name->index];
    variable->factor = use != AS_NUMBER && (variable->declared || use == AS_FACTOR ||
                                            column->type == BC_COLUMN_CATEGORY);
    if (use == AS_NUMBER) {
        return bc_require_numbers(column, name->pointer, "", p->error);
    }
    if (column->type == BC_COLUMN_MIXED && !variable->declared) {
        return bc_require_numbers(column, name->pointer,
                                  " If its values are categories, list it in `categorical`.",
                                  p->error);
    }
    return BC_OK;
}

static bool is_logical(const bc_syntax *tree) {
    while (tree->kind == BC_SYNTAX_GROUP ||
           (bc_syntax_is(tree, BC_SYNTAX_CALL, "I") && tree->count == 1)) {
        tree = tree->args[0];
    }
    return tree->kind == BC_SYNTAX_OPERATOR && strchr("<>=!&|", *tree->text);
}

static bc_status plan_expression(planner *p, bc_syntax *tree, usage use, bc_variable *variable) {
    bc_scope scope __attribute__((cleanup(bc_scope_free))) = {.table = p->table};
    BC_SCRATCH_GRAPH(graph, tree->pointer);
    bc_node *value;
    BC_TRY(bc_scope_resolve(&scope, tree, p->error));
    BC_TRY(bc_graph_lower(&graph, tree, NULL, &value, p->error));
    variable->source_count = scope.sources.size / sizeof(bc_source);
    if (!variable->source_count) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, tree, "This term uses no column.");
    }
    variable->sources = BC_COPY(p->arena, bc_source, scope.sources.bytes, variable->source_count);
    bc_program *program = BC_NEW(p->arena, bc_program, 1);
    BC_TRY(bc_arena_status(p->arena, p->error));
    BC_TRY(bc_program_compile(&graph, &value, 1, p->arena, program, p->error));
    variable->program = program;
    variable->logical = use != AS_NUMBER && is_logical(tree);
    variable->factor = use == AS_FACTOR || variable->logical;
    return BC_OK;
}

/* Sets `index` to the new variable's, unless `tree` is NULL. */
static bc_status add_variable(planner *p, bc_syntax *tree, usage use, ptrdiff_t *index) {
    if (!tree) {
        return BC_OK;
    }
    *index = (ptrdiff_t)p->design->variable_count++;
    bc_variable *variable = &p->design->variables[*index];
    *variable = (bc_variable){bc_variable_label(tree, p->arena), tree->pointer, .syntax = tree};
    if (bc_syntax_is(tree, BC_SYNTAX_CALL, "factor") ||
        bc_syntax_is(tree, BC_SYNTAX_CALL, "as.factor")) {
        if (tree->count != 1 || use == AS_NUMBER) {
            return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, tree, "%s",
                              use == AS_NUMBER
                                  ? "Numbers are needed here, not a factor."
                                  : "factor takes one argument. Order its levels with `levels`.");
        }
        tree = tree->args[0];
        use = AS_FACTOR;
        variable->declared = true;
    }
    BC_TRY(tree->kind == BC_SYNTAX_NAME ? plan_column(p, tree, use, variable)
                                        : plan_expression(p, tree, use, variable));
    return bc_arena_status(p->arena, p->error);
}

/* Makes the newest variable an effect by itself. */
static bc_status add_main_effect(planner *p) {
    bc_design *design = p->design;
    bc_effect_part part = {design->variable_count - 1, false};
    design->effects[design->effect_count++] =
        (bc_effect){BC_COPY(p->arena, bc_effect_part, &part, 1), .count = 1};
    return bc_arena_status(p->arena, p->error);
}

/* `response` and `predictors` as the two sides of a formula. */
static bc_status sides_of_lists(planner *p, bc_syntax **left, bc_syntax **right) {
    const bc_strings *predictors = &p->spec->predictors;
    if (!p->spec->response) {
        return BC_FAIL_FIELD(p->error, BC_ERR_FIELD, "/response",
                             "A %s model needs a `response` column, or a `formula`.",
                             p->family->name);
    }
    BC_TRY(name_at(p, p->spec->response, "/response", left));
    bc_syntax **names = BC_NEW(p->scratch, bc_syntax *, predictors->count);
    BC_TRY(bc_arena_status(p->scratch, p->error));
    for (size_t i = 0; i < predictors->count; i++) {
        BC_TRY(listed_name(p, "/predictors", predictors, i, &names[i]));
    }
    *right = predictors->items
                 ? bc_syntax_new(p->arena, BC_SYNTAX_OPERATOR, "+", "/predictors", names,
                                 predictors->count)
                 : bc_syntax_new(p->arena, BC_SYNTAX_NAME, ".", "/predictors", NULL, 0);
    return bc_arena_status(p->arena, p->error);
}

static bc_status sides_of_formula(planner *p, bc_syntax **left, bc_syntax **right) {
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
static bc_status split_trials(planner *p, bc_syntax **response, bc_syntax **trials) {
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
        return BC_FAIL_FIELD(p->error, BC_ERR_FIELD, "/trials", "%s",
                             binomial ? "A binomial model needs `trials`: the column with each "
                                        "row's number of trials."
                                      : "Only a binomial model has `trials`.");
    }
    return BC_OK;
}

static bc_status add_effects(planner *p, const bc_formula *formula) {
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
                BC_TRY(add_variable(p, formula->variables[v], AS_ITS_TYPE, &known[v]));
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

static bc_status plan_regression(planner *p) {
    const bc_model_spec *spec = p->spec;
    bc_design *design = p->design;
    bc_syntax *response, *right, *offset, *trials;
    BC_TRY(spec->formula ? sides_of_formula(p, &response, &right)
                         : sides_of_lists(p, &response, &right));
    BC_TRY(bc_spell_columns(p->table, response, p->by_default, p->error));
    BC_TRY(role_name(p, spec->offset, "/offset", &offset));
    BC_TRY(role_name(p, spec->trials, "/trials", &trials));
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
    BC_TRY(reserve(p, formula.variable_count, formula.product_count));
    BC_TRY(add_variable(p, response, classes ? AS_FACTOR : AS_NUMBER, &design->response));
    BC_TRY(add_effects(p, &formula));
    BC_TRY(add_variable(p, offset, AS_NUMBER, &design->offset));
    return add_variable(p, trials, AS_NUMBER, &design->trials);
}

/* Makes a column, or its comparison with text, an effect. */
static bc_status add_source(planner *p, bc_source source) {
    const char *label = source.equals
                            ? bc_arena_printf(p->arena, "%s[%s]", source.column, source.equals)
                            : source.column;
    p->design->variables[p->design->variable_count++] =
        (bc_variable){label, source.pointer, .sources = BC_COPY(p->arena, bc_source, &source, 1),
                      .source_count = 1};
    return add_main_effect(p);
}

static bc_status plan_columns(planner *p) {
    const bc_strings *listed = &p->spec->columns;
    size_t count = listed->items ? listed->count : p->table->column_count;
    bool *taken = BC_NEW(p->scratch, bool, p->table->column_count);
    BC_TRY(bc_arena_status(p->scratch, p->error));
    BC_TRY(reserve(p, count, count));
    bool draws = p->family->input == BC_INPUT_DRAWS;
    for (size_t i = 0; i < count; i++) {
        bc_source source = {.position = i, .pointer = draws ? "" : "/columns"};
        if (listed->items) {
            bc_syntax *name;
            BC_TRY(listed_name(p, "/columns", listed, i, &name));
            source = (bc_source){.position = name->index, .pointer = name->pointer};
        } else if (!p->by_default[i] || p->table->columns[i].type == BC_COLUMN_CATEGORY) {
            continue;
        }
        const bc_column *column = &p->table->columns[source.position];
        BC_TRY(bc_require_numbers(column, source.pointer,
                                  draws ? "" : " To leave it out, list the others in `columns`.",
                                  p->error));
        source.column = column->name;
        if (!taken[source.position]) {
            BC_TRY(add_source(p, source));
        }
        taken[source.position] = true;
    }
    return BC_OK;
}

static bc_status plan_expressions(planner *p) {
    const bc_model_spec *spec = p->spec;
    bc_scope scope __attribute__((cleanup(bc_scope_free))) = {
        p->table, spec->parameters, .parameter_count = spec->parameter_count};
    bc_syntax *likelihood, *prior = NULL;
    BC_TRY(bc_check_parameters(spec, p->table, p->error));
    if (!spec->log_likelihood) {
        return BC_FAIL_FIELD(p->error, BC_ERR_FIELD, "/log_likelihood",
                             "A custom model needs a `log_likelihood`: an expression for one row.");
    }
    if (spec->log_prior) {
        BC_TRY(bc_parse(spec->log_prior, "/log_prior", p->arena, &prior, p->error));
        BC_TRY(bc_scope_resolve(&scope, prior, p->error));
    }
    if (scope.sources.size) {
        return BC_FAIL_FIELD(p->error, BC_ERR_EXPRESSION, "/log_prior",
                             "The prior uses the column \"%.100s\". It can use only parameters.",
                             ((bc_source *)scope.sources.bytes)->column);
    }
    BC_TRY(bc_parse(spec->log_likelihood, "/log_likelihood", p->arena, &likelihood, p->error));
    BC_TRY(bc_scope_resolve(&scope, likelihood, p->error));
    p->design->log_likelihood = likelihood;
    p->design->log_prior = prior;
    size_t count = scope.sources.size / sizeof(bc_source);
    if (!count) {
        return BC_FAIL_FIELD(p->error, BC_ERR_EXPRESSION, "/log_likelihood",
                             "The log-likelihood uses no column, so it is the same for every row.");
    }
    BC_TRY(reserve(p, count, count));
    for (size_t s = 0; s < count; s++) {
        BC_TRY(add_source(p, ((bc_source *)scope.sources.bytes)[s]));
    }
    return BC_OK;
}

bc_status bc_design_plan(const bc_family *family, const bc_model_spec *spec, const bc_table *table,
                         bc_arena *arena, bc_design *design, bc_error *error) {
    BC_SCRATCH(scratch);
    *design = (bc_design){
        .response = -1, .offset = -1, .trials = -1, .weights = -1, .case_rule = spec->case_rule};
    planner p = {family, spec, table, design, .arena = arena, .scratch = &scratch, .error = error};
    p.by_default = BC_NEW(&scratch, bool, table->column_count);
    p.categorical = BC_NEW(&scratch, bool, table->column_count);
    p.orders = BC_NEW(&scratch, const bc_level_order *, table->column_count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(read_declarations(&p));
    bc_syntax *weights;
    BC_TRY(role_name(&p, spec->weights, "/weights", &weights));
    if (family->input == BC_INPUT_REGRESSION) {
        BC_TRY(plan_regression(&p));
    } else {
        BC_TRY(family->input == BC_INPUT_EXPRESSION ? plan_expressions(&p) : plan_columns(&p));
    }
    BC_TRY(add_variable(&p, weights, AS_NUMBER, &design->weights));
    design->work_size = bc_reader_work_size(design);
    return BC_OK;
}
