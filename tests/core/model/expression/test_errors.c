/* Wrong formulas and expressions are refused at their character, and large ones at their limit. */
#include "core/model/expression/syntax.h"
#include "tests/core/model/log_density.h"
#include "tests/support/check.h"

typedef struct {
    const char *text;
    int character;
    const char *words;
} mistake;

static bc_status fit(const bc_model_spec *spec, bc_error *error) {
    BC_SCRATCH(arena);
    bc_table table = {.rows = 4};
    const char *names[] = {"y", "x", "größe", "hours-per-week", "x-max"};
    for (size_t n = 0; n < BC_COUNT(names); n++) {
        table_add_numbers(&table, &arena, names[n], (double[]){1, 2, 4, 5 + (double)n});
    }
    table_add_text(&table, &arena, "g", (const char *[]){"a", "b", "a", "b"});
    const bc_model *model;
    return try_fit(spec, &table, &arena, &model, &(bc_strings){0}, error);
}

static bc_status fit_formula(const char *text, bc_error *error) {
    bc_model_spec spec = default_spec("linear");
    spec.formula = text;
    return fit(&spec, error);
}

static bc_status fit_custom(const char *text, bc_error *error) {
    static const bc_custom_parameter mean = {"mean", -INFINITY, INFINITY, NAN};
    bc_model_spec spec = custom_spec(&mean, 1, text);
    return fit(&spec, error);
}

static void check_mistakes(bc_status (*attempt)(const char *, bc_error *), const char *pointer,
                           const mistake *mistakes, size_t count) {
    BC_SCRATCH(arena);
    for (const mistake *m = mistakes; m < mistakes + count; m++) {
        bc_error error = {0};
        const char *place = bc_arena_printf(&arena, "At character %d, ", m->character);
        if (attempt(m->text, &error) == BC_OK || strncmp(error.detail, place, strlen(place)) != 0 ||
            !strstr(error.detail, m->words)) {
            fail_msg("%s gave: %s", m->text, error.detail);
        }
        assert_string_equal(error.pointer, pointer);
    }
}

static void a_wrong_formula_is_refused_at_its_character(void **state) {
    (void)state;
    const mistake mistakes[] = {
        {"y ~ x +", 8, "the end"},
        {"y ~ (x + g", 11, "closing bracket"},
        {"y ~ x)", 6, "closes nothing"},
        {"y ~ größe + 2x", 13, "Write * to multiply"},
        {"y ~ `x", 5, "never closed"},
        {"y = x", 3, "Write =="},
        {"y + x", 3, "one ~"},
        {"y ~ x + gröse", 9, "Did you mean \"größe\"?"},
        {"y ~ hours-per-week", 5, "backticks: `hours-per-week`"},
        {"y ~ g + x-max", 11, "backticks: `x-max`"},
        {"y ~ lgo(x)", 5, "no function \"lgo\""},
        {"y ~ sqrt(x, 2)", 5, "takes 1 argument, not 2"},
        {"y ~ log(x, base = 2)", 17, "no names"},
        {"y ~ x^2", 6, "I(x^2)"},
        {"y ~ x + 2", 9, "use I()"},
        {"y ~ x + 1 | g", 11, "in brackets"},
        {"y ~ x - (1 | g)", 12, "is added"},
        {"y ~ x * (1 | g)", 9, "cannot be in an interaction"},
        {"y ~ x + (0 | g)", 12, "before the bar"},
        {"y ~ log(poly(x, 2))", 9, "whole variable"},
        {"y ~ cut(x, brakes = 2)", 21, "cut(x, breaks, labels"},
        {"y ~ I(g %in% c('a', 'b'))", 9, "x == \"a\" | x == \"b\""},
        {"y ~ relevel(g, 'b')", 5, "`levels`"},
        {"y ~ C(g)", 5, "factor(x)"},
        {"y ~ te(x)", 5, "s(x) + s(z)"},
        {"y ~ Surv(y, x)", 5, "whole left side"},
        {"Surv(y, x, x, x) ~ g", 1, "Surv(start, stop, event)"},
        {"y | cens(x) + x ~ g", 15, "joined by +"},
        {"y | weights(2 * x) ~ g", 5, "name of a column"},
        {"y ~ plogis(x)", 5, "inv_logit"},
        {"y ~ log(g)", 9, "holds text"},
        {"y ~ x + y", 9, "is the response"},
        {"y ~ g:offset(x)", 7, "term of its own"},
    };
    check_mistakes(fit_formula, "/formula", mistakes, BC_COUNT(mistakes));
}

static void a_wrong_expression_is_refused_at_its_character(void **state) {
    (void)state;
    const mistake mistakes[] = {
        {"normal_lpdf(y, meen, 1)", 16, "Did you mean \"mean\"?"},
        {"x + normal_lpdf(y, mean)", 5, "takes 3 arguments, the outcome first"},
        {"normal_lpmf(y, mean, 1)", 1, "Did you mean \"normal_lpdf\"?"},
        {"normal(y, mean, 1)", 1, "Did you mean \"normal_lpdf\"?"},
        {"mean * times(x, y)", 8, "no function \"times\""},
        {"mean * (1 < x < 3)", 15, "Join two comparisons"},
        {"mean * (x == 'a')", 14, "holds numbers"},
        {"mean * x + 'a'", 12, "use backticks"},
        {"mean * x + 1e999", 12, "too large"},
        {"mean * x:y", 9, "terms of a formula"},
        {"mean * x;", 9, "Expected an operator"},
    };
    check_mistakes(fit_custom, "/log_likelihood", mistakes, BC_COUNT(mistakes));
}

/* `before` × count, then `middle`, then `after` × count. */
static const char *repeated(bc_buffer *text, size_t count, const char *before, const char *middle,
                            const char *after) {
    text->size = 0;
    for (size_t i = 0; i <= 2 * count; i++) {
        bc_buffer_printf(text, "%s", i == count ? middle : (i < count ? before : after));
    }
    return text->bytes;
}

static void each_limit_is_where_it_is_stated(void **state) {
    (void)state;
    const struct {
        size_t most;
        const char *before, *after, *words;
    } limits[] = {
        {BC_MAX_EXPRESSION_BYTES - strlen("mean*x"), " ", "", "longer than 100000 bytes"},
        {BC_MAX_NESTING - 1, "(", ")", "nested more than 64 deep"}, /* the product is one level */
        {BC_MAX_CHAIN - 2, "", "+x", "More than 2500 operations"},
    };
    BC_SCRATCH_BUFFER(text);
    bc_error error;
    for (size_t l = 0; l < BC_COUNT(limits); l++) {
        const char *before = limits[l].before, *after = limits[l].after;
        assert_ok(fit_custom(repeated(&text, limits[l].most, before, "mean*x", after), &error),
                  error);
        assert_refused(
            fit_custom(repeated(&text, limits[l].most + 1, before, "mean*x", after), &error),
            BC_ERR_LIMIT, error, limits[l].words);
    }
}

static void a_formula_that_multiplies_out_too_far_is_refused(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(text);
    bc_buffer_printf(&text, "y ~ x");
    for (int factor = 1; factor < 30; factor++) {
        bc_buffer_printf(&text, " * I(x + %d)", factor);
    }
    bc_error error;
    assert_refused(fit_formula(text.bytes, &error), BC_ERR_LIMIT, error, "2000 parameters");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_formula_is_refused_at_its_character),
        cmocka_unit_test(a_wrong_expression_is_refused_at_its_character),
        cmocka_unit_test(each_limit_is_where_it_is_stated),
        cmocka_unit_test(a_formula_that_multiplies_out_too_far_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
