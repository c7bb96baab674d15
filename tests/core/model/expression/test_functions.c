/* Every function's value against R 4.2.2's (see function_values.R), and its derivatives against
 * differences. */
#include "core/model/expression/graph.h"
#include "tests/core/model/log_density.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <stdlib.h>

/* Enough for a whole vector and a remainder. */
enum { ROWS = 11 };

typedef struct {
    const char *name;
    double value, args[BC_MAX_ARGUMENTS];
    bool is_data[BC_MAX_ARGUMENTS];
    size_t count;
} known_value;

static known_value read_line(char *line) {
    known_value known = {.name = strsep(&line, "\t")};
    known.value = strtod(line, &line);
    while (*line == '\t') {
        known.args[known.count] = strtod(line, &line);
        known.is_data[known.count] = *line == 'L';
        line += known.is_data[known.count++];
    }
    return known;
}

static const char *call_of(const char *name, const char **args, size_t count, bc_arena *arena) {
    if (!bc_starts_name(*name)) {
        return bc_arena_printf(arena, "(%s %s %s)", count == 2 ? args[0] : "", name,
                               args[count - 1]);
    }
    const char *list = "";
    for (size_t a = 0; a < count; a++) {
        list = bc_arena_printf(arena, "%s%s%s", list, a ? ", " : "", args[a]);
    }
    return bc_arena_printf(arena, "%s(%s)", name, list);
}

static double constant(const char *text) {
    BC_SCRATCH_GRAPH(graph, "");
    bc_syntax *tree;
    bc_node *node;
    bc_error error;
    assert_ok(bc_parse(text, "", &graph.arena, &tree, &error), error);
    assert_ok(bc_graph_lower(&graph, tree, NULL, &node, &error), error);
    assert_int_equal(node->op, BC_OP_CONSTANT);
    return node->value;
}

static void assert_value(const char *text, double actual, double expected) {
    if (!(fabs(actual - expected) <= 1e-12 * fmax(1, fabs(expected)))) {
        fail_msg("%s is %.17g, not %.17g", text, actual, expected);
    }
}

static void check_folded(const known_value *known) {
    BC_SCRATCH(arena);
    const char *args[BC_MAX_ARGUMENTS] = {0};
    for (size_t a = 0; a < known->count; a++) {
        args[a] = bc_arena_printf(&arena, "(%.17g)", known->args[a]);
    }
    const char *text = call_of(known->name, args, known->count, &arena);
    assert_value(text, constant(text), known->value);
}

static void add_constant_column(bc_table *table, bc_arena *arena, const char *name, double value) {
    double *column = table_add_column(table, arena, name);
    for (size_t i = 0; i < ROWS; i++) {
        column[i] = value;
    }
}

/* `form` writes an argument that is a parameter. With a column in it, the function runs on rows. */
static void check_compiled(const known_value *known, const char *form) {
    BC_SCRATCH(arena);
    bc_table table = {.rows = ROWS};
    add_constant_column(&table, &arena, "one", 1);
    bc_custom_parameter parameters[BC_MAX_ARGUMENTS + 1] = {{"shift", -INFINITY, INFINITY, 0}};
    double theta[BC_MAX_ARGUMENTS + 1] = {0};
    const char *args[BC_MAX_ARGUMENTS] = {0};
    size_t count = 1;
    for (size_t a = 0; a < known->count; a++) {
        args[a] = bc_arena_printf(&arena, "a%zu", a);
        if (known->is_data[a]) {
            add_constant_column(&table, &arena, args[a], known->args[a]);
        } else {
            theta[count] = known->args[a];
            parameters[count++] =
                (bc_custom_parameter){args[a], -INFINITY, INFINITY, known->args[a]};
            args[a] = bc_arena_printf(&arena, form, args[a]);
        }
    }
    const char *call = call_of(known->name, args, known->count, &arena);
    bc_model_spec spec =
        custom_spec(parameters, count, bc_arena_printf(&arena, "shift * one + %s", call));
    bc_data data = fit_data(&spec, &table, &arena);
    assert_value(call, log_density_at(&data, theta).value / ROWS, known->value);
    assert_density_derivatives(&data, theta, call);
}

static void every_function_has_rs_value_and_its_own_derivatives(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bool *seen = BC_NEW(&arena, bool, bc_function_count);
    FILE *file = fopen("tests/core/model/expression/function_values.txt", "r");
    assert_non_null(file);
    char line[256];
    while (fgets(line, sizeof line, file)) {
        known_value known = read_line(line);
        check_folded(&known);
        check_compiled(&known, "%s");
        check_compiled(&known, "(%s * one)");
        seen[bc_function_named(known.name, known.count) - bc_functions] = true;
    }
    fclose(file);
    for (size_t f = 0; f < bc_function_count; f++) {
        if (!seen[f] && !bc_functions[f].internal && *bc_functions[f].arguments) {
            fail_msg("function_values.R has no case for %s", bc_functions[f].name);
        }
    }
    assert_close(constant("pi()"), M_PI, 0);
    assert_true(constant("negative_infinity()") == -INFINITY);
}

static void an_impossible_outcome_has_no_density(void **state) {
    (void)state;
    const char *cases[] = {
        "lognormal_lpdf(0, 0, 1)",     "lognormal_lpdf(-1, 0, 1)",
        "exponential_lpdf(-1, 1)",     "gamma_lpdf(-1, 1, 1)",
        "inv_gamma_lpdf(0, 1, 1)",     "weibull_lpdf(-1, 1, 1)",
        "beta_lpdf(1.5, 1, 1)",        "uniform_lpdf(3, 0, 2)",
        "bernoulli_lpmf(2, 0.5)",      "bernoulli_logit_lpmf(-1, 0)",
        "binomial_lpmf(5, 4, 0.5)",    "binomial_logit_lpmf(1.5, 4, 0)",
        "poisson_lpmf(1, 0)",          "poisson_log_lpmf(-1, 0)",
        "poisson_log_lpmf(0.5, 0)",    "neg_binomial_2_log_lpmf(0.5, 0, 1)",
        "log_sum_exp(log(0), log(0))",
    };
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        if (constant(cases[c]) != -INFINITY) {
            fail_msg("%s is %g", cases[c], constant(cases[c]));
        }
    }
}

static void an_impossible_parameter_is_never_finite(void **state) {
    (void)state;
    const char *cases[] = {
        "normal_lpdf(0, 0, -1)",    "normal_lpdf(0, 0, 0)",     "student_t_lpdf(0, -1, 0, 1)",
        "cauchy_lpdf(0, 0, -1)",    "gamma_lpdf(1, -0.5, 1)",   "gamma_lpdf(1, 1, -1)",
        "beta_lpdf(0.5, -0.5, 1)",  "weibull_lpdf(1, -1, 1)",   "bernoulli_lpmf(1, 1.5)",
        "binomial_lpmf(4, 4, 1.5)", "poisson_lpmf(0, -1)",      "neg_binomial_2_lpmf(1, 1, -0.5)",
        "normal_lcdf(0, 0, -1)",    "exponential_lccdf(1, -1)",
    };
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        if (isfinite(constant(cases[c]))) {
            fail_msg("%s is %g", cases[c], constant(cases[c]));
        }
    }
}

static void operators_bind_as_in_r(void **state) {
    (void)state;
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"-2^2", -4},       {"2^3^2", 512},
        {"2**-1", 0.5},     {"8 / 4 / 2", 1},
        {"7 - 2 - 1", 4},   {"1 + 2 * 3", 7},
        {"2 * 7 %% 4", 6},  {"-7 %% 4", 1},
        {"!1 == 2", 1},     {"1 || 0 && 0", 1},
        {"1 + 1 < 3", 1},   {"round(2.5)", 2},
        {".5e1\n\t+ 1", 6}, {"exponential_lpdf(2 | 1)", -2},
    };
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        assert_value(cases[c].text, constant(cases[c].text), cases[c].value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_has_rs_value_and_its_own_derivatives),
        cmocka_unit_test(an_impossible_outcome_has_no_density),
        cmocka_unit_test(an_impossible_parameter_is_never_finite),
        cmocka_unit_test(operators_bind_as_in_r),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
