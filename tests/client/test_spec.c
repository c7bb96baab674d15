#include "client/command_line/spec.h"
#include "tests/client/command_line.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bc_status build(const char *const *words, json_t *spec, bc_error *error) {
    BC_SCRATCH(arena);
    client_arguments arguments = parsed_words(words, &arena);
    for (const client_group *const *group = arguments.command->groups; *group; group++) {
        BC_TRY(client_spec_apply(&arguments, *group, spec, error));
    }
    return BC_OK;
}

/* `expected` has ' for ". */
static void assert_spec(const char *const *words, const char *expected) {
    json_auto_t *spec = json_object();
    bc_error error;
    assert_ok(build(words, spec, &error), error);
    char text[1024] = "";
    json_dumpb(spec, text, sizeof text - 1, JSON_COMPACT);
    for (char *c = text; (c = strchr(c, '"'));) {
        *c = '\'';
    }
    assert_string_equal(text, expected);
}

static void values_take_their_types_and_places(void **state) {
    (void)state;
    assert_spec(WORDS("coreset", "a", "--no-standardize", "--size", "1e3", "--target-kl", ".5",
                      "--partition", "ml", "--partitions", "3", "--seed", "9007199254740993"),
                "{'model':{'prior':{'standardize':false}},'size':1000,'target_kl':0.5,"
                "'partition':{'strategy':'ml','count':3},'seed':9007199254740993}");
    assert_spec(WORDS("dpmm", "a", "--prior-mean", "-1, 2.5", "--responsibilities", "-o", "x"),
                "{'prior':{'mean':[-1,2.5]},'responsibilities':true}");
}

static void lists_are_split_quoted_and_extended(void **state) {
    (void)state;
    assert_spec(WORDS("coreset", "a", "--predictors", "body mass , `a,b`", "--predictors", "年齢"),
                "{'model':{'predictors':['body mass','a,b','年齢']}}");
    assert_spec(WORDS("coreset", "a", "--predictors", ""), "{'model':{'predictors':[]}}");
}

static void priors_and_levels_may_hold_an_equals_sign(void **state) {
    (void)state;
    assert_spec(WORDS("coreset", "a", "--prior", "pay[<=50K]=normal(0, 1)", "--prior",
                      "a/b ~ cauchy(0, 2)", "--levels", "pay=<=50K,>50K"),
                "{'model':{'prior':{'parameters':{'pay[<=50K]':'normal(0, 1)','a/b':'cauchy(0, "
                "2)'}},'levels':{'pay':['<=50K','>50K']}}}");
    assert_spec(WORDS("coreset", "a", "--prior", "age[~5]=normal(0, sd=1)"),
                "{'model':{'prior':{'parameters':{'age[~5]':'normal(0, sd=1)'}}}}");
}

static void options_change_a_model_file_wherever_they_stand(void **state) {
    (void)state;
    char path[] = "/tmp/bcore-model-XXXXXX";
    int file = mkstemp(path);
    dprintf(file, "\xef\xbb\xbf{\"family\": \"linear\", \"predictors\": [\"x\"]}\r\n");
    close(file);
    assert_spec(WORDS("coreset", "a", "--predictors", "z", "--model", path),
                "{'model':{'family':'linear','predictors':['z']}}");
    unlink(path);
}

static void wrong_values_are_refused_by_option(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"--size", "10.5", "--size takes a whole number"},
        {"--size", "1,000", "not \"1,000\""},
        {"--size", "", "whole number"},
        {"--target-kl", "nan", "--target-kl takes a number"},
        {"--target-kl", "1e999", "a number"},
        {"--prior", "normal(0, 1)", "NAME=DENSITY"},
        {"--response", "\xe9", "UTF-8"},
        {"--model", "/nonexistent/m.json", "Cannot read /nonexistent/m.json"},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        json_auto_t *spec = json_object();
        bc_error error;
        assert_refused(build(WORDS("coreset", "a", cases[i][0], cases[i][1]), spec, &error),
                       BC_ERR_FIELD, error, cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_take_their_types_and_places),
        cmocka_unit_test(lists_are_split_quoted_and_extended),
        cmocka_unit_test(priors_and_levels_may_hold_an_equals_sign),
        cmocka_unit_test(options_change_a_model_file_wherever_they_stand),
        cmocka_unit_test(wrong_values_are_refused_by_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
